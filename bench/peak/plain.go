//go:build !goexperiment.simd

package peak

import "log"

// Measure needs vector instructions, which this build lacks.
func Measure() float64 {
	log.Fatal("the core's peak cannot be measured without GOEXPERIMENT=simd; use 'make bench'")
	return 0
}
