package aggregation

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Structure is what answers say about whether they are to a key's questionnaire, raw or keyed. They may do neither.
type Structure struct {
	Shown        bool            // they could hardly be to any other
	Contradicted bool            // they are clearly not to this one
	Unlike       map[Coding]bool // they are clearly not to this one, in that coding
	People       int
}

// What it takes to show or to contradict a structure.
const (
	shownAlpha   = 0.5  // of every trait
	shownWithin  = 0.15 // in place of that alpha, for a short scale
	mostOverlap  = 0.75 // the mean size of the traits' correlations, were they measured without error
	leastWithin  = 0.1  // real answers to the built-in inventories give 0.2 to 0.5
	leastAlpha   = 0.3  // which asks for more where a scale is short
	anyWithin    = 0.03 // for a key that is not built in
	clearErrors  = 3    // standard errors
	facetsErrors = 4
)

// ReadStructure weighs rows of answers, as they stand in a file, against the key.
//
// Raw answers show the key by which items run against the others. Keyed ones lack that mark, and many inventories
// take their traits in turn, so they must also show its facets.
func (k *Key) ReadStructure(rows [][]float64) Structure {
	z := standardised(rows)
	raw, keyed := k.weigh(z, k.sign), k.weigh(z, func(int) float64 { return 1 })
	s := Structure{People: len(raw.within)}
	if s.People < minPeople {
		return s
	}
	least := anyWithin
	if k.hasBuiltinItems() {
		items := float64(len(k.Items)) / float64(len(k.traits))
		least = max(leastWithin, leastAlpha/(items-(items-1)*leastAlpha))
	}
	s.Unlike = map[Coding]bool{Raw: raw.bound(+clearErrors) < least, Keyed: keyed.bound(+clearErrors) < least}
	s.Contradicted = s.Unlike[Raw] && s.Unlike[Keyed]
	hasFacets := isPositive(keyed.withinFacets) && isPositive(keyed.acrossFacets) &&
		stat.Mean(keyed.acrossFacets, nil) > stat.Mean(keyed.withinFacets, nil)/2
	s.Shown = !s.Contradicted && (raw.showsTraits() || keyed.showsTraits() && hasFacets)
	return s
}

func (k *Key) hasBuiltinItems() bool {
	for _, builtin := range builtins() {
		if slices.Equal(builtin.Items, k.Items) {
			return true
		}
	}
	return false
}

// standardised gives each item a mean of 0 and a variance of 1. One that does not vary counts as missing.
func standardised(rows [][]float64) [][]float64 {
	z := make([][]float64, len(rows))
	for p, row := range rows {
		z[p] = make([]float64, len(row))
	}
	var column []float64
	for i := 0; len(rows) > 0 && i < len(rows[0]); i++ {
		column = column[:0]
		for _, row := range rows {
			if !math.IsNaN(row[i]) {
				column = append(column, row[i])
			}
		}
		mean, sd := stat.PopMeanStdDev(column, nil)
		if sd < 1e-9 {
			sd = math.NaN()
		}
		for p, row := range rows {
			z[p][i] = (row[i] - mean) / sd
		}
	}
	return z
}

// A weighing holds each person's mean products of standardised answers, whose means over people are correlations.
type weighing struct {
	within       []float64 // of two items of one trait, less that of two traits' items
	withinFacets []float64 // of two items of one facet, less that of two facets of one trait
	acrossFacets []float64 // of two facets of one trait, less that of two traits
	pairs        float64   // of items within a trait, over all people
	traits       *moments  // of the traits' sums
	squares      []float64 // for each trait, the mean sum of its items' squares
	sizes        []float64 // the traits' numbers of items
}

// products sums over the ordered pairs of different items in one person's scales.
type products struct {
	sum, pairs float64
	signs      float64 // the sum of the pairs' products of signs
}

// add takes in a scale, and returns the sum of its answers and of their squares.
func (p *products) add(row []float64, items []int, sign func(int) float64) (sum, squares float64) {
	var n, signs float64
	for _, i := range items {
		if x := row[i]; !math.IsNaN(x) {
			sum, squares = sum+sign(i)*x, squares+x*x
			n, signs = n+1, signs+sign(i)
		}
	}
	p.sum += sum*sum - squares
	p.pairs += n*n - n
	p.signs += signs*signs - n
	return sum, squares
}

// beyond is the mean product of the pairs that are not among others, or 0 if there are none.
func (p products) beyond(others products) float64 {
	return (p.sum - others.sum) / max(1, p.pairs-others.pairs)
}

func (k *Key) weigh(z [][]float64, sign func(int) float64) weighing {
	w := weighing{traits: newMoments(len(k.traits)), squares: make([]float64, len(k.traits))}
	var everyItem []int
	for _, trait := range k.traits {
		everyItem = append(everyItem, trait.Items...)
		w.sizes = append(w.sizes, float64(len(trait.Items)))
	}
	forward := func(int) float64 { return 1 }
	sums := make([]float64, len(k.traits))
	for _, row := range z {
		var all, asAnswered, traits, facets products
		all.add(row, everyItem, forward)
		for t, trait := range k.traits {
			asAnswered.add(row, trait.Items, forward)
			sum, squares := traits.add(row, trait.Items, sign)
			sums[t] = sum
			w.squares[t] += squares / float64(len(z))
		}
		w.traits.add(sums)
		if traits.pairs == 0 {
			continue
		}
		// What any two items share, such as the habit of agreeing, is no sign of a trait.
		between := all.beyond(asAnswered)
		w.within = append(w.within, (traits.sum-between*traits.signs)/traits.pairs)
		w.pairs += traits.pairs / 2
		for _, facet := range k.facets {
			facets.add(row, facet.Items, sign)
		}
		if facets.pairs > 0 {
			w.withinFacets = append(w.withinFacets, facets.sum/facets.pairs-traits.beyond(facets))
			w.acrossFacets = append(w.acrossFacets, traits.beyond(facets)-between)
		}
	}
	return w
}

// bound is the mean of within, plus some standard errors: at least those of answers given at random.
func (w weighing) bound(errors float64) float64 {
	mean, sd := stat.MeanStdDev(w.within, nil)
	return mean + errors*max(sd/math.Sqrt(float64(len(w.within))), 1/math.Sqrt(w.pairs))
}

func isPositive(values []float64) bool {
	mean, sd := stat.MeanStdDev(values, nil)
	return len(values) >= minPeople && mean > facetsErrors*sd/math.Sqrt(float64(len(values)))
}

// showsTraits reports whether each trait's items hang together, and the traits are not all one.
func (w weighing) showsTraits() bool {
	common := make([]float64, len(w.sizes)) // the variance that a trait's items share
	var overlap, pairs float64
	for t, n := range w.sizes {
		variance := w.traits.covariance(t, t)
		alpha := n / (n - 1) * (1 - w.squares[t]/variance)
		if !(alpha >= min(shownAlpha, n*shownWithin/(1+(n-1)*shownWithin))) {
			return false
		}
		common[t] = alpha * variance
		for u := range t {
			overlap += math.Abs(w.traits.covariance(t, u)) / math.Sqrt(common[t]*common[u])
			pairs++
		}
	}
	return overlap <= mostOverlap*pairs && w.bound(-clearErrors) > anyWithin
}
