package predict

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"

	"github.com/traitfold/traitfold/experiments"
	"github.com/traitfold/traitfold/experiments/state"
	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/internal/seal"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/models"
	"github.com/traitfold/traitfold/runners"
	"github.com/traitfold/traitfold/spec"
)

// Trained is one fitted model: a search's chosen trial, or a file's. It runs on this machine's CPU.
type Trained struct {
	Fit features.Fit // what its inputs learned from the training part

	home  *spec.Experiment // where a command starts
	model spec.Model
	kind  models.Kind
	order job.Spec
}

// Chosen checks the weights of a finished search's chosen trial, and returns it.
func Chosen(e *experiments.Experiment, s *experiments.Search) (*Trained, error) {
	chosen, _ := s.Chosen()
	t := &Trained{home: e.Spec, model: s.Model.Model, kind: s.Model.Type(), order: job.Spec{
		Version: job.Version, Mode: job.Predict, State: e.State.Weights(s.ID, chosen.Number), Task: s.Task,
		Level: string(s.Trained), Fold: s.Fold, Trial: chosen.Number, Seed: chosen.Seed, SearchSeed: s.Seed, Device: job.CPU,
		Params: chosen.Params, Targets: e.Study.Key.Targets(s.Trained), Unit: e.Study.Unit,
	}}
	err := seal.Check(t.order.State)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("its weights are not in %s", t.order.State)
	case err != nil && !errors.Is(err, seal.ErrUnsealed):
		err = fmt.Errorf("its weights cannot be used: %w", err)
	default:
		err = t.readFit()
	}
	if err != nil {
		return nil, fmt.Errorf("%w; 'traitfold run %s' trains them again", err, e.Spec.Path)
	}
	return t, nil
}

func (t *Trained) readFit() error {
	if err := job.ReadJSON(filepath.Join(t.order.State, state.FitFile), &t.Fit); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Predict returns a row for each of a job's test samples. The model is handed no label.
func (t *Trained) Predict(ctx context.Context, of *job.Data) (predicted job.Table, err error) {
	defer recoverInto(&err)
	data := t.unlabelled(of)
	if t.model.Kind == spec.Command {
		return runners.Predict(ctx, t.home, t.model, t.order, data)
	}
	model, err := t.kind.Open(data)
	if err != nil {
		return predicted, err
	}
	defer model.Close()
	predicted, err = model.Predict(ctx, t.order)
	misshapen := func(row []float64) bool { return len(row) != len(t.order.Targets) }
	if err == nil && (!slices.Equal(predicted.Columns, t.order.Targets) || slices.ContainsFunc(predicted.Values, misshapen)) {
		err = errors.New("its weights are for other targets")
	}
	return predicted, cmp.Or(ctx.Err(), err)
}

// Terms returns the model as a sum over the columns of a job's features table, or nil if it is no such sum.
func (t *Trained) Terms(of *job.Data) (terms *models.Terms, err error) {
	defer recoverInto(&err)
	return t.kind.Terms(t.unlabelled(of), t.order)
}

// far measures a job's test samples against the training part. It gives nil for a model that cannot.
func (t *Trained) far(of *job.Data) (all []models.Far, err error) {
	defer recoverInto(&err)
	if t.model.Kind == spec.Command {
		return nil, nil
	}
	return t.kind.Far(t.unlabelled(of), t.order.State)
}

func (t *Trained) unlabelled(of *job.Data) *job.Data {
	data, none := *of, job.Table{Columns: t.order.Targets}
	data.Unit, data.Train, data.Validation = t.order.Unit, none, none
	return &data
}

// recoverInto turns a panic into an error. GoMLX reports errors so, and weights may come from anyone's file.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the model cannot be run: %v", cause)
	}
}

// Finite reports whether every number of a row is.
func Finite(row []float64) bool {
	for _, x := range row {
		if math.IsNaN(x) || math.IsInf(x, 0) {
			return false
		}
	}
	return true
}

// Groups returns the finished searches that can predict, with a group for each model, task and level.
func Groups(r *experiments.Results) ([][]*experiments.Search, error) {
	var groups [][]*experiments.Search
	var last *experiments.Search
	for _, s := range r.Searches {
		if !s.Finished() || !s.Predicts() {
			continue
		}
		if last == nil || s.Model != last.Model || s.Task != last.Task || s.Trained != last.Trained {
			groups = append(groups, nil)
		}
		last, groups[len(groups)-1] = s, append(groups[len(groups)-1], s)
	}
	if groups != nil {
		return groups, nil
	}
	var problems []error
	for _, line := range r.Warnings.Lines() {
		problems = append(problems, errors.New(line))
	}
	none := fmt.Errorf("%s has no trained model to predict with; 'traitfold run %s' trains what is left", r.Spec.Name, r.Spec.Path)
	return nil, errors.Join(append(problems, none)...)
}

// Stored returns the test predictions of a finished search.
func Stored(r *experiments.Results, s *experiments.Search) (job.Table, error) {
	chosen, _ := s.Chosen()
	out, err := r.Store.Output(s.ID, chosen)
	return out.Test, err
}

// Made reports whether the cache holds all the inputs of a model's study.
func Made(m *experiments.Model) bool {
	return !slices.ContainsFunc(features.WithTranscribers(m.Feed.Inputs), func(in *features.Input) bool {
		return in.Backlog().Samples > 0
	})
}
