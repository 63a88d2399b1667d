package survey

import (
	"fmt"
	"maps"
	"slices"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/internal/english"
	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/tabular"
)

// A scoreFinder settles which columns hold ready scores.
type scoreFinder struct {
	*Table
	all      []mention          // of the columns that are not stated
	chosen   map[string]mention // by scale
	stated   map[string]bool    // the scales that Columns names, without their poles
	doubts   []int              // columns that may be a further trait
	twins    []int              // columns that may be further items of a chosen trait
	problems []error
}

// statedScales lists the names under Columns that are not those of spec.Roles.
func (o Options) statedScales() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(o.Columns)), func(name string) bool { return slices.Contains(spec.Roles, name) })
}

func (t *Table) findScoreColumns() *scoreFinder {
	f := &scoreFinder{Table: t, chosen: map[string]mention{}, stated: map[string]bool{}}
	f.all = slices.DeleteFunc(t.mentions(t.Header), func(m mention) bool { return !t.isFree(m.column) })
	f.takeStated()
	f.takePlain()
	if sets := f.sets(); !f.complete(f.traits()) && len(sets) == 1 && f.agrees(sets[0]) {
		for _, m := range sets[0] {
			if _, ok := f.chosen[m.scale]; !ok && !slices.Contains(f.doubts, m.column) {
				f.chosen[m.scale] = m
			}
		}
	}
	if wanted := f.wanted(); len(t.o.Traits) > 0 || t.key != nil {
		maps.DeleteFunc(f.chosen, func(scale string, _ mention) bool {
			return !slices.Contains(wanted, poleless(f.traitOf(scale))) && !f.stated[poleless(scale)]
		})
	}
	if len(t.o.Traits) == 0 && len(f.traits()) > 0 {
		f.findDoubts()
	}
	return f
}

func (f *scoreFinder) failf(format string, args ...any) {
	f.problems = append(f.problems, fmt.Errorf(format, args...))
}

func (f *scoreFinder) takeStated() {
	for _, name := range f.o.statedScales() {
		scale, column := f.scaleNamed(name), f.lookUp(f.o.Columns[name])
		switch {
		case scale == "":
			f.failf("%s: %s is not one of %s, nor a known trait or facet; list a trait of your own under %s too",
				f.o.setting("columns"), tabular.Shorten(name), english.And(spec.Roles), f.o.setting("traits"))
		case column < 0 || f.o.Columns[name] == "":
			f.failf("there is no column named %q for %s; the header has %s",
				tabular.Shorten(f.o.Columns[name]), scale, tabular.List(f.Header))
		case slices.Contains(f.columns(), column):
			f.failf("%s names column %s for two scales", f.o.setting("columns"), f.Name(column))
		default:
			m := mention{column: column, scale: scale, plain: true}
			if i := slices.IndexFunc(f.all, func(o mention) bool { return o.column == column && o.scale == scale }); i >= 0 {
				m.frame = f.all[i].frame
			}
			f.chosen[scale], f.stated[poleless(scale)] = m, true
		}
	}
}

func (f *scoreFinder) takePlain() {
	stated := f.columns()
	for _, synonyms := range []bool{false, true} {
		for _, m := range f.all {
			other, taken := f.chosen[m.scale]
			switch {
			case !m.plain || m.synonym != synonyms || f.stated[poleless(m.scale)] || slices.Contains(stated, m.column):
			case m.synonym && slices.Contains(lists.Map(f.traits(), poleless), poleless(m.scale)):
				if looksAlike(f.numbers(m.column), f.scores()) {
					f.doubts = append(f.doubts, m.column)
				}
			case m.synonym && len(f.o.Traits) == 0 && len(f.chosen) > 0 && !looksAlike(f.numbers(m.column), f.scores()):
				f.doubts = append(f.doubts, m.column) // such as a test of intellect
			case taken && (len(f.o.Traits) == 0 || slices.Contains(f.wanted(), poleless(f.traitOf(m.scale)))):
				f.failf("columns %s and %s both hold %s; name one under %s, or if they are items, state %s",
					f.NameOf(other.column), f.NameOf(m.column), m.scale, f.o.setting("columns"), f.o.setting("inventory"))
			default:
				f.chosen[m.scale] = m
			}
		}
	}
	if len(f.o.Traits) > 0 || f.key != nil && f.complete(f.traits()) {
		f.doubts = nil
	}
}

func (f *scoreFinder) columns() []int {
	var columns []int
	for _, m := range f.chosen {
		columns = append(columns, m.column)
	}
	slices.Sort(columns)
	return columns
}

// traits lists those that have a column, or one for each of their facets.
func (f *scoreFinder) traits() []string {
	var traits []string
	for scale := range f.chosen {
		if trait := f.traitOf(scale); trait == scale || f.hasFacets(trait) {
			traits = append(traits, trait)
		}
	}
	slices.Sort(traits)
	return slices.Compact(traits)
}

func (f *scoreFinder) hasFacets(trait string) bool {
	n := 0
	for _, facet := range f.facetKey().Scales(aggregation.Facet) {
		if facet.Trait != trait {
			continue
		}
		if _, ok := f.chosen[facet.Name]; !ok {
			return false
		}
		n++
	}
	return n > 0
}

// wanted lists the traits that are stated, or the stated key's, or the Big Five: all without their poles.
func (f *scoreFinder) wanted() []string {
	traits := aggregation.Traits[:5]
	if len(f.o.Traits) > 0 {
		traits = lists.Map(f.o.Traits, f.scaleNamed)
	} else if f.key != nil {
		traits = f.key.Targets(aggregation.Trait)
	}
	return lists.Map(traits, poleless)
}

// complete reports whether some traits are all that are wanted, or with nothing stated, a built-in key's.
func (f *scoreFinder) complete(traits []string) bool {
	traits = lists.Map(traits, poleless)
	lacks := func(trait string) bool { return !slices.Contains(traits, poleless(trait)) }
	return !slices.ContainsFunc(f.wanted(), lacks) || f.isBuiltin(traits)
}

func (f *scoreFinder) isBuiltin(traits []string) bool {
	return len(f.o.Traits) == 0 && f.key == nil && slices.ContainsFunc(builtinKeys(), func(key *aggregation.Key) bool {
		return slices.Equal(slices.Sorted(slices.Values(key.Targets(aggregation.Trait))),
			slices.Sorted(slices.Values(traits)))
	})
}

// sets lists each set of columns that are named in one manner and hold every wanted trait once, as do tipi_O, tipi_C
// and so on. Letters count only where no other letter stands among them.
func (f *scoreFinder) sets() [][]mention {
	byFrame := map[string][]mention{}
	for _, m := range f.all {
		byFrame[m.frame] = append(byFrame[m.frame], m)
	}
	var sets [][]mention
	for _, frame := range slices.Sorted(maps.Keys(byFrame)) {
		set := byFrame[frame]
		scales := lists.Map(set, func(m mention) string { return m.scale })
		numeric := func(m mention) bool { return f.numbers(m.column) != nil }
		if !slices.Contains(scales, "") && distinct(scales) == len(scales) && f.complete(scales) &&
			slices.ContainsFunc(set, numeric) {
			sets = append(sets, set)
		}
	}
	return sets
}

// agrees reports whether a set holds each trait that has been chosen.
func (f *scoreFinder) agrees(set []mention) bool {
	for scale, chosen := range f.chosen {
		same := func(m mention) bool { return m.column == chosen.column && m.scale == scale }
		if f.traitOf(scale) == scale && !slices.ContainsFunc(set, same) {
			return false
		}
	}
	return true
}
