// Package ridge is linear regression with an L2 penalty, on standardised features.
package ridge

import (
	"context"

	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/models/inputs"
	"github.com/traitfold/traitfold/models/linear"
	"github.com/traitfold/traitfold/spec"
)

// New returns the model for one search's data.
func New(data *job.Data) *linear.Model {
	return &linear.Model{Fits: inputs.Fits{Name: "ridge", Data: data}, Prepare: prepare}
}

func prepare(ctx context.Context, train linear.Training, labels linear.Labels) (linear.Solver, error) {
	squares, err := linear.NewSquares(ctx, train.Rows(), labels)
	if err != nil {
		return nil, err
	}
	return func(_ context.Context, p spec.Params) (linear.Rule, error) { return squares.Solve(p.Float("alpha")) }, nil
}
