// Package cpu is float32 arithmetic on row-major matrices, for networks that run on the CPU without a graph. Each call
// takes one thread, and the bits of a result's row never depend on the other rows.
package cpu

import "unsafe"

const (
	floatBytes = 4
	maxPanel   = 32
	lineFloats = 16 // in a line of the cache
)

// Panel is how many columns a product makes at a time: 16, or 32 with AVX-512.
var Panel = vectors.panel

// Padded rounds a count of columns up to whole panels.
func Padded(columns int) int { return (columns + Panel - 1) &^ (Panel - 1) }

// Matrix is a view of some numbers. Its rows are Stride floats apart, and may overlap if they are only read.
type Matrix struct {
	Data                  []float32
	Rows, Columns, Stride int
}

// Dense views numbers whose rows follow each other without a gap.
func Dense(data []float32, rows, columns int) Matrix { return Matrix{data, rows, columns, columns} }

// Row returns the ith row.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Stride:][:m.Columns] }

// SliceRows returns n rows, from the first on.
func (m Matrix) SliceRows(first, n int) Matrix {
	return Matrix{m.Data[first*m.Stride:], n, m.Columns, m.Stride}
}

// SliceColumns returns n columns, from the first on.
func (m Matrix) SliceColumns(first, n int) Matrix { return Matrix{m.Data[first:], m.Rows, n, m.Stride} }

// Set copies another matrix, which has at least as many rows.
func (m Matrix) Set(from Matrix) {
	for i := range m.Rows {
		copy(m.Row(i), from.Row(i))
	}
}

// Packed is the right-hand side of a product, in the order in which that reads it: [panel][Depth][Panel].
type Packed struct {
	Data           []float32
	Depth, Columns int

	paired []balancedColumns // [block][panel]; nil unless Pair has scaled the data
}

// PackedSize is how many floats a Packed takes.
func PackedSize(depth, columns int) int { return depth * Padded(columns) }

// NewPacked returns zeros.
func NewPacked(depth, columns int) Packed {
	return Packed{Data: Buffer(PackedSize(depth, columns)), Depth: depth, Columns: columns}
}

// Set fills p from b, [Depth, Columns].
func (p Packed) Set(b Matrix) {
	for k := range p.Depth {
		p.SetRow(k, b.Row(k))
	}
}

// SetRow sets the kth row.
func (p Packed) SetRow(k int, row []float32) {
	j := 0
	for ; j+lineFloats <= p.Columns; j += lineFloats { // a copy of a fixed size needs no call
		line := [lineFloats]float32(row[j:])
		*(*[lineFloats]float32)(p.column(j)[k*Panel:]) = line
	}
	if rest := Padded(p.Columns) - j; rest > 0 {
		to := p.column(j)[k*Panel:][:rest]
		clear(to[copy(to, row[j:p.Columns]):])
	}
}

// SetTransposed fills p from its transpose, [Columns, Depth], which is how PyTorch keeps a layer's weights.
func (p Packed) SetTransposed(b Matrix) {
	if p.Columns%Panel != 0 {
		clear(p.Data[whole(p.Columns)*p.Depth:][:Panel*p.Depth])
	}
	j := 0
	for ; j+4 <= p.Columns; j += 4 { // four at a time are twice as fast
		to, step := p.column(j), Panel
		first := b.Row(j)
		second, third, fourth := b.Row(j + 1)[:len(first)], b.Row(j + 2)[:len(first)], b.Row(j + 3)[:len(first)]
		for k := range first {
			four := to[k*step : k*step+4]
			four[0], four[1], four[2], four[3] = first[k], second[k], third[k], fourth[k]
		}
	}
	for ; j < p.Columns; j++ {
		p.SetColumn(j, b.Row(j))
	}
}

// SetColumn sets the jth column.
func (p Packed) SetColumn(j int, column []float32) {
	to := p.column(j)
	for k, x := range column {
		to[k*Panel] = x
	}
}

func (p Packed) column(j int) []float32 { return p.Data[whole(j)*p.Depth+j-whole(j):] }

// address returns the start of a slice that must hold n floats. The kernels check no bounds themselves.
func address(x []float32, n int) unsafe.Pointer {
	_ = x[n-1]
	return unsafe.Pointer(unsafe.SliceData(x))
}
