// Package tabular is the one reader of users' tables: CSV and its kin, XLSX, Parquet, SPSS and Stata.
//
// A Reader streams rows and collects every problem on the way, each with its file and line. Close returns them:
//
//	r, err := tabular.Open(path, "sample", "value")
//	if err != nil { ... }
//	sample, value := r.Column("sample"), r.Column("value")
//	for r.Next() {
//		use(r.ID(sample), r.Number(value))
//	}
//	return r.Close()
package tabular

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Reader reads the rows below a table's header. A column is an index into Header; -1 stands for one that the table
// lacks, and reads as empty.
type Reader struct {
	Path       string
	Header     []string // the columns' names as written, trimmed
	HeaderLine int
	Second     []string // the row below the header, which may be data or a second header
	Sheet      string   // the one that is read, of a workbook
	Sheets     []string // all of a workbook's; nil for any other file

	// MayEndShort leaves out a last row with too few cells, as a program writes that is stopped midway.
	MayEndShort bool

	file      tableFile
	named     namedFile // the file, if it may have labels
	worded    []int     // the columns of UseLabels
	rows      rowSource
	folded    map[string][]int
	row       []string
	line      int
	count     int
	done      bool
	short     struct{ line, cells int } // a row that is a problem unless it is the last
	marks     decimalMarks
	problems  Problems
	options   Options
	garbled   int  // the first line with bytes that are not text
	badHeader bool // there is a problem with it
	second    struct {
		line     int
		isHeader bool
	}
}

// Column finds the first of the names that the header has, whatever its case and punctuation, or returns -1.
// A name that two columns share is a problem.
func (r *Reader) Column(names ...string) int { return r.find(r.folded, r.HeaderLine, names) }

func (r *Reader) find(columns map[string][]int, line int, names []string) int {
	for _, name := range names {
		found := columns[Fold(name)]
		if len(found) > 1 {
			r.ErrorAt(line, "columns %d and %d are both named %s; rename or remove one", found[0]+1, found[1]+1, name)
		}
		if len(found) > 0 {
			return found[0]
		}
	}
	return -1
}

var errRows = fmt.Errorf("the table has over %d rows, which is the limit; split the file", MaxRows)

// Next moves to the next row. It passes over empty rows, comment lines and repeats of the header.
func (r *Reader) Next() bool {
	for !r.done {
		var err error
		r.row, r.line, err = r.rows.next()
		if text, ok := r.rows.(*textRows); ok && (r.options.Encoding != "" || !utf8.Valid(text.row)) {
			r.noteGarbled(r.row, r.line)
		}
		switch {
		case err != nil:
			r.done = true
			if !errors.Is(err, io.EOF) {
				r.Errorf("%v", err)
			}
		case r.problems.Count() >= maxProblems:
			r.done, r.problems.stopped = true, true
		case r.second.isHeader && r.line == r.second.line:
		case r.isData() && r.fits():
			if r.count++; r.count <= MaxRows {
				r.applyLabels()
				return true
			}
			r.Errorf("%v", errRows)
			r.done = true
		}
	}
	return false
}

func (r *Reader) isData() bool {
	width := filledWidth(r.row)
	if width == 0 || width == 1 && len(r.Header) > 1 && (len(r.row) == 1 && strings.HasPrefix(r.row[0], "#") || strings.HasPrefix(r.row[0], "# ")) {
		return false
	}
	return width != len(r.Header) || !slices.EqualFunc(r.row[:width], r.Header, func(cell, name string) bool { return trim(cell) == name })
}

// fits refuses a line of text with too few or too many cells, since its values may sit under the wrong names.
func (r *Reader) fits() bool {
	r.refuseShortRow()
	separator := r.rows.separator()
	switch width := filledWidth(r.row); {
	case separator == 0:
		return true
	case width > len(r.Header):
		r.Errorf("the row goes on to column %d, and the header ends at %d; put quotes around a value that holds %q, or name the column", width, len(r.Header), separator)
	case len(r.row) < len(r.Header):
		r.short.line, r.short.cells = r.line, len(r.row)
		if !r.MayEndShort {
			r.refuseShortRow()
		}
	default:
		return true
	}
	return false
}

func (r *Reader) refuseShortRow() {
	if r.short.line > 0 {
		r.ErrorAt(r.short.line, "the row ends at column %d, and the header goes on to %d; "+
			"keep an empty cell for each missing value, or remove the row", r.short.cells, len(r.Header))
		r.short.line = 0
	}
}

// EndedShort reports, after the last row, whether MayEndShort left one out.
func (r *Reader) EndedShort() bool { return r.short.line > 0 }

// Line is where the current row starts: a line of a text file, or a row of a sheet. In other files the header is 1.
func (r *Reader) Line() int { return r.line }

// Raw returns a cell as it is in the file. It shares memory with the whole row: keep Text instead.
func (r *Reader) Raw(column int) string {
	if column < 0 || column >= len(r.row) {
		return ""
	}
	return r.row[column]
}

// Text returns a cell without the space around it, with accents composed, and without the apostrophe of Escape.
// For a number that has a label, it returns the label.
func (r *Reader) Text(column int) string {
	cell := trim(r.Raw(column))
	if labels := r.Labels(column); labels != nil {
		code, _ := parseFinite(cell)
		cell = cmp.Or(labels[code], cell)
	}
	if r.options.Garbled(cell) {
		r.CellErrorf(column, "the cell is not text") // for which Close gives an EncodingError
	}
	return strings.Clone(norm.NFC.String(Unescape(cell)))
}

// Optional is Text, but empty where the cell spells a missing value, such as NA.
func (r *Reader) Optional(column int) string {
	if text := r.Text(column); !IsMissing(text) {
		return text
	}
	return ""
}

// ID is Text for a cell that names something, and so must not be empty. It takes off the single quotes that openSMILE
// puts around a name.
func (r *Reader) ID(column int) string {
	id := r.Text(column)
	if len(id) > 1 && id[0] == '\'' && id[len(id)-1] == '\'' {
		id = id[1 : len(id)-1]
	}
	switch {
	case column < 0:
	case id == "":
		r.CellErrorf(column, "the cell is empty; fill it in, or remove the row")
	case strings.ContainsFunc(id, unicode.IsControl):
		r.CellErrorf(column, "%q holds a line break or another control character; remove it", Shorten(id))
	}
	return id
}

// Errorf records a problem with the current row.
func (r *Reader) Errorf(format string, args ...any) { r.ErrorAt(r.line, format, args...) }

// CellErrorf records a problem with a cell of the current row.
func (r *Reader) CellErrorf(column int, format string, args ...any) {
	r.Errorf("column %s: "+format, append([]any{r.Name(column)}, args...)...)
}

// ErrorAt records a problem with any line; 0 stands for the file as a whole.
func (r *Reader) ErrorAt(line int, format string, args ...any) {
	r.problems.Add(r.Path, line, format, args...)
	r.badHeader = r.badHeader || line == r.HeaderLine
}

// noteGarbled remembers the first line that is not text. That alone is no problem, as its column may go unused.
func (r *Reader) noteGarbled(cells []string, line int) {
	if r.garbled == 0 && r.rows.separator() != 0 && slices.ContainsFunc(cells, r.options.Garbled) {
		r.garbled = line
	}
}

// Name is how messages refer to a column: its name, shortened, or its position if it has none.
func (r *Reader) Name(column int) string {
	if column < 0 || column >= len(r.Header) || r.Header[column] == "" {
		return fmt.Sprint(column + 1)
	}
	return Shorten(r.Header[column])
}

// Close closes the file and returns the problems so far. It may be called again. Where there are problems and some
// bytes were not text, it returns an EncodingError alone, since the others may follow from that.
func (r *Reader) Close() error {
	if r.file != nil {
		r.checkMarks()
		r.rows.close()
		r.file.close()
		r.file, r.done = nil, true
	}
	err := r.problems.Err()
	switch {
	case err == nil:
	case r.garbled > 0:
		return r.options.NotText(r.Path, r.garbled)
	case r.badHeader && len(r.Sheets) > 1 && r.options.Sheet == "" && r.options.SheetSetting != "":
		return errors.Join(err, r.sheetError("the sheet %s was read, and another may be meant", Shorten(r.Sheet)))
	}
	return err
}

// filledWidth is the length of a row without its empty cells at the end.
func filledWidth(row []string) int {
	n := len(row)
	for n > 0 && trim(row[n-1]) == "" {
		n--
	}
	return n
}
