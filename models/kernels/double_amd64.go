//go:build goexperiment.simd

package kernels

import "simd/archsimd"

func init() {
	if Lanes >= 8 && archsimd.X86.FMA() {
		denseStrip, gather = stripAVX2, gatherAVX2
	}
	if Lanes == 16 && archsimd.X86.AVX512() {
		denseStrip = stripAVX512
	}
}

//go:noescape
func stripAVX2(sums *[StripRows]Line, a *[StripRows][]float64, b []Line, width int)

//go:noescape
func stripAVX512(sums *[StripRows]Line, a *[StripRows][]float64, b []Line, width int)

//go:noescape
func gatherAVX2(sum *Line, places []int32, values []float64, b []Line, first int)
