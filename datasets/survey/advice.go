package survey

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/internal/english"
	"github.com/traitfold/traitfold/tabular"
)

// explainNone says why no set of columns was taken as the items, by the one that came nearest.
func (t *Table) explainNone(families []family, readings []reading) error {
	whole := slices.DeleteFunc(slices.Clone(readings), func(r reading) bool { return r.faults() > 0 })
	var largest []int
	for _, f := range families {
		if len(f.members) > len(largest) && len(f.members) == len(slices.Compact(f.memberColumns())) {
			largest = f.memberColumns()
		}
	}
	const leastItems = 5
	switch {
	case len(t.o.Items) > 0 && largest == nil:
		return fmt.Errorf("no set of columns fits the item pattern %q; the header has %s", t.o.pattern(),
			tabular.List(t.Header))
	case t.statesBoth():
		return fmt.Errorf("%s gives the %d columns %s, and the %s has %d items",
			t.o.setting("items"), len(largest), spanOf(largest, t.Header), t.key.Title, len(t.key.Items))
	case t.key != nil && len(whole) > 0:
		return t.explainUnproven(whole[len(whole)-1])
	case t.key != nil:
		return fmt.Errorf("no set of columns is plainly the %d items of the %s, among %s; name them with %s: "+
			`a pattern such as "bfi{n}", a range such as "Q4..Q63", or a list`,
			len(t.key.Items), t.key.Title, tabular.List(t.Header), t.o.setting("items"))
	case len(whole) > 0 && (len(t.o.Items) > 0 || 2*len(longest(whole).columns) > len(largest)):
		return t.askInventory(longest(whole).columns)
	case len(largest) >= leastItems || len(t.o.Items) > 0:
		return t.askInventory(largest)
	}
	return fmt.Errorf("no set of columns looks like an inventory's items among %s; say which they are, for example: %s and %s",
		tabular.List(t.Header), t.o.option("inventory", "tipi"), t.o.option("items", "Q4..Q13"))
}

func longest(readings []reading) reading {
	return slices.MaxFunc(readings, func(a, b reading) int { return len(a.columns) - len(b.columns) })
}

// askInventory asks which questionnaire some columns are.
func (t *Table) askInventory(columns []int) error {
	var fitting []string
	for _, key := range builtinKeys() {
		if len(key.Items) == len(columns) {
			fitting = append(fitting, key.Name)
		}
	}
	sizes := "none with that many items is built in"
	if len(fitting) > 0 {
		sizes = "built in with that many items: " + strings.Join(fitting, ", ")
	}
	return fmt.Errorf("nothing shows which inventory the %d columns %s are; state it with %s, by name or as a key file (%s)",
		len(columns), spanOf(columns, t.Header), t.o.setting("inventory"), sizes)
}

// explainUnproven is for a whole set that the stated inventory's answers do not bear out.
func (t *Table) explainUnproven(r reading) error {
	if r.structure.Contradicted {
		return fmt.Errorf("the columns %s are as many as the items, but %s", r.span(t.Header),
			contradiction(r.key, r.structure))
	}
	return fmt.Errorf("nothing shows which column is which item; if %s are the %s's items in their order, %s",
		r.span(t.Header), r.key.Title, t.o.option("items", r.Spelling(t.Header)...))
}

func contradiction(key *aggregation.Key, s aggregation.Structure) string {
	return fmt.Sprintf("the answers do not fit the %s: over %s, items of one trait go together hardly more than others do; "+
		"check the inventory and the order of the items, or give a key file that has their order",
		key.Title, english.Count(s.People, "person", "people"))
}

func (t *Table) explainRivals(readings []reading) error {
	if t.o.listsItems() {
		return fmt.Errorf("the columns %s are not in the order of their numbers; list each under %s, in the order of the items",
			readings[0].span(t.Header), t.o.setting("items"))
	}
	var spans, ways []string
	for _, r := range readings[:min(len(readings), 6)] {
		spans = append(spans, r.span(t.Header))
		ways = append(ways, t.o.option("items", r.Spelling(t.Header)...))
	}
	if distinct(ways) < len(ways) {
		for i, r := range readings[:len(ways)] {
			ways[i] = t.o.option("items", t.rangeOf(r.present())...)
		}
	}
	if distinct(ways) < len(ways) {
		ways = []string{"remove one set, or give its columns other names"}
	}
	return fmt.Errorf("%d sets of columns could be the inventory: %s; %s",
		len(readings), strings.Join(spans, ", and "), strings.Join(ways, ", or "))
}

// refuseCheck looks, where the numbers go on past the last item, for an attention check that has shifted the rest.
func (t *Table) refuseCheck(r reading) error {
	const leastPeople = 10
	for _, column := range r.present() {
		counts, values := map[string]int{}, t.values(column)
		for _, value := range values {
			counts[value]++
			if len(r.extra) > 0 && len(values) >= leastPeople && 10*counts[value] > 9*len(values) {
				return fmt.Errorf("the columns go on with %s, and nearly all give one answer in %s, as to an attention check; "+
					"list the %s's %d items alone under %s, as names or ranges such as Q1..Q30,Q32..Q61",
					tabular.List(t.names(r.extra)), t.Name(column), r.key.Title, len(r.columns), t.o.setting("items"))
			}
		}
	}
	return nil
}

// explainFaults is nil for a set that can be read.
func (t *Table) explainFaults(r reading) error {
	n, span := len(r.key.Items), r.span(t.Header)
	if r.faults() == 0 {
		return nil
	}
	if columns := r.fromAnywhere(); len(columns) == n {
		return fmt.Errorf("the columns %s are not numbered from 1; if they are the %s's items in their order, %s and %s",
			spanOf(columns, t.Header), r.key.Title, t.o.option("inventory", r.key.Name), t.o.option("items",
				t.rangeOf(columns)...))
	}
	for _, key := range builtinKeys() {
		if other := r.read(key); t.key != nil && r.mayBe(key) && other.faults() == 0 &&
			(other.named() || t.weigh(other).Shown) {
			return fmt.Errorf("the columns %s are %d items, like the %s, and the %s has %d; %s",
				other.span(t.Header), len(key.Items), key.Title, r.key.Title, n, t.o.option("inventory", key.Name))
		}
	}
	if err := t.refuseCheck(r); err != nil {
		return err
	}
	if t.statesBoth() && r.faults() == len(r.extra) {
		return nil
	}
	if plainly := r.structure.Shown && r.long() || r.near() && r.named() && !r.structure.Contradicted; !plainly {
		if t.key == nil {
			return t.askInventory(r.memberColumns())
		}
		return fmt.Errorf("the %d columns %s are not the %d items of the %s; name its columns with %s, or give a key file for these",
			len(r.members), spanOf(r.memberColumns(), t.Header), n, r.key.Title, t.o.setting("items"))
	}
	var problems []error
	for _, pair := range r.repeated[:min(len(r.repeated), 3)] {
		problems = append(problems, fmt.Errorf("columns %d (%s) and %d (%s) are the same item; rename or remove one",
			pair[0]+1, t.Name(pair[0]), pair[1]+1, t.Name(pair[1])))
	}
	var lacking []string
	for item, column := range r.columns {
		if column < 0 {
			lacking = append(lacking, strconv.Itoa(item+1))
		}
	}
	if lacking != nil {
		problems = append(problems, fmt.Errorf("the columns %s lack item %s of the %s; add a column for each, "+
			"empty if it was not asked, or name another inventory", span, tabular.List(lacking), r.key.Title))
	}
	if r.extra != nil && !t.statesBoth() {
		problems = append(problems, fmt.Errorf("the %s has %d items, and the columns go on with %s; if %s are its items, %s and %s",
			r.key.Title, n, tabular.List(t.names(r.extra)), span,
			t.o.option("inventory", r.key.Name), t.o.option("items", r.Spelling(t.Header)...)))
	}
	return errors.Join(problems...)
}
