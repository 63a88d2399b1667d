package survey

import (
	"fmt"
	"strings"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/internal/english"
)

// So many answers all but surely reach a scale's last step but one, and its last.
const (
	someAnswers = 100
	manyAnswers = 300
)

// finish judges the range of all answers, and returns warnings.
func (a *answerReader) finish() (notes []string) {
	key := a.key
	enough := a.given+a.belowAll >= someAnswers
	if a.belowAll > 0 && a.high < key.Max && (enough || len(a.below) > 0) {
		var first cell
		var where string
		if len(a.below) > 0 {
			first = a.below[0]
			where = "column " + a.r.Name(first.column) + ": "
		}
		a.r.ErrorAt(first.line, "%sthe answers seem coded %v to %v, and the %s's scale is %v to %v; add 1 to each, or give as the inventory a key file %s",
			where, key.Min-1, key.Max-1, key.Title, key.Min, key.Max, shiftedKey(key))
		return nil
	}
	for _, at := range a.below {
		a.offScale(at, key.Min-1)
	}
	if a.refuseFewerSteps() {
		return nil
	}
	if a.given >= manyAnswers && key.Max-key.Min <= 10 && (a.low > key.Min || a.high < key.Max) {
		notes = append(notes, fmt.Sprintf("warning: the answers run from %v to %v only, and the %s's scale from %v to %v; "+
			"if the questionnaire had another scale, state it in a key file", a.low, a.high, key.Title, key.Min, key.Max))
	}
	if a.fractions > 0 {
		notes = append(notes, "warning: "+english.Count(a.fractions, "answer is not a whole number", "answers are not whole numbers"))
	}
	return notes
}

// refuseFewerSteps refuses answers that were given on a shorter scale than the key's. Reversed by the key's ends,
// or spread over its steps, they would give scores on no scale at all.
func (a *answerReader) refuseFewerSteps() bool {
	key := a.key
	if key.Answers != nil || a.Lenient || a.r.badCells {
		return false
	}
	used := func(step float64) bool { return a.wordings[key.Min+step] != "" || a.wordings[key.Max-step] != "" }
	_, isBuiltin := builtin(key.Name)
	way := func(high float64) string {
		if !isBuiltin {
			return fmt.Sprintf("set max: %v in the key file", high)
		}
		return fmt.Sprintf("give as the inventory a key file that holds {base: %s, max: %v}", key.Name, high)
	}
	short := a.high <= key.Max-2 && a.given >= someAnswers || a.high < key.Max && a.given >= manyAnswers
	switch {
	case key.Max-key.Min == 6 && used(1) != used(2) && !a.saysModerately():
		a.r.ErrorAt(0, "the answers are in words that a scale of five steps has too, and the %s's has seven; if it had five, %s; "+
			"if seven, list all seven under answers in a key file", key.Title, way(key.Min+4))
	case short && isBuiltin && a.fractions == 0 && len(a.worded) == 0 && a.high > key.Min:
		a.r.ErrorAt(0, "the answers run from %v to %v only, and the %s's scale goes on to %v; if the questionnaire's ended at %v, %s, "+
			"and if not, one with max: %v", a.low, a.high, key.Title, key.Max, a.high, way(a.high), key.Max)
	default:
		return false
	}
	return true
}

// saysModerately reports whether an answer has the word that only the longer scale has.
func (a *answerReader) saysModerately() bool {
	for _, words := range a.wordings {
		if strings.Contains(bagOfWords(words), "moderately") {
			return true
		}
	}
	return false
}

// shiftedKey describes the key file for answers that are coded one too low.
func shiftedKey(key *aggregation.Key) string {
	if _, ok := builtin(key.Name); !ok {
		return fmt.Sprintf("with min %v and max %v", key.Min-1, key.Max-1)
	}
	var codes []string
	for x := key.Min; x <= key.Max; x++ {
		codes = append(codes, fmt.Sprintf("%v: %v", x-1, x))
	}
	return fmt.Sprintf("that holds {base: %s, answers: {%s}}", key.Name, strings.Join(codes, ", "))
}
