package encoders

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/traitfold/traitfold/device/cpu"
	"github.com/traitfold/traitfold/features/weights"
)

// Speech is an encoder of sound that is mono at SampleRate.
type Speech interface {
	// Window is the most samples that Encode takes.
	Window() int
	// Encode returns the last layer for each frame of the sound, [frames, width]. None of them is padding.
	Encode(sound []float32) (Tensor, error)
	Close()
}

// OpenSpeech reads the model.safetensors, config.json and preprocessor_config.json of a Whisper or a wav2vec2.
func (d Device) OpenSpeech(weightsPath, configPath, preprocessorPath string) (Speech, error) {
	a, err := weights.ReadArchitecture(configPath, weights.SpeechFamilies...)
	if err != nil {
		return nil, err
	}
	if a.Family == weights.Wav2Vec2 {
		return d.openWav2Vec2(weightsPath, a, preprocessorPath)
	}
	return d.openWhisper(weightsPath, a)
}

var whisperNames = layerNames{
	layer: "layers.%d.",
	query: "self_attn.q_proj", key: "self_attn.k_proj", value: "self_attn.v_proj", output: "self_attn.out_proj",
	inner: "fc1", outer: "fc2",
	norms: [2]string{"self_attn_layer_norm", "final_layer_norm"},
}

// whisperHop is the samples from one of the encoder's frames to the next.
const whisperHop = 2 * frameHop

// whisper is Whisper's encoder.
type whisper struct {
	transformer
	net     *stack
	filters []melFilter
}

func (d Device) openWhisper(path string, a weights.Architecture) (w *whisper, err error) {
	a.NormFirst = true
	w = &whisper{transformer: transformer{a, whisperNames}, filters: slaneyFilters(a.Bands)}
	w.net, err = d.openStack(path, !anyLength, w.forward)
	return w, err
}

// forward takes log-mel frames, [2 frames, bands].
func (w *whisper) forward(p params, bands sequence) sequence {
	p = p.in("encoder.")
	x := conv1d(p, "conv2", conv1d(p, "conv1", bands, 3, 1, 1, cpu.GELU), 3, 2, 1, cpu.GELU)
	x = x.plusTable(p, "positions", func() Tensor { return p.tensor("embed_positions.weight", w.Frames, x.width()) })
	return w.encode(p, x).norm(p, "layer_norm", w.Epsilon)
}

func (w *whisper) Window() int { return w.Frames * whisperHop }

// Encode pads the sound with silence to a whole window, as Whisper was trained.
func (w *whisper) Encode(sound []float32) (Tensor, error) {
	return w.net.encode(w.logMel(sound), whisperFrames(sound))
}

// hear is Encode, with the frames of the padding too.
func (w *whisper) hear(sound []float32) (Tensor, error) {
	return w.net.encode(w.logMel(sound), w.Frames)
}

func whisperFrames(sound []float32) int { return (len(sound) + whisperHop - 1) / whisperHop }

func (w *whisper) Close() { w.net.Close() }

// logMel returns the window's log power in each band, within 80 dB of the loudest. Frames are centred on their times,
// and the window is mirrored at its ends.
func (w *whisper) logMel(sound []float32) Tensor {
	const floor = -10
	fft, taper, last := fourier.NewFFT(frameLength), hann(), w.Window()-1
	frame, spectrum := make([]float64, frameLength), make([]complex128, frameLength/2+1)
	out := slices.Repeat([]float32{floor}, 2*w.Frames*w.Bands)
	for f := 0; f < 2*w.Frames && f*frameHop-frameLength/2 <= len(sound); f++ {
		clear(frame)
		for i := range frame {
			at := f*frameHop - frameLength/2 + i
			at = min(max(at, -at), 2*last-at)
			if at < len(sound) {
				frame[i] = float64(sound[at]) * taper[i]
			}
		}
		fft.Coefficients(spectrum, frame)
		for b, band := range w.filters {
			var power float64
			for i, weight := range band.weights {
				c := spectrum[band.first+i]
				power += weight * (real(c)*real(c) + imag(c)*imag(c))
			}
			out[f*w.Bands+b] = max(floor, float32(math.Log10(power)))
		}
	}
	least := slices.Max(out) - 8
	for i, x := range out {
		out[i] = (max(x, least) + 4) / 4
	}
	return Tensor{Shape: []int{2 * w.Frames, w.Bands}, Data: out}
}

// slaneyFilters are triangles of equal area from 0 to 8 kHz, on a scale that is linear up to 1 kHz and logarithmic above.
func slaneyFilters(bands int) []melFilter {
	octave := math.Log(6.4) / 27
	top := 15 + math.Log(SampleRate/2/1000)/octave
	edge := func(i int) float64 {
		mel := top * float64(i) / float64(bands+1)
		if mel < 15 {
			return mel * 1000 / 15
		}
		return 1000 * math.Exp((mel-15)*octave)
	}
	filters := make([]melFilter, bands)
	for band := range filters {
		low, centre, high := edge(band), edge(band+1), edge(band+2)
		for bin := range frameLength/2 + 1 {
			hertz := float64(bin) * SampleRate / frameLength
			if weight := min((hertz-low)/(centre-low), (high-hertz)/(high-centre)); weight > 0 {
				filters[band].weights = append(filters[band].weights, weight*2/(high-low))
				filters[band].first = bin + 1 - len(filters[band].weights)
			}
		}
	}
	return filters
}
