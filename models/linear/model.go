package linear

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/models/inputs"
	"github.com/traitfold/traitfold/spec"
)

// Solver fits one training part with a trial's parameters.
type Solver func(context.Context, spec.Params) (Rule, error)

// Training is the training part's features, which a solver takes standardised in the form that it needs.
type Training struct {
	scaler *inputs.Scaler
	raw    []job.Cells
}

// Rows returns X.
func (t Training) Rows() Matrix { return t.scaler.Dense(t.raw) }

// Columns returns Xᵀ.
func (t Training) Columns() (columns Matrix) {
	t.scaler.EachColumn(t.raw, func(values []float64) { columns = append(columns, slices.Clone(values)) })
	return columns
}

// Model is a linear model of the standardised features. Its first fit does the work that every trial shares.
type Model struct {
	inputs.Fits
	Prepare func(ctx context.Context, train Training, labels Labels) (Solver, error)

	scaler *inputs.Scaler
	solve  Solver
	wanted Matrix
}

// state is a fitted model.
type state struct {
	Scaler     *inputs.Scaler
	Targets    []string
	Weights    *mat.Dense // [features, targets]
	Intercepts []float64
}

// Fit solves for the job's parameters, and predicts the validation and test samples.
func (m *Model) Fit(ctx context.Context, s job.Spec, out string) (job.Table, error) {
	if m.solve == nil {
		if err := m.prepare(ctx); err != nil {
			return job.Table{}, err
		}
	}
	rule, err := m.solve(ctx, s.Params)
	if err != nil {
		return job.Table{}, err
	}
	fitted := state{m.scaler, m.Data.Targets(), mat.NewDense(m.scaler.Width(), len(rule.Weights), nil), rule.Intercepts}
	for target, weights := range rule.Weights {
		fitted.Weights.SetCol(target, weights)
	}
	table := job.Table{Columns: fitted.Targets, Samples: m.Data.Wanted(), Values: rule.Apply(m.wanted)}
	return table, inputs.Save(out, m.Name, fitted)
}

func (m *Model) prepare(ctx context.Context) (err error) {
	var train []job.Cells
	if m.scaler, train, err = inputs.FitAll(m.Data, m.Data.Train.Samples); err != nil {
		return err
	}
	if m.wanted, err = m.scaler.Of(m.Data, m.Data.Wanted()); err != nil {
		return err
	}
	m.solve, err = m.Prepare(ctx, Training{m.scaler, train}, Centre(m.Data.Train.Values))
	return err
}

// Predict applies an earlier fit to the test samples.
func (m *Model) Predict(_ context.Context, s job.Spec) (job.Table, error) {
	var fitted state
	if err := inputs.Load(s.State, m.Name, &fitted); err != nil {
		return job.Table{}, err
	}
	x, err := fitted.Scaler.Of(m.Data, m.Data.Test)
	if err != nil {
		return job.Table{}, err
	}
	rule := Rule{Intercepts: fitted.Intercepts}
	for target := range fitted.Targets {
		rule.Weights = append(rule.Weights, mat.Col(nil, target, fitted.Weights))
	}
	return job.Table{Columns: fitted.Targets, Samples: m.Data.Test, Values: rule.Apply(x)}, nil
}
