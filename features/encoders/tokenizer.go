package encoders

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gomlx/go-huggingface/tokenizers/api"
	"github.com/gomlx/go-huggingface/tokenizers/hftokenizer"
)

// tokenizer turns text into ids as Hugging Face's does. go-huggingface cuts words into pieces. What comes before that
// is done here, where the library's result would differ.
type tokenizer struct {
	pieces     *hftokenizer.Tokenizer
	start, end int                   // the marks around a text
	special    *regexp.Regexp        // finds the tokens that are never cut; nil where the library does
	words      func(string) []string // cuts the text between those into what the library takes
}

// openTokenizer reads a tokenizer.json.
func openTokenizer(path string) (*tokenizer, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	t := &tokenizer{}
	if err := t.read(content); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

func (t *tokenizer) read(content []byte) error {
	file, normalizer, err := parseTokenizer(content)
	if err != nil {
		return err
	}
	model, splitter := &file.Model, cmp.Or(file.PreTokenizer, &hftokenizer.PreTokenizer{})
	switch { // older files do not name the model's type
	case model.Scores != nil:
		table, err := readCharacterMap(normalizer)
		if err != nil {
			return err
		}
		model.Type = "Unigram"
		t.words = func(text string) []string { return []string{table.normalize(text)} }
	case model.Merges != nil && splitter.Type == "ByteLevel" && file.Normalizer == nil:
		model.Type, file.PreTokenizer = "BPE", nil
		t.special = specialTokens(file.AddedTokens)
		t.words = func(text string) []string { return byteWords(text, splitter.AddPrefixSpace) }
	case model.Merges == nil && splitter.Type == "BertPreTokenizer":
		longest := cmp.Or(model.MaxInputCharsPerWord, 100)
		model.Type, model.MaxInputCharsPerWord = "WordPiece", longest*utf8.UTFMax // the library counts bytes
		t.special = specialTokens(file.AddedTokens)
		t.words = func(text string) []string { return t.bertWords(text, longest, model.UnkToken) }
	default:
		return fmt.Errorf("this tokenizer (%s %s) is not BERT's, RoBERTa's or XLM-RoBERTa's; name other weights",
			splitter.Type, model.Type)
	}
	if t.pieces, err = hftokenizer.NewFromStruct(nil, file); err != nil {
		return err
	}
	marks := t.pieces.Encode("")
	if len(marks) != 2 {
		return fmt.Errorf("this tokenizer puts %d marks around a text, not 2; name other weights", len(marks))
	}
	t.start, t.end = marks[0], marks[1]
	return t.pieces.With(api.EncodeOptions{})
}

// split returns a text's ids, without the marks.
func (t *tokenizer) split(text string) []int {
	var ids []int
	add := func(words ...string) {
		for _, word := range words {
			ids = append(ids, t.pieces.Encode(word)...)
		}
	}
	done := 0
	if t.special != nil {
		for _, at := range t.special.FindAllStringIndex(text, -1) {
			add(t.words(text[done:at[0]])...)
			add(strings.TrimSpace(text[at[0]:at[1]]))
			done = at[1]
		}
	}
	add(t.words(text[done:])...)
	return ids
}

func (t *tokenizer) marked(ids []int) []int { return slices.Concat([]int{t.start}, ids, []int{t.end}) }

// space is Unicode's white space, for a class of a regular expression.
const space = `\s\v\x{85}\p{Z}`

func specialTokens(tokens []hftokenizer.AddedToken) *regexp.Regexp {
	if len(tokens) == 0 {
		return nil
	}
	var patterns []string
	for _, token := range tokens {
		pattern := regexp.QuoteMeta(token.Content)
		if token.Lstrip {
			pattern = "[" + space + "]*" + pattern
		}
		patterns = append(patterns, pattern)
	}
	special := regexp.MustCompile(strings.Join(patterns, "|"))
	special.Longest()
	return special
}

var bertWord = regexp.MustCompile(`[[:punct:]\pP]|[^[:punct:]\pP` + space + `]+`)

// bertWords drops invisible characters, and cuts at spaces and around punctuation. A word that is too long is unknown.
func (t *tokenizer) bertWords(text string, longest int, unknown string) []string {
	visible := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cf, unicode.Co) {
			return -1
		}
		return r
	}, text)
	words := bertWord.FindAllString(t.pieces.Normalize(visible), -1)
	for i, word := range words {
		if utf8.RuneCountInString(word) > longest {
			words[i] = unknown
		}
	}
	return words
}

var byteWord = regexp.MustCompile(`^(?:'s|'t|'re|'ve|'m|'ll|'d| ?\pL+| ?\pN+| ?[^` + space + `\pL\pN]+|[` + space + `]+)`)

// byteWords cuts a text as GPT-2 does, and spells each byte of a word with a character of its own.
func byteWords(text string, leadingSpace bool) []string {
	if leadingSpace && text != "" && text[0] != ' ' {
		text = " " + text
	}
	var words []string
	for text != "" {
		word := byteWord.FindString(text)
		if last, size := utf8.DecodeLastRuneInString(word); unicode.IsSpace(last) && size < len(word) && word != text {
			word = word[:len(word)-size] // the last of several spaces goes with what follows
		}
		spelt := make([]rune, len(word))
		for i := range spelt {
			spelt[i] = byteCharacter(word[i])
		}
		words, text = append(words, string(spelt)), text[len(word):]
	}
	return words
}

// byteCharacter keeps the bytes that Latin-1 prints, and numbers the others on from 256.
func byteCharacter(b byte) rune {
	switch r := rune(b); {
	case r <= ' ':
		return 256 + r
	case r >= 0x7F && r <= 0xA0:
		return 289 + r - 0x7F
	case r == 0xAD:
		return 323
	default:
		return r
	}
}
