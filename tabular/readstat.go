package tabular

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// A statFormat is a statistics package's file, which the readstat program converts.
type statFormat struct {
	name      string
	extension string // by which readstat knows it
	start     *regexp.Regexp
}

var statFormats = []*statFormat{
	{"an SPSS file", ".sav", regexp.MustCompile(`^\$FL[23]@`)},
	{"an SPSS portable file", ".por", regexp.MustCompile(`^.{40}ASCII SPSS PORT FILE`)},
	{"a Stata file", ".dta", regexp.MustCompile(`^(<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00)`)},
}

func statFormatOf(start []byte) *statFormat {
	for _, format := range statFormats {
		if format.start.Match(start) {
			return format
		}
	}
	return nil
}

// Limits on a conversion. It goes by way of XLSX, since readstat's CSV rounds Stata's numbers to six decimals.
const (
	maxStatColumns = 16_384
	maxStatRows    = 1_048_575
	maxStatCells   = 10_000_000 // readstat holds them all, at about 100 bytes each
	statTimeout    = 5 * time.Minute
)

const exportIt = "export it as CSV"

// open converts the file in a folder of its own.
func (f *statFormat) open(content io.Reader, size int64) (tableFile, error) {
	if size > MaxUnpackedBytes {
		return nil, &FormatError{f.name, fmt.Sprintf("over the limit of %d GiB", MaxUnpackedBytes>>30), exportIt}
	}
	program, err := exec.LookPath("readstat")
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return nil, &FormatError{f.name, "which needs the readstat program on PATH",
			"install it (on Debian: apt install readstat), or " + exportIt}
	}
	dir, err := os.MkdirTemp("", "traitfold-readstat-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	c := conversion{program: program, dir: dir, input: "data" + f.extension}
	if err := c.save(content); err != nil {
		return nil, err
	}
	file, err := c.convert()
	if err != nil {
		return nil, &FormatError{f.name, "which could not be read: " + err.Error(), exportIt}
	}
	return file, nil
}

type conversion struct{ program, dir, input string }

func (c conversion) save(content io.Reader) error {
	file, err := os.Create(filepath.Join(c.dir, c.input))
	if err != nil {
		return err
	}
	_, err = io.Copy(file, io.LimitReader(content, MaxUnpackedBytes))
	return errors.Join(err, file.Close())
}

func (c conversion) convert() (*statFile, error) {
	said, err := c.run(c.program, c.input)
	if err := cmp.Or(err, checkStatSize(statStated, said)); err != nil {
		return nil, err
	}
	said, err = c.run(c.program, c.input, "data.xlsx")
	if err != nil {
		return nil, err
	}
	if !statConverted.MatchString(said) {
		return nil, errors.New("this readstat does not write XLSX")
	}
	if err := checkStatSize(statConverted, said); err != nil { // some files do not state their rows
		return nil, err
	}
	variables, err := c.variables()
	if err != nil {
		return nil, err
	}
	converted, err := os.Open(filepath.Join(c.dir, "data.xlsx"))
	if err != nil {
		return nil, err
	}
	defer converted.Close()
	book, err := openWorkbook(converted, 0)
	if err != nil {
		return nil, err
	}
	return &statFile{book, variables}, nil
}

// What readstat says of a file's columns and rows, before and after converting it.
var (
	statStated    = regexp.MustCompile(`Columns: (\d+)\s+Rows: (\d+)`)
	statConverted = regexp.MustCompile(`Converted (\d+) variables and (\d+) rows`)
)

func checkStatSize(size *regexp.Regexp, said string) error {
	found := size.FindStringSubmatch(said)
	if found == nil {
		return nil
	}
	columns, _ := strconv.ParseFloat(found[1], 64)
	rows, _ := strconv.ParseFloat(found[2], 64)
	if columns > maxStatColumns || rows > maxStatRows || columns*rows > maxStatCells {
		return fmt.Errorf("it is over the limit of %d columns, %d rows or %d cells",
			maxStatColumns, maxStatRows, maxStatCells)
	}
	return nil
}

// variables reads what the data leave out: labels, and the numbers that are declared missing. The program for that
// comes with readstat. It fails on portable files and on missing values that are text, and a copy has neither.
func (c conversion) variables() ([]variable, error) {
	extractor := filepath.Join(filepath.Dir(c.program), "extract_metadata")
	extract := func(input string) ([]variable, error) {
		if _, err := c.run(extractor, input, input+".json"); err != nil {
			return nil, err
		}
		text, err := os.ReadFile(filepath.Join(c.dir, input+".json"))
		if err != nil {
			return nil, err
		}
		return parseVariables(text)
	}
	variables, err := extract(c.input)
	if err == nil {
		return variables, nil
	}
	if _, err := c.run(c.program, c.input, "copy.sav"); err != nil {
		return nil, err
	}
	return extract("copy.sav")
}

var statFailure = regexp.MustCompile(`(?m)^Error [^:\n]*: (.*)`)

// run returns what a program printed. These exit with 0 even where they fail, and say so only in words.
func (c conversion) run(program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), statTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, program, args...)
	command.Dir = c.dir
	command.Env = append(os.Environ(), "LC_ALL=C", "TMPDIR="+c.dir)
	said, err := command.CombinedOutput()
	if failure := statFailure.FindSubmatch(said); failure != nil {
		return "", fmt.Errorf("%s says %q", filepath.Base(program), Shorten(string(bytes.TrimSpace(failure[1]))))
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", filepath.Base(program), err)
	}
	return string(said), nil
}

// statFile is a converted file, with what its variables say of their values.
type statFile struct {
	tableFile
	variables []variable
}

func (f *statFile) labels(column int) map[float64]string {
	if column >= len(f.variables) {
		return nil
	}
	return f.variables[column].words
}

func (f *statFile) open(layout string, whole bool) (rowSource, error) {
	rows, err := f.tableFile.open(layout, whole)
	return &statRows{rows, f.variables}, err
}

type statRows struct {
	rowSource
	variables []variable
}

func (s *statRows) next() ([]string, int, error) {
	cells, line, err := s.rowSource.next()
	if err != nil {
		return nil, line, err
	}
	if line == 1 {
		if !slices.EqualFunc(cells, s.variables, func(name string, v variable) bool { return name == v.Name }) {
			return nil, line, errors.New("readstat's columns differ from the file's variables; " + exportIt)
		}
		return cells, line, nil
	}
	for i := range min(len(cells), len(s.variables)) {
		cells[i] = s.variables[i].value(cells[i])
	}
	return cells, line, nil
}
