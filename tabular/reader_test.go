package tabular

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func save(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "t.csv")
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(path string) (string, error) { return readWith(Options{}, path) }

func TestWaysOfSaving(t *testing.T) {
	const clean = "id,value\n007,1.5\nZoë,-2\nc,\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	for name, content := range map[string]string{
		"clean":           clean,
		"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16":          utf16,
		"semicolons":      "sep=;\nid;value\n007;1,5\nZoë;−2\nc;#N/A",
		"bars":            strings.ReplaceAll(clean, ",", "|"),
		"title and gaps":  "Value,\n\"An open quote\" and more\n\n,\n" + "id,value\n007,1.5\n,\n   \n# checked\nZoë,-2\nc,NA\n,\n",
		"spaces and case": " ID , Value \n007 , 15e-1\n\"Zoe\u0308\", \"-2.0\" \nc\u00a0,.\n",
		"unused columns":  "\"a\nlong, name\",value,x,x,id,\n5'10\",1.5,\xe9,,007,\n\"two\nlines\",-2,,,Zoë,\n,,,,c,\n",
		"header repeated": "id,value\n007,1.5\n\ufeffid,value\nZoë,-2\nc,\n",
		"Qualtrics":       "id,value\nYour id,How much?\n\"{\"\"ImportId\"\":\"\"a\"\"}\",\"{\"\"ImportId\"\":\"\"b\"\"}\"\n007,1.5\nZoë,-2\nc,\n",
	} {
		if got, err := read(save(t, content)); err != nil || got != "007=1.5 Zoë=-2 c=NaN" {
			t.Errorf("%s: got %s, error %v", name, got, err)
		}
	}
}

func TestThousandsOrDecimals(t *testing.T) {
	for content, want := range map[string]string{
		"id;value\na;1,234\n":              "a=1.234",
		"id\tvalue\na\t1,234\nb\t0,5\n":    "a=1.234 b=0.5",
		"id,value\na,1.234\nb,\"0,500\"\n": "t.csv:2: column value: 1.234 may be a decimal or be in thousands",
		"id,value\na,\"1,234\"\nb,7\n":     "t.csv:2: column value: 1,234 may be",
		"id;value\na;3.167\nb;4.000\n":     "a=3.167 b=4",
		"id;value\na;950\nb;2.038\n":       "t.csv:3: column value: 2.038 may be",
		"id;value\na;2.5\nb;1,234\n":       "t.csv:3: column value: 1,234 may be",
	} {
		if got, err := read(save(t, content)); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %s, error %v", content, got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	if _, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", Method: zip.Deflate, UncompressedSize64: MaxUnpackedBytes + 1}); err != nil || archive.Close() != nil {
		t.Fatal(err)
	}
	for _, c := range [][2]string{
		{"\n\n", "t.csv: the file is empty"},
		{"id,score\na,1\n", "t.csv:1: there is no column named value; the header has id, score"},
		{"id,value,Value\na,1,2\n", "t.csv:1: columns 2 and 3 are both named value"},
		{"id,value\n\"x\ny\",1\nb,1,5\n", "t.csv:4: the row goes on to column 3"},
		{"id,x,value\na,1\n", "t.csv:2: the row ends at column 2"},
		{"id,value,note\na,1,\"open\nb,2,\nc,3,\n", "t.csv:2: a cell starts with a quote"},
		{"id,value,note\na,1,\"open\nb,2,\nc,3,\"x\"\n", "t.csv:2: a cell starts with a quote"},
		{"id,value,x,note\na,1,5\",\"open\nb,2,,\n", "t.csv:2: a cell starts with a quote"},
		{"id,value\na,inf\nb,0x10\nc,1e999\nd,\"1,234.5\"\ne,#DIV/0!\nf,1_0\n", "t.csv:6: column value: \"#DIV/0!\" is not a finite number; write it plainly, such as 1234.5, or leave the cell empty\nand 1 more"},
		{"id,value\nZo\xeb,1\n", "t.csv:2: this is not UTF-8 text; save the file as UTF-8"},
		{"id,value\n,1\n", "t.csv:2: column id: the cell is empty"},
		{"i\x00d\x00,\x00v\x00", "t.csv:1: this is not UTF-8 text"},
		{"\xd0\xcf\x11\xe0old", "old or password-protected Excel file"},
		{"PK\x03\x04cut short", "damaged workbook"},
		{bomb.String(), "unpacks to over the limit of 1 GiB"},
		{strings.Repeat("a,", MaxColumns) + "id,value\n", "t.csv:1: the row has over 100000 columns"},
		{"id,value\n\"" + strings.Repeat(strings.Repeat("x", 1023)+"\n", 5000), "t.csv:2: the row is over the limit of 4 MiB"},
		{"id,value\n" + strings.Repeat("a,b\n", 2*maxProblems), "and at least 9995 more"},
	} {
		if _, err := read(save(t, c[0])); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.60q: error %v, want %s", c[0], err, c[1])
		}
	}
	huge := save(t, "id,value\n")
	if err := os.Truncate(huge, MaxFileBytes+1); err != nil {
		t.Fatal(err)
	}
	if _, err := read(huge); err == nil || !strings.Contains(err.Error(), "over the limit of 4 GiB") {
		t.Error(err)
	}
}

func TestWorkbook(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	book, path := excelize.NewFile(), filepath.Join(t.TempDir(), "t.xlsx")
	must(book.SetCellValue("Sheet1", "A1", "Notes"))
	fill := func(sheet string) {
		_, err := book.NewSheet(sheet)
		must(err)
		for at, row := range map[string][]any{"B2": {"Title"}, "B4": {"ID", "Value"}, "B5": {7, 1.23456}, "B7": {"08", "x"}} {
			must(book.SetSheetRow(sheet, at, &row))
		}
		for at, format := range map[string]string{"B5": "000", "C5": "0.0"} {
			style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &format})
			must(err)
			must(book.SetCellStyle(sheet, at, at, style))
		}
		must(book.SaveAs(path))
	}
	fill("before")
	if got, err := read(path); got != "007=1.23456 08=NaN" || err == nil || !strings.Contains(err.Error(), "t.xlsx:7: column Value") {
		t.Errorf("got %s, error %v", got, err)
	}
	fill("after")
	if _, err := read(path); err == nil || !strings.Contains(err.Error(), "the sheets before, after could each be the table") {
		t.Error(err)
	}
	must(book.SetSheetVisible("before", false))
	must(book.SaveAs(path))
	if got, _ := read(path); got != "007=1.23456 08=NaN" {
		t.Error(got)
	}
}

func TestFold(t *testing.T) {
	for name, want := range map[string]string{"Energy Level": "energylevel", "Q1_11": "q1_11", "Q11.1": "q11_1", "ＢＦＩ-07": "bfi07"} {
		if got := Fold(name); got != want {
			t.Errorf("%s folds to %s", name, got)
		}
	}
}

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{"=1+1": "'=1+1", "@x": "'@x", "-1+1": "'-1+1", "'=x": "''=x", "-utr_Z.004": "-utr_Z.004", "'t": "'t", "": ""} {
		if got := Escape(text); got != want {
			t.Errorf("%q escapes to %q", text, got)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		if text := rapid.StringOf(rapid.RuneFrom([]rune("'=-+@ \ta1"))).Draw(t, "text"); Unescape(Escape(text)) != text {
			t.Fatalf("%q came back as %q", text, Unescape(Escape(text)))
		}
	})
}

// Whatever encoding/csv writes comes back, with each row's line.
func TestRoundTrip(t *testing.T) {
	path := save(t, "")
	rapid.Check(t, func(t *rapid.T) {
		var text bytes.Buffer
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = rapid.RuneFrom([]rune(",;\t")).Draw(t, "separator"), rapid.Bool().Draw(t, "crlf")
		notes := rapid.SliceOf(rapid.StringMatching("é[a,;\t\"\n|]{0,300}z")).Draw(t, "notes")
		values := rapid.SliceOfN(rapid.Float64(), len(notes), len(notes)).Draw(t, "values")
		records, lines := [][]string{{"note", "value"}}, []int{2}
		for i, note := range notes {
			records, lines = append(records, []string{note, fmt.Sprint(values[i])}), append(lines, lines[i]+1+strings.Count(note, "\n"))
		}
		if w.WriteAll(records) != nil || os.WriteFile(path, text.Bytes(), 0o666) != nil {
			t.Fatal("cannot write")
		}
		r, err := Open(path, "note", "value")
		if err != nil {
			t.Fatal(err)
		}
		i := 0
		for ; r.Next(); i++ {
			if r.Text(0) != notes[i] || r.Number(1) != values[i] || r.Line() != lines[i] {
				t.Fatalf("line %d: %q, %v", r.Line(), r.Text(0), r.Number(1))
			}
		}
		if err := r.Close(); err != nil || i != len(notes) {
			t.Fatal(i, err)
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"id,value\na,1\n", "t\r\nid;value\r\n\"a\"\"\";1,5\r", "\xff\xfei\x00d\x00", "id\tvalue\n5\"\t\"\n"} {
		f.Add(seed)
	}
	path := save(f, "")
	f.Fuzz(func(t *testing.T, content string) {
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		r, err := Open(path, "id")
		if err == nil {
			var lines []int
			for r.Next() {
				if lines = append(lines, r.Line()); math.IsInf(r.Number(1), 0) || !slices.IsSorted(lines) {
					t.Fatalf("%v on lines %v", r.Number(1), lines)
				}
				r.ID(0)
			}
			err = r.Close()
		}
		if err != nil && !strings.HasPrefix(err.Error(), path) {
			t.Fatalf("the error names no file: %v", err)
		}
	})
}
