package survey

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/tabular"
)

// A family is a set of columns whose names differ in a number, such as bfi1 to bfi60.
type family struct {
	shape
	members []member
}

// A shape is what a family's names share, folded. anyText stands for a side on which they have nothing in common.
type shape struct {
	before, after string
	byScale       aggregation.Level // set where a trait's or facet's name comes just before the number
}

const anyText = "*"

type member struct {
	column, number int
	scale          string
	marked         bool // the name ends in R or the like
}

var (
	digitRuns     = regexp.MustCompile(`[0-9]+`)
	reversedMarks = []string{"r", "rv", "rev", "reverse", "reversed", "rc", "rec", "recode", "recoded", "inv"}
	lastWord      = regexp.MustCompile(`\pL+$`)
)

type scaleSpelling struct {
	folded, scale string
	level         aggregation.Level
}

func compareSpellings(a, b scaleSpelling) int {
	return cmp.Or(cmp.Compare(a.folded, b.folded), cmp.Compare(a.scale, b.scale), cmp.Compare(a.level, b.level))
}

func scaleSpellings(keys []*aggregation.Key) []scaleSpelling {
	all := map[scaleSpelling]bool{}
	for _, key := range keys {
		for _, level := range []aggregation.Level{aggregation.Trait, aggregation.Facet} {
			for _, scale := range key.Targets(level) {
				for _, name := range append([]string{tabular.Fold(scale)}, traitsInShort[scale]...) {
					all[scaleSpelling{name, scale, level}] = true
				}
			}
		}
	}
	return slices.Collect(maps.Keys(all))
}

// findFamilies groups a header's columns by each number in their names, in order of their first columns.
func findFamilies(names []string, spellings []scaleSpelling) []family {
	exact := map[shape][]member{}
	for column, name := range names {
		folded := tabular.Fold(name)
		for _, run := range digitRuns.FindAllStringIndex(folded, 8) {
			number, err := strconv.Atoi(folded[run[0]:run[1]])
			if err != nil || number > aggregation.MaxItems {
				continue
			}
			s := shape{before: strings.TrimSuffix(folded[:run[0]], "_"),
				after: strings.TrimPrefix(folded[run[1]:], "_")}
			m := member{column: column, number: number, marked: slices.Contains(reversedMarks, s.after)}
			if m.marked {
				s.after = ""
			}
			exact[s] = append(exact[s], m)
		}
	}
	all := maps.Clone(exact)
	maps.Copy(all, sections(names, exact))
	for s, members := range exact {
		for _, spelling := range spellings {
			if stem, ok := strings.CutSuffix(s.before, spelling.folded); ok {
				named := shape{stem, s.after, spelling.level}
				for _, m := range members {
					m.scale = spelling.scale
					all[named] = append(all[named], m)
				}
			}
		}
		if countsOn(members) {
			continue
		}
		loose := shape{before: s.before, after: anyText} // 7. Is respectful
		if s.after == "" && strings.Contains(names[members[0].column], " ") {
			loose = shape{before: anyText} // Is respectful (7)
		} else if strings.Trim(s.after, "0123456789_") == "" {
			continue
		}
		all[loose] = append(all[loose], members...)
	}
	var families []family
	for s, members := range all {
		slices.SortFunc(members, func(a, b member) int {
			return cmp.Or(a.column-b.column, a.number-b.number, cmp.Compare(a.scale, b.scale))
		})
		families = append(families, family{s, members}.blocks()...)
	}
	slices.SortFunc(families, func(a, b family) int {
		return cmp.Or(a.members[0].column-b.members[0].column,
			cmp.Compare(a.before, b.before), cmp.Compare(a.after, b.after), cmp.Compare(a.byScale, b.byScale))
	})
	return families
}

// sections joins sets whose names end in the same word and share no number, as do part1[tipi5] and part2[tipi6].
func sections(names []string, exact map[shape][]member) map[shape][]member {
	joined, parts := map[shape][]member{}, map[shape]int{}
	for s, members := range exact {
		if !countsOn(members) {
			continue
		}
		name := names[members[0].column]
		runs := digitRuns.FindAllStringIndex(name, -1)
		if runs == nil || s.after != "" {
			continue
		}
		word := lastWord.FindString(strings.TrimRight(name[:runs[len(runs)-1][0]], "_-. "))
		if loose := (shape{before: anyText + tabular.Fold(word)}); word != "" {
			joined[loose] = append(joined[loose], members...)
			parts[loose]++
		}
	}
	maps.DeleteFunc(joined, func(s shape, members []member) bool {
		return parts[s] < 2 || len(numbersOf(members)) < len(members)
	})
	return joined
}

func numbersOf(members []member) map[int]bool {
	numbers := map[int]bool{}
	for _, m := range members {
		numbers[m.number] = true
	}
	return numbers
}

// countsOn reports whether members have three numbers in a row, and so are a set in their own right.
func countsOn(members []member) bool {
	if len(members) < 3 {
		return false
	}
	numbers := numbersOf(members)
	return slices.ContainsFunc(members, func(m member) bool { return numbers[m.number+1] && numbers[m.number+2] })
}

// blocks parts questionnaires that each number their questions from 1 and share no name: only the order of the
// columns tells them apart.
func (f family) blocks() []family {
	if len(numbersOf(f.members)) == len(f.members) || f.before != anyText && f.after != anyText &&
		f.shape != (shape{}) {
		return []family{f}
	}
	var blocks []family
	for i, m := range f.members {
		if i == 0 || m.number != f.members[i-1].number+1 {
			blocks = append(blocks, family{shape: f.shape})
		}
		last := &blocks[len(blocks)-1]
		last.members = append(last.members, m)
	}
	return blocks
}

// pattern spells the family as --items takes it.
func (f family) pattern(names []string) string {
	if f.byScale != "" {
		return f.before + "{scale}{n}" + f.after
	}
	m := f.members[max(0, slices.IndexFunc(f.members, func(m member) bool { return !m.marked }))]
	name := strings.Join(strings.Fields(names[m.column]), " ")
	for _, run := range digitRuns.FindAllStringIndex(name, 8) {
		before, after := name[:run[0]], name[run[1]:]
		if f.before == anyText {
			before = anyText
		}
		if f.after == anyText {
			after = anyText
		}
		if pattern := before + "{n}" + after; f.is(pattern) {
			return pattern
		}
	}
	return f.before + "{n}" + f.after
}

// is reports whether a pattern describes the family. A * stands for any text.
func (f family) is(pattern string) bool {
	before, after, _ := strings.Cut(strings.ToLower(pattern), "{n}")
	before, _, byScale := strings.Cut(before, "{scale}")
	same := func(side, folded string) bool {
		head, tail, loose := strings.Cut(side, anyText)
		if !loose {
			return tabular.Fold(side) == folded || folded == anyText && tabular.Fold(side) == ""
		}
		return strings.HasPrefix(folded, tabular.Fold(head)) && strings.HasSuffix(folded, tabular.Fold(tail))
	}
	if before == anyText && f.before != anyText {
		return false
	}
	return byScale == (f.byScale != "") && same(before, f.before) && same(after, f.after)
}
