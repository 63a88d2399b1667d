package scoring

import (
	"cmp"
	"slices"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/metrics"
)

// Method says how predictions for samples become scores. The zero value is the papers' way, as far as the test parts
// are large enough for it.
type Method struct {
	Samples     aggregation.Method // over a person's samples; empty: the mean
	Parts       aggregation.Method // over a scale's items or facets; empty: the mean
	PeopleFirst bool               // join a person's samples before converting to the higher level
	Pooled      bool               // take every metric over all folds' people at once
	ByFold      bool               // take every metric within each fold, as the table in a bundle of format 1 has it
}

// Predict joins the predictions for one unit's samples into one, at a level that is not below the trained one.
func (how Method) Predict(key *aggregation.Key, samples [][]float64, trained, level aggregation.Level) []float64 {
	overSamples := cmp.Or(how.Samples, aggregation.Mean)
	overParts := cmp.Or(how.Parts, aggregation.Mean)
	if how.PeopleFirst {
		return key.ConvertBy(overParts, aggregation.Collapse(overSamples, samples), trained, level)
	}
	converted := make([][]float64, len(samples))
	for i, row := range samples {
		converted[i] = key.ConvertBy(overParts, row, trained, level)
	}
	return aggregation.Collapse(overSamples, converted)
}

// Shape is how a model's predictions follow from the training labels.
type Shape int

// The shapes.
const (
	Unknown Shape = iota // someone else's model
	Baseline
	Linear
	Nonlinear
)

// Series is one model's test results in one task, scored at one level.
type Series struct {
	Model   string
	Shape   Shape
	Control string // empty for a real result
	Task    string
	Trained aggregation.Level
	Level   aggregation.Level
	Targets []string
	Bounded bool     // whether the labels run from 0 to 1
	Folds   []Tested // those that have results, in order
	Source  *Series  // the results at the trained level that these were converted from; nil at that level
}

// Tested is the test part of one fold. It has a row for each unit: a person, or a clip where labels belong to clips.
type Tested struct {
	Fold      int
	People    []string    // whose each unit is
	Samples   []string    // the ids of those behind those units
	Truth     [][]float64 // [unit][target]
	Predicted [][]float64
	Baseline  []float64 // the training mean of each target
}

// Name is how a comparison refers to a series: model/trained.
func (s *Series) Name() string { return s.Model + "/" + string(s.Trained) }

// Real reports whether the series is of a model that is meant to read its input: no baseline and no control.
func (s *Series) Real() bool { return s.Control == "" && s.Shape != Baseline }

// SameFolds reports whether two series have results for the same folds, and so can be held against each other.
func (s *Series) SameFolds(other *Series) bool {
	return slices.EqualFunc(s.Folds, other.Folds, func(a, b Tested) bool { return a.Fold == b.Fold })
}

// within returns the series in those of its folds that another has too.
func (s *Series) within(other *Series) *Series {
	shared := *s
	shared.Folds = slices.DeleteFunc(slices.Clone(s.Folds), func(t Tested) bool {
		return !slices.ContainsFunc(other.Folds, func(o Tested) bool { return o.Fold == t.Fold })
	})
	return &shared
}

// tests returns the folds as package metrics takes them.
func (s *Series) tests() []metrics.Fold {
	folds := make([]metrics.Fold, len(s.Folds))
	for k, t := range s.Folds {
		folds[k] = metrics.Fold{People: t.People, Truth: t.Truth, Predicted: t.Predicted, Baseline: t.Baseline}
	}
	return folds
}

// Among returns the series for some people alone. Its folds do not list their samples.
func (s *Series) Among(keep func(person string) bool) *Series {
	some := *s
	some.Folds = nil
	for _, t := range s.Folds {
		kept := Tested{Fold: t.Fold, Baseline: t.Baseline}
		for unit, person := range t.People {
			if keep(person) {
				kept.People = append(kept.People, person)
				kept.Truth = append(kept.Truth, t.Truth[unit])
				kept.Predicted = append(kept.Predicted, t.Predicted[unit])
			}
		}
		if kept.People != nil {
			some.Folds = append(some.Folds, kept)
		}
	}
	return &some
}

// FirstRepeat returns the folds before the first that tests a sample again.
func (s *Series) FirstRepeat() []Tested {
	seen := map[string]bool{}
	for k, t := range s.Folds {
		for _, id := range t.Samples {
			if seen[id] {
				return s.Folds[:k]
			}
			seen[id] = true
		}
	}
	return s.Folds
}

// People counts the different people that some folds test.
func People(folds ...Tested) int { return distinct(folds, func(t Tested) []string { return t.People }) }

// Samples counts the different samples that some folds test.
func Samples(folds ...Tested) int {
	return distinct(folds, func(t Tested) []string { return t.Samples })
}

func distinct(folds []Tested, ids func(Tested) []string) int {
	most := 0
	for _, t := range folds {
		most += len(ids(t))
	}
	seen := make(map[string]bool, most)
	for _, t := range folds {
		for _, id := range ids(t) {
			seen[id] = true
		}
	}
	return len(seen)
}

// Column returns one target's labels, predictions and training means, for the units of some folds.
func Column(target int, folds ...Tested) (truth, predicted, baseline []float64) {
	units := 0
	for _, t := range folds {
		units += len(t.Truth)
	}
	truth, predicted, baseline = make([]float64, 0, units), make([]float64, 0, units), make([]float64, 0, units)
	for _, t := range folds {
		truth, predicted = appendColumn(truth, t.Truth, target), appendColumn(predicted, t.Predicted, target)
		for range t.Truth {
			baseline = append(baseline, t.Baseline[target])
		}
	}
	return truth, predicted, baseline
}

func appendColumn(column []float64, rows [][]float64, j int) []float64 {
	column = slices.Grow(column, len(rows))
	for _, row := range rows {
		column = append(column, row[j])
	}
	return column
}
