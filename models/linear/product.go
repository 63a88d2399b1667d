package linear

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/traitfold/traitfold/models/kernels"
)

const (
	// A product packs panelRows rows of its second matrix at a time, panelDepth columns of which the caches hold.
	panelRows  = kernels.PanelWidth
	panelDepth = 512
	stripRows  = kernels.StripRows
)

// Product returns abᵀ. A cell depends on its own two rows alone, to the bit.
func Product(a, b Matrix) Matrix {
	c := NewMatrix(len(a), len(b))
	c.AddProduct(1, a, b)
	return c
}

// AddProduct adds a multiple of abᵀ.
func (m Matrix) AddProduct(times float64, a, b Matrix) {
	w := borrow()
	defer workspaces.Put(w)
	for from := 0; from < a.Width(); from += panelDepth {
		to := min(from+panelDepth, a.Width())
		for j := 0; j < len(b); j += panelRows {
			panel := b[j:min(j+panelRows, len(b))]
			w.add(m, j, len(panel), times, a, from, w.pack(panel, from, to))
		}
	}
}

// Combine returns weights × m: a weighted sum of the rows, for each row of weights.
func (m Matrix) Combine(weights Matrix) Matrix {
	c, w := NewMatrix(len(weights), m.Width()), borrow()
	defer workspaces.Put(w)
	for from := 0; from < len(m); from += panelDepth {
		lines := w.room(min(panelDepth, len(m)-from))
		for j := 0; j < m.Width(); j += panelRows {
			for k := range lines {
				copy(lines[k][:], m[from+k][j:])
			}
			w.add(c, j, min(panelRows, m.Width()-j), 1, weights, from, lines)
		}
	}
	return c
}

// Gram returns aaᵀ.
func Gram(a Matrix) Matrix {
	c := NewMatrix(len(a), len(a))
	a.AddLowerGram(c, 1)
	c.Mirror()
	return c
}

// AddLowerGram is in Block.
func (m Matrix) AddLowerGram(sum Matrix, times float64) {
	w := borrow()
	defer workspaces.Put(w)
	for j := 0; j < len(m); j += panelRows {
		end := min(j+panelRows, len(m))
		for from := leadingZeros(m[j:end]); from < m.Width(); from += panelDepth {
			lines := w.pack(m[j:end], from, min(from+panelDepth, m.Width()))
			for i := j; i < end; i += stripRows { // as far as the diagonal
				last := min(i+stripRows, end)
				w.add(sum[i:last], j, last-j, times, m[i:last], from, lines)
			}
			w.add(sum[end:], j, end-j, times, m[end:], from, lines)
		}
	}
}

// Mirror makes a square matrix symmetric, from its lower triangle.
func (m Matrix) Mirror() {
	const atOnce = 8 // rows: a cache line of those above
	for first := 0; first < len(m); first += atOnce {
		end := min(first+atOnce, len(m))
		for j, above := range m[:end] {
			for i := max(first, j+1); i < end; i++ {
				above[i] = m[i][j]
			}
		}
	}
}

// leadingZeros counts the first columns that are zero in all the rows. It halves the work on a triangular matrix.
func leadingZeros(m Matrix) int {
	zeros := m.Width()
	for _, row := range m {
		for j, x := range row[:zeros] {
			if x != 0 {
				zeros = j
				break
			}
		}
	}
	return zeros
}

// workspace holds the kernels' arguments.
type workspace struct {
	sums  [stripRows]kernels.Line
	strip [stripRows][]float64
	lines []kernels.Line
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func borrow() *workspace { return workspaces.Get().(*workspace) }

// room returns lines that may hold anything, in place of those that it last returned.
func (w *workspace) room(lines int) []kernels.Line {
	if lines > len(w.lines) {
		w.lines = make([]kernels.Line, max(lines, 2*len(w.lines)))
	}
	return w.lines[:lines]
}

// pack transposes a range of the columns of at most panelRows rows into the room.
func (w *workspace) pack(panel Matrix, from, to int) []kernels.Line {
	lines := w.room(to - from)
	for j := 0; j < len(panel); j += 4 {
		row := func(i int) []float64 { return panel[min(j+i, len(panel)-1)][from:to][:len(lines)] }
		a, b, c, d := row(0), row(1), row(2), row(3)
		for k := range lines {
			four := (*[4]float64)(lines[k][j:])
			four[0], four[1], four[2], four[3] = a[k], b[k], c[k], d[k]
		}
	}
	return lines
}

// unpack undoes pack.
func unpack(panel Matrix, from int, lines []kernels.Line) {
	for part := range slices.Chunk(lines, 64) { // which the first cache holds
		for j, row := range panel {
			row = row[from:][:len(part)]
			for k := range part {
				row[k] = part[k][j]
			}
		}
		from += len(part)
	}
}

// multiply sets sums to a strip of rows, from a column on, times some lines. The last row stands in for any that lack.
func (w *workspace) multiply(strip Matrix, from int, lines []kernels.Line, width int) {
	for r := range w.strip {
		w.strip[r] = strip[min(r, len(strip)-1)][from:]
	}
	kernels.Strip(&w.sums, &w.strip, lines, width)
	clear(w.strip[:]) // or the pool would keep their matrix
}

// add adds a multiple of a's columns from one on, times some lines, to width columns of sum from column at.
func (w *workspace) add(sum Matrix, at, width int, times float64, a Matrix, from int, lines []kernels.Line) {
	for i := 0; i < len(a); i += stripRows {
		strip := a[i:min(i+stripRows, len(a))]
		w.multiply(strip, from, lines, width)
		for r := range strip {
			floats.AddScaled(sum[i+r][at:at+width], times, w.sums[r][:width])
		}
	}
}
