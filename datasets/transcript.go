package datasets

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/traitfold/traitfold/tabular"
)

// NamesTranscript reports whether a transcript cell names a file, and does not hold the words.
func NamesTranscript(cell string) bool { return strings.HasSuffix(strings.ToLower(cell), ".txt") }

// ReadTranscript reads a text file as the cell of a table is read: in UTF-8, or UTF-16 with its mark, without the space
// around it, and with accents composed.
func ReadTranscript(path string) (string, error) { return readTranscript(path, tabular.Options{}) }

func readTranscript(path string, o tabular.Options) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	decoded, err := o.Decode(file)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(io.LimitReader(decoded, tabular.MaxRowBytes+1))
	switch {
	case err != nil:
		return "", err
	case len(text) > tabular.MaxRowBytes:
		return "", fmt.Errorf("%s is over the limit of %d MiB; name the transcript of one sample",
			path, tabular.MaxRowBytes>>20)
	}
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
	number := 0
	for line := range strings.Lines(lines) {
		number++
		if o.Garbled(line) || strings.Contains(line, "\x00") {
			return "", o.NotText(path, number)
		}
	}
	return norm.NFC.String(strings.TrimSpace(lines)), nil
}

// transcript returns a sample's words, and the file that holds them if the cell names one.
func (l *loader) transcript(r *tabular.Reader, column int, sample, dir string) (text, path string) {
	cell := r.Text(column)
	if !NamesTranscript(cell) {
		return cell, ""
	}
	path, found := l.find(r, column, sample, dir)
	if !found {
		return "", path
	}
	text, err := readTranscript(path, tablesOf(l.exp))
	if err != nil {
		r.CellErrorf(column, "%v", err)
	}
	return text, path
}
