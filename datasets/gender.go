package datasets

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/datasets/survey"
	"github.com/traitfold/traitfold/tabular"
)

// genderOf reads a cell. It is empty where the gender is unknown.
func genderOf(cell string, missing survey.Missing) string {
	x, isNumber := tabular.ParseNumber(cell)
	switch {
	case !isNumber || cell == "":
		return strings.Trim(tabular.Plain(cell), `.,;:!'" `)
	case x < 0 || x >= 77 && missing.Has(x):
		return ""
	}
	return fmt.Sprint(x) // 1 and 1.0 are one code
}

var sameGenders = map[string]string{"f": "female", "woman": "female", "m": "male", "man": "male"}

// settleGenders gives each gender one spelling. Folds are balanced on the values, so any beyond two are named, in
// case one is a slip.
func (l *loader) settleGenders(path string) {
	genders := make([]*string, len(l.Participants))
	for i := range l.Participants {
		genders[i] = &l.Participants[i].Gender
	}
	unify(genders, func(gender string) string { return cmp.Or(sameGenders[gender], tabular.Fold(gender), gender) })
	counts := map[string]int{}
	for _, gender := range genders {
		counts[*gender]++
	}
	delete(counts, "")
	if len(counts) <= 2 {
		return
	}
	values := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	for i, value := range values {
		values[i] = fmt.Sprintf("%s (%d)", value, counts[value])
	}
	l.notef("%s: the folds are balanced on these genders: %s", path, tabular.List(values))
}
