package survey

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/tabular"
)

// The usual English answers, by the number of steps on the scale. The inventories' own words come first.
var usualAnswers = map[float64][]string{
	5: {
		"disagree strongly|very inaccurate",
		"disagree a little|disagree somewhat|disagree slightly|disagree|moderately inaccurate",
		neutralAnswers + "|neither accurate nor inaccurate",
		"agree a little|agree somewhat|agree slightly|agree|moderately accurate",
		"agree strongly|very accurate",
	},
	7: {
		"disagree strongly", "disagree moderately|disagree", "disagree a little|disagree somewhat|disagree slightly",
		neutralAnswers,
		"agree a little|agree somewhat|agree slightly", "agree moderately|agree", "agree strongly",
	},
}

const neutralAnswers = "neutral no opinion|neither agree nor disagree|neither agree or disagree|neutral|no opinion"

var punctuation = regexp.MustCompile(`[^\p{L}\p{M}\p{N}]+`)

func foldWords(text string) []string {
	words := strings.Fields(punctuation.ReplaceAllString(text, " "))
	for i, word := range words {
		words[i] = tabular.Fold(word)
	}
	return words
}

// bagOfWords makes "Strongly agree" the same as "agree strongly".
func bagOfWords(text string) string {
	return strings.Join(slices.Sorted(slices.Values(foldWords(text))), " ")
}

// An answerReader turns item cells into numbers on the key's scale.
type answerReader struct {
	Options
	r        *Table
	key      *aggregation.Key
	columns  []int
	missing  Missing
	own      map[string]float64  // the key's words, folded
	recoded  map[float64]float64 // the key's numbers that stand for other numbers
	usual    map[string]float64  // by bagOfWords
	known    map[string]float64  // cells already looked up
	wordings map[float64]string  // the usual wording seen for each value
	worded   map[float64]bool    // the values that were given in words
	row      []float64

	low, high float64 // of the answers on the scale
	given     int
	fractions int
	below     []cell // the first answers one step under the scale, which may be a scale that starts there
	belowAll  int    // those too that are stated to be missing
}

type cell struct{ line, column int }

func newAnswerReader(r *Table, items reading) *answerReader {
	key, o := items.key, r.o
	a := &answerReader{
		Options: o, r: r, key: key, columns: items.columns, missing: NewMissing(o.Missing),
		own: map[string]float64{}, recoded: map[float64]float64{}, usual: map[string]float64{}, known: map[string]float64{},
		wordings: map[float64]string{}, worded: map[float64]bool{},
		row: make([]float64, len(key.Items)), low: math.Inf(1), high: math.Inf(-1),
	}
	for words, x := range key.Answers {
		a.own[tabular.Plain(words)] = x
		if code, _ := tabular.ParseNumber(words); !math.IsNaN(code) {
			a.recoded[code] = x
		}
	}
	for words, x := range key.Answers {
		folded := strings.Join(foldWords(words), " ")
		if other, ok := a.own[folded]; ok && other != x && folded != tabular.Plain(words) {
			x = math.Inf(1) // + and ++ differ in punctuation alone: only an exact match will do
		}
		if folded != "" {
			a.own[folded] = x
		}
	}
	if key.Answers == nil {
		for step, wordings := range usualAnswers[key.Max-key.Min+1] {
			for words := range strings.SplitSeq(wordings, "|") {
				a.usual[bagOfWords(words)] = key.Min + float64(step)
			}
		}
	}
	return a
}

// read returns the current row's answers, in a slice that lasts until the next call.
func (a *answerReader) read() []float64 {
	plain := a.missing.numbers == nil && len(a.own) == 0
	for item, column := range a.columns {
		var x float64
		if text := a.r.Raw(column); plain && len(text) == 1 && text[0]-'0' <= 9 {
			x = float64(text[0] - '0')
		} else {
			x = a.parse(column)
		}
		if !(x >= a.low && x <= a.high) {
			x = a.widen(x, column)
		}
		a.row[item] = a.turned(x)
	}
	a.given += len(a.columns)
	return a.row
}

// turned is a number as it would be if the scale's highest meant "agree". Turning twice changes nothing.
func (a *answerReader) turned(x float64) float64 {
	if a.Agree == spec.Low {
		return a.key.Min + a.key.Max - x
	}
	return x
}

// glance reads a cell without judging it, for a first look. It is NaN for all that is not plainly an answer.
func (a *answerReader) glance(text string) float64 {
	x, known := a.known[text]
	if known {
		return x
	}
	x, _ = tabular.ParseNumber(text)
	if worded, ok := a.words(text); ok && !a.missing.Has(x) {
		x = worded
	} else if a.missing.Has(x) || x < a.key.Min-1 || x > a.key.Max+2 { // a scale that is a little off still shows the traits
		x = math.NaN()
	}
	if len(a.known) < mostKnown {
		a.known[text] = x
	}
	return x
}

const mostKnown = 1000

// holdsAnswers reports whether most of some cells are on the scale.
func (a *answerReader) holdsAnswers(cells []string) bool {
	n := 0
	for _, cell := range cells {
		if x := a.glance(cell); x >= a.key.Min && x <= a.key.Max {
			n++
		}
	}
	return 4*n > 3*len(cells)
}

// widen checks an answer outside the range seen so far.
func (a *answerReader) widen(x float64, column int) float64 {
	switch {
	case x >= a.key.Min && x <= a.key.Max:
		a.low, a.high = min(a.low, x), max(a.high, x)
		return x
	case x == a.key.Min-1:
		if a.belowAll++; len(a.below) < 100 {
			a.below = append(a.below, cell{a.r.lineOf(column), column})
		}
	case !math.IsNaN(x):
		a.offScale(cell{a.r.lineOf(column), column}, x)
	}
	a.given--
	return math.NaN()
}

func (a *answerReader) offScale(at cell, x float64) {
	a.r.ErrorAt(at.line, "column %s: %v is outside the %s's scale of %v to %v; if %v means \"no answer\", %s",
		a.r.Name(at.column), x, a.key.Title, a.key.Min, a.key.Max, x, a.option("missing", fmt.Sprint(x)))
}

func (a *answerReader) parse(column int) float64 {
	text := a.r.Raw(column)
	if x, ok := a.known[text]; ok {
		return x
	}
	x, ok := a.missing.Number(a.r.Reader, column)
	if ok && !math.IsNaN(x) && len(a.recoded) > 0 {
		value, listed := a.recoded[x]
		if !listed {
			a.r.cellErrorf(column, "%v is not among the key file's answers; add it there, or if it means \"no answer\", %s", x, a.option("missing", fmt.Sprint(x)))
			return math.NaN()
		}
		return value
	}
	if ok && !math.IsNaN(x) {
		if x != math.Trunc(x) {
			a.fractions++
		}
		return x
	}
	if code, _ := tabular.ParseNumber(text); !math.IsNaN(code) { // a code for "no answer"
		if code == a.key.Min-1 && len(a.recoded) == 0 {
			a.belowAll++
		}
		return x
	}
	if worded, found := a.words(text); found && !slices.Contains(a.missing.words, tabular.Plain(text)) {
		a.checkWording(text, worded, column)
		x, ok = a.turned(worded), true // words say what they mean, whichever way the numbers run
		a.worded[worded] = true
	}
	if number, worded := a.numberAndWords(text); !ok && number == a.key.Min+a.key.Max-a.turned(worded) {
		a.r.cellErrorf(column, "%q shows which way the numbers run; %s", tabular.Shorten(text),
			a.option("agree", a.otherWay()))
		return math.NaN()
	}
	if !ok {
		a.r.cellErrorf(column, "%q is neither a number nor one of the scale's answers; correct it, list it under answers in a key file, or if it means \"no answer\", %s",
			tabular.Shorten(a.r.Text(column)), a.option("missing", tabular.Shorten(strings.TrimSpace(text))))
	} else if len(a.known) < mostKnown {
		a.known[strings.Clone(text)] = x
	}
	return x
}

var numberedAnswer = regexp.MustCompile(`^[\s(\[]*(\d+)[\s)\].:=–-]+(\D+)$|^(\D+?)[\s(\[:=–-]+(\d+)[\s)\]]*$`)

// words reads an answer in words, also with its number beside it, as in "4 - Agree a little", if the two agree.
func (a *answerReader) words(text string) (float64, bool) {
	for _, form := range []string{tabular.Plain(text), strings.Join(foldWords(text), " ")} {
		if x, ok := a.own[form]; ok && !math.IsInf(x, 0) {
			return x, true
		}
	}
	if x, ok := a.usual[bagOfWords(text)]; ok {
		return x, true
	}
	number, x := a.numberAndWords(text)
	return x, number == a.turned(x)
}

// numberAndWords returns NaN for a part that a cell lacks.
func (a *answerReader) numberAndWords(text string) (number, worded float64) {
	parts := numberedAnswer.FindStringSubmatch(text)
	if parts == nil {
		return math.NaN(), math.NaN()
	}
	number, _ = tabular.ParseNumber(parts[1] + parts[4])
	worded, _ = a.words(parts[2] + parts[3])
	return number, worded
}

func (o Options) otherWay() string {
	if o.Agree == spec.Low {
		return spec.High
	}
	return spec.Low
}

// checkWording refuses "agree" beside "somewhat agree" on five steps: they belong to a longer scale.
func (a *answerReader) checkWording(text string, x float64, column int) {
	if _, usual := a.usual[bagOfWords(text)]; !usual || 2*x == a.key.Min+a.key.Max {
		return
	}
	if other, ok := a.wordings[x]; ok && bagOfWords(other) != bagOfWords(text) {
		a.r.cellErrorf(column, "%q and %q would both be %v on the %s's scale; list the answers and their values in a key file",
			tabular.Shorten(text), tabular.Shorten(other), x, a.key.Title)
	}
	a.wordings[x] = strings.Clone(text)
}
