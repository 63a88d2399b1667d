//go:build goexperiment.simd && !amd64

package cpu

// Rest ends a kernel.
func Rest() {}
