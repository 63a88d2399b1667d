//go:build goexperiment.simd

package nn

import (
	"slices"

	"github.com/gomlx/compute"
	. "github.com/gomlx/gomlx/core/graph"

	"github.com/traitfold/traitfold/device"
	"github.com/traitfold/traitfold/models/kernels"
)

func init() {
	if kernels.Available() {
		newTuned = func() operations { return tuned{&kernels.Workspace{}, &rowWorkspace{}} }
	}
}

// tuned computes the layers with kernels, on sequences of shape [groups, positions, width, lanes].
type tuned struct {
	scratch *kernels.Workspace
	rows    *rowWorkspace
}

// kernel describes an operation whose result has the given shape.
func kernel(dims []int, run func(out []float32, in device.Inputs)) device.Operation {
	return device.Operation{Dims: dims, Run: func(out []float32, in device.Inputs) {
		run(out, in)
		kernels.Rest()
	}}
}

// inPlace is kernel for a result shaped like x, the first input, whose memory it may take.
func inPlace(x *Node, run func(out []float32, in device.Inputs)) device.Operation {
	op := kernel(dims(x), run)
	op.InPlace = true
	return op
}

// gradients runs a kernel that gives the gradients for several nodes at once.
func gradients(of []*Node, run func(out [][]float32, in device.Inputs), inputs ...*Node) []*Node {
	ends := []int{0}
	for i, x := range of {
		ends = append(ends, ends[i]+x.Shape().Size())
	}
	all := kernel(ends[len(of):], func(out []float32, in device.Inputs) {
		parts := make([][]float32, len(ends)-1)
		for i := range parts {
			parts[i] = out[ends[i]:ends[i+1]]
		}
		run(parts, in)
	}).Apply(inputs...)
	results := make([]*Node, len(of))
	for i, x := range of {
		results[i] = Reshape(Slice(all, AxisRange(ends[i], ends[i+1])), dims(x)...)
	}
	return results
}

func dims(x *Node) []int { return slices.Clone(x.Shape().Dimensions) }

// fillGroups pads a batch with zeros to whole groups of lanes.
func fillGroups(x *Node) *Node {
	lack := -x.Shape().Dim(0) & (kernels.Lanes - 1)
	if lack == 0 {
		return x
	}
	return Pad(x, ScalarZero(x.Graph(), x.DType()), compute.PadAxis{End: lack})
}

func (tuned) pack(x *Node) *Node {
	y := Transpose(Reshape(fillGroups(x), -1, kernels.Lanes, product(dims(x)[1:])), 1, 2)
	return Reshape(y, -1, x.Shape().Dim(1), x.Shape().Dim(2), kernels.Lanes)
}

func (tuned) unpack(x *Node, batch int) *Node {
	y := Transpose(Reshape(x, x.Shape().Dim(0), -1, kernels.Lanes), 1, 2)
	return Slice(Reshape(y, -1, x.Shape().Dim(1), x.Shape().Dim(2)), AxisRange(0, batch))
}

func (tuned) width(x *Node) int { return x.Shape().Dim(2) }

func (t tuned) dense(x, weight, bias *Node) *Node {
	from, to := weight.Shape().Dim(0), weight.Shape().Dim(1)
	inputs := []*Node{x, weight}
	if bias != nil {
		inputs = append(inputs, bias)
	}
	op := kernel(slices.Replace(dims(x), 2, 3, to), func(y []float32, in device.Inputs) {
		var b []float32
		if bias != nil {
			b = in.Floats(2)
		}
		kernels.Dense(t.scratch, y, in.Floats(0), in.Floats(1), b, from, to)
	})
	op.Gradient = func(_, dy *Node) []*Node {
		own := gradients(inputs[1:], func(d [][]float32, in device.Inputs) {
			if bias != nil {
				kernels.BiasGradient(t.scratch, d[1], in.Floats(1))
			}
			kernels.DenseWeightGradient(t.scratch, d[0], in.Floats(0), in.Floats(1), from, to)
		}, x, dy)
		dx := kernel(dims(x), func(dx []float32, in device.Inputs) {
			kernels.DenseInputGradient(t.scratch, dx, in.Floats(0), in.Floats(1), from, to)
		}).Apply(dy, weight)
		return append([]*Node{dx}, own...)
	}
	return op.Apply(inputs...)
}

func (t tuned) norm(x, gain, bias *Node) *Node {
	op := kernel(dims(x), func(y []float32, in device.Inputs) {
		kernels.Norm(y, in.Floats(0), in.Floats(1), in.Floats(2), normEpsilon)
	})
	op.Gradient = func(_, dy *Node) []*Node {
		return gradients([]*Node{x, gain, bias}, func(d [][]float32, in device.Inputs) {
			kernels.NormGradient(t.scratch, d[0], d[1], d[2], in.Floats(0), in.Floats(1), in.Floats(2), normEpsilon)
		}, dy, x, gain)
	}
	return op.Apply(x, gain, bias)
}

// inputs appends the keys, where there are any, to a kernel's inputs.
func (d dropout) inputs(inputs ...*Node) []*Node {
	if !d.active() {
		return inputs
	}
	return append(inputs, fillGroups(d.keys))
}

// mask reads what inputs appended.
func (d dropout) mask(in device.Inputs) kernels.Mask {
	if !d.active() {
		return kernels.Mask{}
	}
	return kernels.Mask{Rate: d.rate, Keys: in[len(in)-1].([]uint32), Site: d.sites[0]}
}

// gradients appends the keys' place to a kernel's gradients.
func (d dropout) gradients(gradients ...*Node) []*Node {
	if !d.active() {
		return gradients
	}
	return append(gradients, nil)
}

func (t tuned) causalAttention(queries, keysValues *Node, heads int, d dropout) *Node {
	sizes := kernels.Attention{Queries: queries.Shape().Dim(1), Keys: keysValues.Shape().Dim(1), Width: t.width(queries), Heads: heads}
	attention := func(in device.Inputs) kernels.Attention {
		a := sizes
		a.Mask = d.mask(in)
		return a
	}
	op := kernel(dims(queries), func(y []float32, in device.Inputs) {
		kernels.Attend(t.scratch, y, in.Floats(0), in.Floats(1), attention(in))
	})
	op.Gradient = func(_, dy *Node) []*Node {
		return d.gradients(gradients([]*Node{queries, keysValues}, func(out [][]float32, in device.Inputs) {
			kernels.AttendGradient(t.scratch, out[0], out[1], in.Floats(0), in.Floats(1), in.Floats(2), attention(in))
		}, d.inputs(dy, queries, keysValues)...)...)
	}
	return op.Apply(d.inputs(queries, keysValues)...)
}

func (t tuned) dropout(x *Node, d dropout) *Node {
	op := inPlace(x, func(y []float32, in device.Inputs) { kernels.Dropout(t.scratch, y, in.Floats(0), d.mask(in)) })
	op.Gradient = func(_, dy *Node) []*Node { return d.gradients(t.dropout(dy, d)) }
	return op.Apply(d.inputs(x)...)
}

func (t tuned) addDropout(x, branch *Node, d dropout) *Node {
	op := inPlace(branch, func(y []float32, in device.Inputs) {
		kernels.AddDropout(t.scratch, y, in.Floats(1), in.Floats(0), d.mask(in))
	})
	op.Gradient = func(_, dy *Node) []*Node { return d.gradients(t.dropout(dy, d), dy) }
	return op.Apply(d.inputs(branch, x)...)
}

func (t tuned) reluDropout(x *Node, d dropout) *Node {
	op := inPlace(x, func(y []float32, in device.Inputs) { kernels.ReLUDropout(t.scratch, y, in.Floats(0), d.mask(in)) })
	op.Gradient = func(y, dy *Node) []*Node {
		return d.gradients(inPlace(dy, func(dx []float32, in device.Inputs) {
			kernels.ReLUDropoutGradient(dx, in.Floats(0), in.Floats(1), d.rate)
		}).Apply(dy, y))
	}
	return op.Apply(d.inputs(x)...)
}

func (tuned) adam(weights, moments, gradient, rates *Node) (newWeights, newMoments *Node) {
	moments = inPlace(moments, func(next []float32, in device.Inputs) {
		kernels.AdamMoments(next, in.Floats(0), in.Floats(1), beta1, beta2)
	}).Apply(moments, gradient)
	return inPlace(weights, func(next []float32, in device.Inputs) {
		kernels.AdamStep(next, in.Floats(0), in.Floats(1), in.Floats(2)[0], in.Floats(2)[1], adamEpsilon)
	}).Apply(weights, moments, rates), moments
}
