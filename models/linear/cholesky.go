package linear

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/traitfold/traitfold/models/kernels"
)

// Cholesky is L in A = LLᵀ. What lies above its diagonal means nothing.
type Cholesky Matrix

// Factorise overwrites a symmetric matrix with its factor, and reports whether it was positive definite. It reads only
// the lower triangle.
func Factorise(a Matrix) (Cholesky, bool) {
	l, w := Cholesky(a), borrow()
	defer workspaces.Put(w)
	for first := 0; first < len(a); first += panelRows {
		panel := a[first:min(first+panelRows, len(a))]
		if first > 0 {
			w.add(panel, first, len(panel), -1, panel, 0, l[:first].forward(w, panel, 0))
		}
		for i := first; i < first+len(panel); i++ {
			row := a[i]
			l.substitute(row, first, i)
			rest := row[i] - floats.Dot(row[first:i], row[first:i])
			if !(rest > 0) {
				return nil, false
			}
			row[i] = math.Sqrt(rest)
		}
	}
	return l, true
}

// Forward overwrites each row x with L⁻¹x.
func (l Cholesky) Forward(rows Matrix) {
	if len(rows) < stripRows { // too few to be worth packing
		for _, row := range rows {
			l.substitute(row, 0, len(l))
		}
		return
	}
	w := borrow()
	defer workspaces.Put(w)
	for panel := range slices.Chunk(rows, panelRows) {
		l.forward(w, panel, leadingZeros(panel))
	}
}

// forward is Forward for a panel of rows that are zero before column from. It also returns the rest of them, packed.
func (l Cholesky) forward(w *workspace, panel Matrix, from int) []kernels.Line {
	lines, width := w.pack(panel, from, len(l)), len(panel)
	for first := 0; first < len(lines); first += stripRows {
		strip := Matrix(l[from+first : min(from+first+stripRows, len(l))])
		w.multiply(strip, from, lines[:first], width)
		for r, row := range strip {
			line, sum, own := lines[first+r][:width], w.sums[r][:width], row[from+first:]
			for k, x := range own[:r] {
				floats.AddScaled(sum, x, lines[first+k][:width])
			}
			floats.Sub(line, sum)
			floats.Scale(1/own[r], line)
		}
	}
	unpack(panel, from, lines)
	return lines
}

// substitute solves for a range of a row's cells, once the earlier ones have been taken from them.
func (l Cholesky) substitute(row []float64, from, to int) {
	for j := from; j < to; j++ {
		row[j] = (row[j] - floats.Dot(row[from:j], l[j][from:j])) / l[j][j]
	}
}

// Backward overwrites each row x with L⁻ᵀx.
func (l Cholesky) Backward(rows Matrix) {
	for j := len(l) - 1; j >= 0; j-- {
		for _, row := range rows {
			row[j] /= l[j][j]
			floats.AddScaled(row[:j], -row[j], l[j][:j])
		}
	}
}

// Solve overwrites each row x with A⁻¹x.
func (l Cholesky) Solve(rows Matrix) {
	l.Forward(rows)
	l.Backward(rows)
}

// AddLowerInverse adds A⁻¹ to the lower triangle of sum, and spoils the upper.
func (l Cholesky) AddLowerInverse(sum Matrix, room *Room) {
	root := room.Zeros(len(l), len(l))
	for i, row := range root {
		row[i] = 1
	}
	l.Forward(root)
	root.AddLowerGram(sum, 1)
}
