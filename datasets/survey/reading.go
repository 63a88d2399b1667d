package survey

import (
	"regexp"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/tabular"
)

// A reading is a family taken as the items of a key.
type reading struct {
	family
	key       *aggregation.Key
	columns   []int // for each item; -1 where the family lacks it
	lacking   int
	extra     []int                 // columns that the key has no item for
	repeated  [][2]int              // pairs of columns for one item
	spelled   spec.Words            // the columns as Items takes them, where no pattern of the family would do
	structure aggregation.Structure // zero until it is weighed
}

func (r reading) faults() int { return r.lacking + len(r.extra) + len(r.repeated) }

// read assigns the columns to items. After a scale's name, the numbers count that scale's items, unless they fit
// better as the items' own numbers.
func (f family) read(key *aggregation.Key) reading {
	scales := map[string][]int{}
	for _, scale := range key.Scales(f.byScale) {
		scales[poleless(scale.Name)] = scale.Items
	}
	byNumber := f.assign(key, func(m member) int {
		if m.number > len(key.Items) || f.byScale != "" && !slices.Contains(scales[poleless(m.scale)], m.number-1) {
			return -1
		}
		return m.number - 1
	})
	if f.byScale == "" || byNumber.faults() == 0 {
		return byNumber
	}
	return f.assign(key, func(m member) int {
		if items := scales[poleless(m.scale)]; m.number >= 1 && m.number <= len(items) {
			return items[m.number-1]
		}
		return -1
	})
}

// assign takes a marked column, such as bfi3R, only where the item has no plain one.
func (f family) assign(key *aggregation.Key, itemOf func(member) int) reading {
	r := reading{family: f, key: key, columns: slices.Repeat([]int{-1}, len(key.Items)), lacking: len(key.Items)}
	plain := make([]bool, len(key.Items))
	for _, marked := range []bool{false, true} {
		for _, m := range f.members {
			switch item := itemOf(m); {
			case m.marked != marked:
			case item < 0:
				r.extra = append(r.extra, m.column)
			case r.columns[item] < 0:
				r.columns[item], plain[item] = m.column, !marked
				r.lacking--
			case !marked || !plain[item]:
				r.repeated = append(r.repeated, [2]int{r.columns[item], m.column})
			}
		}
	}
	return r
}

var (
	inventoryWord = regexp.MustCompile(`bfi|tipi|hexaco|ipip`)
	bfiForm       = regexp.MustCompile(`bfi(44|10|2)`)
	neoName       = regexp.MustCompile(`^neo|ffi$|neoffi`)
)

func wordOf(key *aggregation.Key) string { return inventoryWord.FindString(tabular.Fold(key.Title)) }

// named reports whether the columns hold the inventory's name.
func (r reading) named() bool {
	word := wordOf(r.key)
	return word != "" && strings.Contains(r.before+" "+r.after, word) && r.mayBe(r.key)
}

// mayBe is false where the names say that the columns are another inventory.
func (f family) mayBe(key *aggregation.Key) bool {
	name, title := f.before+" "+f.after, tabular.Fold(key.Title)
	switch word := inventoryWord.FindString(name); {
	case wordOf(key) == "":
		return true
	case word != "":
		return word == wordOf(key) && strings.HasPrefix(title+word, bfiForm.FindString(name))
	}
	return !neoName.MatchString(f.before) || strings.Contains(title, "neo")
}

// near reports whether the columns are the inventory but for a slip.
func (r reading) near() bool { return r.faults() <= max(1, len(r.key.Items)/20) }

// long reports whether the inventory has enough items for answers alone to tell it from all others.
func (r reading) long() bool { return len(r.key.Items) > 30 }

// present lists the columns of the items that have one.
func (r reading) present() []int {
	return slices.DeleteFunc(slices.Clone(r.columns), func(column int) bool { return column < 0 })
}

// span names the columns of the first and last items.
func (r reading) span(names []string) string { return spanOf(r.present(), names) }

func spanOf(columns []int, names []string) string {
	return tabular.Shorten(names[columns[0]]) + " to " + tabular.Shorten(names[columns[len(columns)-1]])
}

// Spelling is the value of Items that selects the columns.
func (r reading) Spelling(names []string) spec.Words {
	if r.spelled != nil {
		return r.spelled
	}
	return spec.Words{r.pattern(names)}
}

// inOrder makes a family of some columns, numbered from 1.
func inOrder(columns []int, names []string) family {
	f := family{shape: shape{before: inventoryWord.FindString(tabular.Fold(names[columns[0]]))}}
	for i, column := range columns {
		f.members = append(f.members, member{column: column, number: i + 1})
	}
	return f
}

// memberColumns lists a family's columns, whether or not they are items.
func (f family) memberColumns() []int {
	columns := make([]int, len(f.members))
	for i, m := range f.members {
		columns[i] = m.column
	}
	return columns
}

// consecutive returns the columns numbered from low to high, or nil unless each number has just one.
func (f family) consecutive(low, high int) []int {
	columns := slices.Repeat([]int{-1}, max(0, high-low+1))
	for _, m := range f.members {
		if m.number < low || m.number > high {
			continue
		}
		if columns[m.number-low] >= 0 {
			return nil
		}
		columns[m.number-low] = m.column
	}
	if len(columns) == 0 || slices.Contains(columns, -1) {
		return nil
	}
	return columns
}

// fromAnywhere returns all of a family's columns in order, if their numbers count on from any start.
func (f family) fromAnywhere() []int {
	low := slices.MinFunc(f.members, func(a, b member) int { return a.number - b.number }).number
	return f.consecutive(low, low+len(f.members)-1)
}
