//go:build goexperiment.simd

package cpu

import (
	"simd"
	"unsafe"
)

// addRows adds the products of two rows of a with the panel of b.
func addRows(s *strip, sums *[2][plainPanel]float32, first, second unsafe.Pointer) {
	var v simd.Float32s
	for left := 0; left < plainPanel; left += 2 * v.Len() {
		right := min(left+v.Len(), plainPanel-v.Len())
		c0, c1 := simd.LoadFloat32s(sums[0][left:]), simd.LoadFloat32s(sums[0][right:])
		c2, c3 := simd.LoadFloat32s(sums[1][left:]), simd.LoadFloat32s(sums[1][right:])
		for k := range s.depth {
			b := floatsAt(s.b, k*plainPanel*floatBytes)
			b0, b1 := simd.LoadFloat32s(b[left:]), simd.LoadFloat32s(b[right:])
			x := simd.BroadcastFloat32s(*(*float32)(unsafe.Add(first, k*s.aDepth)))
			y := simd.BroadcastFloat32s(*(*float32)(unsafe.Add(second, k*s.aDepth)))
			c0, c1, c2, c3 = x.MulAdd(b0, c0), x.MulAdd(b1, c1), y.MulAdd(b0, c2), y.MulAdd(b1, c3)
		}
		c0.Store(sums[0][left:])
		c1.Store(sums[0][right:])
		c2.Store(sums[1][left:])
		c3.Store(sums[1][right:])
	}
}
