package tabular

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestForeignFormatsAreNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"f.csv", "% made up\n\n@RELATION x\n@attribute id string\n", "an ARFF file"},
		{"f.rds", "\x1f\x8b\x08\x00", "an R data file"},
		{"f.RData", "\xfd7zXZ\x00", "an R data file"},
		{"f.csv", "X\n\x00\x00\x00\x03", "an R data file"},
		{"f.csv", "\x93NUMPY\x01\x00", "a NumPy file"},
		{"f.npz", "PK\x03\x04", "a NumPy file"},
		{"f.csv.gz", "\x1f\x8b\x08\x00", "a compressed file"},
		{"f.sav", "$FL2@(#) SPSS DATA FILE", "an SPSS file"},
		{"f.dta", "<stata_dta><header>", "a Stata file"},
		{"f.parquet", "PAR1\x15 cut short", "a Parquet file"},
	} {
		t.Setenv("PATH", "") // no readstat
		path := filepath.Join(t.TempDir(), c[0])
		if err := os.WriteFile(path, []byte(c[1]), 0o666); err != nil {
			t.Fatal(err)
		}
		_, err := read(path)
		if refusal, ok := errors.AsType[*FormatError](err); !ok || refusal.Format != c[2] {
			t.Errorf("%s: %v", c[0], err)
		}
	}
}

func TestSpacesAndOpenSMILE(t *testing.T) {
	for content, want := range map[string]string{
		"id value\na 1.5\nb NA\n":                                   "a=1.5 b=NaN",
		"A title, long\n  id   value\n   a     1,5 \n\"b c\"  -2\n": "a=1.5 b c=-2",
		"id;frameTime;value\n'a';0.000000;1.5e-03\n":                "a=0.0015",
		"id,value\n'a',1\n'b,2\n":                                   "a=1 'b=2",
		"id x value\na 1 2\nb  3\n":                                 "t.csv:3: the row ends at column 2",
		"\"id\" \"value\"\n\"1\" \"a\" 2\n":                         "t.csv:2: the row goes on to column 3",
		"Each id and value\nid,score\na,1\n":                        "there is no column named value; the header has id, score",
	} {
		if got, err := read(save(t, content)); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %s, error %v", content, got, err)
		}
	}
}
