package encoders

import (
	"errors"
	"fmt"

	"github.com/traitfold/traitfold/device/cpu"
	"github.com/traitfold/traitfold/features/weights"
)

// sequence is a matrix [tokens, width] within a transformer. The networks are written once, against this. A node builds
// a graph, for a GPU or a processor that package cpu is not tuned for. An eager one is computed at once.
//
// A method that returns a sequence of the receiver's shape may have written it over the receiver, but for norm.
type sequence interface {
	width() int
	// affine is x Wᵀ plus the bias of the layer of that name, if it has one, then an activation. W is [out, in].
	affine(p params, name string, weight func() Tensor, then cpu.Activation) sequence
	// runs joins each run of some rows into one, as a convolution sees them, after padding both ends with zeros.
	runs(length, stride, pad int) sequence
	// norm is the file's nn.LayerNorm of that name.
	norm(p params, name string, epsilon float64) sequence
	// attend is softmax(QKᵀ / sqrt(head width)) V for each head, where the receiver is Q.
	attend(keys, values sequence, heads int) sequence
	plus(y sequence) sequence
	// plusTable adds a constant of the same shape, which is made once for its name.
	plusTable(p params, name string, table func() Tensor) sequence
	// times multiplies each row by the file's vector of that name.
	times(p params, name string) sequence
	// needed may leave out the rows that the network's caller will not read.
	needed() sequence
	// replace returns what a block makes, and gives up the receiver and all else that the block made.
	replace(block func() sequence) sequence
	// inParts applies a block that treats each row alone, and that writes over what it is given.
	inParts(block func(sequence) sequence) sequence
}

// in returns the tensors whose names start with a prefix.
func (p params) in(prefix string) params {
	p.prefix += prefix
	return p
}

// linear is the file's nn.Linear of that name, then an activation.
func linear(p params, name string, x sequence, then cpu.Activation) sequence {
	return x.affine(p, name, func() Tensor { return p.tensor(name+".weight", weights.Any, x.width()) }, then)
}

// conv1d is the file's nn.Conv1d of that name on x [time, channel], then an activation.
func conv1d(p params, name string, x sequence, taps, stride, pad int, then cpu.Activation) sequence {
	weight := func() Tensor {
		kernel := p.tensor(name+".weight", weights.Any, x.width(), taps)
		out, in := kernel.Shape[0], kernel.Shape[1]
		values := make([]float32, len(kernel.Data))
		for i, w := range kernel.Data { // from [out, in, tap] to [out, tap, in]
			values[(i/taps/in*taps+i%taps)*in+i/taps%in] = w
		}
		return Tensor{Shape: []int{out, taps * in}, Data: values}
	}
	return x.runs(taps, stride, pad).affine(p, name, weight, then)
}

// stack is a network from one sequence to another.
type stack struct {
	file    *weights.File
	forward func(params, sequence) sequence
	graph   *network // nil where it is eager
	eager   *eagerNetwork
}

// onGraphs makes the CPU build graphs, as a GPU does.
var onGraphs = !cpu.Tuned()

// anyLength says that a network's inputs differ in length, so that one graph must serve them all.
const anyLength = true

// openStack prepares a network over a weights file.
func (d Device) openStack(path string, anyLength bool, forward func(params, sequence) sequence) (*stack, error) {
	if d == CPU && !onGraphs {
		eager, err := openEager(path)
		if err != nil {
			return nil, err
		}
		return &stack{file: eager.file, forward: forward, eager: eager}, nil
	}
	graph, err := d.openNodes(path, anyLength, forward)
	if err != nil {
		return nil, err
	}
	return &stack{file: graph.file, graph: graph}, nil
}

// encode runs the network on x [tokens, width], and returns the first rows of its output.
func (s *stack) encode(x Tensor, rows int) (Tensor, error) {
	if s.graph != nil {
		y, err := s.graph.Encode(Tensor{Shape: append([]int{1}, x.Shape...), Data: x.Data})
		if err != nil {
			return Tensor{}, err
		}
		width := y.Shape[2]
		return Tensor{Shape: []int{rows, width}, Data: y.Data[:rows*width]}, nil
	}
	var y Tensor
	err := s.eager.run(func(p params, w *workspace) {
		w.needed = rows
		out := s.forward(p, w.copyOf(matrixOf(x))).(eager)
		y = Tensor{Shape: []int{rows, out.Columns}, Data: make([]float32, rows*out.Columns)}
		matrixOf(y).Set(out.Matrix)
	})
	return y, errors.Join(err, checkFinite(s.file, y.Data))
}

// checkFinite refuses a NaN, which in the cache would pass for a frame that is missing.
func checkFinite(file *weights.File, values []float32) error {
	for _, x := range values {
		if x*0 != 0 {
			return fmt.Errorf("%s: the network's output is not finite; check the weights and the recording", file.Path)
		}
	}
	return nil
}

// Close frees the network's memory.
func (s *stack) Close() {
	if s.graph != nil {
		s.graph.Close()
	} else {
		s.eager.close()
	}
}
