//go:build !amd64

package cpu

import "unsafe"

var vectors = plain

// Tuned reports whether the package has kernels of its own for this processor. Without them, it is slower than GoMLX.
func Tuned() bool { return false }

func (s *strip) run() { s.portable() }

func prefetch(unsafe.Pointer, int) {}

const pairingPays = false // so none of these is called

var (
	pairedStrip    func(s *strip, columns *balancedColumns, rows, third int)
	balanceRow     func(to *balancedRow, from unsafe.Pointer, depth, third int)
	balanceColumns func(columns *balancedColumns, panel unsafe.Pointer, depth, third int)
)
