//go:build goexperiment.simd

package cpu

import "simd/archsimd"

// Rest ends a kernel. Go's scalar arithmetic is slow on many processors until the vectors' upper halves are cleared.
func Rest() { archsimd.ClearAVXUpperBits() }
