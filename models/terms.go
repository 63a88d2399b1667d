package models

import (
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/models/linear"
)

// Terms is a fit as a sum over the columns of a features table.
type Terms = linear.Terms

// summer is a model whose fits may be such a sum.
type summer interface {
	Terms(job.Spec) (*Terms, error)
}

// Terms returns those of the fit in s.State, or nil if it is no sum over the columns of the job's table.
func (k Kind) Terms(data *job.Data, s job.Spec) (*Terms, error) {
	if k.open == nil || k.Network {
		return nil, nil
	}
	model := k.open(data)
	defer model.Close()
	if m, ok := model.(summer); ok {
		return m.Terms(s)
	}
	return nil, nil
}

// Matrix is the rows that Terms are worked out on.
type Matrix = linear.Matrix

// NewMatrix returns zeros.
func NewMatrix(rows, columns int) Matrix { return linear.NewMatrix(rows, columns) }

// Product returns abᵀ.
func Product(a, b Matrix) Matrix { return linear.Product(a, b) }
