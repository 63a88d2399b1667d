package encoders

import (
	"errors"

	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/model"
	"github.com/gomlx/gomlx/support/exceptions"

	"github.com/traitfold/traitfold/device/cpu"
	"github.com/traitfold/traitfold/features/weights"
)

// trunk is the layers on images that a network starts with. A CPU with SIMD runs them as kernels, and any other device
// as part of the network's graph.
type trunk struct {
	layers  []*layer // each after those that it reads; the first is the input
	outputs []*layer
	planar  bool // whether the input comes as [n, channel, y, x], and not as the layers have it
}

type layerKind int

const (
	inputLayer  layerKind = iota
	convolution           // of PyTorch's Conv2d, whose kernel is [out, in, y, x]
	maxPool
	sum
	flatDense // on all of an image's numbers, with a kernel [out, y·x·channel]

	// Only the kernels run these. They come from ONNX files, which GoMLX can also run whole.
	depthwise // a convolution of each channel by itself
	joined    // the channels of several images
	pixelMean
)

// layer is a step of a trunk, and its result: images [n, y, x, channel].
type layer struct {
	kind     layerKind
	name     string
	from     []*layer
	channels int

	window      cpu.Window
	kernel      Tensor
	scale, bias []float32 // of each output channel; nil for 1 and for 0
	relu        bool      // follows a convolution, a sum or a dense layer
}

// padded is a window that is padded by half its side.
func padded(side, stride int) cpu.Window {
	return cpu.Window{Side: side, Stride: stride, Pad: side / 2, Dilation: 1}
}

func (t *trunk) add(l layer) *layer {
	t.layers = append(t.layers, &l)
	return &l
}

// builder describes a trunk over the tensors of a weights file.
type builder struct {
	params
	*trunk
}

// conv3 is the file's 3x3 convolution of that name, then a ReLU.
func (b builder) conv3(name string, x *layer) *layer {
	kernel := b.tensor(name+".weight", weights.Any, x.channels, 3, 3)
	out := kernel.Shape[0]
	return b.add(layer{
		kind: convolution, name: name, from: []*layer{x}, channels: out,
		window: padded(3, 1), kernel: kernel, bias: b.tensor(name+".bias", out).Data, relu: true,
	})
}

func (b builder) maxPool(x *layer, window cpu.Window) *layer {
	return b.add(layer{kind: maxPool, from: []*layer{x}, channels: x.channels, window: window})
}

// imageNetwork is a trunk on images [n, channel, y, x], and then a head.
type imageNetwork struct {
	channels int
	trunk    func(b builder, x *layer) (outputs []*layer)
	head     func(outputs []*Node) *Node
}

// headless gives a trunk's one output as it is.
func headless(outputs []*Node) *Node { return outputs[0] }

// kernelsFor prepares a trunk to run as kernels. It is nil where the build or the processor lacks SIMD. The kernels
// call release whenever they are done with a part of the weights.
var kernelsFor func(t *trunk, release func()) trunkKernels

type trunkKernels interface {
	// run computes the trunk's outputs from a batch of images.
	run(input Tensor) []Tensor
	prepare(height int)
	close()
}

// Prepare does now what a first call on images of some height would do to the weights. It may run beside calls.
func (n *network) Prepare(height int) {
	if n.trunk != nil {
		n.trunk.prepare(height)
	}
}

func (d Device) openImages(path string, net imageNetwork) (*network, error) {
	file, err := weights.Open(path)
	if err != nil {
		return nil, err
	}
	t := &trunk{planar: true}
	fault := exceptions.TryCatch[wrongFile](func() {
		t.outputs = net.trunk(builder{params{file: file}, t}, t.add(layer{channels: net.channels}))
	})
	if fault.error != nil {
		return nil, errors.Join(fault.error, file.Close())
	}
	tuned := d == CPU && kernelsFor != nil
	n, err := d.newNetwork(model.NewStore(), packed, func(scope *model.Scope, in []*Node) []*Node {
		if !tuned {
			in = t.inGraph(params{scope: scope, graph: in[0].Graph(), file: file}, in[0])
		}
		return []*Node{net.head(in)}
	})
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	n.file = file
	if tuned {
		n.trunk = kernelsFor(t, file.Release)
	}
	if d != CPU {
		n.checker = newChecker(func() (*network, error) { return CPU.openImages(path, net) })
	}
	return n, nil
}
