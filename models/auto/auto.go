// Package auto is one fixed recipe that needs no settings: ridge regression on each input's standardised columns and on
// random curves of them, with each weighed by what it adds, and the penalty found by leaving out one person at a time.
package auto

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/models/inputs"
	"github.com/traitfold/traitfold/models/linear"
)

// Model fits one search's data.
type Model struct{ inputs.Fits }

// New returns the model for one search's data.
func New(data *job.Data) *Model { return &Model{inputs.Fits{Name: "auto", Data: data}} }

// state is a fitted model. It holds a few numbers for each column and curve, and nothing for any person.
type state struct {
	Scaler  *inputs.Scaler
	Targets []string
	Unit    job.Unit
	Inputs  []input
	Rule    linear.Rule // of an expanded row
}

// Fit predicts the validation samples from the training part alone, and the test samples from both parts. Validation
// predictions are published, and any that rested on the validation labels would give those away.
func (m *Model) Fit(ctx context.Context, _ job.Spec, out string) (job.Table, error) {
	d := m.Data
	var validation linear.Matrix
	if len(d.Validation.Samples) > 0 {
		first, err := fit(ctx, d, d.Train)
		if err != nil {
			return job.Table{}, err
		}
		if validation, err = first.predict(d, d.Validation.Samples); err != nil {
			return job.Table{}, err
		}
	}
	final, err := fit(ctx, d, known(d))
	if err != nil {
		return job.Table{}, err
	}
	test, err := final.predict(d, d.Test)
	if err != nil {
		return job.Table{}, err
	}
	table := job.Table{Columns: d.Targets(), Samples: d.Wanted(), Values: slices.Concat(validation, test)}
	return table, inputs.Save(out, m.Name, final)
}

// Predict applies an earlier fit to the test samples.
func (m *Model) Predict(_ context.Context, s job.Spec) (job.Table, error) {
	var fitted state
	if err := inputs.Load(s.State, m.Name, &fitted); err != nil {
		return job.Table{}, err
	}
	values, err := fitted.predict(m.Data, m.Data.Test)
	return job.Table{Columns: fitted.Targets, Samples: m.Data.Test, Values: values}, err
}

// known joins the training and validation labels.
func known(d *job.Data) job.Table {
	return job.Table{
		Samples: slices.Concat(d.Train.Samples, d.Validation.Samples),
		Values:  slices.Concat(d.Train.Values, d.Validation.Values),
	}
}

func fit(ctx context.Context, d *job.Data, labels job.Table) (*state, error) {
	scaler, rows, err := inputs.FitAll(d, labels.Samples)
	if err != nil {
		return nil, err
	}
	s := &state{Scaler: scaler, Targets: d.Targets(), Unit: d.Unit, Inputs: inputsOf(d, scaler.Layout)}
	units := d.Group(labels.Samples, s.Unit)
	var terms []term
	for i := range s.Inputs {
		in := &s.Inputs[i]
		in.Sparse = in.isSparse(rows)
		x := s.pool(*in, rows, units)
		in.measure(x)
		terms = append(terms, s.terms(i, x, len(units))...)
	}

	y, samples := make(linear.Matrix, len(units)), make([]string, len(units))
	for i, unit := range units {
		y[i], samples[i] = labels.Values[unit[0]], labels.Samples[unit[0]]
	}
	s.Rule, err = regress(ctx, terms, s.width(), linear.Centre(y), d.Group(samples, job.PerParticipant))
	return s, err
}

// predict gives all the samples of a unit the unit's one prediction.
func (s *state) predict(d *job.Data, samples []string) (linear.Matrix, error) {
	if len(samples) == 0 {
		return nil, nil
	}
	rows, err := s.Scaler.Raw(d, samples)
	if err != nil {
		return nil, err
	}
	units := d.Group(samples, s.Unit)
	values := make(linear.Matrix, len(samples))
	for i := range values {
		values[i] = slices.Clone(s.Rule.Intercepts)
	}
	for i, in := range s.Inputs {
		for _, t := range s.terms(i, s.pool(in, rows, units), len(units)) {
			for unit, added := range t.times(s.Rule.Weights.Columns(t.from, t.to)) {
				for _, sample := range units[unit] {
					floats.Add(values[sample], added)
				}
			}
		}
	}
	return values, nil
}
