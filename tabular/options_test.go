package tabular

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

// readWith returns a table's id and value columns as "id=value" pairs.
func readWith(o Options, path string) (string, error) {
	r, err := o.Open(path, "id", "value")
	if err != nil {
		return "", err
	}
	var pairs []string
	for id, value := r.Column("id"), r.Column("value"); r.Next(); {
		pairs = append(pairs, fmt.Sprint(r.ID(id), "=", r.Number(value)))
	}
	return strings.Join(pairs, " "), r.Close()
}

func TestAStatedEncoding(t *testing.T) {
	for _, c := range [][3]string{
		{"windows-1252", "id;value\nZo\xeb\x80;1\n", "Zoë€=1"},
		{"Latin1", "id;value\nZo\xeb;1\n", "Zoë=1"},
		{"shift_jis", "id|value\n\x83\x7c|1\n", "ポ=1"}, // its second byte is the separator's
		{"utf-16le", "i\x00d\x00,\x00v\x00a\x00l\x00u\x00e\x00\n\x00\xeb\x00,\x001\x00", "ë=1"},
		{"windows-1252", "\ufeffid,value\nZoë,1\n", "Zoë=1"},
		{"UTF-8", "id,value\n\ufffd,1\n", "\ufffd=1"},
	} {
		if got, err := readWith(Options{Encoding: c[0]}, save(t, c[1])); err != nil || got != c[2] {
			t.Errorf("%s: got %s, error %v", c[0], got, err)
		}
	}
	_, err := readWith(Options{Encoding: "ansi", EncodingSetting: "--encoding"}, save(t, "id,value\n"))
	if err == nil || !strings.HasPrefix(err.Error(), `--encoding "ansi" is not known`) {
		t.Error(err)
	}
}

func TestBadBytesAreRefusedAlone(t *testing.T) {
	for _, c := range []struct {
		encoding, content string
		line              int
	}{
		{"", "id,value\na,x\nb,v\xf6llig\nc,\xe9\n", 3},
		{"", "id,valu\xe9\na,1\n", 1},
		{"utf-8", "id,value\na,1\nb,1\n\"Zo\xeb\",1\n", 4},
		{"shift_jis", "id,value\na,1\nb,1\nZo\xeb,1\n", 4},
	} {
		_, err := readWith(Options{Encoding: c.encoding, EncodingSetting: "data.encoding"}, save(t, c.content))
		refusal, ok := errors.AsType[*EncodingError](err)
		if !ok || refusal.Line != c.line || err.Error() != refusal.Error() || !strings.Contains(err.Error(), "with data.encoding") {
			t.Errorf("%q: %v", c.content, err)
		}
	}
}

func TestANamedSheet(t *testing.T) {
	book, path := excelize.NewFile(), filepath.Join(t.TempDir(), "t.xlsx")
	for i, sheet := range []string{"before", "After ", "hidden"} {
		_, err := book.NewSheet(sheet)
		err = errors.Join(err, book.SetSheetRow(sheet, "A1", &[]any{"id", "value"}), book.SetSheetRow(sheet, "A2", &[]any{"a", i}))
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(book.SetSheetVisible("hidden", false), book.SaveAs(path)); err != nil {
		t.Fatal(err)
	}
	const all = "; name one with --sheet: Sheet1, before, After , hidden"
	for sheet, want := range map[string]string{
		"after":  "a=1",
		"hidden": "a=2",
		"":       "the sheets before, After  could each be the table" + all,
		"during": "there is no sheet during" + all,
		"Sheet1": "there is nothing on Sheet1" + all,
	} {
		got, err := readWith(Options{Sheet: sheet, SheetSetting: "--sheet"}, path)
		if errors.As(err, new(*SheetError)) {
			got = strings.TrimPrefix(err.Error(), path+": ")
		}
		if got != want {
			t.Errorf("%q: got %s, error %v", sheet, got, err)
		}
	}
	_, err := readWith(Options{Sheet: "a", SheetSetting: "--sheet"}, save(t, "id,value\n"))
	if err == nil || !strings.Contains(err.Error(), "not a workbook, so it has no sheet a; leave out --sheet") {
		t.Error(err)
	}
}
