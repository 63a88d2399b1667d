package cpu

import "unsafe"

// Arena is one thread's scratch memory, which is handed out and taken back as a stack is. What it hands out has
// arbitrary contents. Its zero value is ready.
type Arena struct {
	memory []float32
	used   int
}

// Floats returns n floats that start at a line of the cache.
func (a *Arena) Floats(n int) []float32 {
	first := a.used
	a.used += (n + lineFloats - 1) / lineFloats * lineFloats
	if a.used > len(a.memory) { // what was handed out keeps the old memory alive
		a.memory = Buffer(2 * a.used)
	}
	return a.memory[first : first+n : first+n]
}

// Matrix returns a matrix whose rows have a panel to spare, so that a product may write to any run of its columns.
// That also keeps its rows from sharing a set of the cache.
func (a *Arena) Matrix(rows, columns int) Matrix {
	stride := Padded(columns) + Panel
	return Matrix{a.Floats(rows * stride), rows, columns, stride}
}

// Packed returns room for the right-hand side of a product.
func (a *Arena) Packed(depth, columns int) Packed {
	return Packed{Data: a.Floats(PackedSize(depth, columns)), Depth: depth, Columns: columns}
}

// Mark is how much of an arena is in use. Its zero value is none.
type Mark int

// Mark notes what has been handed out so far.
func (a *Arena) Mark() Mark { return Mark(a.used) }

// Release takes back all that was handed out since a mark.
func (a *Arena) Release(m Mark) { a.used = int(m) }

// Buffer returns n zeros that start at a line of the cache.
func Buffer(n int) []float32 {
	memory := make([]float32, n+lineFloats)
	return memory[-uintptr(unsafe.Pointer(&memory[0]))/floatBytes%lineFloats:][:n]
}
