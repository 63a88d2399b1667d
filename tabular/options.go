package tabular

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Options holds what a user has stated about a table. The zero value states nothing.
type Options struct {
	Sheet    string // of a workbook; by default the one that has the wanted columns
	Encoding string // of a text file; by default UTF-8. A byte-order mark overrules it.

	// The settings that state them, as messages name them, such as --sheet or data.encoding. Empty if there is none.
	SheetSetting, EncodingSetting string
}

// CheckEncoding refuses a name that is no encoding's.
func CheckEncoding(name string) error {
	_, err := Options{Encoding: name}.decoder()
	return err
}

func (o Options) decoder() (transform.Transformer, error) {
	encoding, err := htmlindex.Get(cmp.Or(o.Encoding, "utf-8"))
	if err != nil {
		return nil, fmt.Errorf("%s %q is not known; use a name such as utf-8, windows-1252, macintosh, shift_jis or gbk",
			cmp.Or(o.EncodingSetting, "the encoding"), Shorten(o.Encoding))
	}
	if encoding == unicode.UTF8 {
		return transform.Nop, nil // its decoder would hide bad bytes
	}
	return encoding.NewDecoder(), nil
}

// Decode turns a text file's content into UTF-8. Garbled finds the bytes that it could not.
func (o Options) Decode(content io.Reader) (io.Reader, error) {
	decoder, err := o.decoder()
	if err != nil {
		return nil, err
	}
	return transform.NewReader(content, unicode.BOMOverride(decoder)), nil
}

// Garbled reports whether decoded text had bytes that the encoding does not allow.
func (o Options) Garbled(text string) bool {
	if !utf8.ValidString(text) {
		return true
	}
	if o.Encoding == "" || !strings.Contains(text, "\ufffd") {
		return false
	}
	decoder, _ := o.decoder()
	return decoder != transform.Nop
}

// NotText is the refusal of a line that is Garbled.
func (o Options) NotText(path string, line int) error {
	return &EncodingError{Path: path, Line: line, Encoding: o.Encoding, Setting: o.EncodingSetting}
}

// EncodingError refuses text that is not in the encoding in which it was read.
type EncodingError struct {
	Path     string
	Line     int
	Encoding string // as stated, or empty
	Setting  string
}

func (e *EncodingError) Error() string {
	way := "save the file as UTF-8"
	switch {
	case e.Setting != "" && e.Encoding != "":
		way = "state the file's own encoding with " + e.Setting
	case e.Setting != "":
		way = "state the file's encoding with " + e.Setting + ", such as windows-1252"
	}
	return fmt.Sprintf("%s: this is not %s text; %s", Place(e.Path, e.Line), cmp.Or(e.Encoding, "UTF-8"), way)
}

// SheetError says that a workbook's sheet must be named, or is named wrongly.
type SheetError struct {
	Path    string
	Cause   string
	Sheets  []string // all of them
	Setting string
}

func (e *SheetError) Error() string {
	if e.Setting == "" {
		return fmt.Sprintf("%s: %s; hide the others, or save the right one as a file of its own", e.Path, e.Cause)
	}
	sheets := make([]string, len(e.Sheets))
	for i, sheet := range e.Sheets {
		sheets[i] = Shorten(sheet)
	}
	return fmt.Sprintf("%s: %s; name one with %s: %s", e.Path, e.Cause, e.Setting, strings.Join(sheets, ", "))
}

func (r *Reader) sheetError(format string, args ...any) error {
	cause := fmt.Sprintf(format, args...)
	return &SheetError{Path: r.Path, Cause: cause, Sheets: r.Sheets, Setting: r.options.SheetSetting}
}

// layouts returns the ways to read the file that the options leave open.
func (r *Reader) layouts() ([]string, error) {
	wanted := r.options.Sheet
	if wanted == "" {
		return r.file.layouts(), nil
	}
	if r.Sheets == nil {
		return nil, fmt.Errorf("%s: this is not a workbook, so it has no sheet %s; leave out %s",
			r.Path, Shorten(wanted), cmp.Or(r.options.SheetSetting, "the sheet"))
	}
	if slices.Contains(r.Sheets, wanted) {
		return []string{wanted}, nil
	}
	alike := slices.DeleteFunc(slices.Clone(r.Sheets), func(sheet string) bool {
		return !strings.EqualFold(trim(sheet), trim(wanted))
	})
	if len(alike) != 1 {
		return nil, r.sheetError("there is no sheet %s", Shorten(wanted))
	}
	return alike, nil
}
