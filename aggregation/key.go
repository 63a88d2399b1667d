// Package aggregation holds scoring keys and the arithmetic between levels: items to facets to traits, and a
// person's samples to one row. It also weighs what answers say about their own coding. NaN means missing.
package aggregation

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// Level is how fine a description of personality is.
type Level string

// The levels. A nuance is a single item.
const (
	Trait  Level = "trait"
	Facet  Level = "facet"
	Nuance Level = "nuance"
)

// Levels lists the levels from the highest to the lowest.
var Levels = []Level{Trait, Facet, Nuance}

// Above reports whether l is made from the lower level.
func (l Level) Above(lower Level) bool { return slices.Index(Levels, l) < slices.Index(Levels, lower) }

// The traits' names, which are the same in every inventory.
const (
	Openness             = "openness"
	Conscientiousness    = "conscientiousness"
	Extraversion         = "extraversion"
	Agreeableness        = "agreeableness"
	NegativeEmotionality = "negative_emotionality"
	EmotionalStability   = "emotional_stability" // the opposite pole, in its place
)

// The HEXACO model's own traits. Its emotionality is not the Big Five's negative emotionality.
const (
	Emotionality    = "emotionality"
	HonestyHumility = "honesty_humility"
)

// Traits lists the Big Five in the order of every table.
var Traits = []string{Openness, Conscientiousness, Extraversion, Agreeableness, NegativeEmotionality,
	EmotionalStability}

// Item is one question's place in an inventory.
type Item struct {
	Trait    string
	Facet    string // empty in an inventory without facets
	Reversed bool
}

// Scale is a trait or a facet.
type Scale struct {
	Name  string
	Trait string // the trait that a facet belongs to; a trait's own name
	Items []int  // indexes into Key.Items, ascending; empty for ready scores

	size   int   // of a facet of ready scores: the items that it had
	facets []int // of a trait: indexes into the key's facets
}

// Key says how an inventory is scored. Make one with Builtin, NewKey, Ready or ReadyKey.
type Key struct {
	Name     string             // as given to --inventory, such as "bfi2"
	Title    string             // for messages, such as "BFI-2"
	Min, Max float64            // the ends of the answer scale; zero for ready scores
	Items    []Item             // item1 first
	Answers  map[string]float64 // the scale's own words, where they are not the usual English ones
	Source   string             // of ready scores: the Name of the key that they follow, if one was stated

	traits, facets []Scale
}

// NewKey makes the key of a questionnaire. Known traits and the BFI-2's facets take their usual order, and other
// scales follow by name.
func NewKey(name string, low, high float64, items []Item) (*Key, error) {
	k := &Key{Name: name, Title: name, Min: low, Max: high, Items: items}
	var problems []error
	if !(low < high) || high-low > maxRange {
		problems = append(problems, fmt.Errorf("the scale runs from %v to %v; give a min that is below max, by at most %d", low, high, maxRange))
	}
	if len(items) == 0 {
		problems = append(problems, errors.New("the key has no items; list each trait's items"))
	}
	for i, item := range items {
		switch {
		case item.Trait == "":
			problems = append(problems, fmt.Errorf("item %d is in no trait; number the items from 1 without gaps", i+1))
		case (item.Facet == "") != (items[0].Facet == "") && items[0].Trait != "":
			problems = append(problems, fmt.Errorf("only one of items 1 and %d is in a facet; give every item a facet, or none", i+1))
		default:
			k.traits = addItem(k.traits, item.Trait, item.Trait, i)
			if item.Facet != "" {
				k.facets = addItem(k.facets, item.Facet, item.Trait, i)
			}
		}
	}
	k.arrange()
	seen := map[string]bool{"mean": true, "participant": true, "sample": true}
	for _, target := range slices.Concat(k.Targets(Nuance), k.Targets(Trait), k.Targets(Facet)) {
		if seen[target] {
			problems = append(problems, fmt.Errorf("the name %s is taken; give each trait and facet a name of its own", target))
		}
		seen[target] = true
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems[:min(len(problems), 10)]...)
	}
	return k, nil
}

const maxRange = 1000

// bfi2Facets is the usual order of the BFI-2's facets.
var bfi2Facets = []string{
	"intellectual_curiosity", "aesthetic_sensitivity", "creative_imagination",
	"organization", "productiveness", "responsibility",
	"sociability", "assertiveness", "energy_level",
	"compassion", "respectfulness", "trust",
	"anxiety", "depression", "emotional_volatility",
}

func addItem(scales []Scale, name, trait string, item int) []Scale {
	i := slices.IndexFunc(scales, func(s Scale) bool { return s.Name == name && s.Trait == trait })
	if i < 0 {
		return append(scales, Scale{Name: name, Trait: trait, Items: []int{item}})
	}
	scales[i].Items = append(scales[i].Items, item)
	return scales
}

// arrange sorts the scales, and tells each trait its facets.
func (k *Key) arrange() {
	rank := func(known []string, name string) string {
		if i := slices.Index(known, name); i >= 0 {
			return fmt.Sprintf("0%02d", i)
		}
		return "1" + name
	}
	for _, scales := range [][]Scale{k.traits, k.facets} {
		slices.SortFunc(scales, func(a, b Scale) int {
			return slices.Compare(
				[]string{rank(Traits, a.Trait), rank(bfi2Facets, a.Name)},
				[]string{rank(Traits, b.Trait), rank(bfi2Facets, b.Name)})
		})
	}
	for t := range k.traits {
		for f, facet := range k.facets {
			if facet.Trait == k.traits[t].Name {
				k.traits[t].facets = append(k.traits[t].facets, f)
			}
		}
	}
}

// Scales returns the key's traits or facets, in the order of Targets.
func (k *Key) Scales(level Level) []Scale {
	switch level {
	case Trait:
		return k.traits
	case Facet:
		return k.facets
	}
	return nil
}

// Targets names the values of a level. It is nil for a level that the key lacks.
func (k *Key) Targets(level Level) []string {
	var names []string
	if level == Nuance {
		for i := range k.Items {
			names = append(names, ItemName(i))
		}
	}
	for _, scale := range k.Scales(level) {
		names = append(names, scale.Name)
	}
	return names
}

// Levels lists the levels that the key has, highest first.
func (k *Key) Levels() []Level {
	return slices.DeleteFunc(slices.Clone(Levels), func(l Level) bool { return k.Targets(l) == nil })
}

// TraitOf returns the trait that a target of any level belongs to, or "" for an unknown target.
func (k *Key) TraitOf(target string) string {
	for _, scale := range slices.Concat(k.traits, k.facets) {
		if scale.Name == target {
			return scale.Trait
		}
	}
	if i := slices.Index(k.Targets(Nuance), target); i >= 0 {
		return k.Items[i].Trait
	}
	return ""
}

// ItemName is the target name of the item with that index: item1 for 0.
func ItemName(index int) string { return "item" + strconv.Itoa(index+1) }
