// Package forest is Breiman's random forest for regression, on standardised features. A tree predicts all the targets.
package forest

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/models/inputs"
	"github.com/traitfold/traitfold/models/linear"
)

// Model fits one search's data. Its first fit does the work that every trial shares.
type Model struct {
	inputs.Fits
	scaler   *inputs.Scaler
	features []binned
	wanted   [][]float64
}

// New returns the model for one search's data.
func New(data *job.Data) *Model { return &Model{Fits: inputs.Fits{Name: "forest", Data: data}} }

// state is a fitted model.
type state struct {
	Scaler  *inputs.Scaler
	Targets []string
	Trees   []tree
}

// Fit grows the job's trees, and predicts the validation and test samples.
func (m *Model) Fit(ctx context.Context, s job.Spec, out string) (job.Table, error) {
	if m.features == nil {
		if err := m.prepare(); err != nil {
			return job.Table{}, err
		}
	}
	g := newGrower(m.features, m.Data.Train.Values, rand.New(rand.NewPCG(uint64(s.Seed), 0)))
	g.leaf, g.tries = s.Params.Int("leaf"), max(1, int(s.Params.Float("features")*float64(len(m.features))))
	if m.Data.Final {
		g.person = personOfRows(m.Data)
	}
	fitted := state{Scaler: m.scaler, Targets: m.Data.Targets()}
	for range s.Params.Int("trees") {
		if err := ctx.Err(); err != nil {
			return job.Table{}, err
		}
		fitted.Trees = append(fitted.Trees, g.grow())
	}
	return fitted.predict(m.Data.Wanted(), m.wanted), inputs.Save(out, m.Name, fitted)
}

func (m *Model) prepare() (err error) {
	var train []job.Cells
	if m.scaler, train, err = inputs.FitAll(m.Data, m.Data.Train.Samples); err != nil {
		return err
	}
	if m.wanted, err = m.scaler.Of(m.Data, m.Data.Wanted()); err != nil {
		return err
	}
	m.scaler.EachColumn(train, func(values []float64) {
		if m.Data.Final {
			values = lists.Map(values, onGrid)
		}
		m.features = append(m.features, bin(values))
	})
	return nil
}

// Predict applies an earlier fit to the test samples.
func (m *Model) Predict(_ context.Context, s job.Spec) (job.Table, error) {
	var fitted state
	if err := inputs.Load(s.State, m.Name, &fitted); err != nil {
		return job.Table{}, err
	}
	if slices.ContainsFunc(fitted.Trees, tree.loops) {
		return job.Table{}, errors.New("the forest's trees are damaged")
	}
	x, err := fitted.Scaler.Of(m.Data, m.Data.Test)
	if err != nil {
		return job.Table{}, err
	}
	return fitted.predict(m.Data.Test, x), nil
}

func (s state) predict(samples []string, x [][]float64) job.Table {
	sums := linear.NewMatrix(len(x), len(s.Targets))
	for _, t := range s.Trees {
		for i, sum := range sums {
			for target, y := range t.leafOf(x[i])[:len(sum)] {
				sum[target] += float64(y)
			}
		}
	}
	for _, sum := range sums {
		floats.Scale(1/float64(len(s.Trees)), sum)
	}
	return job.Table{Columns: s.Targets, Samples: samples, Values: sums}
}
