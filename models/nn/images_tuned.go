//go:build goexperiment.simd

package nn

import (
	. "github.com/gomlx/gomlx/core/graph"

	"github.com/traitfold/traitfold/device"
	"github.com/traitfold/traitfold/models/kernels"
)

func groups(batch int) int { return (batch + kernels.Lanes - 1) / kernels.Lanes }

func (tuned) shrink(x *Node) *Node {
	side := x.Shape().Dim(1)
	return kernel([]int{groups(x.Shape().Dim(0)), side / 2, side / 2, 3, kernels.Lanes}, func(y []float32, in device.Inputs) {
		kernels.Shrink(y, in.Floats(0), side)
	}).Apply(x)
}

func (t tuned) convolvePool(x, weight, bias *Node) *Node {
	size := dims(x)
	c := &kernels.PooledConvolution{Height: size[1], Width: size[2], In: size[3], Out: weight.Shape().Dim(3)}
	size[1], size[2], size[3] = c.Height/2, c.Width/2, c.Out
	op := kernel(size, func(y []float32, in device.Inputs) { c.Forward(t.scratch, y, in.Floats(0), in.Floats(1), in.Floats(2)) })
	op.Gradient = func(y, dy *Node) []*Node { // they take y only so that Forward has run
		own := gradients([]*Node{weight, bias}, func(d [][]float32, in device.Inputs) {
			c.WeightGradients(t.scratch, d[0], d[1], in.Floats(0), in.Floats(1))
		}, x, dy, y)
		dx := kernel(dims(x), func(dx []float32, in device.Inputs) { c.InputGradient(t.scratch, dx, in.Floats(0), in.Floats(1)) })
		return append([]*Node{dx.Apply(dy, weight, y)}, own...)
	}
	return op.Apply(x, weight, bias)
}

func (t tuned) spatialAttention(x, weight, bias *Node) *Node {
	size := dims(x)
	g := &kernels.Gate{Height: size[1], Width: size[2], Side: weight.Shape().Dim(0), Channels: size[3]}
	op := kernel(size, func(y []float32, in device.Inputs) { g.Forward(t.scratch, y, in.Floats(0), in.Floats(1), in.Floats(2)) })
	op.Gradient = func(y, dy *Node) []*Node {
		return gradients([]*Node{x, weight, bias}, func(d [][]float32, in device.Inputs) {
			g.Gradient(t.scratch, d[0], d[1], d[2], in.Floats(0), in.Floats(1), in.Floats(2))
		}, dy, x, weight, y)
	}
	return op.Apply(x, weight, bias)
}
