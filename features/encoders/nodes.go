package encoders

import (
	"github.com/gomlx/compute"
	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/nn"

	"github.com/traitfold/traitfold/device/cpu"
)

// node is a sequence in a graph, [1, tokens, width].
type node struct{ *Node }

func (d Device) openNodes(path string, anyLength bool, forward func(params, sequence) sequence) (*network, error) {
	net, err := d.openNetwork(path, packed, func(p params, x *Node) *Node { return forward(p, node{x}).(node).Node })
	if err == nil && anyLength {
		net.exec.WithDynamicAxes([]string{"", "tokens", ""})
	}
	return net, err
}

// table returns a constant that is made the first time that its name is asked for.
func (p params) table(name string, make func() Tensor) *Node {
	if v := p.scope.GetVariable(p.prefix + name); v != nil {
		return v.NodeValue(p.graph)
	}
	t := make()
	return p.constant(name, t.Shape, func(values []float32) { copy(values, t.Data) })
}

var activations = map[cpu.Activation]activation.Type{cpu.None: activation.TypeNone, cpu.GELU: activation.TypeGelu}

func (x node) width() int { return x.Shape().Dim(-1) }

func (x node) affine(p params, name string, weight func() Tensor, then cpu.Activation) sequence {
	w := p.table(name+".weight", weight)
	var bias *Node
	if p.has(name + ".bias") {
		bias = p.get(name+".bias", w.Shape().Dim(0))
	}
	return node{nn.Dense(x.Node, w, bias, compute.DenseLayoutOutputsInput, activations[then])}
}

func (x node) runs(length, stride, pad int) sequence {
	rows := Reshape(x.Node, -1, x.width())
	if pad > 0 {
		rows = Pad(rows, ScalarZero(x.Graph(), x.DType()), compute.PadAxis{Start: pad, End: pad})
	}
	return node{ExpandAxes(runs(rows, 1, length, stride), 0)}
}

// runs cuts each of some sequences, which lie one after another in x [sequences × time, channel], into overlapping
// runs of rows. It returns [sequences × runs, length × channel].
func runs(x *Node, sequences, length, stride int) *Node {
	time := x.Shape().Dim(0) / sequences
	var rows []int32
	for sequence := range sequences {
		for start := 0; start+length <= time; start += stride {
			for i := range length {
				rows = append(rows, int32(sequence*time+start+i))
			}
		}
	}
	return Reshape(Gather(x, Reshape(Const(x.Graph(), rows), -1, 1)), -1, length*x.Shape().Dim(1))
}

func (x node) norm(p params, name string, epsilon float64) sequence {
	gain, bias := p.get(name+".weight", x.width()), p.get(name+".bias", x.width())
	return node{nn.LayerNorm(x.Node, []int{x.Rank() - 1}, epsilon, gain, bias, nil)}
}

func (x node) attend(keys, values sequence, heads int) sequence {
	split := func(s sequence) *Node { // with each head's rows together, long attention is twice as fast
		tokens, width := DimensionSpecFor(x.Node, 1), StaticDim(x.width()/heads)
		return Transpose(DynamicReshape(s.(node).Node, StaticDim(1), tokens, StaticDim(heads), width), 1, 2)
	}
	y := nn.FusedScaledDotProductAttention(split(x), split(keys), split(values), compute.AttentionAxesLayoutBHSD)
	return node{ReshapeLike(Transpose(y, 1, 2), x.Node)}
}

func (x node) plus(y sequence) sequence { return node{Add(x.Node, y.(node).Node)} }

func (x node) plusTable(p params, name string, table func() Tensor) sequence {
	return node{Add(x.Node, ExpandAxes(p.table(name, table), 0))}
}

func (x node) times(p params, name string) sequence {
	return node{Mul(x.Node, Reshape(p.get(name, x.width()), 1, 1, x.width()))}
}

func (x node) needed() sequence { return x }

func (x node) replace(block func() sequence) sequence { return block() }

func (x node) inParts(block func(sequence) sequence) sequence { return block(x) }
