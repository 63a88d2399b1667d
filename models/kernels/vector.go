//go:build goexperiment.simd

package kernels

import (
	"simd"
	"unsafe"
)

// Lanes is the count of samples that a kernel takes at once: 16, 8 or 4.
var Lanes = simd.VectorBitSize() / 32

// Available reports whether the processor has vector instructions.
func Available() bool { return !simd.Emulated() }

const (
	floatBytes = 4
	maxLanes   = 16
)

// address returns the start of a slice that must hold n floats. Loops check their bounds through it once, since a
// check at each load would cost as much as the arithmetic.
func address(x []float32, n int) unsafe.Pointer {
	_ = x[n-1]
	return unsafe.Pointer(unsafe.SliceData(x))
}

// load returns the vector that starts at float number i. simd.LoadFloat32s would leave several NOPs in a loop.
//
//go:nocheckptr
func load(p unsafe.Pointer, i int) simd.Float32s {
	return *(*simd.Float32s)(unsafe.Add(p, i*floatBytes))
}

//go:nocheckptr
func store(p unsafe.Pointer, i int, v simd.Float32s) {
	*(*simd.Float32s)(unsafe.Add(p, i*floatBytes)) = v
}

// addTimes adds a multiple of x to the start of y.
func addTimes(y, x []float32, times float32) {
	factor := simd.BroadcastFloat32s(times)
	to, from, i := address(y, len(x)), address(x, len(x)), 0
	for ; i+factor.Len() <= len(x); i += factor.Len() {
		store(to, i, load(from, i).MulAdd(factor, load(to, i)))
	}
	for Rest(); i < len(x); i++ {
		y[i] += x[i] * times
	}
}

// sumLanes fills sums with the sum of each vector of x.
func sumLanes(sums, x []float32) {
	for i := range sums {
		var sum float32
		for _, value := range x[i*Lanes : (i+1)*Lanes] {
			sum += value
		}
		sums[i] = sum
	}
}

// Workspace is the scratch memory of the kernels that one thread runs. Its zero value is ready.
type Workspace struct {
	strip   strip
	scratch []float32
}

// floats returns n floats with arbitrary contents, aligned to a cache line, that last until the next call.
func (w *Workspace) floats(n int) []float32 {
	if len(w.scratch) < n {
		memory := make([]float32, n+maxLanes)
		w.scratch = memory[-uintptr(unsafe.Pointer(&memory[0]))/floatBytes%maxLanes:]
	}
	return w.scratch[:n]
}
