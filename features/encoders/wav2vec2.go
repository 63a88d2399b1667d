package encoders

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	. "github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/traitfold/traitfold/device/cpu"
	"github.com/traitfold/traitfold/features/weights"
)

var wav2vec2Names = layerNames{
	layer: "layers.%d.",
	query: "attention.q_proj", key: "attention.k_proj", value: "attention.v_proj", output: "attention.out_proj",
	inner: "feed_forward.intermediate_dense", outer: "feed_forward.output_dense",
	norms: [2]string{"layer_norm", "final_layer_norm"},
}

// stretch is how many frames the convolutions make at a time. They see only their surroundings, so one small graph
// serves sound of any length, where 30 s at once would take over half a gigabyte.
const stretch = 64

const (
	firstConvolution = "feature_extractor.conv_layers.0."
	positionLayer    = "encoder.pos_conv_embed.conv."
	torchEpsilon     = 1e-5 // of a norm that sets none
)

// wav2vec2 is wav2vec 2.0 without its head.
type wav2vec2 struct {
	transformer
	convolutions, positions *network
	layers                  *stack

	standardise bool   // whether each window is scaled to mean 0 and variance 1
	hop, reach  int    // the samples between frames, and behind one
	lengths     Tensor // of the positional kernel's taps, [1, 1, taps]
	directions  Tensor // of the same, [width, width/groups, taps]
}

func (d Device) openWav2Vec2(path string, a weights.Architecture, preprocessorPath string) (*wav2vec2, error) {
	preprocessor := struct {
		Standardise bool `json:"do_normalize"`
		Rate        int  `json:"sampling_rate"`
	}{true, SampleRate}
	if err := readJSON(preprocessorPath, &preprocessor); err != nil {
		return nil, err
	}
	if preprocessor.Rate != SampleRate {
		return nil, fmt.Errorf("%s: the model hears %d samples a second; name one for %d", preprocessorPath, preprocessor.Rate, SampleRate)
	}
	w := &wav2vec2{transformer: transformer{a, wav2vec2Names}, standardise: preprocessor.Standardise, hop: 1, reach: 1}
	for i, taps := range a.Kernels {
		w.reach += (taps - 1) * w.hop
		w.hop *= a.Strides[i]
	}
	var errs [3]error
	w.convolutions, errs[0] = d.openGraph(path, packed, w.convolve)
	w.positions, errs[1] = d.openNetwork(path, packed, w.addPositions)
	w.layers, errs[2] = d.openStack(path, anyLength, w.forward)
	err := cmp.Or(errs[:]...)
	if err == nil {
		err = w.findPositionKernel()
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func (w *wav2vec2) findPositionKernel() (err error) {
	file, lengths, directions := w.positions.file, "weight_g", "weight_v"
	if !file.Has(positionLayer + lengths) { // as PyTorch has called them since 2.1
		lengths, directions = "parametrizations.weight.original0", "parametrizations.weight.original1"
	}
	if w.lengths, err = file.Tensor(positionLayer+lengths, 1, 1, weights.Any); err != nil {
		return err
	}
	w.directions, err = file.Tensor(positionLayer+directions, w.Width, weights.Any, len(w.lengths.Data))
	return err
}

// convolve turns a stretch of sound [samples, 1] into frames [stretch, width]. Where the first layer's norm is over
// the whole window, it also takes that norm's factors and offsets, [1, channel].
func (w *wav2vec2) convolve(p params, in []*Node) []*Node {
	var x sequence = node{ExpandAxes(in[0], 0)}
	for i, taps := range w.Kernels {
		p := p.in(fmt.Sprintf("feature_extractor.conv_layers.%d.", i))
		conv := func(then cpu.Activation) node { return conv1d(p, "conv", x, taps, w.Strides[i], 0, then).(node) }
		switch {
		case w.SoundNorm == "layer":
			x = node{gelu(conv(cpu.None).norm(p, "layer_norm", torchEpsilon).(node).Node)}
		case i == 0:
			x = node{gelu(Add(Mul(conv(cpu.None).Node, ExpandAxes(in[1], 0)), ExpandAxes(in[2], 0)))}
		default:
			x = conv(cpu.GELU)
		}
	}
	p = p.in("feature_projection.")
	return []*Node{w.project(p, "projection", x.norm(p, "layer_norm", w.Epsilon)).(node).Node}
}

func gelu(x *Node) *Node { return activation.Apply(activation.TypeGelu, x) }

// windowNorm returns the factors and offsets that standardise each channel of the first convolution over a whole
// window. A channel is k·s + b for runs s of samples, so its mean is k·E[s] + b and its variance kᵀ Cov[s] k.
func (w *wav2vec2) windowNorm(sound []float32) ([]Tensor, error) {
	file, taps := w.convolutions.file, w.Kernels[0]
	kernel, err := file.Tensor(firstConvolution+"conv.weight", weights.Any, 1, taps)
	if err != nil {
		return nil, err
	}
	channels := kernel.Shape[0]
	var errs [3]error
	var gain, shift Tensor
	bias := Tensor{Data: make([]float32, channels)}
	gain, errs[0] = file.Tensor(firstConvolution+"layer_norm.weight", channels)
	shift, errs[1] = file.Tensor(firstConvolution+"layer_norm.bias", channels)
	if file.Has(firstConvolution + "conv.bias") {
		bias, errs[2] = file.Tensor(firstConvolution+"conv.bias", channels)
	}
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	means, covariances := runMoments(sound, taps, w.Strides[0])
	factors, offsets := make([]float32, channels), make([]float32, channels)
	for c := range channels {
		k := kernel.Data[c*taps:][:taps]
		mean, variance := float64(bias.Data[c]), 0.0
		for i := range taps {
			mean += float64(k[i]) * means[i]
			for j := range taps {
				variance += float64(k[i]) * float64(k[j]) * covariances[i*taps+j]
			}
		}
		factor := float64(gain.Data[c]) / math.Sqrt(variance+torchEpsilon)
		factors[c], offsets[c] = float32(factor), shift.Data[c]-float32(mean*factor)
	}
	return []Tensor{{Shape: []int{1, channels}, Data: factors}, {Shape: []int{1, channels}, Data: offsets}}, nil
}

// runMoments returns the means and covariances of the places in a sound's runs of samples.
func runMoments(sound []float32, length, stride int) (means, covariances []float64) {
	means, covariances = make([]float64, length), make([]float64, length*length)
	share := 1 / float64((len(sound)-length)/stride+1)
	for start := 0; start+length <= len(sound); start += stride {
		run := sound[start : start+length]
		for i, a := range run {
			part := share * float64(a)
			means[i] += part
			for j, b := range run {
				covariances[i*length+j] += part * float64(b)
			}
		}
	}
	for at := range covariances {
		covariances[at] -= means[at/length] * means[at%length]
	}
	return means, covariances
}

// addPositions is x + gelu(conv(x)) for a stretch with its surroundings, [stretch + taps - 1, width]. The convolution
// is in groups, and each of its taps is a direction scaled to a length.
func (w *wav2vec2) addPositions(p params, x *Node) *Node {
	in, taps := w.directions.Shape[1], w.directions.Shape[2]
	groups := w.Width / in
	kernel := p.constant(positionLayer+"weight", []int{groups, taps * in, in}, func(values []float32) {
		factors := make([]float64, taps)
		for at, v := range w.directions.Data {
			factors[at%taps] += float64(v) * float64(v)
		}
		for tap, squares := range factors {
			factors[tap] = float64(w.lengths.Data[tap]) / math.Sqrt(squares)
		}
		for at, v := range w.directions.Data {
			out, from, tap := at/taps/in, at/taps%in, at%taps
			values[((out/in*taps+tap)*in+from)*in+out%in] = float32(float64(v) * factors[tap])
		}
	})
	grouped := Reshape(Transpose(Reshape(x, -1, groups, in), 0, 1), -1, in)
	y := Einsum("gti,gio->gto", Reshape(runs(grouped, groups, taps, 1), groups, stretch, -1), kernel)
	y = Add(Reshape(Transpose(y, 0, 1), stretch, w.Width), Reshape(p.get(positionLayer+"bias", w.Width), 1, w.Width))
	return Add(Slice(x, AxisRange(taps/2, taps/2+stretch)), gelu(y))
}

func (w *wav2vec2) forward(p params, x sequence) sequence {
	p = p.in("encoder.")
	if w.NormFirst {
		return w.encode(p, x).norm(p, "layer_norm", w.Epsilon)
	}
	return w.encode(p, x.norm(p, "layer_norm", w.Epsilon))
}

func (w *wav2vec2) Window() int { return 30 * SampleRate }

func (w *wav2vec2) Encode(sound []float32) (Tensor, error) {
	if len(sound) < w.reach {
		return Tensor{Shape: []int{0, w.Width}}, nil
	}
	if w.standardise {
		sound = standardised(sound)
	}
	var norm []Tensor
	var err error
	if w.SoundNorm != "layer" {
		if norm, err = w.windowNorm(sound); err != nil {
			return Tensor{}, err
		}
	}
	frames, taps := (len(sound)-w.reach)/w.hop+1, len(w.lengths.Data)
	x, err := w.inStretches(w.convolutions, frames, sound, w.hop, []int{(stretch-1)*w.hop + w.reach, 1}, norm...)
	if err != nil {
		return Tensor{}, err
	}
	x = slices.Concat(make([]float32, taps/2*w.Width), x)
	if x, err = w.inStretches(w.positions, frames, x, w.Width, []int{stretch + taps - 1, w.Width}); err != nil {
		return Tensor{}, err
	}
	return w.layers.encode(Tensor{Shape: []int{frames, w.Width}, Data: x}, frames)
}

// inStretches makes some frames of x, which has step numbers for each. The network takes a part of the given shape at a
// time, with zeros past the end.
func (w *wav2vec2) inStretches(net *network, frames int, x []float32, step int, shape []int, more ...Tensor) ([]float32, error) {
	out := make([]float32, frames*w.Width)
	part := Tensor{Shape: shape, Data: make([]float32, shape[0]*shape[1])}
	for first := 0; first < frames; first += stretch {
		clear(part.Data[copy(part.Data, x[first*step:]):])
		made, err := net.run(append([]Tensor{part}, more...)...)
		if err != nil {
			return nil, err
		}
		copy(out[first*w.Width:], made[0].Data)
	}
	return out, nil
}

func standardised(sound []float32) []float32 {
	mean, variance := runMoments(sound, 1, 1)
	factor := 1 / math.Sqrt(variance[0]+1e-7)
	scaled := make([]float32, len(sound))
	for i, x := range sound {
		scaled[i] = float32((float64(x) - mean[0]) * factor)
	}
	return scaled
}

func (w *wav2vec2) Close() {
	for _, net := range []*network{w.convolutions, w.positions} {
		if net != nil {
			net.Close()
		}
	}
	if w.layers != nil {
		w.layers.Close()
	}
}
