package encoders

import (
	"fmt"
	"slices"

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
func (x *Text) Whole(text string, limit int) ([]float64, error) {
	all := x.tokenizer.split(text)
	room := x.room(limit)
	chunks := max(1, (len(all)+room-1)/room)
	var mean Mean
	for i := range chunks {
		ids := x.tokenizer.marked(all[i*len(all)/chunks : (i+1)*len(all)/chunks])
		vector, err := x.Encode(ids)
		if err != nil {
			return nil, err
		}
		mean.Add(vector, float64(len(ids)))
	}
	return mean.Values(), nil
}

// Encode returns the mean, over some tokens, of the last layer's output. Texts go one at a time: a batch is
// no faster on the CPU, and on a GPU would make a text's last bits depend on its companions.
func (x *Text) Encode(ids []int) (Tensor, error) {
	width := x.words.Shape[1]
	if x.firstPosition+len(ids) > x.positions.Shape[0] || slices.Max(ids) >= x.words.Shape[0] {
		return Tensor{}, fmt.Errorf("%s: the weights have too few embeddings for the tokenizer beside them", x.net.file.Path)
	}
	embedded := make([]float32, 0, len(ids)*width)
	for position, id := range ids {
		place := x.positions.Data[(x.firstPosition+position)*width:]
		for i, word := range x.words.Data[id*width:][:width] {
			embedded = append(embedded, word+x.segment.Data[i]+place[i])
		}
	}
	hidden, err := x.net.encode(Tensor{Shape: []int{len(ids), width}, Data: embedded}, len(ids))
	if err != nil {
		return Tensor{}, err
	}
	mean := make([]float32, width)
	for row := range slices.Chunk(hidden.Data, width) {
		for i, h := range row {
			mean[i] += h / float32(len(ids))
		}
	}
	return Tensor{Shape: []int{width}, Data: mean}, nil
}

// Close frees the network's memory.
func (x *Text) Close() { x.net.Close() }
