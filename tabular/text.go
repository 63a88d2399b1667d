package tabular

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
)

// textFile is CSV, TSV, or a table with spaces between its cells. It holds the top of the file, so that each separator can be tried even on a pipe.
type textFile struct {
	top  []byte
	rest io.Reader
	file io.Closer
}

var errNotText = errors.New("not text")

func openText(content io.Reader, file io.Closer, o Options) (tableFile, error) {
	text, err := o.Decode(content)
	var top []byte
	if err == nil {
		top, err = io.ReadAll(io.LimitReader(text, MaxRowBytes+1<<16))
	}
	start := top[:min(len(top), 512)]
	if bytes.Count(start, []byte{0}) > len(start)/16 {
		err = errNotText
	}
	if err != nil {
		return nil, err
	}
	return &textFile{top, text, file}, nil
}

// separators are tried first. A space is tried last, as it is in most names and titles too.
const separators = ",;\t|"

func (f *textFile) layouts() []string { return strings.Split(separators, "") }
func (f *textFile) close()            { f.file.Close() }

func (f *textFile) open(separator string, whole bool) (rowSource, error) {
	var text io.Reader = bytes.NewReader(f.top)
	if whole {
		text = io.MultiReader(text, f.rest)
	}
	t := &textRows{lines: bufio.NewScanner(text)}
	t.lines.Buffer(make([]byte, 16<<10), MaxRowBytes)
	t.lines.Split(scanLine)
	t.parser = newParser(t, rune(separator[0]))
	return t, nil
}

func newParser(text io.Reader, separator rune) *csv.Reader {
	parser := csv.NewReader(text)
	parser.Comma, parser.FieldsPerRecord, parser.ReuseRecord = separator, -1, true
	parser.TrimLeadingSpace = separator != '\t' // it would take an empty cell's tab for space
	return parser
}

// textRows hands the CSV parser one line at a time, which bounds a row's size and keeps its text at hand.
type textRows struct {
	lines  *bufio.Scanner
	parser *csv.Reader
	row    []byte // the text of the current row
	given  int    // how much of it the parser has
	line   int    // the last line read
	cells  []string
}

var (
	errLongRow = fmt.Errorf("the row is over the limit of %d MiB; look for a quote that is never closed", MaxRowBytes>>20)
	errQuote   = errors.New(`a cell starts with a quote and does not end with one; close it, and write a quote inside it as ""`)
)

func (t *textRows) separator() rune { return t.parser.Comma }
func (t *textRows) close()          {}

func (t *textRows) next() ([]string, int, error) {
	t.row, t.given = t.row[:0], 0
	for len(t.row) <= 1 {
		t.row = t.row[:0]
		if err := t.readLine(); err != nil {
			return nil, t.line + 1, err
		}
	}
	first := t.line
	if bytes.IndexByte(t.row, '"') < 0 {
		return t.split(string(t.row[:len(t.row)-1])), first, nil
	}
	cells, err := t.parser.Read()
	if errors.Is(err, csv.ErrBareQuote) && t.line == first {
		// A quote inside a cell, as in 5'10", is harmless. It is not allowed throughout, because a lenient parser
		// lets an open quote swallow the rows below.
		lenient := newParser(bytes.NewReader(t.row), t.parser.Comma)
		lenient.LazyQuotes = true
		if cells, err = lenient.Read(); err == nil && strings.HasSuffix(cells[len(cells)-1], "\n") {
			err = errQuote
		}
	}
	if errors.As(err, new(*csv.ParseError)) {
		err = errQuote
	}
	return cells, first, err
}

// split cuts up a line that has no quotes, as most have, at a third of the parser's cost.
func (t *textRows) split(line string) []string {
	if t.parser.Comma == ' ' {
		return strings.FieldsFunc(line, func(r rune) bool { return r == ' ' })
	}
	cells, separator, start := t.cells[:0], byte(t.parser.Comma), 0
	for i := range len(line) {
		if line[i] == separator {
			cells, start = append(cells, line[start:i]), i+1
		}
	}
	t.cells = append(cells, line[start:])
	return t.cells
}

func (t *textRows) readLine() error {
	if !t.lines.Scan() {
		switch err := t.lines.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			return errLongRow
		case err != nil:
			return err
		}
		return io.EOF
	}
	t.line++
	if t.row = append(append(t.row, bytes.TrimRight(t.lines.Bytes(), " \x1a")...), '\n'); len(t.row) > MaxRowBytes {
		return errLongRow
	}
	return nil
}

// Read feeds the parser.
func (t *textRows) Read(p []byte) (int, error) {
	if t.given == len(t.row) {
		if err := t.readLine(); err != nil {
			return 0, err
		}
	}
	n := copy(p, t.row[t.given:])
	t.given += n
	return n, nil
}

// scanLine is bufio.ScanLines that also takes a lone CR for a line's end, as Excel for Mac has written.
func scanLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	for start := 0; start < len(data); start += 256 {
		part := data[start:min(start+256, len(data))]
		lf, cr := bytes.IndexByte(part, '\n'), bytes.IndexByte(part, '\r')
		switch end := start + cr; {
		case lf >= 0 && (cr < 0 || lf < cr):
			return start + lf + 1, data[:start+lf], nil
		case cr < 0:
		case end+1 < len(data) && data[end+1] == '\n':
			return end + 2, data[:end], nil
		case end+1 < len(data) || atEOF:
			return end + 1, data[:end], nil
		}
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}
