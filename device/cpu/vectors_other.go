//go:build !amd64

package cpu

import "unsafe"

var vectors = plain

// Tuned reports whether the package has kernels of its own for this processor. Without them, it is slower than GoMLX.
func Tuned() bool { return false }

func (s *strip) run() { s.portable() }

func prefetch(unsafe.Pointer, int) {}
