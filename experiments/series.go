package experiments

import (
	"slices"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/scoring"
	"github.com/traitfold/traitfold/spec"
)

// SeriesOf joins predictions with an experiment's labels, at their own level and at every level above it.
func SeriesOf(e *Experiment, all []Predictions, how scoring.Method) []*scoring.Series {
	j := joiner{e: e, how: how, means: map[meanOf][]float64{}, units: map[deal]testUnits{}}
	type name struct {
		model, task    string
		trained, level aggregation.Level
	}
	var list []*scoring.Series
	byName := map[name]*scoring.Series{}
	for _, p := range all {
		for _, level := range e.Study.Levels {
			if level != p.Trained && !level.Above(p.Trained) {
				continue
			}
			n := name{p.Model, p.Task, p.Trained, level}
			if byName[n] == nil {
				byName[n] = &scoring.Series{
					Model: p.Model, Shape: j.shape(p), Control: p.Control, Task: p.Task, Trained: p.Trained,
					Level: level, Targets: e.Study.Targets(level), Bounded: e.Study.Scale == "0-1",
				}
				list = append(list, byName[n])
			}
			byName[n].Folds = append(byName[n].Folds, j.tested(p, level))
		}
	}
	for _, s := range list {
		slices.SortFunc(s.Folds, func(a, b scoring.Tested) int { return a.Fold - b.Fold })
		if s.Level != s.Trained {
			s.Source = byName[name{s.Model, s.Task, s.Trained, s.Trained}]
		}
	}
	return j.withCombined(list)
}

// joiner finds the labels and the training means that go with predictions.
type joiner struct {
	e     *Experiment
	how   scoring.Method
	means map[meanOf][]float64
	units map[deal]testUnits
}

// meanOf names a training mean. It has a control only where that changes the mean.
type meanOf struct {
	control, task  string
	trained, level aggregation.Level
	fold           int
}

func (j joiner) shape(p Predictions) scoring.Shape {
	i := slices.IndexFunc(j.e.Models, func(m *Model) bool { return m.Name == p.Model })
	if i < 0 {
		return scoring.Unknown
	}
	switch m := j.e.Models[i]; {
	case m.Kind == spec.Baseline && allEqual(p.Test.Values):
		return scoring.Baseline
	case m.Kind == spec.Baseline || m.Kind == spec.Command:
		return scoring.Unknown
	case m.kind.Linear:
		return scoring.Linear
	}
	return scoring.Nonlinear
}

func (j joiner) trainingMean(p Predictions, level aggregation.Level) []float64 {
	of := meanOf{task: p.Task, trained: level, level: level, fold: p.Fold}
	if ownBaseline(p.Control) {
		of.control, of.trained = p.Control, p.Trained
	}
	if j.means[of] == nil {
		j.means[of] = j.e.Dealer().labelled(of.control, p.Task, p.Fold, of.trained, level).TrainingMean()
	}
	return j.means[of]
}

// testUnits returns the units of some predictions' samples: the rows of each, and its first sample.
func (j joiner) testUnits(p Predictions) testUnits {
	of := deal{control: p.Control, task: p.Task, fold: p.Fold}
	if known := j.units[of]; known.rows != nil && slices.Equal(known.samples, p.Test.Samples) {
		return known
	}
	samples := lists.Map(p.Test.Samples, j.e.Study.Sample)
	d := job.Data{Unit: j.e.Study.Unit}
	for _, s := range samples {
		d.Inputs = append(d.Inputs, job.Input{Sample: s.ID, Participant: s.Participant})
	}
	rows := d.Units(p.Test)
	j.units[of] = testUnits{p.Test.Samples, rows, lists.Map(rows, func(unit []int) *datasets.Sample { return samples[unit[0]] })}
	return j.units[of]
}

type testUnits struct {
	samples []string
	rows    [][]int
	firsts  []*datasets.Sample
}

func (j joiner) tested(p Predictions, level aggregation.Level) scoring.Tested {
	units := j.testUnits(p)
	t := scoring.Tested{Fold: p.Fold, Samples: p.Test.Samples, Baseline: j.trainingMean(p, level)}
	for i, first := range units.firsts {
		rows := lists.Map(units.rows[i], func(row int) []float64 { return p.Test.Values[row] })
		t.People = append(t.People, first.Participant)
		t.Truth = append(t.Truth, j.e.Dealer().labels(first, p.Control, p.Trained, level))
		t.Predicted = append(t.Predicted, j.how.Predict(j.e.Study.Key, rows, p.Trained, level))
	}
	return t
}
