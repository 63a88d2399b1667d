package encoders

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/traitfold/traitfold/device/cpu"
	"github.com/traitfold/traitfold/features/weights"
)

// decoder is Whisper's decoder. A step takes one token of each of several windows, since reading the weights is most of
// its cost. Steps run on the CPU, where they can be trusted without a second run to compare them with.
type decoder struct {
	transformer
	net              *eagerNetwork
	words, positions Tensor
}

func openDecoder(path string, a weights.Architecture) (*decoder, error) {
	net, err := openEager(path)
	if err != nil {
		return nil, err
	}
	net.stepwise = true
	a.NormFirst, a.Layers, a.Heads = true, a.DecoderLayers, a.DecoderHeads
	d := &decoder{transformer: transformer{a, whisperNames}, net: net}
	var errs [2]error
	d.words, errs[0] = net.file.Tensor("decoder.embed_tokens.weight", weights.Any, a.Width)
	d.positions, errs[1] = net.file.Tensor("decoder.embed_positions.weight", a.Tokens, a.Width)
	if err := cmp.Or(errs[:]...); err != nil {
		net.close()
		return nil, err
	}
	return d, nil
}

// decoding is the decoder's state within one window of sound.
type decoding struct {
	token int // to read next
	read  int // how many came before it

	sound  memory   // the encoder's output, as both keys and values
	tokens []memory // of each layer's heads
}

// memory is what a head attends to.
type memory struct{ keys, values cpu.Packed }

func newMemory(length, width int) memory {
	return memory{cpu.NewPacked(width, length), cpu.NewPacked(length, width)}
}

// start begins on the encoder's output, [frames, width].
func (d *decoder) start(hidden Tensor) *decoding {
	s := &decoding{sound: newMemory(d.Frames, d.Width)}
	s.sound.keys.SetTransposed(matrixOf(hidden))
	s.sound.values.Set(matrixOf(hidden))
	for range d.Layers * d.Heads {
		s.tokens = append(s.tokens, newMemory(d.Tokens, d.Width/d.Heads))
	}
	return s
}

// step reads a token of each decoding, and shows the score of each that could follow it.
func (d *decoder) step(all []*decoding, show func(i int, scores []float32)) error {
	return d.net.run(func(p params, w *workspace) {
		embedded := w.sequence(len(all), d.Width)
		for i, s := range all {
			copy(embedded.Row(i), matrixOf(d.words).Row(s.token))
			cpu.Add(embedded.SliceRows(i, 1), matrixOf(d.positions).SliceRows(s.read, 1))
		}
		var x sequence = embedded
		for layer := range d.Layers {
			p := p.in(fmt.Sprintf("decoder.layers.%d.", layer))
			x = d.residual(p, 0, x, func(p params, x sequence) sequence { return d.recall(p, x, all, layer) })
			x = d.listen(p.in("encoder_attn."), x.norm(p, "encoder_attn_layer_norm", d.Epsilon), all).plus(x)
			x = d.residual(p, 1, x, d.feedForward)
		}
		x = x.norm(p, "decoder.layer_norm", d.Epsilon)
		scores := x.affine(p, "scores", func() Tensor { return d.words }, cpu.None).(eager)
		for i, s := range all {
			if err := checkFinite(p.file, scores.Row(i)); err != nil {
				panic(wrongFile{err})
			}
			s.read++
			show(i, scores.Row(i))
		}
	})
}

// recall is each token's attention to itself and those before it.
func (d *decoder) recall(p params, x sequence, all []*decoding, layer int) sequence {
	project := func(name string) eager { return d.project(p, name, x).(eager) }
	q, k, v := project(d.names.query), project(d.names.key), project(d.names.value)
	y, width := q.w.sequence(len(all), d.Width), d.Width/d.Heads
	for i, s := range all {
		for head, m := range s.tokens[layer*d.Heads:][:d.Heads] {
			own := func(x eager) cpu.Matrix { return x.SliceRows(i, 1).SliceColumns(head*width, width) }
			m.keys.SetColumn(s.read, own(k).Row(0))
			m.values.SetRow(s.read, own(v).Row(0))
			m.keys.Columns = s.read + 1
			cpu.Attend(&y.w.Arena, own(y), own(q), m.keys, m.values, attentionScale(width))
		}
	}
	return d.project(p, d.names.output, y)
}

// listen is each token's attention to its sound H. A head's keys are H Kᵀ and its values H Vᵀ + b, but neither is
// made: softmax(q (H Kᵀ)ᵀ) (H Vᵀ + b) = softmax((q K) Hᵀ) H Vᵀ + b. So all heads and layers share one H.
func (d *decoder) listen(p params, x sequence, all []*decoding) sequence {
	q, width := d.project(p, "q_proj", x).(eager), d.Width/d.Heads
	heads := prepare(d.net, p.prefix, func() []soundHead { return d.soundHeads(p) })
	asked, heard := q.w.Matrix(len(all)*d.Heads, d.Width), q.w.Matrix(len(all)*d.Heads, d.Width) // [token, head]
	ofHead := func(m cpu.Matrix, head int) cpu.Matrix {
		return cpu.Matrix{Data: m.Data[head*m.Stride:], Rows: len(all), Columns: m.Columns, Stride: d.Heads * m.Stride}
	}
	for head, h := range heads {
		cpu.Product{}.Multiply(ofHead(asked, head), q.SliceColumns(head*width, width), h.key)
	}
	for i, s := range all {
		to, from := heard.SliceRows(i*d.Heads, d.Heads), asked.SliceRows(i*d.Heads, d.Heads)
		cpu.Attend(&q.w.Arena, to, from, s.sound.keys, s.sound.values, attentionScale(width))
	}
	y := q.w.sequence(len(all), d.Width)
	for head, h := range heads {
		cpu.Product{Bias: h.value.bias}.Multiply(y.SliceColumns(head*width, width), ofHead(heard, head), h.value.weight)
	}
	return d.project(p, "out_proj", y)
}

// soundHead is a head's K, and its Vᵀ and b.
type soundHead struct {
	key   cpu.Packed
	value dense
}

func (d *decoder) soundHeads(p params) []soundHead {
	keys, values := p.tensor("k_proj.weight", d.Width, d.Width), p.tensor("v_proj.weight", d.Width, d.Width)
	var heads []soundHead
	for bias := range slices.Chunk(p.tensor("v_proj.bias", d.Width).Data, d.Width/d.Heads) {
		own := func(t Tensor) cpu.Matrix { return matrixOf(t).SliceRows(len(heads)*len(bias), len(bias)) }
		h := soundHead{cpu.NewPacked(len(bias), d.Width), d.net.newDense(own(values), bias)}
		h.key.Set(own(keys))
		heads = append(heads, h)
	}
	return heads
}
