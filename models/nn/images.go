package nn

import (
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	. "github.com/gomlx/gomlx/core/graph"
)

// The shape of the CNNs that PatchCNNs runs.
const (
	PatchSide  = 48
	patchFirst = 4 // the side and stride of the first convolution
	patchThen  = 3 // and of the second
)

// imageOperations are the arithmetic of the layers on images, [batch, y, x, channel]. Like sequences, images in a
// Tuned scope are packed: axes 1 to 3 keep their meaning, and the others are the kernels' own.
type imageOperations interface {
	shrink(x *Node) *Node
	convolveReLU(x, kernel, bias *Node) *Node
	convolvePool(x, kernel, bias *Node) *Node
	spatialAttention(x, kernel, bias *Node) *Node
	patches(images, corners *Node, weights []*Node) *Node
}

func (s Scope) images() imageOperations { return s.ops.(imageOperations) }

// Shrink averages each 2x2 pixels of square RGB images that are inputs, and packs them.
func Shrink(s Scope, x *Node) *Node { return StopGradient(s.images().shrink(x)) }

// Convolution is a 3x3 convolution with a bias, padded to keep the image's size, and then ReLU. Its kernel is
// [3, 3, in, out]. It takes no packed image, even in a Tuned scope.
func Convolution(s Scope, x, kernel, bias *Node) *Node {
	return s.images().convolveReLU(x, kernel, bias)
}

// Pool is 2x2 max pooling. It takes no packed image.
func Pool(x *Node) *Node { return MaxPool(x).Window(2).Strides(2).Done() }

// PooledConvolution is Convolution, then Pool, on images of an even height and a width that four divides.
// It gives at least four channels.
func PooledConvolution(s Scope, x *Node, width int) *Node {
	in := x.Shape().Dim(3)
	return s.images().convolvePool(x, s.Weight("weight", Xavier(9*in, width), 3, 3, in, width), s.Weight("bias", Filled(0), width))
}

// SpatialAttention scales each pixel by σ(conv([mean, maximum] over its channels)).
func SpatialAttention(s Scope, x *Node, side int) *Node {
	return s.images().spatialAttention(x, s.Weight("weight", Xavier(2*side*side, 1), side, side, 2, 1), s.Weight("bias", Filled(0), 1))
}

// PatchCNNs cuts 48x48 patches out of square RGB images that are inputs, and runs on each a CNN of its own: two
// convolutions with ReLU, from 48 to 12 to 4 pixels a side, and then the mean. Corners holds each patch's top row and
// left column, [batch, patches, 2]. Hidden is at most 16. The result, [batch, patches, width], is not packed.
func PatchCNNs(s Scope, images, corners *Node, hidden, width int) *Node {
	var weights []*Node
	for i, size := range [][2]int{{patchFirst * patchFirst * 3, hidden}, {patchThen * patchThen * hidden, width}} {
		at, patches := s.In("conv%d", i+1), corners.Shape().Dim(1) // a kernel's rows are y, x and channel
		weights = append(weights, at.Weight("weight", Xavier(size[0], size[1]), patches, size[0], size[1]), at.Weight("bias", Filled(0), patches, 1, size[1]))
	}
	return s.images().patches(images, corners, weights)
}

func (plain) shrink(x *Node) *Node { return MeanPool(x).Window(2).Strides(2).Done() }

func convolve(x, kernel, bias *Node) *Node {
	return Add(Convolve(x, kernel).PadSame().Done(), Reshape(bias, 1, 1, 1, -1))
}

func (plain) convolveReLU(x, kernel, bias *Node) *Node { return ReLU(convolve(x, kernel, bias)) }

func (plain) convolvePool(x, kernel, bias *Node) *Node { return ReLU(Pool(convolve(x, kernel, bias))) }

func (plain) spatialAttention(x, kernel, bias *Node) *Node {
	summary := Concatenate([]*Node{ReduceAndKeep(x, ReduceMean, 3), ReduceAndKeep(x, ReduceMax, 3)}, 3)
	return Mul(x, Sigmoid(convolve(summary, kernel, bias)))
}

// patches takes each convolution as a matrix product, since no kernel overlaps its neighbour.
func (plain) patches(images, corners *Node, weights []*Node) *Node {
	const cells = PatchSide / patchFirst / patchThen
	batch, patches := corners.Shape().Dim(0), corners.Shape().Dim(1)
	sample := Iota(images.Graph(), shapes.Make(dtypes.Int32, batch, patches, 1), 0)
	starts := Transpose(Concatenate([]*Node{sample, ConvertDType(corners, dtypes.Int32)}, 2), 0, 1)
	x := GatherSlices(images, []int{0, 1, 2}, starts, []int{1, PatchSide, PatchSide}, false)
	x = Reshape(x, patches*batch*cells, patchThen, patchFirst, cells, patchThen, patchFirst*3)
	x = StopGradient(TransposeAllAxes(x, 0, 3, 1, 4, 2, 5))
	for i := 0; i < len(weights); i += 2 {
		x = ReLU(Add(Einsum("pri,pio->pro", Reshape(x, patches, -1, weights[i].Shape().Dim(1)), weights[i]), weights[i+1]))
	}
	return Transpose(ReduceMean(Reshape(x, patches, batch, cells*cells, -1), 2), 0, 1)
}
