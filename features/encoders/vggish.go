package encoders

import (
	. "github.com/gomlx/gomlx/core/graph"

	"github.com/traitfold/traitfold/device/cpu"
	"github.com/traitfold/traitfold/features/weights"
)

// VGGish is the audio network under torchvggish's layer names. Encode turns log-mel patches [n, 1, 96, 64] into
// [n, 128], without the PCA and rounding that AudioSet's own embeddings went through.
type VGGish struct{ *network }

// OpenVGGish reads VGGish's weights.
func (d Device) OpenVGGish(path string) (*VGGish, error) {
	n, err := d.openImages(path, imageNetwork{1, vggish, func(last []*Node) *Node { return Squeeze(last[0], 1, 2) }})
	return &VGGish{n}, err
}

func vggish(b builder, x *layer) []*layer {
	pixels := patchFrames * melBands
	for _, block := range [][]string{{"0"}, {"3"}, {"6", "8"}, {"11", "13"}} {
		for _, number := range block {
			x = b.conv3("features."+number, x)
		}
		x, pixels = b.maxPool(x, cpu.Halving), pixels/4
	}
	// The first reads time, frequency and channel in that order, as in TensorFlow.
	for _, name := range []string{"embeddings.0", "embeddings.2", "embeddings.4"} {
		kernel := b.tensor(name+".weight", weights.Any, pixels*x.channels)
		out := kernel.Shape[0]
		x, pixels = b.add(layer{
			kind: flatDense, name: name, from: []*layer{x}, channels: out,
			kernel: kernel, bias: b.tensor(name+".bias", out).Data, relu: true,
		}), 1
	}
	return []*layer{x}
}
