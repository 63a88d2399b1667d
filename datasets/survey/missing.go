package survey

import (
	"math"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/tabular"
)

// Missing holds the values that the user says mean "no answer".
type Missing struct {
	numbers []float64
	words   []string
}

// NewMissing sorts the codes into numbers and words.
func NewMissing(codes []string) Missing {
	var m Missing
	for _, code := range codes {
		if x, ok := tabular.ParseNumber(strings.TrimSpace(code)); ok {
			m.numbers = append(m.numbers, x)
		} else {
			m.words = append(m.words, tabular.Plain(code))
		}
	}
	return m
}

// Number is TryNumber, with the codes as NaN.
func (m Missing) Number(r *tabular.Reader, column int) (float64, bool) {
	x, ok := r.TryNumber(column)
	if ok && slices.Contains(m.numbers, x) || !ok && m.words != nil &&
		slices.Contains(m.words, tabular.Plain(r.Raw(column))) {
		return math.NaN(), true
	}
	return x, ok
}

// Has reports whether a number is one of the codes.
func (m Missing) Has(x float64) bool { return slices.Contains(m.numbers, x) }
