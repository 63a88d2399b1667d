package encoders

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/traitfold/traitfold/device/cpu"
	"github.com/traitfold/traitfold/features/weights"
)

// MaxTokens is the most that an encoder reads of a text at once, its start and end marks included.
const MaxTokens = 512

var bertNames = layerNames{
	layer: "encoder.layer.%d.",
	query: "attention.self.query", key: "attention.self.key", value: "attention.self.value", output: "attention.output.dense",
	inner: "intermediate.dense", outer: "output.dense",
	norms: [2]string{"attention.output.LayerNorm", "output.LayerNorm"},
}

// Text is a BERT, RoBERTa or XLM-RoBERTa with its tokenizer.
type Text struct {
	tokenizer                 *tokenizer
	net                       *stack
	words, positions, segment Tensor
	firstPosition             int
	queue                     *textQueue // nil where each call has a thread
}

// OpenText reads a model.safetensors, config.json and tokenizer.json.
func (d Device) OpenText(weightsPath, configPath, tokenizerPath string) (*Text, error) {
	a, err := weights.ReadArchitecture(configPath, weights.TextFamilies...)
	if err != nil {
		return nil, err
	}
	x := &Text{}
	if a.Family != weights.BERT {
		x.firstPosition = a.Padding + 1 // RoBERTa counts on from its padding's id
	}
	if x.tokenizer, err = openTokenizer(tokenizerPath); err != nil {
		return nil, err
	}
	t := transformer{a, bertNames}
	x.net, err = d.openStack(weightsPath, anyLength, func(p params, embedded sequence) sequence {
		return t.encode(p, embedded.norm(p, "embeddings.LayerNorm", t.Epsilon))
	})
	if err != nil {
		return nil, err
	}
	for name, table := range map[string]*Tensor{"word": &x.words, "position": &x.positions, "token_type": &x.segment} {
		if *table, err = x.net.file.Tensor("embeddings."+name+"_embeddings.weight", weights.Any, a.Width); err != nil {
			x.Close()
			return nil, err
		}
	}
	return x, nil
}

// room is how many tokens fit between the marks.
func (x *Text) room(limit int) int { return max(1, min(limit, x.positions.Shape[0]-x.firstPosition)-2) }

// Tokens returns as many of a text's token ids as Encode takes, between the marks, and whether it had to be cut.
func (x *Text) Tokens(text string) (ids []int, cut bool) {
	all := x.tokenizer.split(text)
	n := min(len(all), x.room(MaxTokens))
	return x.tokenizer.marked(all[:n]), n < len(all)
}

// Whole returns the mean of the last layer over all of a text's tokens. It reads a long text in the fewest chunks that
// have at most limit tokens. They are of equal length, so that no token lacks its context more than others do.
// Before each, it tells reached what share it has read, and stops if that fails.
func (x *Text) Whole(text string, limit int, reached func(share float64) error) ([]float64, error) {
	all := x.tokenizer.split(text)
	room := x.room(limit)
	chunks := max(1, (len(all)+room-1)/room)
	var mean Mean
	for i := range chunks {
		if err := reached(float64(i) / float64(chunks)); err != nil {
			return nil, err
		}
		ids := x.tokenizer.marked(all[i*len(all)/chunks : (i+1)*len(all)/chunks])
		vector, err := x.Encode(ids)
		if err != nil {
			return nil, err
		}
		mean.Add(vector, float64(len(ids)))
	}
	return mean.Values(), nil
}

// Encode returns the mean, over some tokens, of the last layer's output.
func (x *Text) Encode(ids []int) (Tensor, error) {
	if x.firstPosition+len(ids) > x.positions.Shape[0] || slices.Max(ids) >= x.words.Shape[0] {
		return Tensor{}, fmt.Errorf("%s: the weights have too few embeddings for the tokenizer beside them", x.net.file.Path)
	}
	width := x.words.Shape[1]
	text := &reading{ids: ids, mean: make([]float32, width)}
	err := x.queue.read(text, x.read)
	return Tensor{Shape: []int{width}, Data: text.mean}, cmp.Or(err, checkFinite(x.net.file, text.mean))
}

// read sets the means of some texts. A graph takes one at a time: on a GPU, a batch would make a text's last bits
// depend on its companions.
func (x *Text) read(texts []*reading) error {
	width := x.words.Shape[1]
	if x.net.eager == nil {
		for _, text := range texts {
			embedded := Tensor{Shape: []int{len(text.ids), width}, Data: make([]float32, len(text.ids)*width)}
			x.embed(matrixOf(embedded), text)
			hidden, err := x.net.encode(embedded, len(text.ids))
			if err != nil {
				return err
			}
			average(matrixOf(hidden), text)
		}
		return nil
	}
	return x.net.eager.run(func(p params, w *workspace) {
		w.needed = 0
		for _, text := range texts {
			w.texts, w.needed = append(w.texts, len(text.ids)), w.needed+len(text.ids)
		}
		embedded := w.sequence(w.needed, width)
		x.embed(embedded.Matrix, texts...)
		average(x.net.forward(p, embedded).(eager).Matrix, texts...)
	})
}

// embed sets a row for each token of some texts.
func (x *Text) embed(rows cpu.Matrix, texts ...*reading) {
	words, positions, next := matrixOf(x.words), matrixOf(x.positions), 0
	for _, text := range texts {
		for position, id := range text.ids {
			row, place := rows.Row(next), positions.Row(x.firstPosition+position)
			for i, word := range words.Row(id) {
				row[i] = word + x.segment.Data[i] + place[i]
			}
			next++
		}
	}
}

// average sets each text's mean from its rows.
func average(rows cpu.Matrix, texts ...*reading) {
	next := 0
	for _, text := range texts {
		for range text.ids {
			for i, h := range rows.Row(next) {
				text.mean[i] += h / float32(len(text.ids))
			}
			next++
		}
	}
}

// Share has the calls of Encode take turns on so many threads, and those that wait go together.
func (x *Text) Share(threads int) { x.queue = &textQueue{threads: make(chan struct{}, threads)} }

// Close frees the network's memory.
func (x *Text) Close() { x.net.Close() }
