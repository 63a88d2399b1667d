package encoders

import (
	"fmt"

	"github.com/gomlx/compute-onnx/support/protos"
	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"

	"github.com/traitfold/traitfold/features/weights"
)

// ONNX is a network that its file describes whole, and that takes one image. It runs on the CPU.
type ONNX struct {
	*network
	Path          string
	Width, Height int
}

// OpenONNX reads a network whose input is [1, 3, height, width].
func OpenONNX(path string) (*ONNX, error) {
	file, err := weights.ReadONNX(path)
	if err != nil {
		return nil, err
	}
	o, err := openONNX(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	o.Path = path
	return o, nil
}

func openONNX(file *protos.ModelProto) (*ONNX, error) {
	net, err := weights.ParseONNX(file)
	if err != nil {
		return nil, err
	}
	_, shapes := net.Inputs()
	if len(shapes) != 1 || shapes[0].Rank() != 4 || shapes[0].Dim(1) != 3 || min(shapes[0].Dim(2), shapes[0].Dim(3)) < 1 {
		return nil, fmt.Errorf("its inputs are %v, but one image of a fixed size is needed, as [1, 3, height, width]", shapes)
	}
	o := &ONNX{Width: shapes[0].Dim(3), Height: shapes[0].Dim(2)}
	var t *trunk
	if kernelsFor != nil {
		t = takeTrunk(file.Graph, o.Height, o.Width)
		if net, err = weights.ParseONNX(file); err != nil {
			return nil, err
		}
	}
	store := model.NewStore()
	if err := net.VariablesToScope(store.RootScope()); err != nil {
		return nil, err
	}
	o.network, err = CPU.newNetwork(store, packed, func(scope *model.Scope, in []*Node) []*Node {
		names, _ := net.Inputs()
		inputs := map[string]*Node{}
		for i, x := range in {
			inputs[names[i]] = TransposeAllAxes(x, 0, 3, 1, 2)
		}
		return net.CallGraph(scope, in[0].Graph(), inputs)
	})
	if err == nil && t != nil {
		o.trunk = kernelsFor(t, func() {})
	}
	return o, err
}

// Run returns the network's outputs for one image, as [y, x, channel].
func (o *ONNX) Run(pixels []float32) ([]Tensor, error) {
	outputs, err := o.call(Tensor{Shape: []int{1, o.Height, o.Width, 3}, Data: pixels})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.Path, err)
	}
	return outputs, nil
}
