package cpu

import (
	"math"
	"unsafe"

	"golang.org/x/sys/cpu"
)

var (
	hasAVX2   = cpu.X86.HasAVX2 && cpu.X86.HasFMA
	hasAVX512 = hasAVX2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ
	vectors   = widest()

	pairingPays = hasAVX512 && isAMD()
)

func widest() kernelSet {
	switch {
	case hasAVX512:
		return kernelSet{32, geluAVX512, exponentiateAVX512, momentsAVX512, affineAVX512}
	case hasAVX2:
		return kernelSet{16, geluAVX2, exponentiateAVX2, momentsAVX2, affineAVX2}
	}
	return plain
}

// Tuned reports whether the package has kernels of its own for this processor. Without them, it is slower than GoMLX.
func Tuned() bool { return hasAVX2 }

// run is no field of kernelSet, since a call through one would move each strip to the heap.
func (s *strip) run() {
	switch {
	case hasAVX512 && s.half:
		halfStripAVX512(s)
	case hasAVX512:
		stripAVX512(s)
	case hasAVX2 && s.half:
		halfStripAVX2(s)
	case hasAVX2:
		stripAVX2(s)
	default:
		s.portable()
	}
}

// vector is one number in every lane.
type vector [maxPanel / 2]float32

func everyLane(x float32) (v vector) {
	for i := range v {
		v[i] = x
	}
	return v
}

// table is the constants of the kernels.
type table struct {
	sign, least, round, far vector
	p0, p1, p2, p3, p4, p5  vector // 2ᶠ to 2e-7 of its value, for f within ±½
	q0, q1, q2, q3, q4, q5  vector // log₂ Φ(x) for x from far to 0, so that x Φ(x) is right to 2e-7
	q6                      vector
}

var _ = &constants // the assembly reads them

var constants = table{
	sign: everyLane(float32(math.Copysign(0, -1))), least: everyLane(leastPower), far: everyLane(-6),
	round: everyLane(1.5 * 0x1p23), // adding it leaves a whole number in the low bits

	p0: everyLane(1.00000007), p1: everyLane(0.69314697), p2: everyLane(0.24022120),
	p3: everyLane(0.05550713), p4: everyLane(0.00967554), p5: everyLane(0.00132765),

	q0: everyLane(-0.999999352), q1: everyLane(1.15113669), q2: everyLane(-0.458969855), q3: everyLane(0.0531510793),
	q4: everyLane(0.00791632912), q5: everyLane(0.000720493885), q6: everyLane(2.76641414e-05),
}

//go:noescape
func halfStripAVX2(s *strip)

//go:noescape
func stripAVX2(s *strip)
func everyPixelAVX2(l *line)
func geluAVX2(x unsafe.Pointer, rows, stride int)
func exponentiateAVX2(x []float32, scale float32) float32
func momentsAVX2(x []float32, centre float32) (sum, squares float32)
func affineAVX2(y, x, gain, bias []float32, shift, scale float32)

//go:noescape
func halfStripAVX512(s *strip)

//go:noescape
func stripAVX512(s *strip)
func everyPixelAVX512(l *line)
func geluAVX512(x unsafe.Pointer, rows, stride int)
func exponentiateAVX512(x []float32, scale float32) float32
func momentsAVX512(x []float32, centre float32) (sum, squares float32)
func affineAVX512(y, x, gain, bias []float32, shift, scale float32)

//go:noescape
func pairedStrip(s *strip, columns *balancedColumns, rows, third int)
func balanceRow(to *balancedRow, from unsafe.Pointer, depth, third int)
func balanceColumns(columns *balancedColumns, panel unsafe.Pointer, depth, third int)
func isAMD() bool

// prefetch asks memory for some lines of the cache, and does not wait for them.
//
//go:noescape
func prefetch(from unsafe.Pointer, lines int)
