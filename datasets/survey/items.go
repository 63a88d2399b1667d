package survey

import (
	"errors"
	"slices"
	"sync"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/spec"
)

func builtinKeys() []*aggregation.Key {
	keys := make([]*aggregation.Key, len(aggregation.Inventories))
	for i, name := range aggregation.Inventories {
		keys[i], _ = aggregation.Builtin(name)
	}
	return keys
}

var builtinSpellings = sync.OnceValue(func() []scaleSpelling { return scaleSpellings(builtinKeys()) })

// keys are those that the table may be read by.
func (t *Table) keys() []*aggregation.Key {
	if t.key != nil {
		return []*aggregation.Key{t.key}
	}
	return builtinKeys()
}

// statesBoth reports whether the user has said both which inventory it is and where.
func (t *Table) statesBoth() bool { return t.key != nil && len(t.o.Items) > 0 }

// families lists the sets of columns that the options allow.
func (t *Table) families(names []string) ([]family, error) {
	if t.o.listsItems() {
		orders, err := t.listed(names)
		families := make([]family, len(orders))
		for i, columns := range orders {
			families[i] = inOrder(columns, names)
		}
		return families, err
	}
	spellings := builtinSpellings()
	if t.key != nil {
		spellings = slices.Concat(spellings, scaleSpellings(t.keys()))
		slices.SortFunc(spellings, compareSpellings)
		spellings = slices.Compact(spellings)
	}
	pattern := t.o.pattern()
	return slices.DeleteFunc(findFamilies(names, spellings), func(f family) bool { return pattern != "" && !f.is(pattern) }), nil
}

// readings takes each family as every key that it fills, or else as the one that it fits best, if it has most of that
// key's items.
func (t *Table) readings(families []family, names []string) []reading {
	var readings []reading
	for _, f := range families {
		var best []reading
		for _, key := range t.keys() {
			if 2*len(f.members) <= len(key.Items) || !f.mayBe(key) && !t.statesBoth() {
				continue
			}
			// Where the size is in doubt, columns are more often lost than added.
			switch r := t.read(f, key, names); {
			case best == nil || r.faults()+len(r.extra) < best[0].faults()+len(best[0].extra):
				best = []reading{r}
			case r.faults() == best[0].faults() && len(r.extra) == len(best[0].extra):
				best = append(best, r)
			}
		}
		for _, r := range best {
			same := func(other reading) bool { return other.key == r.key && slices.Equal(other.columns, r.columns) }
			if 2*r.lacking < len(r.columns) && !slices.ContainsFunc(readings, same) {
				readings = append(readings, r)
			}
		}
	}
	return readings
}

// read is family.read, but columns that are stated to be just the key's items may be numbered from anywhere.
func (t *Table) read(f family, key *aggregation.Key, names []string) reading {
	r := f.read(key)
	if t.statesBoth() && r.faults() > 0 && len(f.members) == len(key.Items) && f.fromAnywhere() != nil {
		r = inOrder(f.fromAnywhere(), names).read(key)
		r.spelled = t.o.Items
	}
	if t.o.listsItems() {
		r.spelled = t.o.Items
	}
	return r
}

// rateItems says how much a row looks like a header of item columns.
func (t *Table) rateItems(names []string) float64 {
	families, _ := t.families(names)
	rate := 0.0
	for _, r := range t.readings(families, names) {
		if r.faults() == 0 && (t.key != nil || r.named() || r.long()) {
			return 1
		}
		rate = 0.5
	}
	if len(t.o.Items) > 0 && families != nil {
		return 0.5
	}
	return rate
}

// NamedItems lists the columns of a header that are named as an inventory's items.
func NamedItems(header []string) (names []string) {
	t := &Table{}
	families, _ := t.families(header)
	for _, r := range t.readings(families, header) {
		if r.named() {
			for _, column := range r.memberColumns() {
				names = append(names, header[column])
			}
		}
	}
	return names
}

// noItems says that nothing is plainly an inventory's items, so that a table's labels may be something else.
type noItems struct{ error }

// findItems returns the one set of columns that is an inventory's items. With an error, the reading may be zero.
func (t *Table) findItems() (reading, error) {
	families, err := t.families(t.Header)
	if err != nil {
		return reading{}, err
	}
	readings := t.readings(families, t.Header)
	for i, r := range readings {
		if t.key != nil || r.named() || r.near() && r.long() {
			readings[i].structure = t.weigh(r)
		}
	}
	claims := t.claims(readings)
	if len(claims) == 0 && t.key != nil && len(t.o.Items) == 0 {
		readings = append(readings, t.blocks()...)
		claims = slices.DeleteFunc(slices.Clone(readings), func(r reading) bool {
			return r.spelled == nil || !r.structure.Shown
		})
	}
	switch {
	case len(claims) == 0 && len(t.o.Items) > 0:
		return reading{}, t.explainNone(families, readings)
	case len(claims) == 0:
		return reading{}, noItems{t.explainNone(families, readings)}
	case len(claims) > 1:
		return claims[0], t.explainRivals(claims)
	}
	return claims[0], t.explainFaults(claims[0])
}

// claims keeps the readings that have an equal claim to be the inventory. Their number of columns alone gives none.
func (t *Table) claims(readings []reading) []reading {
	keep := func(from []reading, is func(reading) bool) []reading {
		return slices.DeleteFunc(slices.Clone(from), func(r reading) bool { return !is(r) })
	}
	prefer := func(from []reading, is func(reading) bool) []reading {
		if slices.ContainsFunc(from, is) {
			return keep(from, is)
		}
		return from
	}
	whole := func(r reading) bool { return r.faults() == 0 }
	if t.o.listsItems() {
		readings = keep(readings, whole)
	}
	if t.statesBoth() {
		return prefer(readings, reading.near)
	}
	named := keep(readings, reading.named)
	claims := keep(readings, func(r reading) bool {
		// Few questionnaires are long, so a second such set is a rival by any name, unless its answers rule it out.
		rival := r.long() && slices.ContainsFunc(readings, func(other reading) bool {
			return other.key == r.key && (other.named() || other.near() && other.structure.Shown)
		})
		possible := r.near() && !r.structure.Contradicted && (rival || t.key != nil && len(named) == 0)
		return r.named() || r.near() && r.structure.Shown || possible
	})
	if slices.ContainsFunc(claims, reading.near) {
		claims = keep(claims, func(r reading) bool { return r.near() || len(r.extra) == 0 })
	}
	if slices.ContainsFunc(claims, whole) {
		claims = keep(claims, func(r reading) bool { return whole(r) || r.named() || r.long() || r.structure.Shown })
	}
	isDefault := func(r reading) bool { return r.key.Name == aggregation.Inventories[0] && r.near() }
	if len(named) == 0 || slices.ContainsFunc(named, isDefault) {
		claims = prefer(claims, isDefault)
	}
	return claims
}

// blocks lists each stretch of columns that holds answers alone, and just as many as the stated key has items.
func (t *Table) blocks() []reading {
	if t.shuffled {
		return nil
	}
	t.Role(AgeNames...)
	t.Role(GenderNames...)
	cells := newAnswerReader(t, reading{key: t.key})
	var blocks []reading
	var stretch []int
	for column := range len(t.Header) + 1 {
		if column < len(t.Header) && t.isFree(column) && cells.holdsAnswers(t.values(column)) {
			stretch = append(stretch, column)
			continue
		}
		if len(stretch) == len(t.key.Items) {
			r := inOrder(stretch, t.Header).read(t.key)
			r.spelled, r.structure = t.rangeOf(stretch), t.weigh(r)
			blocks = append(blocks, r)
		}
		stretch = nil
	}
	return blocks
}

func (t *Table) rangeOf(columns []int) spec.Words {
	return spec.Words{t.NameOf(columns[0]) + ".." + t.NameOf(columns[len(columns)-1])}
}

// weigh holds the first rows against a reading's key.
func (t *Table) weigh(r reading) aggregation.Structure {
	cells := newAnswerReader(t, r)
	rows := make([][]float64, len(t.first()))
	for p, row := range t.first() {
		rows[p] = make([]float64, len(r.columns))
		for i, column := range r.columns {
			rows[p][i] = cells.glance(row.Cell(column))
		}
	}
	return r.key.ReadStructure(rows)
}

// findItemsAnyhow is findItems for a table of either layout.
func (t *Table) findItemsAnyhow() (reading, error) {
	r, err := t.findItems()
	if err == nil || r.key != nil || t.Long != nil {
		return r, err
	}
	advice := t.findLong()
	switch {
	case t.Long != nil:
		return t.findItems()
	case advice == nil:
		return r, err
	case errors.As(err, new(noItems)):
		return r, noItems{advice}
	}
	return r, errors.Join(err, advice)
}
