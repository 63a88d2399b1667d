//go:build goexperiment.simd

// Package peak measures the arithmetic that a core can do.
package peak

import (
	"simd"
	"time"

	_ "github.com/traitfold/traitfold/models/kernels" // which chooses the widest vectors
)

// Measure returns the most float32 operations that one core does in a second: the best of many short bursts.
func Measure() (best float64) {
	const rounds = 100_000
	lanes := simd.VectorBitSize() / 32
	result := make([]float32, lanes)
	for burst := 0; burst < 2000; burst++ {
		start := time.Now()
		multiplyAdds(result, rounds)
		best = max(best, float64(rounds*chains*2*lanes)/time.Since(start).Seconds())
	}
	return best
}

// chains is enough independent sums to keep every arithmetic unit busy.
const chains = 12

func multiplyAdds(result []float32, rounds int) {
	x, y := simd.BroadcastFloat32s(0.5), simd.BroadcastFloat32s(1)
	a, b := simd.BroadcastFloat32s(2), simd.BroadcastFloat32s(3)
	c, d := simd.BroadcastFloat32s(4), simd.BroadcastFloat32s(5)
	e, f, g, h := a.Add(x), b.Add(x), c.Add(x), d.Add(x)
	i, j, k, l := a.Neg(), b.Neg(), c.Neg(), d.Neg()
	for ; rounds > 0; rounds-- {
		a, b, c, d = a.MulAdd(x, y), b.MulAdd(x, y), c.MulAdd(x, y), d.MulAdd(x, y)
		e, f, g, h = e.MulAdd(x, y), f.MulAdd(x, y), g.MulAdd(x, y), h.MulAdd(x, y)
		i, j, k, l = i.MulAdd(x, y), j.MulAdd(x, y), k.MulAdd(x, y), l.MulAdd(x, y)
	}
	a.Add(b).Add(c).Add(d).Add(e).Add(f).Add(g).Add(h).Add(i).Add(j).Add(k).Add(l).Store(result)
}
