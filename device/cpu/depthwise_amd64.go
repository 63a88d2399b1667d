//go:build goexperiment.simd

package cpu

// Go's compiler gives everyPixel three times the instructions, and cannot fetch ahead.
func init() {
	if lanes == 8 && hasAVX2 {
		unitStride = everyPixelAVX2
	}
}

//go:noescape
func everyPixelAVX2(l *line)
