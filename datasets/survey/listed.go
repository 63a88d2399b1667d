package survey

import (
	"fmt"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/tabular"
)

// pattern returns the stated pattern of the item columns, or "" where Items is empty, a range or a list.
func (o Options) pattern() string {
	if len(o.Items) == 1 && strings.Count(strings.ToLower(o.Items[0]), "{n}") == 1 {
		return o.Items[0]
	}
	return ""
}

func (o Options) listsItems() bool { return len(o.Items) > 0 && o.pattern() == "" }

// A lister finds the columns of a list of names and ranges. A range such as Q4..Q63 means the columns between its
// ends in the file, and it also means the numbers between them. The two can differ.
type lister struct {
	names                []string
	folded               map[string][]int
	byPosition, byNumber []int
	ranged               bool // it met a range that only the columns' order can explain
}

// listed returns the one or two orders of columns that Items may mean.
func (t *Table) listed(names []string) ([][]int, error) {
	l := &lister{names: names, folded: map[string][]int{}}
	for column, name := range names {
		l.folded[tabular.Fold(name)] = append(l.folded[tabular.Fold(name)], column)
	}
	for _, entry := range t.o.Items {
		if l.add(entry) {
			continue
		}
		for part := range strings.SplitSeq(entry, ",") {
			if !l.add(strings.TrimSpace(part)) {
				return nil, fmt.Errorf("%s: %q is no single column, range such as Q4..Q63, or pattern with one {n} for the "+
					"item's number; the header has %s", t.o.setting("items"), tabular.Shorten(part), tabular.List(names))
			}
		}
	}
	if sorted := slices.Sorted(slices.Values(l.byNumber)); len(slices.Compact(sorted)) < len(l.byNumber) {
		return nil, fmt.Errorf("%s names a column twice; an item has one column", t.o.setting("items"))
	}
	switch {
	case t.shuffled && l.ranged:
		return nil, fmt.Errorf("people were asked in different orders, so a range means nothing; list every item, "+
			"each as an entry of %s", t.o.setting("items"))
	case t.shuffled || slices.Equal(l.byPosition, l.byNumber):
		return [][]int{l.byNumber}, nil
	}
	return [][]int{l.byNumber, l.byPosition}, nil
}

func (l *lister) find(name string) int {
	found := l.folded[tabular.Fold(name)]
	if len(found) > 1 {
		found = slices.DeleteFunc(slices.Clone(found), func(column int) bool { return l.names[column] != name })
	}
	if len(found) != 1 || tabular.Fold(name) == "" {
		return byPosition(l.names, name)
	}
	return found[0]
}

// add takes in a name or a range. A name may itself hold dots, or end in one.
func (l *lister) add(entry string) bool {
	for at := range len(entry) {
		if !strings.HasPrefix(entry[at:], "..") || slices.Contains(l.names, entry) {
			continue
		}
		first, last := l.find(strings.TrimSpace(entry[:at])), l.find(strings.TrimSpace(entry[at+2:]))
		if min(first, last) >= 0 {
			return l.addRange(first, last)
		}
	}
	column := l.find(entry)
	if column >= 0 {
		l.byPosition, l.byNumber = append(l.byPosition, column), append(l.byNumber, column)
	}
	return column >= 0
}

func (l *lister) addRange(first, last int) bool {
	var between []int
	for column := first; column <= last; column++ {
		between = append(between, column)
	}
	numbered := l.numberedFrom(first, last)
	if numbered == nil {
		numbered, l.ranged = between, true
	}
	if between == nil {
		between = numbered
	}
	l.byPosition, l.byNumber = append(l.byPosition, between...), append(l.byNumber, numbered...)
	return between != nil
}

// numberedFrom returns the columns whose names count on from one's to another's, or nil.
func (l *lister) numberedFrom(first, last int) []int {
	for _, f := range findFamilies(l.names, nil) {
		i, j := slices.Index(f.memberColumns(), first), slices.Index(f.memberColumns(), last)
		if min(i, j) < 0 {
			continue
		}
		if columns := f.consecutive(f.members[i].number, f.members[j].number); len(columns) > 1 {
			return columns
		}
	}
	return nil
}
