// Package encoders holds the pretrained networks: one transformer for text (BERT, RoBERTa, XLM-RoBERTa), sound
// (Whisper, wav2vec2) and images (DINOv2), and MFLF-GSL's ResNet18, VGGFace and VGGish. On the CPU they take one thread
// a call, so that a feature has the same bits however many are made at once. Each may be called from several goroutines.
package encoders

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/model"

	"github.com/traitfold/traitfold/device"
	"github.com/traitfold/traitfold/features/weights"
	"github.com/traitfold/traitfold/job"
)

// Tensor is float32 numbers in row-major order.
type Tensor = weights.Tensor

// Device is where encoders run: job.CPU or job.CUDA. A GPU's features differ from the CPU's in their last digits. On a
// GPU, Encode fails with device.ErrWrongNumbers where they differ by more.
type Device string

// CPU is the device that every machine has.
const CPU Device = job.CPU

// network is a frozen graph.
type network struct {
	backend compute.Backend
	exec    *model.Exec
	file    *weights.File
	checker *checker     // nil on the CPU
	trunk   trunkKernels // makes the graph's inputs from the network's; or nil
}

// params hands a graph under construction the tensors of a weights file.
type params struct {
	scope  *model.Scope
	graph  *Graph
	file   *weights.File
	prefix string // of the names that it is asked for
}

// wrongFile carries a weights file's fault out of graph construction, which reports by panicking.
type wrongFile struct{ error }

func (p params) tensor(name string, shape ...int) Tensor {
	t, err := p.file.Tensor(p.prefix+name, shape...)
	if err != nil {
		panic(wrongFile{err})
	}
	return t
}

func (p params) has(name string) bool { return p.file.Has(p.prefix + name) }

// get returns the file's tensor of that name as a constant.
func (p params) get(name string, shape ...int) *Node {
	t := p.tensor(name, shape...)
	return p.constant(name, t.Shape, func(values []float32) {
		const piece = 4 << 20 // so that a large tensor is never in memory twice
		for i := 0; i < len(values); i += piece {
			copy(values[i:], t.Data[i:min(i+piece, len(values))])
			p.file.Release()
		}
	})
}

// constant returns a constant that all the shapes of a graph share, and fills it in the first time.
func (p params) constant(name string, dims []int, fill func(values []float32)) *Node {
	name = p.prefix + name
	v := p.scope.GetVariable(name)
	if v == nil {
		t, err := tensors.FromShapeForBackend(p.graph.Backend(), 0, shapes.Make(dtypes.Float32, dims...))
		if err != nil {
			panic(err)
		}
		tensors.MustMutableFlatData(t, fill)
		p.file.Release()
		v = p.scope.VariableWithValue(name, t)
	}
	return v.NodeValue(p.graph)
}

// packed has the CPU keep a second copy of the weights, in the order in which its products read them.
const packed = true

// openNetwork is openGraph for one input and one output.
func (d Device) openNetwork(path string, pack bool, forward func(p params, x *Node) *Node) (*network, error) {
	return d.openGraph(path, pack, func(p params, in []*Node) []*Node { return []*Node{forward(p, in[0])} })
}

// openGraph prepares a graph over the tensors of a weights file.
func (d Device) openGraph(path string, pack bool, forward func(p params, in []*Node) []*Node) (*network, error) {
	file, err := weights.Open(path)
	if err != nil {
		return nil, err
	}
	n, err := d.newNetwork(model.NewStore(), pack, func(scope *model.Scope, in []*Node) []*Node {
		return forward(params{scope: scope, graph: in[0].Graph(), file: file}, in)
	})
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	n.file = file
	if d != CPU {
		n.checker = newChecker(func() (*network, error) { return CPU.openGraph(path, !packed, forward) })
	}
	return n, nil
}

func (d Device) newNetwork(store *model.Store, pack bool, forward func(*model.Scope, []*Node) []*Node) (*network, error) {
	backend, err := device.Open(string(d))
	if err != nil {
		return nil, err
	}
	backend = device.Plain(backend)
	exec, err := model.NewExec(backend, store, forward)
	if err != nil {
		backend.Finalize()
		return nil, err
	}
	if pack && d == CPU {
		exec = exec.DonateStore()
	}
	return &network{backend: backend, exec: exec}, nil
}

func (n *network) execute(args []any) ([]*tensors.Tensor, error) {
	results, err := n.exec.Call(args...)
	if fault := (wrongFile{}); errors.As(err, &fault) {
		return nil, fault.error
	} else if err != nil {
		return nil, fmt.Errorf("%v", err) //nolint:errorlint // GoMLX's errors carry stack traces
	}
	return results, nil
}

func finalize(all []*tensors.Tensor) {
	for _, t := range all {
		t.MustFinalizeAll()
	}
}

// call runs the network, and returns its outputs.
func (n *network) call(inputs ...Tensor) ([]Tensor, error) {
	if n.trunk != nil {
		inputs = n.trunk.run(inputs[0])
	}
	args := make([]any, len(inputs))
	for i, x := range inputs {
		input := tensors.FromFlatDataAndDimensions(x.Data, x.Shape...)
		defer input.MustFinalizeAll()
		args[i] = input
	}
	results, err := n.execute(args)
	if err != nil {
		return nil, err
	}
	defer finalize(results)
	outputs := make([]Tensor, len(results))
	for i, result := range results {
		outputs[i] = Tensor{Shape: result.Shape().Dimensions, Data: tensors.MustCopyFlatData[float32](result)}
	}
	return outputs, nil
}

// run is call, with the outputs checked.
func (n *network) run(inputs ...Tensor) ([]Tensor, error) {
	outputs, err := n.call(inputs...)
	if err == nil && n.checker != nil {
		err = n.checker.check(n, inputs, outputs)
	}
	if err != nil {
		return nil, err
	}
	for _, out := range outputs { // in the cache, NaN would pass for a frame that is missing
		if err := checkFinite(n.file, out.Data); err != nil {
			return nil, err
		}
	}
	return outputs, nil
}

// Encode runs the network on a batch.
func (n *network) Encode(x Tensor) (Tensor, error) {
	outputs, err := n.run(x)
	if err != nil {
		return Tensor{}, err
	}
	return outputs[0], nil
}

// Close frees the network's memory.
func (n *network) Close() {
	if n.trunk != nil {
		n.trunk.close()
	}
	n.trunk = nil
	n.exec.Finalize()
	n.backend.Finalize()
	if n.file != nil {
		n.file.Close()
	}
}

func readJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
