//go:build goexperiment.simd

package cpu

import (
	"simd"
	"unsafe"
)

// The transforms of Winograd's F(4, 3) along one axis. Each works on pixels or terms of n floats, in whole vectors,
// and the terms lie a step apart.

const (
	// Terms is the count of pixels that give four of a result, and of the terms that they become.
	Terms = 6
	// SumTerm goes into each of the four pixels once, as a bias does.
	SumTerm = 1
)

// WinogradG holds each term's share of a kernel's three taps.
var WinogradG = [Terms][3]float32{
	{1. / 4, 0, 0},
	{-1. / 6, -1. / 6, -1. / 6}, {-1. / 6, 1. / 6, -1. / 6},
	{1. / 24, 1. / 12, 1. / 6}, {1. / 24, -1. / 12, 1. / 6},
	{0, 0, 1},
}

// factors holds vectors of 2, 4, -4 and -5. Loading one is faster than broadcasting a number.
var factors = func() (vectors [4][maxLanes]float32) {
	for i, factor := range []float32{2, 4, -4, -5} {
		for lane := range maxLanes {
			vectors[i][lane] = factor
		}
	}
	return vectors
}()

func factor(i int) simd.Float32s { return load(unsafe.Pointer(&factors[i]), 0) }

// ToTerms applies Bᵀ to six pixels.
func ToTerms(to unsafe.Pointer, step int, six *[Terms]unsafe.Pointer, n int) {
	two, plus4, minus4, minus5 := factor(0), factor(1), factor(2), factor(3)
	for i := 0; i < n; i += two.Len() {
		d1, d2, d3, d4 := load(six[1], i), load(six[2], i), load(six[3], i), load(six[4], i)
		at := advance(to, i)
		store(at, 0, load(six[0], i).MulAdd(plus4, d2.MulAdd(minus5, d4)))
		store(at, 5*step, d1.MulAdd(plus4, d3.MulAdd(minus5, load(six[5], i))))
		even, odd := d2.MulAdd(minus4, d4), d1.MulAdd(minus4, d3)
		store(at, step, even.Add(odd))
		store(at, 2*step, even.Sub(odd))
		even, odd = d4.Sub(d2), d3.Sub(d1).Mul(two)
		store(at, 3*step, even.Add(odd))
		store(at, 4*step, even.Sub(odd))
	}
	Rest()
}

// fromTerms applies Aᵀ, which gives four pixels, and then ReLU if asked to.
func fromTerms(four *[4]unsafe.Pointer, from unsafe.Pointer, step, n int, relu bool) {
	two, plus4 := factor(0), factor(1)
	for i := 0; i < n; i += two.Len() {
		at := advance(from, i)
		a, b, c, d := load(at, step), load(at, 2*step), load(at, 3*step), load(at, 4*step)
		even, odd, farEven, farOdd := a.Add(b), a.Sub(b), c.Add(d), c.Sub(d).Mul(two)
		store(four[0], i, rectified(load(at, 0).Add(even).Add(farEven), relu))
		store(four[1], i, rectified(odd.Add(farOdd), relu))
		store(four[2], i, rectified(farEven.MulAdd(plus4, even), relu))
		store(four[3], i, rectified(farOdd.MulAdd(plus4, odd.Add(load(at, 5*step))), relu))
	}
	Rest()
}

// gradientToTerms applies A to the gradient for four pixels.
func gradientToTerms(to unsafe.Pointer, step int, four *[4]unsafe.Pointer, n int) {
	two, plus4 := factor(0), factor(1)
	for i := 0; i < n; i += two.Len() {
		d0, d1, d2, d3 := load(four[0], i), load(four[1], i), load(four[2], i), load(four[3], i)
		at := advance(to, i)
		store(at, 0, d0)
		store(at, 5*step, d3)
		even, odd := d0.Add(d2), d1.Add(d3)
		store(at, step, even.Add(odd))
		store(at, 2*step, even.Sub(odd))
		even, odd = d2.MulAdd(plus4, d0), d3.MulAdd(plus4, d1).Mul(two)
		store(at, 3*step, even.Add(odd))
		store(at, 4*step, even.Sub(odd))
	}
	Rest()
}

// addShares adds a share of x, which is whole vectors, to each third of y.
func addShares(y, x []float32, shares [3]float32) {
	a, b, c := simd.BroadcastFloat32s(shares[0]), simd.BroadcastFloat32s(shares[1]), simd.BroadcastFloat32s(shares[2])
	n := len(x)
	to, from := address(y, 3*n), address(x, n)
	for i := 0; i < n; i += a.Len() {
		v := load(from, i)
		store(to, i, v.MulAdd(a, load(to, i)))
		store(to, n+i, v.MulAdd(b, load(to, n+i)))
		store(to, 2*n+i, v.MulAdd(c, load(to, 2*n+i)))
	}
	Rest()
}
