package encoders

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"strings"

	"github.com/gomlx/go-huggingface/tokenizers/hftokenizer"
)

// parseTokenizer reads a tokenizer.json in one pass, where the library takes five times as long over several. It also
// returns the normalizer's text.
func parseTokenizer(content []byte) (file *hftokenizer.TokenizerJSON, normalizer []byte, err error) {
	type settings hftokenizer.Model // without its way of reading itself
	parsed := struct {
		hftokenizer.TokenizerJSON
		Normalizer jsontext.Value `json:"normalizer"`
		Model      struct {
			settings
			Vocab  vocabulary `json:"vocab"`
			Merges []merge    `json:"merges"`
		} `json:"model"`
	}{Normalizer: jsontext.Value("null")}
	if err := json.Unmarshal(content, &parsed); err != nil {
		return nil, nil, err
	}
	file = &parsed.TokenizerJSON
	file.Model = hftokenizer.Model(parsed.Model.settings)
	file.Model.Vocab, file.Model.Scores = parsed.Model.Vocab.ids, parsed.Model.Vocab.scores
	for _, pair := range parsed.Model.Merges {
		file.Model.Merges = append(file.Model.Merges, string(pair))
	}
	return file, parsed.Normalizer, json.Unmarshal(parsed.Normalizer, &file.Normalizer)
}

// vocabulary is an object of ids, or Unigram's list of pieces with their scores.
type vocabulary struct {
	ids    map[string]int
	scores []float64
}

func (v *vocabulary) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() != '[' {
		return json.UnmarshalDecode(d, &v.ids)
	}
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	var all []byte // the pieces end to end, which the garbage collector then need not visit one by one
	ends := []int{0}
	for d.PeekKind() != ']' {
		piece, score, err := readPiece(d)
		if err != nil {
			return err
		}
		all, v.scores = append(all, piece...), append(v.scores, score)
		ends = append(ends, len(all))
	}
	pieces := string(all)
	v.ids = make(map[string]int, len(v.scores))
	for id := range v.scores {
		v.ids[pieces[ends[id]:ends[id+1]]] = id
	}
	_, err := d.ReadToken()
	return err
}

func readPiece(d *jsontext.Decoder) (piece string, score float64, err error) {
	for _, kind := range []jsontext.Kind{'[', '"', '0', ']'} {
		token, err := d.ReadToken()
		switch {
		case err != nil:
			return "", 0, err
		case token.Kind() != kind:
			return "", 0, errors.New("an entry of the vocabulary is not a piece with its score")
		case kind == '"':
			piece = token.String()
		case kind == '0':
			if score, err = token.Float(); err != nil {
				return "", 0, err
			}
		}
	}
	return piece, score, nil
}

// merge is two pieces with a space between them. Newer files give them as a list.
type merge string

func (m *merge) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() != '[' {
		return json.UnmarshalDecode(d, (*string)(m))
	}
	var pair []string
	err := json.UnmarshalDecode(d, &pair)
	*m = merge(strings.Join(pair, " "))
	return err
}
