package datasets

import (
	"path/filepath"

	"github.com/traitfold/traitfold/datasets/survey"
	"github.com/traitfold/traitfold/spec"
)

// textColumn is the participants' column of texts, where that table lists the samples too. Beside features, only one
// named transcript is.
func (l *loader) textColumn(t *survey.Table) int {
	switch data := l.exp.Data; {
	case data.Samples != "" || len(data.Recordings.Columns()) > 0:
		return -1
	case data.Features != "":
		return t.Role(spec.Transcript)
	}
	return t.Role(spec.Transcript, "text", "essay")
}

// textReader returns a function that keeps the text in a row of the participants.
func (l *loader) textReader(t *survey.Table) func(participant string) {
	column, dir := l.textColumn(t), filepath.Dir(l.absolute(l.exp.Data.Participants))
	l.texts = map[string]Sample{}
	return func(participant string) {
		if column >= 0 {
			text, file := l.transcript(t.Reader, column, participant, dir)
			l.texts[participant] = Sample{Transcript: text, TranscriptFile: file}
		}
	}
}

func (l *loader) holdsTexts() bool { return len(l.texts) > 0 }
