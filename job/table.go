package job

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/traitfold/traitfold/internal/lists"
)

// Table is numbers by sample and column: features, labels or predictions. NaN stands for an empty cell.
type Table struct {
	Columns []string
	Samples []string
	Values  [][]float64 // [sample][column]
}

// Rows returns each sample's row.
func (t Table) Rows() map[string][]float64 {
	rows := make(map[string][]float64, len(t.Samples))
	for i, sample := range t.Samples {
		rows[sample] = t.Values[i]
	}
	return rows
}

// Select returns the table with only some of its columns, in their order.
func (t Table) Select(columns []string) *Table {
	place := Places(t.Columns)
	sources := lists.Map(columns, func(name string) int { return place[name] })
	part := &Table{Columns: columns, Samples: t.Samples}
	for _, row := range t.Values {
		values := make([]float64, len(columns))
		for j, source := range sources {
			values[j] = row[source]
		}
		part.Values = append(part.Values, values)
	}
	return part
}

// Places gives each name its index.
func Places(names []string) map[string]int {
	place := make(map[string]int, len(names))
	for i, name := range names {
		place[name] = i
	}
	return place
}

// AppendRow adds a row's bytes for hashing, with every NaN the same.
func AppendRow(text []byte, row []float64) []byte {
	for _, x := range row {
		if math.IsNaN(x) {
			x = math.NaN()
		}
		text = binary.LittleEndian.AppendUint64(text, math.Float64bits(x))
	}
	return text
}

// Write writes the table as CSV, with numbers that read back to the same bits.
func (t Table) Write(path string) error { return t.Sparse().Write(path) }

// Write is Table.Write.
func (s *Sparse) Write(path string) error {
	var text bytes.Buffer
	text.Grow(len(s.Samples) * (16 + 4*len(s.Columns)))
	quoter := csv.NewWriter(&text)
	cells := func(record ...string) { // without the line's end
		_ = quoter.Write(record) // a buffer takes every write
		quoter.Flush()
		text.Truncate(text.Len() - 1)
	}
	cells(append([]string{"sample"}, s.Columns...)...)
	text.WriteByte('\n')
	for i, sample := range s.Samples {
		cells(sample)
		line := text.AvailableBuffer()
		for _, x := range s.Rows[i].Dense(len(s.Columns)) {
			line = appendCell(append(line, ','), x)
		}
		text.Write(append(line, '\n'))
	}
	return os.WriteFile(path, text.Bytes(), 0o666)
}

func appendCell(line []byte, x float64) []byte {
	switch {
	case x >= 1 && x <= 9 && x == float64(byte(x)): // an answer, as most cells are
		return append(line, '0'+byte(x))
	case math.Float64bits(x) == 0:
		return append(line, '0')
	case math.IsNaN(x):
		return line
	}
	return strconv.AppendFloat(line, x, 'g', -1, 64)
}

// readTable reads what Table.Write wrote.
func readTable(path string) (Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return Table{}, err
	}
	defer file.Close()
	reader := csv.NewReader(bufio.NewReaderSize(file, 32<<10))
	header, err := reader.Read()
	if err != nil {
		return Table{}, fmt.Errorf("%s: %w", path, err)
	}
	t := Table{Columns: header[1:]}
	reader.ReuseRecord = true
	for {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return t, nil
		}
		row := make([]float64, len(t.Columns))
		for j := 0; j < len(row) && err == nil; j++ {
			row[j], err = parseCell(record[j+1])
		}
		if err != nil {
			return Table{}, fmt.Errorf("%s: %w", path, err)
		}
		t.Samples, t.Values = append(t.Samples, strings.Clone(record[0])), append(t.Values, row)
	}
}

// parseCell reads a number. An empty cell is how pandas writes NaN, and NA is how R does.
func parseCell(cell string) (float64, error) {
	if len(cell) == 1 && cell[0]-'0' <= 9 {
		return float64(cell[0] - '0'), nil
	}
	if cell == "" || cell == "NA" {
		return math.NaN(), nil
	}
	return strconv.ParseFloat(cell, 64)
}

func writeRecords(path string, records [][]string) error {
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(records); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o666)
}

// readRecords reads a CSV file that has at least a header.
func readRecords(path string) ([][]string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	records, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(records) == 0 {
		return nil, fmt.Errorf("%s: the file is empty", path)
	}
	return records, nil
}
