//go:build goexperiment.simd

package cpu

// Go's compiler gives everyPixel three times the instructions, and cannot fetch ahead.
func init() {
	switch {
	case lanes == 16 && hasAVX512:
		unitStride = everyPixelAVX512
	case lanes == 8 && hasAVX2:
		unitStride = everyPixelAVX2
	}
}
