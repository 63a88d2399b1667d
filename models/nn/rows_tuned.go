//go:build goexperiment.simd

package nn

import (
	. "github.com/gomlx/gomlx/core/graph"

	"github.com/traitfold/traitfold/device"
	"github.com/traitfold/traitfold/device/cpu"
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
