package tabular

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
)

// The limits of a table.
const (
	MaxFileBytes     = 4 << 30
	MaxUnpackedBytes = 1 << 30 // of an XLSX workbook, an SPSS or Stata file, or a Parquet row group
	MaxRowBytes      = 4 << 20
	MaxRows          = 10_000_000
	MaxColumns       = 100_000
	maxCells         = 250_000_000 // of a Parquet file, which can hold any number in a few bytes
	maxTitleRows     = 50          // above the header
)

// A tableFile offers the ways in which it might hold a table: one for each separator, or each sheet.
type tableFile interface {
	layouts() []string
	// open reads one layout from the top. Only the last call may have whole set, and may read far.
	open(layout string, whole bool) (rowSource, error)
	close()
}

// A namedFile stores its columns' names apart from its rows, and gives them as the first row.
type namedFile interface {
	tableFile
	labels(column int) map[float64]string
}

type rowSource interface {
	next() (cells []string, line int, err error) // cells last until the next call; io.EOF at the end
	separator() rune                             // 0 unless the file is text
	close()
}

// Open is Options.Open with nothing stated.
func Open(path string, columns ...string) (*Reader, error) { return Options{}.Open(path, columns...) }

// OpenFunc is Options.OpenFunc with nothing stated.
func OpenFunc(path string, fit func(names []string) float64) (*Reader, error) {
	return Options{}.OpenFunc(path, fit)
}

// Open opens a table that must have all the given columns. Its header is the first row that has them.
func (o Options) Open(path string, columns ...string) (*Reader, error) {
	r, err := o.OpenFunc(path, func(names []string) float64 { return Share(names, columns...) })
	if err != nil {
		return nil, err
	}
	for _, column := range columns {
		if r.folded[Fold(column)] == nil {
			r.Lacks(column)
		}
	}
	if r.problems.Count() > 0 {
		return nil, r.Close()
	}
	return r, nil
}

// Lacks records that the header has no column of that name.
func (r *Reader) Lacks(column string) {
	r.ErrorAt(r.HeaderLine, "there is no column named %s; the header has %s", column, List(r.Header))
}

// Require is Column for one that must be there.
func (r *Reader) Require(names ...string) int {
	column := r.Column(names...)
	if column < 0 {
		r.Lacks(names[0])
	}
	return column
}

// Any is 1 if any of the columns is among names, and else 0.
func Any(names []string, columns ...string) float64 {
	if len(columns) == 0 {
		return 0
	}
	return math.Ceil(Share(names, columns...))
}

// Share returns the share of the columns that are among names, from 0 to 1.
func Share(names []string, columns ...string) float64 {
	lacking := make([]string, len(columns))
	for i, column := range columns {
		lacking[i] = Fold(column)
	}
	for _, name := range names {
		folded := Fold(name)
		lacking = slices.DeleteFunc(lacking, func(column string) bool { return column == folded })
	}
	return 1 - float64(len(lacking))/float64(max(1, len(columns)))
}

// OpenFunc opens a table whose header is the row, near the top, that fit rates highest from 0 to 1. If it rates
// none above 0, the widest row stands in, so that the caller can say what is lacking. A row of data never does.
func (o Options) OpenFunc(path string, fit func(names []string) float64) (*Reader, error) {
	if _, err := o.decoder(); err != nil {
		return nil, err
	}
	file, err := openFile(path, o)
	if errors.Is(err, errNotText) {
		return nil, o.NotText(path, 1)
	}
	if err != nil {
		var pathError *fs.PathError
		if errors.As(err, &pathError) {
			err = pathError.Err
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	r := &Reader{Path: path, file: file, options: o}
	r.named, _ = file.(namedFile)
	if book, ok := file.(*workbook); ok {
		r.Sheets = book.file.GetSheetList()
	}
	if err := r.findHeader(fit); err != nil {
		file.close()
		return nil, err
	}
	r.folded = foldAll(r.Header)
	return r, nil
}

func openFile(path string, o Options) (tableFile, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	file, err := openFormat(f, o)
	if err != nil {
		f.Close()
	}
	return file, err
}

// openFormat opens a file as what its first bytes say. Unless it fails, the result sees to closing f.
func openFormat(f *os.File, o Options) (tableFile, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > MaxFileBytes {
		return nil, fmt.Errorf("the file is over the limit of %d GiB; split it, or drop unused columns", MaxFileBytes>>30)
	}
	content := bufio.NewReader(f)
	start, err := content.Peek(content.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if err := refuseForeign(f.Name(), start); err != nil {
		return nil, err
	}
	switch format := statFormatOf(start); {
	case format != nil:
		defer f.Close()
		return format.open(content, info.Size())
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		defer f.Close()
		return openWorkbook(content, info.Size())
	case bytes.HasPrefix(start, []byte("PAR1\x15")):
		return openParquet(f, info.Size())
	}
	return openText(content, f, o)
}
