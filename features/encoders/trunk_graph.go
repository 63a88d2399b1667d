package encoders

import (
	. "github.com/gomlx/gomlx/core/graph"
)

// inGraph computes the trunk in GoMLX's own operations, from images [n, channel, y, x].
func (t *trunk) inGraph(p params, planes *Node) []*Node {
	results := map[*layer]*Node{t.layers[0]: TransposeAllAxes(planes, 0, 2, 3, 1)}
	for _, l := range t.layers[1:] {
		x, w := results[l.from[0]], l.window
		pad := [][2]int{{w.Pad, w.Pad}, {w.Pad, w.Pad}}
		switch l.kind {
		case convolution:
			x = Convolve(x, l.kernelIn(p)).Strides(w.Stride).PaddingPerDim(pad).Done()
		case maxPool:
			x = MaxPool(x).Window(w.Side).Strides(w.Stride).PaddingPerDim(pad).Done()
		case sum:
			x = Add(x, results[l.from[1]])
		case flatDense:
			n := x.Shape().Dim(0)
			x = Einsum("ni,oi->no", Reshape(x, n, -1), p.get(l.name+".weight", l.kernel.Shape...))
			x = Reshape(x, n, 1, 1, -1)
		}
		if l.bias != nil {
			x = Add(x, p.constant(l.name+".bias", []int{1, 1, 1, l.channels}, func(b []float32) { copy(b, l.bias) }))
		}
		if l.relu {
			x = Max(x, ScalarZero(x.Graph(), x.DType()))
		}
		results[l] = x
	}
	var outputs []*Node
	for _, l := range t.outputs {
		outputs = append(outputs, results[l])
	}
	return outputs
}

// kernelIn is a convolution's kernel as a constant, [y, x, in, out].
func (l *layer) kernelIn(p params) *Node {
	side := l.window.Side
	return p.constant(l.name+".weight", []int{side, side, l.kernel.Shape[1], l.channels}, func(values []float32) {
		turnKernel(values, l.kernel)
		for i := 0; l.scale != nil && i < len(values); i++ {
			values[i] *= l.scale[i%l.channels]
		}
	})
}

// turnKernel writes PyTorch's [out, in, y, x] as [y, x, in, out].
func turnKernel(to []float32, kernel Tensor) {
	out, in, taps := kernel.Shape[0], kernel.Shape[1], kernel.Shape[2]*kernel.Shape[3]
	for i := range in {
		for o := range out {
			for tap, value := range kernel.Data[(o*in+i)*taps:][:taps] {
				to[(tap*in+i)*out+o] = value
			}
		}
	}
}
