package encoders

import (
	"fmt"
	"math"

	. "github.com/gomlx/gomlx/core/graph"
)

// ResNet is ResNet18 under torchvision's layer names. Encode turns images [n, 3, 224, 224] into [n, 1024]:
// the last block's 512 channels, average pooled and then max pooled.
type ResNet struct{ *network }

// OpenResNet reads a ResNet18's weights.
func (d Device) OpenResNet(path string) (*ResNet, error) {
	n, err := d.openImages(path, imageNetwork{3, resNet18, func(last []*Node) *Node {
		return Concatenate([]*Node{ReduceMean(last[0], 1, 2), ReduceMax(last[0], 1, 2)}, 1)
	}})
	if err == nil && n.file.Has("layer1.2.conv1.weight") { // a ResNet34 has every tensor that a ResNet18 has
		n.Close()
		return nil, fmt.Errorf("%s: this network is deeper than ResNet18; name a ResNet18", path)
	}
	return &ResNet{n}, err
}

func resNet18(b builder, x *layer) []*layer {
	x = b.convNorm("conv1", "bn1", x, 64, 7, 2)
	x.relu = true
	x = b.maxPool(x, padded(3, 2))
	for stage, width := range []int{64, 128, 256, 512} {
		for block := range 2 {
			x = b.basicBlock(fmt.Sprintf("layer%d.%d.", stage+1, block), x, width)
		}
	}
	return []*layer{x}
}

// basicBlock is two convolutions and a shortcut. A block that doubles the channels halves the image.
func (b builder) basicBlock(name string, x *layer, width int) *layer {
	stride, shortcut := 1, x
	if width != x.channels {
		stride = 2
		shortcut = b.convNorm(name+"downsample.0", name+"downsample.1", x, width, 1, stride)
	}
	y := b.convNorm(name+"conv1", name+"bn1", x, width, 3, stride)
	y.relu = true
	y = b.convNorm(name+"conv2", name+"bn2", y, width, 3, 1)
	return b.add(layer{kind: sum, from: []*layer{y, shortcut}, channels: width, relu: true})
}

// convNorm is a convolution with its batch norm folded in: (w*x - mean) γ/sqrt(var + ε) + β.
func (b builder) convNorm(conv, norm string, x *layer, width, side, stride int) *layer {
	get := func(part string) []float32 { return b.tensor(norm+"."+part, width).Data }
	gamma, beta, mean, variance := get("weight"), get("bias"), get("running_mean"), get("running_var")
	l := b.add(layer{kind: convolution, name: conv, from: []*layer{x}, channels: width, window: padded(side, stride)})
	l.kernel = b.tensor(conv+".weight", width, x.channels, side, side)
	for i := range width {
		scale := gamma[i] / float32(math.Sqrt(float64(variance[i])+1e-5))
		l.scale, l.bias = append(l.scale, scale), append(l.bias, beta[i]-mean[i]*scale)
	}
	return l
}
