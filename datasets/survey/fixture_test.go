package survey

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/traitfold/traitfold/datasets/internal/gridtest"
	"github.com/traitfold/traitfold/spec"
)

func read(t testing.TB, g Grid, d spec.Data) (*Questionnaire, error) {
	t.Helper()
	return Read(filepath.Join(Save(t, map[string]string{"a.csv": g.String()}), "a.csv"), Options{Data: d})
}

// scores reads a table that must be readable, and returns its ids and scores as text.
func scores(t *testing.T, g Grid, d spec.Data) string {
	t.Helper()
	q, err := read(t, g, d)
	if err != nil {
		t.Error(err)
		return ""
	}
	var text strings.Builder
	for id, scores := range q.Scores() {
		fmt.Fprintln(&text, id, scores)
	}
	return text.String()
}
