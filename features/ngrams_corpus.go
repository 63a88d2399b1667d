package features

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/traitfold/traitfold/datasets"
)

// corpus is the n-grams of some transcripts. Each has a number, so that a fold looks none up by its name.
type corpus struct {
	names   []string
	numbers map[string]int32
	texts   map[string]counted // by sample
	damped  []float64          // 1 + ln n, for each count n
}

// counted is one transcript. It has no counts if it has no words.
type counted struct {
	person string
	counts []gramCount
}

type gramCount struct{ gram, times int32 }

// countGrams counts each text's words, pairs of words, and the runs of characters within each word and the spaces
// around it.
func countGrams(samples []datasets.Sample) (*corpus, error) {
	c := &corpus{numbers: map[string]int32{}, texts: make(map[string]counted, len(samples))}
	within := map[string][]int32{} // the n-grams of each word alone
	var grams, times []int32
	for _, s := range samples {
		text, err := Words(s)
		if err != nil {
			return nil, err
		}
		words := strings.FieldsFunc(strings.ToLower(norm.NFC.String(text)), betweenWords)
		grams = grams[:0]
		for i, word := range words {
			if within[word] == nil {
				within[word] = c.gramsOf(word)
			}
			grams = append(grams, within[word]...)
			if i > 0 {
				grams = append(grams, c.number(wordBlock+words[i-1]+" "+word))
			}
		}
		times = append(times, make([]int32, len(c.names)-len(times))...)
		c.texts[s.ID] = counted{s.Participant, c.tally(grams, times)}
	}
	return c, nil
}

func betweenWords(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r)
}

func (c *corpus) gramsOf(word string) []int32 {
	grams, runes := []int32{c.number(wordBlock + word)}, []rune("_"+word+"_")
	for n := 3; n <= 5; n++ {
		for start := 0; start+n <= len(runes); start++ {
			grams = append(grams, c.number(charBlock+string(runes[start:start+n])))
		}
	}
	return grams
}

func (c *corpus) number(name string) int32 {
	gram, known := c.numbers[name]
	if !known {
		gram = int32(len(c.names))
		c.numbers[name], c.names = gram, append(c.names, name)
	}
	return gram
}

// tally counts a text's n-grams, and overwrites them. times has a zero for each of the corpus's, before and after.
func (c *corpus) tally(grams, times []int32) []gramCount {
	distinct := grams[:0]
	for _, gram := range grams {
		if times[gram] == 0 {
			distinct = append(distinct, gram)
		}
		times[gram]++
	}
	counts := make([]gramCount, len(distinct))
	for i, gram := range distinct {
		counts[i], times[gram] = gramCount{gram, times[gram]}, 0
		for len(c.damped) <= int(counts[i].times) {
			c.damped = append(c.damped, 1+math.Log(float64(len(c.damped))))
		}
	}
	return counts
}

// use is how many samples and people have an n-gram.
type use struct {
	samples, people int32
	last            int32 // the person who was counted last, from 1
}

// uses returns each n-gram's use in some samples, and how many of those have words.
func (c *corpus) uses(samples []string) ([]use, int) {
	var texts []counted
	for _, sample := range samples {
		if text := c.texts[sample]; len(text.counts) > 0 {
			texts = append(texts, text)
		}
	}
	slices.SortFunc(texts, func(a, b counted) int { return cmp.Compare(a.person, b.person) })
	uses, person := make([]use, len(c.names)), int32(0)
	for i, text := range texts {
		if i == 0 || text.person != texts[i-1].person {
			person++
		}
		for _, n := range text.counts {
			u := &uses[n.gram]
			if u.last != person {
				u.people++
			}
			u.samples, u.last = u.samples+1, person
		}
	}
	return uses, len(texts)
}
