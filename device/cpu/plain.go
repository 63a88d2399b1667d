package cpu

import (
	"math"
	"slices"
	"unsafe"
)

// plain runs on any processor.
var plain = kernelSet{plainPanel, plainGELU, plainExponentiate, plainMoments, plainAffine}

const plainPanel = 16

// leastPower keeps the products of a softmax's shares clear of subnormal numbers, which are slow.
const leastPower = -60

func floatsAt(p unsafe.Pointer, offset int) *[plainPanel]float32 {
	return (*[plainPanel]float32)(unsafe.Add(p, offset))
}

func plainGELU(x unsafe.Pointer, rows, stride int) {
	for i := range rows {
		row := floatsAt(x, i*stride)
		for j, value := range row {
			row[j] = value * float32(math.Erfc(-float64(value)/math.Sqrt2)) / 2
		}
	}
}

func plainExponentiate(x []float32, scale float32) (sum float32) {
	top := slices.Max(x)
	for i, value := range x {
		x[i] = float32(math.Exp2(float64(max((value-top)*scale, leastPower))))
		sum += x[i]
	}
	return sum
}

func plainMoments(x []float32, centre float32) (sum, squares float32) {
	for _, value := range x {
		sum += value - centre
		squares += (value - centre) * (value - centre)
	}
	return sum, squares
}

func plainAffine(y, x, gain, bias []float32, shift, scale float32) {
	for i, value := range x {
		value = (value + shift) * scale
		if gain != nil {
			value *= gain[i]
		}
		if bias != nil {
			value += bias[i]
		}
		y[i] = value
	}
}

// portable computes a strip on any processor, two rows at a time.
func (s *strip) portable() {
	rows := s.rows()
	for i := 0; i < rows; i += 2 {
		next := min(i+1, rows-1)
		sums := [2][plainPanel]float32{*floatsAt(s.start, i*s.startRow), *floatsAt(s.start, next*s.startRow)}
		addRows(s, &sums, unsafe.Add(s.a, i*s.aRow), unsafe.Add(s.a, next*s.aRow))
		for j := 0; j < plainPanel && s.relu; j++ {
			sums[0][j], sums[1][j] = max(sums[0][j], 0), max(sums[1][j], 0)
		}
		*floatsAt(s.c, i*s.cRow), *floatsAt(s.c, next*s.cRow) = sums[0], sums[1]
	}
}
