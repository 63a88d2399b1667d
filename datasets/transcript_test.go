package datasets

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/traitfold/traitfold/datasets/internal/gridtest"

	"github.com/traitfold/traitfold/spec"
)

func TestATranscriptCellMayNameAFile(t *testing.T) {
	dir := files{
		"p.csv": readyPeople,
		"s.csv": "sample,participant,transcript\n1,a,.\\one.txt\n2,b,TWO.TXT\n3,c,\"Olé,\nall\"\n",
		// The same words with a mark, a separate accent and CRLF, and in UTF-16.
		"one.txt": "\ufeffOle\u0301,\r\nall\r\n",
		"TWO.TXT": "\xff\xfeO\x00l\x00\xe9\x00,\x00\n\x00a\x00l\x00l\x00",
	}.save(t)
	exp := &spec.Experiment{Path: filepath.Join(dir, "e.yaml"), Data: spec.Data{Participants: "p.csv", Samples: "s.csv"}}
	s, err := Load(exp)
	if err != nil {
		t.Fatal(err)
	}
	one := filepath.Join(dir, "one.txt")
	for i, file := range []string{one, filepath.Join(dir, "TWO.TXT"), ""} {
		if got := s.Samples[i]; got.Transcript != "Olé,\nall" || got.TranscriptFile != file {
			t.Errorf("got %q from %q", got.Transcript, got.TranscriptFile)
		}
	}

	if err := os.WriteFile(one, []byte("Ol\xe9"), 0o666); err != nil {
		t.Fatal(err)
	}
	_, err = Load(exp)
	Mentions(t, err, "s.csv:2: column transcript", "one.txt:1: this is not UTF-8 text", "with data.encoding")
	exp.Data.Encoding = "windows-1252"
	s, err = Load(exp)
	if err != nil || s.Samples[0].Transcript != "Olé" || !s.Samples[0].Recoded {
		t.Fatal(s, err)
	}
	exp.Data.Encoding = ""

	if err := os.Remove(one); err != nil {
		t.Fatal(err)
	}
	_, err = LoadWith(exp, Allow{Gone: func(sample, _ string) bool { return sample == "2" }})
	Mentions(t, err, "s.csv:2: column transcript", "one.txt does not exist")
	gone := func(sample, path string) bool { return sample == "1" && path == one }
	for _, allow := range []Allow{{NoRecordings: true}, {Gone: gone}} {
		s, err := LoadWith(exp, allow)
		if err != nil || s.Samples[0].Transcript != "" || s.Samples[0].TranscriptFile != one {
			t.Fatal(s, err)
		}
	}
}
