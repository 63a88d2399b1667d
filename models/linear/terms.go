package linear

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/models/inputs"
)

// Terms is a fit without its intercepts: a weight for each standardised column of a features table.
type Terms struct {
	Weights      Matrix // [target][column]
	mean, factor []float64
	limits       []inputs.Limits
}

// Terms returns those of an earlier fit, or nil if that read anything but the very columns of the job's table.
func (m *Model) Terms(s job.Spec) (*Terms, error) {
	var fitted state
	if err := inputs.Load(s.State, m.Name, &fitted); err != nil {
		return nil, err
	}
	scaler, table := fitted.Scaler, m.Data.Features
	if table == nil || len(scaler.Maps) > 0 || !slices.Equal(scaler.Columns, table.Columns) {
		return nil, nil
	}
	t := &Terms{mean: scaler.Mean, factor: scaler.Factor, limits: scaler.Limits}
	for target := range fitted.Targets {
		t.Weights = append(t.Weights, mat.Col(nil, target, fitted.Weights))
	}
	return t, nil
}

// Of returns the terms of some of the columns.
func (t *Terms) Of(columns []int) *Terms {
	some := &Terms{mean: pick(t.mean, columns), factor: pick(t.factor, columns)}
	some.Weights = lists.Map(t.Weights, func(weights []float64) []float64 { return pick(weights, columns) })
	if t.limits != nil {
		some.limits = pick(t.limits, columns)
	}
	return some
}

func pick[T any](all []T, places []int) []T {
	return lists.Map(places, func(i int) T { return all[i] })
}

// Standardise turns a value for each column into what its weight multiplies.
func (t *Terms) Standardise(row []float64) { inputs.Apply(row, t.mean, t.factor, t.limits) }
