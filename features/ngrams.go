package features

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/spec"
)

// The two blocks of n-grams, by the start of their columns' names. Each is scaled to length 1 by itself.
const (
	wordBlock = "word:"
	charBlock = "char:"
)

func init() {
	Register(Kind{
		Name: "ngrams", Version: 1, Form: Vector, Default: true, Reads: []string{spec.Transcript},
		Phrase: "the TF-IDF of the transcripts' words, word pairs and runs of 3 to 5 characters",
		Params: spec.Params{"people": 5, "columns": 2000},
		Plan:   planGrams,
	})
}

func planGrams(_ context.Context, src *Source, in spec.Input) (Recipe, error) {
	t := tfidf{people: in.Params.Int("people"), columns: in.Params.Int("columns")}
	if t.people < 1 || t.columns < 1 {
		return Recipe{}, fmt.Errorf("input %s: people and columns must be 1 or more", in.Name)
	}
	t.corpus = sync.OnceValues(func() (*corpus, error) { return countGrams(src.Samples) })
	recipe := Recipe{Learner: t}
	for _, s := range src.Samples {
		if Has(s, spec.Transcript) {
			piece := Piece{Sample: s.ID, Settings: Typed(s), Sources: FilesOf(s, in.Reads)}
			recipe.Pieces = append(recipe.Pieces, piece)
		}
	}
	return recipe, nil
}

// tfidf weighs the n-grams of a source's transcripts, which are counted once for all folds.
type tfidf struct {
	people, columns int
	corpus          func() (*corpus, error)
}

// Fit keeps, of each block, the n-grams that the most people used, if enough did. Their weight is
// idf = 1 + ln((1 + samples) / (1 + samples with it)).
func (t tfidf) Fit(train []string) (Fitted, error) {
	c, err := t.corpus()
	if err != nil {
		return Fitted{}, err
	}
	uses, texts := c.uses(train)
	var fitted Fitted
	for _, block := range []string{wordBlock, charBlock} {
		var grams []int
		for gram, u := range uses {
			if int(u.people) >= t.people && strings.HasPrefix(c.names[gram], block) {
				grams = append(grams, gram)
			}
		}
		slices.SortFunc(grams, func(a, b int) int {
			if uses[a].people != uses[b].people {
				return cmp.Compare(uses[b].people, uses[a].people)
			}
			return strings.Compare(c.names[a], c.names[b])
		})
		for _, gram := range grams[:min(len(grams), t.columns)] {
			idf := 1 + math.Log(float64(1+texts)/float64(1+uses[gram].samples))
			fitted.Columns, fitted.Weights = append(fitted.Columns, c.names[gram]), append(fitted.Weights, idf)
		}
	}
	return fitted, nil
}

// Rows gives each n-gram (1 + ln count) * idf, and scales each block to length 1.
func (t tfidf) Rows(fitted Fitted, samples []string) ([]job.Cells, error) {
	c, err := t.corpus()
	if err != nil {
		return nil, err
	}
	width, words := len(fitted.Columns), 0
	for words < width && strings.HasPrefix(fitted.Columns[words], wordBlock) {
		words++
	}
	columnOf := slices.Repeat([]int32{-1}, len(c.names))
	for j, name := range fitted.Columns {
		if gram, used := c.numbers[name]; used {
			columnOf[gram] = int32(j)
		}
	}
	rows := slices.Repeat([]job.Cells{missing(width)}, len(samples))
	values, room := make([]float64, width), make([]int32, width)
	for i, sample := range samples {
		counts := c.texts[sample].counts
		if len(counts) == 0 {
			continue
		}
		clear(values)
		for _, n := range counts {
			if j := columnOf[n.gram]; j >= 0 {
				values[j] = c.damped[n.times] * fitted.Weights[j]
			}
		}
		rows[i] = job.NonZero(values, room)
		toLength1(rows[i].Between(0, words).Values)
		toLength1(rows[i].Between(words, width).Values)
	}
	return rows, nil
}

func toLength1(values []float64) {
	squares := 0.0
	for _, x := range values {
		squares += x * x
	}
	length := math.Sqrt(squares)
	for i := range values {
		values[i] /= length
	}
}
