// Package linear is what the linear models share: products and Cholesky's factorisation on the SIMD kernels, which are
// several times as fast as gonum's, and penalised least squares where some labels are blank.
package linear

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Matrix is rows of one length. It may have none, and may share them with another.
type Matrix [][]float64

// NewMatrix returns zeros.
func NewMatrix(rows, columns int) Matrix { return new(Room).Zeros(rows, columns) }

// Room is memory for one matrix after another.
type Room struct{ cells []float64 }

// Zeros returns a matrix of zeros, in place of the last. It clears fresh memory too: a page that is first read, as by
// adding to it, faults a second time and interrupts every core.
func (r *Room) Zeros(rows, columns int) Matrix {
	m := r.dirty(rows, columns)
	clear(r.cells[:rows*columns])
	return m
}

// dirty is Zeros for a matrix that may hold anything.
func (r *Room) dirty(rows, columns int) Matrix {
	if len(r.cells) < rows*columns {
		r.cells = make([]float64, rows*columns)
	}
	m := make(Matrix, rows)
	for i := range m {
		m[i] = r.cells[i*columns : (i+1)*columns : (i+1)*columns]
	}
	return m
}

// Count returns 0 to n-1.
func Count(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// Width is the length of a row.
func (m Matrix) Width() int {
	if len(m) == 0 {
		return 0
	}
	return len(m[0])
}

// Rows shares some of the rows.
func (m Matrix) Rows(rows []int) Matrix {
	part := make(Matrix, len(rows))
	for i, row := range rows {
		part[i] = m[row]
	}
	return part
}

// Columns shares a range of the columns.
func (m Matrix) Columns(from, to int) Matrix {
	part := make(Matrix, len(m))
	for i, row := range m {
		part[i] = row[from:to]
	}
	return part
}

// Clone returns a copy.
func (m Matrix) Clone() Matrix {
	c := NewMatrix(len(m), m.Width())
	for i, row := range m {
		copy(c[i], row)
	}
	return c
}

// T returns the transpose, as a copy.
func (m Matrix) T() Matrix {
	t := NewMatrix(m.Width(), len(m))
	first := 0
	for rows := range slices.Chunk(m, 8) { // a cache line of each row of t
		for j, to := range t {
			for i, row := range rows {
				to[first+i] = row[j]
			}
		}
		first += len(rows)
	}
	return t
}

// Mean returns the mean row.
func (m Matrix) Mean() []float64 {
	mean := make([]float64, m.Width())
	for _, row := range m {
		floats.Add(mean, row)
	}
	floats.Scale(1/float64(len(m)), mean)
	return mean
}

// Less returns a copy with a row taken from each.
func (m Matrix) Less(row []float64) Matrix {
	c := NewMatrix(len(m), len(row))
	for i := range m {
		floats.SubTo(c[i], m[i], row)
	}
	return c
}
