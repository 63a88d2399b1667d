//go:build goexperiment.simd

package cpu

import (
	"simd"
	"unsafe"
)

// The kernels on images are written with package simd. Its vectors divide a panel.
var lanes = simd.VectorBitSize() / 32

const maxLanes = 16

// Convolves reports whether the processor suits the kernels on images. Where not, GoMLX is faster.
func Convolves() bool { return Tuned() && !simd.Emulated() }

func wholeVectors(n int) int { return (n + lanes - 1) &^ (lanes - 1) }

func advance(p unsafe.Pointer, floats int) unsafe.Pointer { return unsafe.Add(p, floats*floatBytes) }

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
