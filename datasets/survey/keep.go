package survey

import (
	"fmt"
	"maps"
	"slices"

	"github.com/traitfold/traitfold/internal/english"
	"github.com/traitfold/traitfold/tabular"
)

// findKept makes the table pass over the rows that Keep leaves out.
func (t *Table) findKept() {
	if len(t.o.Keep) == 0 {
		return
	}
	t.keep, t.Dropped = map[int][]string{}, map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(t.o.Keep)) {
		if column := t.require(name); column >= 0 {
			t.keep[column] = append(t.keep[column], t.o.Keep[name]...)
		}
	}
	t.source = (&keeper{Table: t, columns: slices.Sorted(maps.Keys(t.keep)), others: map[string]bool{}}).next
}

type keeper struct {
	*Table
	columns    []int
	kept, rows int
	others     map[string]bool // what the rows that were left out hold
	done       bool
}

func (k *keeper) next() bool {
	for k.Reader.Next() {
		k.rows++
		i := slices.IndexFunc(k.columns, k.fails)
		if i < 0 {
			k.kept++
			return true
		}
		k.Dropped[k.Text(k.ID())] = true
		k.others[fmt.Sprintf("%s %q", k.Name(k.columns[i]), k.Text(k.columns[i]))] = true
	}
	switch {
	case k.done:
	case k.kept == 0 && k.rows > 0:
		k.ErrorAt(0, "%s leaves no row; they have %s", k.o.setting("keep"),
			tabular.List(slices.Sorted(maps.Keys(k.others))))
	default:
		k.notef("%s keeps %d of %s", k.o.setting("keep"), k.kept, english.Count(k.rows, "row", "rows"))
	}
	k.done = true
	return false
}

// fails compares cells whatever their letter case and spaces, and numbers by their values.
func (k *keeper) fails(column int) bool {
	cell := k.Text(column)
	x, _ := tabular.ParseNumber(k.Raw(column)) // the code, where the cell has a label
	return !slices.ContainsFunc(k.keep[column], func(value string) bool {
		y, _ := tabular.ParseNumber(value)
		return x == y || tabular.Plain(value) == tabular.Plain(cell)
	})
}
