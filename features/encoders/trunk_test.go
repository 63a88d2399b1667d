package encoders

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gomlx/compute-onnx/support/protos"
	"google.golang.org/protobuf/proto"

	"github.com/traitfold/traitfold/device"
	"github.com/traitfold/traitfold/models/paritytest"
)

// withoutKernels opens a network as a processor without SIMD does.
func withoutKernels[T any](open func() (T, error)) T {
	tuned := kernelsFor
	defer func() { kernelsFor = tuned }()
	kernelsFor = nil
	return must(open())
}

func alike(t *testing.T, what any, got, want Tensor) {
	t.Helper()
	if share := device.Difference(got.Data, want.Data, 1e-3); !slices.Equal(got.Shape, want.Shape) || !(share < 2e-5) {
		t.Errorf("%v: shape %v, want %v; off by %g of its length", what, got.Shape, want.Shape, share)
	}
}

func TestTrunksAsKernelsMatchTheirGraphs(t *testing.T) {
	paritytest.AtEachWidth(t, func(t *testing.T) {
		path, noise := standInVGGFace(t), newStandIn().noise
		open := func() (*VGGFace, error) { return CPU.OpenVGGFace(path, 4) }
		tuned, plain := must(open()), withoutKernels(open)
		defer tuned.Close()
		defer plain.Close()
		for _, x := range []Tensor{noise(0, 1, 3, 3, 53, 110), noise(0, 1, 1, 3, 100, 37)} { // tiles overhang
			alike(t, x.Shape, must(tuned.Encode(x)), must(plain.Encode(x)))
		}
		blank := noise(math.NaN(), 0, 1, 3, 64, 64)
		if _, err := tuned.Encode(blank); err == nil {
			t.Error("NaN passed for a picture")
		}
	})
}

// randomGraph is an ONNX graph of the nodes that a trunk takes, and of some that it must leave.
type randomGraph struct {
	*standIn
	protos.GraphProto
	shapes [][3]int // of the value named by each number: channels, height and width
}

func (g *randomGraph) node(op string, shape [3]int, attributes map[string][]int64, inputs ...any) {
	node := &protos.NodeProto{OpType: op, Output: []string{fmt.Sprint(len(g.shapes))}}
	for _, input := range inputs {
		node.Input = append(node.Input, fmt.Sprint(input))
	}
	for name, values := range attributes {
		a := &protos.AttributeProto{Name: name, Type: protos.AttributeProto_INTS, Ints: values}
		if len(values) == 1 {
			a = &protos.AttributeProto{Name: name, Type: protos.AttributeProto_INT, I: values[0]}
		}
		node.Attribute = append(node.Attribute, a)
	}
	g.Node, g.shapes = append(g.Node, node), append(g.shapes, shape)
}

func (g *randomGraph) weight(sd float64, shape ...int) string {
	t := &protos.TensorProto{Name: fmt.Sprint("w", len(g.Initializer)), DataType: int32(protos.TensorProto_FLOAT)}
	for _, n := range shape {
		t.Dims = append(t.Dims, int64(n))
	}
	t.FloatData, g.Initializer = g.noise(0, sd, shape...).Data, append(g.Initializer, t)
	return t.Name
}

func (g *randomGraph) convolve(x int, eachAlone bool) {
	in, pick := g.shapes[x], func(values ...int) int { return values[g.random.IntN(len(values))] }
	out, groups, side, stride := 1+g.random.IntN(50), 1, pick(1, 3, 3, 5), pick(1, 1, 1, 2)
	dilation := pick(1, 1, 1, 3-stride) // GoMLX takes no stride beside one
	if eachAlone {
		out, groups, side, dilation = in[0], in[0], 3, 1
	}
	pad := side / 2 * dilation
	twice := func(n int) []int64 { return []int64{int64(n), int64(n)} }
	inputs := []any{x, g.weight(math.Sqrt(float64(groups)/float64(in[0]*side*side)), out, in[0]/groups, side, side)}
	if pick(0, 1) == 1 {
		inputs = append(inputs, g.weight(0.3, out))
	}
	g.node("Conv", [3]int{out, (in[1]-1)/stride + 1, (in[2]-1)/stride + 1}, map[string][]int64{
		"kernel_shape": twice(side), "strides": twice(stride), "dilations": twice(dilation),
		"pads": append(twice(pad), twice(pad)...), "group": {int64(groups)},
	}, inputs...)
}

func (g *randomGraph) grow() {
	x, other := max(0, len(g.shapes)-1-g.random.IntN(2)), max(0, len(g.shapes)-1-g.random.IntN(4))
	a, b := g.shapes[x], g.shapes[other]
	switch kind := g.random.IntN(20); {
	case kind < 4 && a[1] == b[1] && a[2] == b[2]:
		g.node("Concat", [3]int{a[0] + b[0], a[1], a[2]}, map[string][]int64{"axis": {1}}, other, x)
	case kind < 7 && a == b:
		g.node("Add", a, nil, x, other)
	case kind < 10:
		g.node("Relu", a, nil, x)
	case kind == 10 && len(g.shapes) > 8:
		g.node("Sigmoid", a, nil, x)
	case kind == 11 && len(g.shapes) > 8:
		whole := []int64{int64(a[1]), int64(a[2])}
		g.node("AveragePool", [3]int{a[0], 1, 1}, map[string][]int64{"kernel_shape": whole, "strides": whole}, x)
	default:
		g.convolve(x, kind > 16)
	}
}

func TestAnyONNXGraphGivesWithKernelsWhatItGivesWithout(t *testing.T) {
	paritytest.AtEachWidth(t, func(t *testing.T) {
		s := newStandIn()
		for round := range 30 {
			height := 12 + s.random.IntN(16)
			width := height + round%2*s.random.IntN(9)
			g := &randomGraph{standIn: s, shapes: [][3]int{{3, height, width}}}
			g.Input = append(g.Input, declare("0", 1, 3, height, width))
			for range 14 {
				g.grow()
			}
			uses := usesIn(&g.GraphProto)
			for i, shape := range g.shapes {
				if name := fmt.Sprint(i); uses[name] == 0 || s.random.IntN(8) == 0 {
					g.Output = append(g.Output, declare(name, 1, shape[0], shape[1], shape[2]))
				}
			}
			file := &protos.ModelProto{Graph: &g.GraphProto, OpsetImport: []*protos.OperatorSetIdProto{{Version: 11}}}
			open := func() (*ONNX, error) { return openONNX(proto.CloneOf(file)) }
			tuned, plain, x := must(open()), withoutKernels(open), s.noise(0, 1, 3*height*width).Data
			want := must(plain.Run(x))
			for range 2 { // the second run finds the first's numbers in its memory
				for i, got := range must(tuned.Run(x)) {
					alike(t, fmt.Sprint("graph ", round, ", value ", g.Output[i].Name), got, want[i])
				}
			}
			tuned.Close()
			plain.Close()
		}
	})
}
