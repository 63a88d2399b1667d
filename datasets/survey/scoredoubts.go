package survey

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/internal/english"
	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/tabular"
)

// numbers returns a column's numbers in the first rows, or nil if it holds text.
func (f *scoreFinder) numbers(column int) []float64 {
	var numbers []float64
	missing, values := NewMissing(f.o.Missing), f.values(column)
	for _, cell := range values {
		if x, ok := tabular.ParseNumber(cell); ok && !missing.Has(x) {
			numbers = append(numbers, x)
		}
	}
	if 2*len(numbers) <= len(values) {
		return nil
	}
	return numbers
}

// scores pools the numbers of the chosen columns.
func (f *scoreFinder) scores() []float64 {
	var scores []float64
	for _, column := range f.columns() {
		scores = append(scores, f.numbers(column)...)
	}
	return scores
}

// findDoubts looks for columns that may be a further trait, since means over four traits would pass for means over
// five. It also looks for signs that the chosen columns are single items.
func (f *scoreFinder) findDoubts() {
	traits, complete := f.traits(), f.complete(f.traits())
	for _, trait := range traits {
		m, ok := f.chosen[trait]
		if ok && f.key == nil && slices.Contains(beyondBigFive, trait) && !f.stated[trait] && !f.isBuiltin(traits) {
			f.doubts = append(f.doubts, m.column)
			delete(f.chosen, trait)
		}
	}
	scores := f.scores()
	likeItems := len(f.stated) == 0 && looksLikeAnswers(scores)
	alike := func(column int) bool {
		free := f.isFree(column) && !slices.Contains(f.columns(), column) && !slices.Contains(f.doubts, column)
		return free && looksAlike(f.numbers(column), scores)
	}
	known := map[int]bool{} // the columns that are named after a facet, or after a trait that has its column
	for _, m := range f.all {
		isFacet := f.traitOf(m.scale) != m.scale
		switch {
		case m.scale == "":
		case isFacet || slices.Contains(lists.Map(traits, poleless), poleless(m.scale)):
			known[m.column] = true
			if likeItems && !isFacet && alike(m.column) {
				f.twins = append(f.twins, m.column)
			}
		case (!complete || f.key == nil && m.scale == aggregation.HonestyHumility) && alike(m.column):
			f.doubts = append(f.doubts, m.column)
		}
	}
	// One or two traits are often all that a study has. With more, the rest may well be there by other names.
	for column := range f.Header {
		if !complete && (len(traits) >= 3 || likeItems) && !known[column] && alike(column) {
			f.doubts = append(f.doubts, column)
		}
	}
}

func isFraction(x float64) bool { return x != math.Trunc(x) }

func looksLikeAnswers(scores []float64) bool {
	const mostSteps = 10
	return len(scores) > 0 && !slices.ContainsFunc(scores, isFraction) &&
		slices.Max(scores)-slices.Min(scores) <= mostSteps
}

// looksAlike reports whether values lie about where scores do, and have fractions if those have.
func looksAlike(values, scores []float64) bool {
	if len(values) == 0 || len(scores) == 0 {
		return false
	}
	low, high := slices.Min(scores), slices.Max(scores)
	own := slices.Compact(slices.Sorted(slices.Values(values)))
	from, to, span := own[0], own[len(own)-1], high-low
	return len(own) > min(2, len(values)-1) && from >= low-span/2 && to <= high+span/2 && to-from >= span/5 &&
		(slices.ContainsFunc(own, isFraction) || !slices.ContainsFunc(scores, isFraction))
}

// err is why the chosen columns cannot be read as they are.
func (f *scoreFinder) err() error {
	problems, traits := f.problems, f.traits()
	for _, name := range f.o.Traits {
		if trait := f.scaleNamed(name); !slices.Contains(traits, trait) && len(f.problems) == 0 {
			problems = append(problems, fmt.Errorf("%s lists %s, and no column is named so; %s, out of %s", f.o.setting("traits"),
				trait, f.o.Mapping("columns", trait, "COLUMN"), tabular.List(f.Header)))
		}
	}
	if len(f.doubts)+len(f.twins) == 0 {
		return errors.Join(problems...)
	}
	slices.Sort(f.doubts)
	if sets := f.sets(); len(sets) > 0 && !f.complete(traits) && !f.agrees(sets[0]) {
		return errors.Join(append(problems, fmt.Errorf("the scores could be in %s, or in %s; %s; for the first, %s", tabular.List(f.names(f.columns())), f.listSets(sets), f.adviseSet(sets[0]),
			f.o.option("traits", traits...)))...)
	}
	if len(f.twins) > 0 {
		return errors.Join(append(problems,
			fmt.Errorf("%s hold whole numbers, as single items do, and %s are named after the "+
				"same traits; if they are items, state %s and %s; if the first are scores, list their traits under %s",
				tabular.List(f.names(f.columns())), tabular.List(f.names(f.twins)),
				f.o.setting("inventory"), f.o.setting("items"), f.o.setting("traits")))...)
	}
	may := "is"
	if len(f.doubts) > 1 {
		may = "are"
	}
	return errors.Join(append(problems, fmt.Errorf("there are scores for %s, and it is not plain whether %s %s a trait too; "+
		"list the traits that are meant under %s, and under %s the column of any that has another name",
		english.And(traits), tabular.List(f.names(f.doubts)), may, f.o.setting("traits"), f.o.setting("columns")))...)
}

func (f *scoreFinder) listSets(sets [][]mention) string {
	var columns []int
	for _, m := range slices.Concat(sets...) {
		columns = append(columns, m.column)
	}
	return tabular.List(f.names(columns))
}

func (f *scoreFinder) adviseSet(set []mention) string {
	var pairs []string
	for _, m := range set {
		pairs = append(pairs, m.scale, f.NameOf(m.column))
	}
	return "to read those, " + f.o.Mapping("columns", pairs...)
}
