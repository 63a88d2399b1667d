package aggregation

import "slices"

// Scores is the name of the key of a study that has scores and no answers.
const Scores = "scores"

// ReadyFacet is a facet whose score is given.
type ReadyFacet struct {
	Name  string `json:"name"`
	Trait string `json:"trait"`
	Size  int    `json:"size"` // its weight in the trait: the items that it had
}

// ReadyKey makes the key of ready scores. Facets of other traits than those given are left out.
func ReadyKey(traits []string, facets []ReadyFacet) *Key {
	k := &Key{Name: Scores, Title: "ready scores"}
	for _, trait := range traits {
		k.traits = append(k.traits, Scale{Name: trait, Trait: trait})
	}
	for _, facet := range facets {
		if slices.Contains(traits, facet.Trait) {
			k.facets = append(k.facets, Scale{Name: facet.Name, Trait: facet.Trait, size: facet.Size})
		}
	}
	k.arrange()
	return k
}

// Ready makes the key of ready scores for which no inventory is stated: the given traits, and with facets set, the
// BFI-2's facets of those traits.
func Ready(traits []string, facets bool) *Key {
	var parts []ReadyFacet
	if facets {
		bfi2, _ := Builtin("bfi2")
		parts = bfi2.ReadyFacets()
	}
	for i := range parts {
		parts[i].Size = 1
	}
	return ReadyKey(traits, parts)
}

// Ready makes the key of this inventory's ready scores: the given traits, and with facets set, their facets.
func (k *Key) Ready(traits []string, facets bool) *Key {
	var parts []ReadyFacet
	if facets {
		parts = k.ReadyFacets()
	}
	ready := ReadyKey(traits, parts)
	ready.Source = k.Source
	if len(k.Items) > 0 {
		ready.Source = k.Name
	}
	return ready
}

// ReadyFacets describes the key's facets without their items.
func (k *Key) ReadyFacets() []ReadyFacet {
	var facets []ReadyFacet
	for _, facet := range k.facets {
		facets = append(facets, ReadyFacet{facet.Name, facet.Trait, facet.Size()})
	}
	return facets
}

// Size is a facet's weight in its trait.
func (s Scale) Size() int { return max(1, len(s.Items), s.size) }
