package weights

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/gomlx/compute-onnx/support/protos"
	"github.com/gomlx/onnx-gomlx/onnx"
	"github.com/gomlx/onnx-gomlx/onnx/parser"
	"google.golang.org/protobuf/proto"
)

// ReadONNX reads an ONNX file, whose graph a caller may change before it hands that to ParseONNX.
func ReadONNX(path string) (*protos.ModelProto, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := readProto(raw)
	if err != nil {
		return nil, fmt.Errorf("%s: not a whole ONNX file (%w); get it again", path, err)
	}
	// Older exporters list the weights among the inputs, and onnx-gomlx wants every input fed.
	file.Graph.Input = slices.DeleteFunc(file.Graph.Input, func(input *protos.ValueInfoProto) bool {
		return slices.ContainsFunc(file.Graph.Initializer, func(t *protos.TensorProto) bool { return t.Name == input.Name })
	})
	return file, nil
}

// ParseONNX returns a network that GoMLX can run.
func ParseONNX(file *protos.ModelProto) (onnx.Model, error) {
	raw, err := proto.Marshal(file)
	if err != nil {
		return nil, err
	}
	return parser.Parse(raw)
}

// FromONNX returns the numbers of an ONNX file's weight.
func FromONNX(t *protos.TensorProto) (Tensor, error) {
	shape := make([]int, len(t.Dims))
	for i, length := range t.Dims {
		shape[i] = int(length)
	}
	if n := len(t.FloatData); n > 0 && n == size(shape, n) {
		return Tensor{Shape: shape, Data: t.FloatData}, nil
	}
	if t.DataType != int32(protos.TensorProto_FLOAT) {
		return Tensor{}, errors.New("it is not float32")
	}
	return decode(t.RawData, "F32", shape)
}

// readInitializers takes the weights of an ONNX file by their names, and leaves its graph aside.
func (f *File) readInitializers(raw []byte) error {
	file, err := readProto(raw)
	if err != nil {
		return err
	}
	for _, t := range file.Graph.Initializer {
		f.add(t.Name, func() (Tensor, error) { return FromONNX(t) })
	}
	return nil
}

func readProto(raw []byte) (*protos.ModelProto, error) {
	file := &protos.ModelProto{}
	if err := proto.Unmarshal(raw, file); err != nil {
		return nil, err
	}
	if file.Graph == nil {
		return nil, errors.New("it has no graph")
	}
	return file, nil
}
