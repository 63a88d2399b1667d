//go:build !goexperiment.simd

package cpu

import "unsafe"

// addRows adds the products of two rows of a with the panel of b.
func addRows(s *strip, sums *[2][plainPanel]float32, first, second unsafe.Pointer) {
	for k := range s.depth {
		x, y := *(*float32)(unsafe.Add(first, k*s.aDepth)), *(*float32)(unsafe.Add(second, k*s.aDepth))
		for j, b := range floatsAt(s.b, k*plainPanel*floatBytes) {
			sums[0][j] += x * b
			sums[1][j] += y * b
		}
	}
}
