package auto

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/models/linear"
)

// sparseShare is the share of its cells that are not zero, below which an input is quicker without its zeros.
const sparseShare = 1.0 / 3

// part is some columns of the expanded rows. Each row is that of the block, plus the origin.
//
// Standardising turns a column's zeros into another number, but all into the same. With that as the origin, a sparse
// input stays sparse.
type part struct {
	linear.Block
	origin []float64
}

// times is the Product of the rows and b.
func (p part) times(b linear.Matrix) linear.Matrix {
	product, shared := p.Times(b), make([]float64, len(b))
	for j, row := range b {
		shared[j] = floats.Dot(p.origin, row)
	}
	for _, row := range product {
		floats.Add(row, shared)
	}
	return product
}

// isSparse reports whether few of the input's cells in some raw rows are other than zero.
func (in input) isSparse(rows []job.Cells) bool {
	values := 0
	for _, row := range rows {
		for _, x := range row.Between(in.From, in.To).Values {
			if x != 0 {
				values++
			}
		}
	}
	return float64(values) < sparseShare*float64(len(rows)*in.width())
}

// pool standardises an input's part of raw rows, and averages it over those of a unit's rows that have it.
func (s *state) pool(in input, rows []job.Cells, units [][]int) part {
	zeros, origin := s.Scaler.Zeros()[in.From:in.To], make([]float64, in.width())
	whole := make([]float64, s.Scaler.Width())
	mean := func(sum []float64, unit []int) {
		own, n := whole[in.From:in.To], 0.0
		for _, row := range unit {
			copy(own, zeros)
			s.Scaler.Put(whole, rows[row].Between(in.From, in.To))
			if slices.ContainsFunc(own, func(z float64) bool { return z != 0 }) { // a missing one is all zeros
				floats.Sub(own, origin)
				floats.Add(sum, own)
				n++
			}
		}
		if n == 0 {
			floats.Sub(sum, origin)
		} else if n > 1 {
			floats.Scale(1/n, sum)
		}
	}
	if !in.Sparse {
		x := linear.NewMatrix(len(units), in.width())
		for i, unit := range units {
			mean(x[i], unit)
		}
		return part{x, origin}
	}
	copy(origin, zeros)
	x := linear.Sparse{Width: in.width(), Rows: make([]job.Cells, len(units))}
	sum, room := make([]float64, in.width()), make([]int32, in.width())
	for i, unit := range units {
		clear(sum)
		mean(sum, unit)
		x.Rows[i] = job.NonZero(sum, room)
	}
	return part{x, origin}
}
