//go:build goexperiment.simd

package kernels

import (
	"simd"

	"github.com/gomlx/compute/support/simdmath"
)

// Gate is spatial attention: it scales each pixel by σ(conv([mean, maximum] over its channels)).
type Gate struct {
	Height, Width, Side, Channels int

	summary, gates, dSummary, dGates []float32 // of the last Forward: two vectors a pixel, and one
}

func (g *Gate) convolution() Convolution { return Convolution{g.Height, g.Width, g.Side, 2, 1} }

// Forward sets y. Gradient is for the last call.
func (g *Gate) Forward(w *Workspace, y, x, kernel, bias []float32) {
	if size := len(x) / g.Channels; g.gates == nil {
		aligned := func(n int) []float32 { return new(Workspace).floats(n * size) }
		g.summary, g.gates, g.dSummary, g.dGates = aligned(2), aligned(1), aligned(2), aligned(1)
	}
	summarise(g.summary, x, g.Channels)
	g.convolution().Forward(w, g.gates, g.summary, kernel, bias)
	applyGates(y, g.gates, x, g.Channels)
}

// Gradient sets dx, dk and db.
func (g *Gate) Gradient(w *Workspace, dx, dk, db, dy, x, kernel []float32) {
	gatesGradient(g.dGates, g.gates, dy, x, g.Channels)
	BiasGradient(w, db, g.dGates)
	g.convolution().KernelGradient(w, dk, g.summary, g.dGates)
	g.convolution().InputGradient(w, g.dSummary, g.dGates, kernel)
	gatedGradient(dx, dy, x, g.gates, g.summary, g.dSummary, g.Channels)
}

func summarise(summary, x []float32, channels int) {
	share := simd.BroadcastFloat32s(1 / float32(channels))
	to, from, n := address(summary, 2*len(x)/channels), address(x, len(x)), channels*share.Len()
	for pixel := range len(x) / n {
		sum := load(from, pixel*n)
		top := sum
		for i := pixel*n + share.Len(); i < (pixel+1)*n; i += share.Len() {
			sum, top = sum.Add(load(from, i)), top.Max(load(from, i))
		}
		store(to, 2*pixel*share.Len(), sum.Mul(share))
		store(to, (2*pixel+1)*share.Len(), top)
	}
	Rest()
}

// applyGates takes the sigmoid of the gates, in place, and scales the pixels by it.
func applyGates(y, gates, x []float32, channels int) {
	to, own, from := address(y, len(x)), address(gates, len(x)/channels), address(x, len(x))
	for at := 0; at < len(gates); at += Lanes {
		gate := simdmath.SigmoidFloat32(load(own, at))
		store(own, at, gate)
		for i := at * channels; i < (at+gate.Len())*channels; i += gate.Len() {
			store(to, i, load(from, i).Mul(gate))
		}
	}
}

// gatesGradient gives the gradient for what the sigmoid was taken of.
func gatesGradient(dGates, gates, dy, x []float32, channels int) {
	one := simd.BroadcastFloat32s(1)
	to, own, above, from := address(dGates, len(gates)), address(gates, len(x)/channels), address(dy, len(x)), address(x, len(x))
	for at := 0; at < len(gates); at += one.Len() {
		var sum simd.Float32s
		for i := at * channels; i < (at+one.Len())*channels; i += one.Len() {
			sum = load(above, i).MulAdd(load(from, i), sum)
		}
		store(to, at, sum.Mul(load(own, at)).Mul(one.Sub(load(own, at))))
	}
}

// gatedGradient adds up the paths through the product, the mean and the first channel that gave the maximum.
func gatedGradient(dx, dy, x, gates, summary, dSummary []float32, channels int) {
	share := simd.BroadcastFloat32s(1 / float32(channels))
	to, above, from := address(dx, len(x)), address(dy, len(x)), address(x, len(x))
	own, both, dBoth := address(gates, len(x)/channels), address(summary, 2*len(gates)), address(dSummary, 2*len(gates))
	for at := 0; at < len(gates); at += share.Len() {
		gate, top := load(own, at), load(both, 2*at+share.Len())
		dMean, left := load(dBoth, 2*at).Mul(share), load(dBoth, 2*at+share.Len())
		for i := at * channels; i < (at+share.Len())*channels; i += share.Len() {
			taken := left.Masked(load(from, i).Equal(top))
			store(to, i, load(above, i).MulAdd(gate, dMean.Add(taken)))
			left = left.Sub(taken)
		}
	}
}
