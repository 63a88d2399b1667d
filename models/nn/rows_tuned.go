//go:build goexperiment.simd

package nn

import (
	. "github.com/gomlx/gomlx/core/graph"

	"github.com/traitfold/traitfold/device"
	"github.com/traitfold/traitfold/device/cpu"
	"github.com/traitfold/traitfold/models/kernels"
)

// rowWorkspace is the memory of the kernels on wide layers. Their inputs are not packed, since a row's own numbers
// fill the vectors.
type rowWorkspace struct {
	arena    cpu.Arena
	winograd cpu.Winograd // set anew for each use, since the weights change
}

func (t tuned) convolveReLU(x, weight, bias *Node) *Node {
	size, from, to := dims(x), weight.Shape().Dim(2), weight.Shape().Dim(3)
	if !cpu.Convolves() || from != cpu.Padded(from) || to != cpu.Padded(to) {
		return plain{}.convolveReLU(x, weight, bias)
	}
	images := func(data []float32, channels int) cpu.Images {
		return cpu.Images{Matrix: cpu.Dense(data, len(data)/channels, channels), Height: size[1], Width: size[2]}
	}
	convolve := func(y, x []float32, k cpu.Kernel, bias []float32, relu bool) {
		t.rows.winograd.ReLU = relu
		t.rows.winograd.Set(&t.rows.arena, k, bias)
		t.rows.winograd.Run(&t.rows.arena, images(y, k.Out), images(x, k.In))
	}
	op := kernel([]int{size[0], size[1], size[2], to}, func(y []float32, in device.Inputs) {
		convolve(y, in.Floats(0), cpu.TapsFirst(in.Floats(1), 9, from, to), in.Floats(2), true)
	})
	op.Gradient = func(y, dy *Node) []*Node {
		dy = inPlace(dy, func(passed []float32, in device.Inputs) {
			cpu.WherePositive(passed, in.Floats(0), in.Floats(1), 1)
		}).Apply(dy, y)
		dx := kernel(size, func(dx []float32, in device.Inputs) {
			convolve(dx, in.Floats(0), cpu.TapsFirst(in.Floats(1), 9, from, to).Backward(), nil, false)
		}).Apply(dy, weight)
		dk := kernel(dims(weight), func(dk []float32, in device.Inputs) {
			cpu.KernelGradient(&t.rows.arena, dk, images(in.Floats(0), from), images(in.Floats(1), to))
		}).Apply(x, dy)
		return []*Node{dx, dk, ReduceSum(Reshape(dy, -1, to), 0)}
	}
	return op.Apply(x, weight, bias)
}

func (tuned) patches(images, corners *Node, weights []*Node) *Node {
	p := &kernels.Patches{
		Batch: images.Shape().Dim(0), Side: images.Shape().Dim(1), Points: corners.Shape().Dim(1),
		Hidden: weights[0].Shape().Dim(2), Out: weights[2].Shape().Dim(2),
	}
	inputs := append([]*Node{images, corners}, weights...)
	op := kernel([]int{p.Batch, p.Points, p.Out}, func(y []float32, in device.Inputs) {
		p.Forward(y, in.Floats(0), in.Floats(1), fourWeights(in))
	})
	op.Gradient = func(y, dy *Node) []*Node {
		return append([]*Node{nil, nil}, gradients(weights, func(d [][]float32, in device.Inputs) {
			p.Gradient(kernels.PatchWeights(d), in.Floats(6), in.Floats(0), in.Floats(1), fourWeights(in))
		}, append(inputs, dy, y)...)...)
	}
	return op.Apply(inputs...)
}

func (tuned) gru(x, present *Node, weights []*Node) *Node {
	size := dims(x)
	g := &kernels.GRU{Batch: size[0], Steps: size[1], In: size[2], Width: weights[2].Shape().Dim(1)}
	if !cpu.Tuned() || g.In != cpu.Padded(g.In) || g.Width != cpu.Padded(g.Width) {
		return plain{}.gru(x, present, weights)
	}
	inputs := append([]*Node{x, present}, weights...)
	op := kernel([]int{g.Batch, g.Steps, 2 * g.Width}, func(y []float32, in device.Inputs) {
		g.Forward(y, in.Floats(0), in.Floats(1), fourWeights(in))
	})
	op.Gradient = func(y, dy *Node) []*Node {
		return append([]*Node{nil, nil}, gradients(weights, func(d [][]float32, in device.Inputs) {
			g.Gradient(kernels.GRUWeights(d), in.Floats(6), in.Floats(0), in.Floats(1), fourWeights(in))
		}, append(inputs, dy, y)...)...)
	}
	return op.Apply(inputs...)
}

// fourWeights returns the weights that follow a kernel's two inputs.
func fourWeights(in device.Inputs) [4][]float32 {
	return [4][]float32{in.Floats(2), in.Floats(3), in.Floats(4), in.Floats(5)}
}
