package survey

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/tabular"
)

// traitsInShort holds what a trait may be called within a column's name, where other columns bear it out.
var traitsInShort = map[string][]string{
	aggregation.Openness:             {"o", "op", "ope", "opn", "open", "openmindedness", "opennesstoexperience"},
	aggregation.Conscientiousness:    {"c", "co", "con", "cons", "consc", "csn", "conscientious"},
	aggregation.Extraversion:         {"e", "ex", "ext", "extr", "extra", "extroversion", "extravert", "extrovert"},
	aggregation.Agreeableness:        {"a", "ag", "agr", "agree", "agreeable"},
	aggregation.NegativeEmotionality: {"n", "ne", "neg", "neu", "neur", "neuro", "neurotic", "neuroticism"},
	aggregation.EmotionalStability:   {"es", "est", "stability"},
	aggregation.HonestyHumility:      {"hh", "honesty", "humility"},
}

// synonyms name a trait unless the key, or another column, says otherwise.
var synonyms = map[string]string{"intellect": aggregation.Openness, "stability": aggregation.EmotionalStability}

// beyondBigFive lists the traits that are known by name, and count only as part of their own inventory.
var beyondBigFive = []string{aggregation.Emotionality, aggregation.HonestyHumility}

// poleless gives a trait and its opposite pole one name.
func poleless(trait string) string {
	if trait == aggregation.EmotionalStability {
		return aggregation.NegativeEmotionality
	}
	return trait
}

var scoreDecoration = regexp.MustCompile(`^(?:bfi(?:2|44|10)?|tipi)?(?:z|mean|score)?(.*?)(?:z|mean|score|zscore)?$`)

const longestScoreName = 60

func undecorated(column string) string {
	if len(column) > longestScoreName {
		return ""
	}
	return scoreDecoration.FindStringSubmatch(tabular.Fold(column))[1]
}

// ScoreName returns the Big Five trait or BFI-2 facet that a column is named after, as in "EXTRAVERSION_Z".
func ScoreName(column string) (string, bool) { return aggregation.KnownScale(undecorated(column)) }

// scaleNamed returns the scale that a name stands for in full, or "". The stated key's names come first.
func (t *Table) scaleNamed(name string) string {
	folded := tabular.Fold(name)
	own := slices.Clone(beyondBigFive)
	if t.key != nil {
		own = slices.Concat(t.key.Targets(aggregation.Trait), t.key.Targets(aggregation.Facet))
	}
	if i := slices.IndexFunc(own, func(scale string) bool { return tabular.Fold(scale) == folded }); i >= 0 {
		return own[i]
	}
	if scale, ok := aggregation.KnownScale(folded); ok {
		return scale
	}
	if scale := synonyms[folded]; scale != "" {
		return scale
	}
	if slices.ContainsFunc(t.o.Traits, func(trait string) bool { return tabular.Fold(trait) == folded }) {
		return aggregation.ScaleName(name)
	}
	return ""
}

// A mention is a scale's name in a column's.
type mention struct {
	column  int
	scale   string // "" for a letter that stands for none
	frame   string // the rest of the column's name
	plain   bool   // the name alone says that the column holds the scale
	synonym bool
}

var nameWords = regexp.MustCompile(`\p{Lu}?[\p{Ll}\pM]+|\p{Lu}+|\pL+|\pN+`)

// mentions lists, for each column, every scale that its name may stand for. A plain name stands for nothing else.
func (t *Table) mentions(names []string) []mention {
	var all []mention
	for column, name := range names {
		if len(name) > longestScoreName {
			continue
		}
		words := nameWords.FindAllString(name, -1)
		plain := mention{column: column, scale: t.scaleNamed(name), plain: true}
		if plain.scale == "" {
			plain.scale = t.scaleNamed(undecorated(name))
		}
		plain.synonym = plain.scale != "" && plain.scale == synonyms[undecorated(name)]
		found := t.mentionsIn(words, column)
		if plain.scale == "" {
			all = append(all, found...)
			continue
		}
		if i := slices.IndexFunc(found, func(m mention) bool { return m.scale == plain.scale }); i >= 0 {
			plain.frame = found[i].frame
		}
		all = append(all, plain)
	}
	return all
}

// mentionsIn reads a name from the left, and takes the most words that spell a scale.
func (t *Table) mentionsIn(words []string, column int) []mention {
	const mostWords = 3
	var found []mention
	for i := 0; i < len(words); i++ {
		for end := min(len(words), i+mostWords); end > i; end-- {
			spelling := strings.Join(words[i:end], "_")
			scale := t.scaleNamed(spelling)
			for trait, short := range traitsInShort {
				if scale == "" && end == i+1 && slices.Contains(short, tabular.Fold(spelling)) {
					scale = trait
				}
			}
			if isLetter := utf8.RuneCountInString(spelling) == 1 && !isNumber(spelling); scale != "" || isLetter {
				frame := tabular.Fold(strings.Join(words[:i], "_")) + "*" + tabular.Fold(strings.Join(words[end:], "_"))
				found = append(found, mention{column: column, scale: scale, frame: frame})
				i = end - 1
				break
			}
		}
	}
	return found
}

// countTraits is the most traits that a row names, plainly or in one manner.
func (t *Table) countTraits(names []string) int {
	traits, most := map[string]map[string]bool{}, 0
	for _, m := range t.mentions(names) {
		frame, trait := m.frame, t.traitOf(m.scale)
		if m.plain {
			frame = "*"
		}
		if traits[frame] == nil {
			traits[frame] = map[string]bool{}
		}
		if trait != "" {
			traits[frame][poleless(trait)] = true
		}
		if m.plain || len(traits[frame]) >= 3 {
			most = max(most, len(traits[frame]))
		}
	}
	return most
}

// facetKey is the key that says which facets a trait has.
func (t *Table) facetKey() *aggregation.Key {
	if t.key != nil && t.key.Scales(aggregation.Facet) != nil {
		return t.key
	}
	key, _ := aggregation.Builtin(aggregation.Inventories[0])
	return key
}

// traitOf returns a facet's trait, and any other scale itself.
func (t *Table) traitOf(scale string) string {
	for _, facet := range t.facetKey().Scales(aggregation.Facet) {
		if facet.Name == scale {
			return facet.Trait
		}
	}
	return scale
}
