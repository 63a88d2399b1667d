package encoders

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"strings"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// characterMap is SentencePiece's normalisation, which go-huggingface skips.
type characterMap struct {
	trie         []uint32 // a darts-clone double array: from a string's bytes to a place in replacements
	replacements []byte   // strings, each ended by a zero
}

// readCharacterMap reads the map of a tokenizer.json's normalizer. Without one, it changes nothing.
func readCharacterMap(content []byte) (*characterMap, error) {
	type normalizer struct {
		Map []byte `json:"precompiled_charsmap"`
	}
	var file struct {
		normalizer
		Normalizers []normalizer
	}
	if err := json.Unmarshal(content, &file); err != nil {
		return nil, err
	}
	t := &characterMap{}
	for _, step := range append(file.Normalizers, file.normalizer) {
		if len(step.Map) < 8 || int(binary.LittleEndian.Uint32(step.Map)) > len(step.Map)-4 {
			continue
		}
		t.trie = make([]uint32, binary.LittleEndian.Uint32(step.Map)/4)
		n, _ := binary.Decode(step.Map[4:], binary.LittleEndian, t.trie)
		t.replacements = step.Map[4+n:]
	}
	return t, nil
}

// normalize follows Hugging Face's tokenizers: a grapheme under six bytes is replaced whole where the map knows
// its start, and any other is replaced a character at a time.
func (t *characterMap) normalize(text string) string {
	var out strings.Builder
	for each := graphemes.FromString(text); each.Next(); {
		grapheme := each.Value()
		if to, ok := t.replacement(grapheme); ok && len(grapheme) < 6 {
			out.Write(to)
			continue
		}
		for _, char := range grapheme {
			if to, ok := t.replacement(string(char)); ok {
				out.Write(to)
			} else {
				out.WriteRune(char)
			}
		}
	}
	return out.String()
}

// replacement looks up the shortest prefix of s that the map has.
func (t *characterMap) replacement(s string) ([]byte, bool) {
	unit := func(at uint32) uint32 {
		if int(at) < len(t.trie) {
			return t.trie[at]
		}
		return 0
	}
	offset := func(u uint32) uint32 { return u >> 10 << (u & (1 << 9) >> 6) }
	at := offset(unit(0))
	for _, b := range []byte(s) {
		at ^= uint32(b)
		u := unit(at)
		if b == 0 || u&(1<<31|0xFF) != uint32(b) { // the unit's label
			break
		}
		at ^= offset(u)
		if start := int(unit(at) &^ (1 << 31)); u&(1<<8) != 0 && start < len(t.replacements) { // it has a leaf
			to, _, _ := bytes.Cut(t.replacements[start:], []byte{0})
			return to, true
		}
	}
	return nil, false
}
