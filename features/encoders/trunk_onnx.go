package encoders

import (
	"maps"
	"slices"

	"github.com/gomlx/compute-onnx/support/protos"

	"github.com/traitfold/traitfold/device/cpu"
	"github.com/traitfold/traitfold/features/weights"
)

// takeTrunk takes out of an ONNX graph the nodes that lead from its one image and that a trunk can hold. The graph is
// left with the rest, and its inputs are then the trunk's outputs, as [1, channel, y, x].
func takeTrunk(g *protos.GraphProto, height, width int) *trunk {
	r := onnxReader{
		trunk: &trunk{}, images: map[string]sized{}, constants: map[string]*protos.TensorProto{},
		uses: usesIn(g), parts: map[*layer]bool{},
	}
	for _, t := range g.Initializer {
		r.constants[t.Name] = t
	}
	r.images[g.Input[0].Name] = sized{r.add(layer{channels: 3}), height, width}
	g.Node = slices.DeleteFunc(g.Node, r.take)

	left := usesIn(g)
	g.Initializer = slices.DeleteFunc(g.Initializer, func(t *protos.TensorProto) bool { return left[t.Name] == 0 })
	g.Input = nil
	for _, name := range slices.Sorted(maps.Keys(r.images)) {
		if x := r.images[name]; left[name] > 0 {
			r.outputs = append(r.outputs, x.layer)
			g.Input = append(g.Input, declare(name, 1, x.channels, x.height, x.width))
		}
	}
	return r.trunk
}

// usesIn counts how often each value is read, also within branches and loops.
func usesIn(g *protos.GraphProto) map[string]int {
	uses := map[string]int{}
	for _, node := range g.GetNode() {
		for _, name := range node.Input {
			uses[name]++
		}
		for _, attribute := range node.Attribute {
			for name, n := range usesIn(attribute.G) {
				uses[name] += n
			}
		}
	}
	for _, output := range g.GetOutput() {
		uses[output.Name]++
	}
	return uses
}

func declare(name string, dims ...int) *protos.ValueInfoProto {
	tensor := &protos.TypeProto_Tensor{ElemType: int32(protos.TensorProto_FLOAT), Shape: &protos.TensorShapeProto{}}
	for _, n := range dims {
		length := &protos.TensorShapeProto_Dimension_DimValue{DimValue: int64(n)}
		tensor.Shape.Dim = append(tensor.Shape.Dim, &protos.TensorShapeProto_Dimension{Value: length})
	}
	kind := &protos.TypeProto_TensorType{TensorType: tensor}
	return &protos.ValueInfoProto{Name: name, Type: &protos.TypeProto{Value: kind}}
}

type onnxReader struct {
	*trunk
	images    map[string]sized // the values that the trunk computes
	constants map[string]*protos.TensorProto
	uses      map[string]int
	parts     map[*layer]bool // those that are joined to others
}

type sized struct {
	*layer
	height, width int
}

// take adds a node to the trunk if it can, and reports whether it has.
func (r *onnxReader) take(node *protos.NodeProto) bool {
	if len(node.Input) == 0 || len(node.Output) != 1 || node.Domain != "" || r.images[node.Input[0]].layer == nil {
		return false
	}
	x := r.images[node.Input[0]]
	var y sized
	switch node.OpType {
	case "Conv":
		y = r.convolve(node, x)
	case "Relu":
		if r.uses[node.Input[0]] == 1 && slices.Contains([]layerKind{convolution, depthwise, sum}, x.kind) {
			x.relu, y = true, x
		}
	case "Add":
		if from := r.alike(node.Input); len(from) == 2 && from[0].channels == from[1].channels {
			y = sized{r.add(layer{kind: sum, from: from, channels: x.channels}), x.height, x.width}
		}
	case "Concat":
		y = r.join(node, x)
	case "AveragePool":
		if w, ok := windowOf(node); ok && w.Pad == 0 && w.Dilation == 1 && w.Side == x.height && w.Side == x.width {
			y = sized{r.add(layer{kind: pixelMean, from: []*layer{x.layer}, channels: x.channels}), 1, 1}
		}
	}
	if y.layer != nil {
		r.images[node.Output[0]] = y
	}
	return y.layer != nil
}

func (r *onnxReader) convolve(node *protos.NodeProto, x sized) sized {
	var tensors []Tensor // the kernel, and any bias
	for _, name := range node.Input[1:] {
		if r.constants[name] == nil {
			return sized{}
		}
		t, err := weights.FromONNX(r.constants[name])
		if err != nil || len(t.Data) == 0 || len(t.Shape) == 0 {
			return sized{}
		}
		tensors = append(tensors, t)
	}
	w, ok := windowOf(node)
	if !ok || tensors == nil || min(w.Result(x.height), w.Result(x.width)) < 1 {
		return sized{}
	}
	l := layer{kind: convolution, from: []*layer{x.layer}, channels: tensors[0].Shape[0], window: w, kernel: tensors[0]}
	in, groups := x.channels, attribute(node, "group", 1)
	if groups == in && in == l.channels && w.Stride <= 2 && w == padded(3, w.Stride) {
		l.kind, in, groups = depthwise, 1, 1
	}
	if len(tensors) > 1 {
		l.bias = tensors[1].Data
	}
	fits := slices.Equal(l.kernel.Shape, []int{l.channels, in, w.Side, w.Side})
	if groups != 1 || !fits || l.bias != nil && len(l.bias) != l.channels {
		return sized{}
	}
	return sized{r.add(l), w.Result(x.height), w.Result(x.width)}
}

// join takes a concatenation of channels whose parts can be computed where they are to lie. A kernel writes whole
// vectors, so the parts must come in their order.
func (r *onnxReader) join(node *protos.NodeProto, x sized) sized {
	l, latest := layer{kind: joined, from: r.alike(node.Input)}, 0
	if l.from == nil || attribute(node, "axis", 0) != 1 {
		return sized{}
	}
	for _, part := range l.from {
		place := slices.Index(r.layers, part)
		if place <= latest || part.kind == joined || r.parts[part] {
			return sized{}
		}
		l.channels, latest = l.channels+part.channels, place
	}
	for _, part := range l.from {
		r.parts[part] = true
	}
	return sized{r.add(l), x.height, x.width}
}

// alike returns the layers of some values, or nil unless the trunk has them all at one size.
func (r *onnxReader) alike(names []string) (layers []*layer) {
	first := r.images[names[0]]
	for _, name := range names {
		x := r.images[name]
		if x.layer == nil || x.height != first.height || x.width != first.width {
			return nil
		}
		layers = append(layers, x.layer)
	}
	return layers
}

// windowOf reads a node's window, if that is the same in each direction.
func windowOf(node *protos.NodeProto) (w cpu.Window, ok bool) {
	w = cpu.Window{
		Side: attribute(node, "kernel_shape", 0), Stride: attribute(node, "strides", 1),
		Pad: attribute(node, "pads", 0), Dilation: attribute(node, "dilations", 1),
	}
	automatic := slices.ContainsFunc(node.Attribute, func(a *protos.AttributeProto) bool {
		return a.Name == "auto_pad" && string(a.S) != "NOTSET" || a.Name == "ceil_mode" && a.I != 0
	})
	return w, !automatic && min(w.Side, w.Stride, w.Dilation) > 0 && w.Pad >= 0 && w.Pad <= w.Side*w.Dilation
}

// attribute returns a node's number of that name, or the one that a list repeats. It is -1 for any other list.
func attribute(node *protos.NodeProto, name string, otherwise int) int {
	for _, a := range node.Attribute {
		switch {
		case a.Name != name:
		case len(a.Ints) == 0:
			return int(a.I)
		case slices.Min(a.Ints) == slices.Max(a.Ints):
			return int(a.Ints[0])
		default:
			return -1
		}
	}
	return otherwise
}
