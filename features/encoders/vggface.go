package encoders

import (
	"fmt"
	"slices"

	. "github.com/gomlx/gomlx/core/graph"

	"github.com/traitfold/traitfold/device/cpu"
	"github.com/traitfold/traitfold/features/weights"
)

// FaceBlocks is the number of convolutions in each of VGGFace's five blocks.
var FaceBlocks = [...]int{2, 2, 3, 3, 3}

// VGGFace is the lower blocks of VGGFace, which fine-tuning leaves alone. Encode turns faces [n, 3, 224, 224] into
// the pooled output of the last frozen block, [n, y, x, channel]. With all five frozen it gives DAN+, [n, 2048].
type VGGFace struct {
	*network
	frozen int
}

// OpenVGGFace reads the weights of VGGFace, whose layers are named conv1_1 to conv5_3.
func (d Device) OpenVGGFace(path string, frozen int) (*VGGFace, error) {
	whole := frozen == len(FaceBlocks)
	net := imageNetwork{channels: 3, head: headless}
	net.trunk = func(b builder, x *layer) []*layer {
		var before *layer // the input of the latest convolution
		for block, layers := range FaceBlocks[:frozen] {
			for layer := range layers {
				before, x = x, b.conv3(faceLayer(block, layer), x)
			}
			x = b.maxPool(x, cpu.Halving)
		}
		if whole {
			return []*layer{before, x}
		}
		return []*layer{x}
	}
	if whole {
		net.head = func(last []*Node) *Node { return DANPlus(last[0], last[1]) }
	}
	n, err := d.openImages(path, net)
	return &VGGFace{n, frozen}, err
}

func faceLayer(block, layer int) string { return fmt.Sprintf("conv%d_%d", block+1, layer+1) }

// DANPlus pools relu5_2 and pool5, both [n, y, x, channel], by average and by maximum. It scales each of the four
// to length 1, and joins them.
func DANPlus(relu52, pool5 *Node) *Node {
	var parts []*Node
	for _, x := range []*Node{relu52, pool5} {
		for _, pooled := range []*Node{ReduceMean(x, 1, 2), ReduceMax(x, 1, 2)} {
			parts = append(parts, Div(pooled, Sqrt(MaxScalar(ReduceAndKeep(Square(pooled), ReduceSum, 1), 1e-24))))
		}
	}
	return Concatenate(parts, 1)
}

// Upper packs the convolutions above the frozen blocks into one vector, in which they reach the model that
// fine-tunes them. Each is its numbers of input and output channels, its kernel as [y, x, in, out], and its bias.
func (v VGGFace) Upper() (Tensor, error) {
	var layers []Convolution
	size, in := 0, weights.Any
	for block := v.frozen; block < len(FaceBlocks); block++ {
		for layer := range FaceBlocks[block] {
			kernel, err := v.file.Tensor(faceLayer(block, layer)+".weight", weights.Any, in, 3, 3)
			if err != nil {
				return Tensor{}, err
			}
			in = kernel.Shape[0]
			bias, err := v.file.Tensor(faceLayer(block, layer)+".bias", in)
			if err != nil {
				return Tensor{}, err
			}
			layers, size = append(layers, Convolution{kernel, bias}), size+2+len(kernel.Data)+len(bias.Data)
		}
	}
	packed := slices.Grow([]float32(nil), size)
	for _, l := range layers {
		packed = append(packed, float32(l.Kernel.Shape[1]), float32(l.Kernel.Shape[0]))
		end := len(packed) + len(l.Kernel.Data)
		turnKernel(packed[len(packed):end], l.Kernel)
		packed = append(packed[:end], l.Bias.Data...)
	}
	return Tensor{Shape: []int{size}, Data: packed}, nil
}

// Convolution is one layer of VGGFace.
type Convolution struct{ Kernel, Bias Tensor }

// UnpackUpper reads what VGGFace.Upper packed.
func UnpackUpper(packed []float32) ([]Convolution, error) {
	var layers []Convolution
	for len(packed) > 0 {
		if len(packed) < 2 || !(packed[0] >= 1 && packed[1] >= 1 && (9*packed[0]+1)*packed[1] <= float32(len(packed)-2)) {
			return nil, fmt.Errorf("layer %d of VGGFace's upper blocks is cut short", len(layers)+1)
		}
		in, out := int(packed[0]), int(packed[1])
		kernel, rest := packed[2:2+9*in*out], packed[2+9*in*out:]
		layers = append(layers, Convolution{Tensor{Shape: []int{3, 3, in, out}, Data: kernel}, Tensor{Shape: []int{out}, Data: rest[:out]}})
		packed = rest[out:]
	}
	return layers, nil
}
