package encoders

import (
	"math"

	"github.com/traitfold/traitfold/device/cpu"
	"github.com/traitfold/traitfold/features/weights"
)

var dinov2Names = layerNames{
	layer: "encoder.layer.%d.",
	query: "attention.attention.query", key: "attention.attention.key", value: "attention.attention.value",
	output: "attention.output.dense", inner: "mlp.fc1", outer: "mlp.fc2",
	norms: [2]string{"norm1", "norm2"}, scales: [2]string{"layer_scale1.lambda1", "layer_scale2.lambda1"},
}

// DINOv2 is a vision transformer.
type DINOv2 struct {
	transformer
	net *stack
}

// OpenDINOv2 reads a model.safetensors and config.json, for square images with a side of so many pixels.
func (d Device) OpenDINOv2(weightsPath, configPath string, side int) (*DINOv2, error) {
	a, err := weights.ReadArchitecture(configPath, weights.DINOv2)
	if err != nil {
		return nil, err
	}
	a.NormFirst = true
	v := &DINOv2{transformer: transformer{a, dinov2Names}}
	v.net, err = d.openStack(weightsPath, !anyLength, func(p params, patches sequence) sequence {
		x := patches.affine(p, patchProjection, func() Tensor { return v.patchWeight(p) }, cpu.None)
		x = x.plusTable(p, "positions", func() Tensor { return v.positions(p, side/a.Patch) })
		return v.encode(p, x).norm(p, "layernorm", v.Epsilon)
	})
	return v, err
}

const patchProjection = "embeddings.patch_embeddings.projection"

func (v *DINOv2) patchWeight(p params) Tensor {
	kernel := p.tensor(patchProjection+".weight", v.Width, 3, v.Patch, v.Patch)
	return Tensor{Shape: []int{v.Width, 3 * v.Patch * v.Patch}, Data: kernel.Data}
}

// positions returns what is added to each projected patch. The first patch is blank, so it has only the projection's
// bias, and this turns it into the class token.
func (v *DINOv2) positions(p params, grid int) Tensor {
	trained := p.tensor("embeddings.position_embeddings", 1, weights.Any, v.Width).Data
	class, bias := p.tensor("embeddings.cls_token", 1, 1, v.Width), p.tensor(patchProjection+".bias", v.Width)
	values := make([]float32, (1+grid*grid)*v.Width)
	for i, x := range class.Data {
		values[i] = x + trained[i] - bias.Data[i]
	}
	resizeGrid(values[v.Width:], trained[v.Width:], v.Width)
	return Tensor{Shape: []int{1 + grid*grid, v.Width}, Data: values}
}

// Encode turns an image [1, 3, side, side], scaled as for ImageNet, into its class token's last layer, [1, width].
func (v *DINOv2) Encode(image Tensor) (Tensor, error) {
	side, size := image.Shape[2], 3*v.Patch*v.Patch
	grid := side / v.Patch
	patches := make([]float32, size, (1+grid*grid)*size)
	for patch := range grid * grid {
		corner := (patch/grid*side + patch%grid) * v.Patch
		for line := range 3 * v.Patch {
			channel, y := line/v.Patch, line%v.Patch
			patches = append(patches, image.Data[corner+(channel*side+y)*side:][:v.Patch]...)
		}
	}
	return v.net.encode(Tensor{Shape: []int{1 + grid*grid, size}, Data: patches}, 1)
}

// Close frees the network's memory.
func (v *DINOv2) Close() { v.net.Close() }

// resizeGrid fills one square grid of vectors from another, as PyTorch's bicubic interpolation does.
func resizeGrid(to, from []float32, width int) {
	side := func(grid []float32) int { return int(math.Sqrt(float64(len(grid) / width))) }
	toSide, fromSide := side(to), side(from)
	taps := func(i int) (at [4]int, shares [4]float64) {
		centre := (float64(i)+0.5)*float64(fromSide)/float64(toSide) - 0.5
		for k := range at {
			place := int(math.Floor(centre)) - 1 + k
			at[k], shares[k] = min(max(place, 0), fromSide-1), cubic(math.Abs(centre-float64(place)))
		}
		return at, shares
	}
	clear(to)
	for cell := range toSide * toSide {
		rows, down := taps(cell / toSide)
		columns, across := taps(cell % toSide)
		for k := range 16 {
			share := float32(down[k/4] * across[k%4])
			for i, x := range from[(rows[k/4]*fromSide+columns[k%4])*width:][:width] {
				to[cell*width+i] += share * x
			}
		}
	}
}

// cubic is Keys's kernel at a distance of up to 2.
func cubic(d float64) float64 {
	const a = -0.75
	if d <= 1 {
		return ((a+2)*d-(a+3))*d*d + 1
	}
	return a * (((d-5)*d+8)*d - 4)
}
