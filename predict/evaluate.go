package predict

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/experiments"
	"github.com/traitfold/traitfold/experiments/run"
	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/internal/english"
	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/models"
	"github.com/traitfold/traitfold/scoring"
	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/splits"
)

// Evaluation is a final model's results on the whole of another study.
type Evaluation struct {
	// Experiment has one fold, which tests everyone, and only the targets that can be scored.
	Experiment *experiments.Experiment
	Series     []*scoring.Series // of the training study's mean as the baseline, and of the model
	SameScale  bool              // if not, only a correlation means anything
	Warnings   scoring.Warnings
}

// Evaluate tests the model on every labelled sample of an experiment's study, whose cache keeps the features.
func (f *File) Evaluate(ctx context.Context, of *experiments.Experiment, how scoring.Method, o run.Options) (*Evaluation, error) {
	e := *of
	e.Folds = []splits.Fold{{Test: labelled(of)}}
	match, err := f.match(&e)
	if err != nil {
		return nil, err
	}
	if err := f.prepare(ctx); err != nil {
		return nil, err
	}
	feed, err := f.feed(ctx, &e, o)
	if err != nil {
		return nil, err
	}
	v := &Evaluation{Experiment: &e, SameScale: match.sameScale, Warnings: match.warnings}
	v.warn("%s was fitted on %d people of the study %q, and read %s here. The baseline is their mean.",
		f.Model.Name, f.Study.People, f.Study.Name, feed.Phrase())
	for i, in := range feed.Inputs {
		present := func(m string) bool { return slices.Contains(in.Modalities, m) }
		absent := slices.DeleteFunc(slices.Clone(f.Inputs[i].Modalities), present)
		if len(absent) > 0 {
			v.warn("The model also learned from %s, which this study lacks.", english.And(absent))
		}
	}
	for _, task := range e.Tasks {
		data := e.Dealer().Labels("", task, aggregation.Trait, 1)
		predicted, err := f.test(ctx, feed, data, v)
		if err != nil {
			return nil, fmt.Errorf("model %s: %w", f.Model.Name, err)
		}
		v.Series = append(v.Series, f.series(&e, match, task, data, predicted, how)...)
	}
	study := *e.Study
	study.Key, study.Levels = match.key, match.levels
	e.Study = &study
	return v, nil
}

func (v *Evaluation) warn(format string, args ...any) {
	if w := (scoring.Warning{Text: fmt.Sprintf(format, args...)}); !slices.Contains(v.Warnings, w) {
		v.Warnings = append(v.Warnings, w)
	}
}

func (f *File) feed(ctx context.Context, e *experiments.Experiment, o run.Options) (*features.Feed, error) {
	src := f.source(e.Study.Samples, e.Spec.CacheDir())
	src.People, src.Table = e.Study.Participants, e.Study.Features
	for _, in := range f.Inputs {
		if lacks := src.Lacks(in.Input); lacks != "" {
			return nil, fmt.Errorf("%s: model %s reads %s, and so needs %s", e.Spec.Path, f.Model.Name, in.Phrase, lacks)
		}
	}
	return f.predictor.make(ctx, src, nil, e.Spec.CacheDir(), o)
}

// test predicts a job's samples, and warns where they are unlike those of the training study.
func (f *File) test(ctx context.Context, feed *features.Feed, data *job.Data, v *Evaluation) (job.Table, error) {
	t := f.predictor.trained[0]
	if err := feed.Fill(data, t.Fit); err != nil {
		return job.Table{}, err
	}
	for _, part := range feed.Parts(t.Fit) {
		if part.Feature != "" {
			continue
		}
		switch empty := emptyColumns(data, part.Columns); {
		case empty == 0:
		case empty == len(part.Columns):
			return job.Table{}, fmt.Errorf("no sample has a value for any of the %d columns of input %s, "+
				"such as %s; make them as the training study did",
				empty, part.Input, data.Features.Columns[part.Columns[0]])
		default:
			v.warn("No sample here has a value for %d of the %d columns of input %s.", empty, len(part.Columns), part.Input)
		}
	}
	far, err := t.far(data)
	if err != nil {
		return job.Table{}, err
	}
	far = slices.DeleteFunc(far, func(far models.Far) bool { return !far.Is() })
	if len(far) > 0 {
		v.warn("%d of %d samples are far from the training data; check their units, and how they were made.", len(far), len(data.Test))
	}
	predicted, err := t.Predict(ctx, data)
	if err == nil && slices.ContainsFunc(predicted.Values, func(row []float64) bool { return !Finite(row) }) {
		err = errors.New("its predictions are not all finite")
	}
	return predicted, err
}

func emptyColumns(d *job.Data, columns []int) (n int) {
	for _, j := range columns {
		if !slices.ContainsFunc(d.Features.Values, func(row []float64) bool { return !math.IsNaN(row[j]) }) {
			n++
		}
	}
	return n
}

// series joins one task's predictions with the labels, at each level that can be scored.
func (f *File) series(e *experiments.Experiment, m match, task string, d *job.Data, predicted job.Table, how scoring.Method) (
	all []*scoring.Series,
) {
	own, trained := f.predictor.key, f.Model.Trained
	var source *scoring.Series
	for _, level := range slices.Backward(m.levels) {
		names := m.key.Targets(level)
		mean := pick(f.means(level), own.Targets(level), names)
		model := scoring.Tested{Fold: 1, Samples: d.Test, Baseline: mean}
		for _, unit := range d.Units(predicted) {
			rows := lists.Map(unit, func(row int) []float64 { return predicted.Values[row] })
			first := e.Study.Sample(d.Test[unit[0]])
			model.People = append(model.People, first.Participant)
			model.Truth = append(model.Truth, pick(first.Labels[level], e.Study.Targets(level), names))
			model.Predicted = append(model.Predicted, pick(how.Predict(own, rows, trained, level), own.Targets(level), names))
		}
		constant := model
		constant.Predicted = slices.Repeat([][]float64{mean}, len(model.People))
		s := scoring.Series{
			Model: f.Model.Name, Task: task, Trained: trained, Level: level, Targets: names, Bounded: e.Study.Scale == "0-1",
			Folds: []scoring.Tested{model}, Source: source,
		}
		baseline := s
		baseline.Model, baseline.Shape, baseline.Trained = spec.Baseline, scoring.Baseline, level
		baseline.Folds, baseline.Source = []scoring.Tested{constant}, nil
		all = slices.Insert(all, 0, &baseline, &s)
		if level == trained {
			source = &s
		}
	}
	return all
}

// means gives the training study's mean of each target of a level.
func (c *Card) means(level aggregation.Level) (means []float64) {
	for _, t := range c.Targets {
		if t.Level == level {
			means = append(means, t.Mean)
		}
	}
	return means
}

// pick returns the values that have some of their names.
func pick(values []float64, names, wanted []string) []float64 {
	return lists.Map(wanted, func(name string) float64 { return values[slices.Index(names, name)] })
}

func spaced(names []string) string { return strings.ReplaceAll(english.And(names), "_", " ") }
