package explain

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/traitfold/traitfold/models"
)

// sums stands in for a batch where the model is a sum over the columns. It works out only the terms that a swap
// changes, so the work does not grow with the square of the columns.
type sums struct {
	*fold
	terms     *models.Terms
	tested    models.Matrix // [column][test sample]
	means     models.Matrix // [column][unit], of its rows as the model standardises them
	unchanged models.Matrix // each unit's prediction
	changes   []float64     // room for those of one swap
}

func newSums(f *fold, terms *models.Terms) *sums {
	means, row := models.NewMatrix(len(f.units), f.columns()), make([]float64, f.columns())
	for i, u := range f.units {
		for _, at := range u.rows {
			copy(row, f.data.Features.Values[at])
			terms.Standardise(row)
			floats.AddScaled(means[i], 1/float64(len(u.rows)), row)
		}
	}
	tested := models.Matrix(f.data.Features.Values[f.firstTest:][:len(f.data.Test)])
	return &sums{fold: f, terms: terms, tested: tested.T(), means: means.T()}
}

// ask sets what the model predicts for each of some swaps. The first of all must be noSwap, which goes to the model.
func (s *sums) ask(ctx context.Context, swaps []*swap) error {
	if s.unchanged == nil {
		if err := (&batch{fold: s.fold}).ask(ctx, swaps[:1]); err != nil {
			return err
		}
		s.unchanged, swaps = swaps[0].predicted, swaps[1:]
	}
	for _, swap := range swaps {
		s.predict(swap)
	}
	return ctx.Err()
}

func (s *sums) predict(swap *swap) {
	terms, width := s.terms.Of(swap.columns), len(swap.columns)
	s.changes = slices.Grow(s.changes[:0], width*len(swap.copies))
	changes, row := make(models.Matrix, len(swap.copies)), make([]float64, width)
	tested, means := s.tested.Rows(swap.columns), s.means.Rows(swap.columns)
	unit, own, less := -1, []float64(nil), make([]float64, width) // the unit's rows, and its mean negated
	for k, c := range swap.copies {
		rows := s.units[c.unit].rows
		if c.unit != unit {
			unit, own = c.unit, own[:0]
			for _, at := range rows {
				for _, column := range tested {
					own = append(own, column[at-s.firstTest])
				}
			}
			for j, column := range means {
				less[j] = -column[unit]
			}
		}
		changes[k] = s.changes[k*width : (k+1)*width]
		copy(changes[k], less)
		for i, at := range rows {
			copy(row, own[i*width:])
			swap.numbers(row, s.data.Features.Values, at, c.from[i])
			terms.Standardise(row)
			floats.AddScaled(changes[k], 1/float64(len(rows)), row)
		}
	}
	swap.predicted = models.Product(changes, terms.Weights)
	for k, c := range swap.copies {
		floats.Add(swap.predicted[k], s.unchanged[c.unit])
	}
}
