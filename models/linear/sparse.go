package linear

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/models/kernels"
)

// Block is some columns of a model's rows: a Matrix, or Sparse.
type Block interface {
	// Some shares some of the rows.
	Some(rows []int) Block
	// Row returns a row with all its zeros. It may be the block's own.
	Row(i int) []float64
	// Mean returns the mean row.
	Mean() []float64
	// Spread returns the mean squared distance of the rows from a point.
	Spread(point []float64) float64
	// Times is Product, with the block first.
	Times(b Matrix) Matrix
	// Combine returns a weighted sum of the rows, for each row of weights.
	Combine(weights Matrix) Matrix
	// AddLowerGram adds a multiple of the rows' products to the lower triangle of sum, and spoils the upper.
	AddLowerGram(sum Matrix, times float64)
}

// Some is in Block.
func (m Matrix) Some(rows []int) Block { return m.Rows(rows) }

// Row is in Block.
func (m Matrix) Row(i int) []float64 { return m[i] }

// Times is in Block.
func (m Matrix) Times(b Matrix) Matrix { return Product(m, b) }

// Spread is in Block.
func (m Matrix) Spread(point []float64) float64 {
	squares, difference := 0.0, make([]float64, len(point))
	for _, row := range m {
		floats.SubTo(difference, row, point)
		squares += floats.Dot(difference, difference)
	}
	return squares / float64(len(m))
}

// sparseDepth is how many columns a sparse product packs at a time, which the second cache holds.
const sparseDepth = 640

// Sparse is a Block without its zeros. A product costs about twice as much for each value as a Matrix's.
type Sparse struct {
	Width int
	Rows  []job.Cells
}

// Some is in Block.
func (s Sparse) Some(rows []int) Block {
	return Sparse{s.Width, lists.Map(rows, func(i int) job.Cells { return s.Rows[i] })}
}

// Row is in Block.
func (s Sparse) Row(i int) []float64 { return s.Rows[i].Dense(s.Width) }

// Mean is in Block.
func (s Sparse) Mean() []float64 {
	mean := make([]float64, s.Width)
	for _, row := range s.Rows {
		for k, j := range row.Places {
			mean[j] += row.Values[k]
		}
	}
	floats.Scale(1/float64(len(s.Rows)), mean)
	return mean
}

// Spread is in Block. It subtracts no squares, so rows that are all at the point give no more than its rounding.
func (s Sparse) Spread(point []float64) float64 {
	squares, values := 0.0, make([]int, s.Width)
	for _, row := range s.Rows {
		for k, j := range row.Places {
			difference := row.Values[k] - point[j]
			squares += difference * difference
			values[j]++
		}
	}
	for j, x := range point {
		squares += float64(len(s.Rows)-values[j]) * x * x
	}
	return squares / float64(len(s.Rows))
}

// Times is in Block.
func (s Sparse) Times(b Matrix) Matrix {
	c, w := NewMatrix(len(s.Rows), len(b)), borrow()
	defer workspaces.Put(w)
	s.inParts(func(rows []job.Cells, from, to int) {
		for j := 0; j < len(b); j += panelRows {
			panel := b[j:min(j+panelRows, len(b))]
			w.addSparse(c, j, len(panel), 1, rows, from, w.pack(panel, from, to))
		}
	})
	return c
}

// Combine is in Block.
func (s Sparse) Combine(weights Matrix) Matrix {
	sums := NewMatrix(s.Width, len(weights))
	for i, own := range weights.T() {
		for k, j := range s.Rows[i].Places {
			floats.AddScaled(sums[j], s.Rows[i].Values[k], own)
		}
	}
	return sums.T()
}

// AddLowerGram is in Block.
func (s Sparse) AddLowerGram(sum Matrix, times float64) {
	w := borrow()
	defer workspaces.Put(w)
	s.inParts(func(rows []job.Cells, from, to int) {
		lines := w.room(to - from)
		for j := 0; j < len(rows); j += panelRows {
			panel := rows[j:min(j+panelRows, len(rows))]
			clear(lines)
			for r, row := range panel {
				for k, place := range row.Places {
					lines[int(place)-from][r] = row.Values[k]
				}
			}
			w.addSparse(sum[j:], j, len(panel), times, rows[j:], from, lines)
		}
	})
}

// inParts visits the rows' cells in each range of sparseDepth columns.
func (s Sparse) inParts(visit func(rows []job.Cells, from, to int)) {
	rows, rests := make([]job.Cells, len(s.Rows)), slices.Clone(s.Rows)
	for from := 0; from < s.Width; from += sparseDepth {
		to := min(from+sparseDepth, s.Width)
		for i, rest := range rests {
			rows[i] = rest.Between(0, to)
			taken := len(rows[i].Places)
			rests[i] = job.Cells{Places: rest.Places[taken:], Values: rest.Values[taken:]}
		}
		visit(rows, from, to)
	}
}

// addSparse is add, for rows that have cells only where the lines are.
func (w *workspace) addSparse(sum Matrix, at, width int, times float64, a []job.Cells, from int, lines []kernels.Line) {
	for i, row := range a {
		kernels.Gather(&w.sums[0], row.Places, row.Values, lines, from)
		floats.AddScaled(sum[i][at:at+width], times, w.sums[0][:width])
	}
}
