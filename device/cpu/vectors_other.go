//go:build !amd64

package cpu

var vectors = plain

// Tuned reports whether the package has kernels of its own for this processor. Without them, it is slower than GoMLX.
func Tuned() bool { return false }

func (s *strip) run() { s.portable() }
