package datasets

import (
	"path/filepath"
	"testing"

	. "github.com/traitfold/traitfold/datasets/internal/gridtest"
	"github.com/traitfold/traitfold/spec"
)

type files map[string]string

func (f files) save(t testing.TB) string { return Save(t, f) }

// load reads the study in participants.csv, samples.csv and features.csv, as far as they are there.
func (f files) load(t testing.TB, change ...func(*spec.Experiment)) (*Study, error) {
	t.Helper()
	exp := &spec.Experiment{Path: filepath.Join(f.save(t), "experiment.yaml"), Data: spec.Data{Participants: "participants.csv"}}
	for name, path := range map[string]*string{"samples.csv": &exp.Data.Samples, "features.csv": &exp.Data.Features} {
		if _, ok := f[name]; ok {
			*path = name
		}
	}
	for _, c := range change {
		c(exp)
	}
	return Load(exp)
}
