package tabular

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/parquet-go/parquet-go"
)

const parquetBatch = 64 // rows that are read at once

// parquetFile is a Parquet file, with its columns as pandas would write them to CSV: the index first.
type parquetFile struct {
	file    *os.File
	data    *parquet.File
	columns []parquetColumn
}

func openParquet(file *os.File, size int64) (_ tableFile, err error) {
	defer recoverDamage(&err)
	if err := checkFooter(file, size); err != nil {
		return nil, err
	}
	data, err := parquet.OpenFile(file, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, damaged(err)
	}
	if err := checkPages(data); err != nil {
		return nil, err
	}
	f := &parquetFile{file: file, data: data, columns: parquetColumns(data)}
	return f, f.measureLists()
}

func damaged(cause any) error {
	return &FormatError{"a Parquet file", fmt.Sprintf("but damaged (%s)", Shorten(fmt.Sprint(cause))), "write it again"}
}

// recoverDamage turns the library's panics into an error.
func recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(cause)
	}
}

// measureLists gives each list of numbers a column for each element, going by the first rows.
func (f *parquetFile) measureLists() error {
	rows := f.rows()
	defer rows.close()
	if err := rows.fill(); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	for _, row := range rows.pending {
		values := rows.byLeaf(row)
		for i, c := range f.columns {
			if c.list {
				f.columns[i].width = max(c.width, len(values[c.leaf]))
			}
		}
	}
	width := 0
	for _, c := range f.columns {
		width += c.width
	}
	return checkShape(f.data.NumRows(), int64(width))
}

func (f *parquetFile) layouts() []string                    { return []string{""} }
func (f *parquetFile) labels(int) map[float64]string        { return nil }
func (f *parquetFile) close()                               { f.file.Close() }
func (f *parquetFile) open(string, bool) (rowSource, error) { return f.rows(), nil }

func (f *parquetFile) rows() *parquetRows {
	return &parquetRows{
		columns: f.columns, groups: f.data.RowGroups(), total: f.data.NumRows(),
		batch: make([]parquet.Row, parquetBatch), values: make([][]parquet.Value, len(f.data.Schema().Columns())),
	}
}

type parquetRows struct {
	columns []parquetColumn
	groups  []parquet.RowGroup // those that are not yet begun
	total   int64
	group   parquet.Rows
	batch   []parquet.Row
	pending []parquet.Row // the part of batch that is not yet given
	values  [][]parquet.Value
	cells   []string
	line    int
	bytes   int64 // of all cells so far
}

func (p *parquetRows) separator() rune { return 0 }

func (p *parquetRows) close() {
	if p.group != nil {
		p.group.Close()
		p.group = nil
	}
}

func (p *parquetRows) next() (_ []string, line int, err error) {
	defer recoverDamage(&err)
	p.line++
	p.cells = p.cells[:0]
	if p.line == 1 {
		for _, c := range p.columns {
			p.cells = c.appendNames(p.cells)
		}
		return p.cells, p.line, nil
	}
	row := int64(p.line - 2)
	err = p.fill()
	if errors.Is(err, io.EOF) && row != p.total {
		err = damaged(fmt.Sprintf("it has %d rows of %d", row, p.total))
	}
	if err != nil {
		return nil, p.line, err
	}
	values := p.byLeaf(p.pending[0])
	p.pending = p.pending[1:]
	for _, c := range p.columns {
		p.cells = c.appendCells(p.cells, values, row)
	}
	return p.cells, p.line, p.checkBytes()
}

// checkBytes holds the rows to the limits of a text file. A dictionary lets a small file repeat a long text.
func (p *parquetRows) checkBytes() error {
	size := 0
	for _, cell := range p.cells {
		size += len(cell)
	}
	p.bytes += int64(size)
	switch {
	case size > MaxRowBytes:
		return fmt.Errorf("the row is over the limit of %d MiB; drop the columns that are not needed", MaxRowBytes>>20)
	case p.bytes > MaxFileBytes:
		return errParquetSize
	}
	return nil
}

// fill reads on until a row is pending.
func (p *parquetRows) fill() error {
	for len(p.pending) == 0 {
		if p.group == nil {
			if len(p.groups) == 0 {
				return io.EOF
			}
			p.group, p.groups = p.groups[0].Rows(), p.groups[1:]
		}
		n, err := p.group.ReadRows(p.batch)
		if err != nil && !errors.Is(err, io.EOF) {
			return damaged(err)
		}
		p.pending = p.batch[:n]
		if n == 0 { // not before: the rows point into the group's memory
			p.close()
		}
	}
	return nil
}

func (p *parquetRows) byLeaf(row parquet.Row) [][]parquet.Value {
	clear(p.values)
	row.Range(func(leaf int, values []parquet.Value) bool {
		p.values[leaf] = values
		return true
	})
	return p.values
}
