package experiments

import (
	"slices"

	"github.com/traitfold/traitfold/audit"
	"github.com/traitfold/traitfold/scoring"
)

// Subject is the experiment as the audit sees it, with any series of its results that a model predicted.
func (e *Experiment) Subject(series ...*scoring.Series) audit.Subject {
	series = slices.DeleteFunc(slices.Clone(series), func(s *scoring.Series) bool { return e.IsCombined(s.Task) })
	return audit.Subject{
		File: e.Spec, Study: e.Study, Folds: e.Folds, Digest: e.Inputs.Source.Digest, Series: series, Cleared: e.cleared,
	}
}
