package survey

import (
	"errors"
	"fmt"
	"slices"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/tabular"
)

// Labels is where a table has its labels: in item answers, in ready scores, or nowhere. With a problem, which the
// table records, it has neither.
type Labels struct {
	Items   *Items
	Scores  *Scores
	None    error    // why there are none, and what to do if there should be
	Hint    string   // for any problem with the items: the way to ready scores, where there are those too
	Columns []string // all that come from the questionnaire, read or not
}

// Items is the columns of an inventory's answers.
type Items struct {
	Key *aggregation.Key
	reading
}

// FindLabels settles which columns hold the labels. Call it before Next.
func (t *Table) FindLabels() Labels {
	var l Labels
	t.Role(AgeNames...)
	t.Role(GenderNames...)
	statesScores := len(t.o.Traits) > 0 || len(t.o.statedScales()) > 0
	wantsScores := t.o.onlyScores() || statesScores
	if statesScores && len(t.o.Items) > 0 && !t.o.onlyScores() {
		t.refuse(fmt.Errorf("%s names item answers, and %s or %s names ready scores; keep the one or the other",
			t.o.setting("items"), t.o.setting("traits"), t.o.setting("columns")))
		return l
	}
	scores := t.findScoreColumns()
	found := len(scores.traits()) > 0
	find := t.findItemsAnyhow
	if found || wantsScores {
		find = t.findItems
	}
	items, err := find()
	l.Columns = t.names(items.memberColumns())
	if found {
		l.Hint = "to read the ready scores in place of item answers, " + t.o.option("inventory", aggregation.Scores)
	}
	switch {
	case !wantsScores && err == nil:
		l.Items = t.take(items)
	case !wantsScores && !errors.As(err, new(noItems)):
		t.refuse(err)
	case found:
		l.Hint, l.Scores = "", t.readScores(scores)
		l.Columns = append(l.Columns, t.names(scores.labelColumns())...)
	default:
		l.None = t.explainNoScores(scores, wantsScores, err)
	}
	return l
}

// FindScores is FindLabels for a table that can have no item answers. It returns nil if there are no scores.
func (t *Table) FindScores() (*Scores, []string) {
	scores := t.findScoreColumns()
	if len(scores.traits()) == 0 {
		return nil, nil
	}
	return t.readScores(scores), t.names(scores.labelColumns())
}

// labelColumns lists the chosen columns, and others that are plainly named after a scale or belong to their set.
func (f *scoreFinder) labelColumns() []int {
	columns := f.columns()
	for _, m := range slices.Concat(f.sets()...) {
		columns = append(columns, m.column)
	}
	for _, m := range f.all {
		if m.plain && !m.synonym && f.traitOf(m.scale) == m.scale {
			columns = append(columns, m.column)
		}
	}
	return columns
}

func (t *Table) explainNoScores(f *scoreFinder, wanted bool, noItems error) error {
	err := f.err()
	switch sets := f.sets(); {
	case err != nil:
	case len(sets) > 0 && len(sets) <= 3:
		err = fmt.Errorf("several sets of columns are named like traits: %s; for the first, %s", f.listSets(sets),
			f.adviseSet(sets[0]))
	case wanted || f.countMentioned() >= 3:
		err = fmt.Errorf("no columns are plainly named after the traits, among %s; %s, and so on",
			tabular.List(t.Header), t.o.Mapping("columns", aggregation.Openness, "COLUMN"))
	default:
		err = fmt.Errorf("%w; or name the columns of ready scores under %s", noItems, t.o.setting("columns"))
	}
	return fmt.Errorf("%s: %w", tabular.Place(t.Path, t.HeaderLine), err)
}

// countMentioned is the number of traits that columns with fractions may be named after.
func (f *scoreFinder) countMentioned() int {
	var traits []string
	for _, m := range f.all {
		if m.scale != "" && slices.ContainsFunc(f.numbers(m.column), isFraction) {
			traits = append(traits, m.scale)
		}
	}
	return distinct(traits)
}

// take marks a reading's columns as read.
func (t *Table) take(r reading) *Items {
	for _, column := range r.memberColumns() {
		t.taken[column] = true
	}
	cells := newAnswerReader(t, r)
	t.skipDescription(r.columns, func(cell string) bool {
		_, isAnswer := cells.words(cell)
		return isAnswer
	})
	return &Items{r.key, r}
}

// HasNumberedColumns reports whether some of the header's columns could be an inventory's items.
func (t *Table) HasNumberedColumns() bool { return t.rateItems(t.Header) > 0 }
