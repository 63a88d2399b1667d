package aggregation

import (
	"iter"
	"math"
	"slices"
)

// Coding says which way a file's reversed items point.
type Coding string

// The codings.
const (
	Raw   Coding = "raw"   // as answered
	Keyed Coding = "keyed" // reversed items are already reversed
)

// What it takes to read the coding from answers.
const (
	minPeople      = 10
	toCentre       = 3 // traits
	minCorrelation = 0.15
	minZ           = 3.5
	rawZ           = 1.5
	keyedZ         = 2     // the habit of agreeing makes raw answers look keyed
	minOpposed     = 0.005 // the product of the two directions' mean distances from the midpoint, in ranges of the scale
)

// Evidence is what answers say about their coding.
type Evidence struct {
	Verdict     Coding  // empty where the answers cannot tell
	Leaning     Coding  // without a verdict: the coding that a known inventory's correlation and means point to
	Correlation float64 // of forward with reversed items of the same trait: negative if raw, positive if keyed
	Z           float64 // the correlation in standard errors
	People      int     // who answered items of both directions in every trait that has them
}

// TwoWay reports whether the key has reversed items. Without them, raw and keyed are the same.
func (k *Key) TwoWay() bool {
	return slices.ContainsFunc(k.Items, func(item Item) bool { return item.Reversed })
}

// ReadCoding weighs whether rows of answers, as they stand in a file, are raw or keyed.
//
// Each person gives a mean of forward items and a mean of reversed items for each trait. Both are centred on the
// trait's mean and, given three traits, on the person's own mean, which takes out the habit of agreeing with
// everything. The evidence is their correlation over people and traits.
func (k *Key) ReadCoding(rows iter.Seq[[]float64]) Evidence {
	forward, reversed := k.directions(k.unanswered(rows))
	if len(forward) < toCentre { // so that blank items never cost the centring
		forward, reversed = k.directions(nil)
	}
	traits := len(forward)
	centred := traits >= toCentre
	pairs := make([]*moments, traits)
	for t := range pairs {
		pairs[t] = newMoments(2)
	}
	var e Evidence
	means := make([][2]float64, traits) // sums, until the end
	f, r := make([]float64, traits), make([]float64, traits)
	for row := range rows {
		var meanF, meanR float64
		for t := range traits {
			f[t], r[t] = meanAt(row, forward[t]), meanAt(row, reversed[t])
			meanF, meanR = meanF+f[t]/float64(traits), meanR+r[t]/float64(traits)
		}
		if math.IsNaN(meanF+meanR) || traits == 0 {
			continue
		}
		for t := range traits {
			means[t][0] += f[t]
			means[t][1] += r[t]
		}
		if !centred {
			meanF, meanR = 0, 0
		}
		for t, pair := range pairs {
			pair.add([]float64{f[t] - meanF, r[t] - meanR})
		}
		e.People++
	}
	var ff, fr, rr float64
	for _, pair := range pairs {
		ff, fr, rr = ff+pair.covariance(0, 0), fr+pair.covariance(0, 1), rr+pair.covariance(1, 1)
	}
	var opposed, expected float64
	for t, sums := range means {
		offCentre := func(sum float64) float64 { return (sum/float64(e.People) - (k.Min+k.Max)/2) / (k.Max - k.Min) }
		opposed -= offCentre(sums[0]) * offCentre(sums[1]) / float64(traits)
		expected += math.Sqrt(usualAlpha(len(forward[t]))*usualAlpha(len(reversed[t]))) / float64(traits)
	}
	if centred {
		traits--
	}
	e.Correlation = correlation(fr, ff, rr)
	e.Z = fisher(e.Correlation, (e.People-1)*traits+2)
	if e.People >= minPeople && math.Abs(e.Correlation) >= minCorrelation && math.Abs(e.Z) >= minZ {
		e.Verdict = Keyed
		if e.Correlation < 0 {
			e.Verdict = Raw
		}
	}
	// Few people or items cannot give a verdict. A correlation that falls far short of the usual one gives no leaning.
	least := fisher(expected, (e.People-1)*traits+2) - minZ
	switch {
	case e.Verdict != "" || e.People < minPeople:
	case -e.Z > least && (opposed > minOpposed || e.Z < -rawZ):
		e.Leaning = Raw
	case e.Z > max(least, keyedZ) && opposed < 0:
		e.Leaning = Keyed
	}
	return e
}

// directions returns the forward and the reversed items of each trait that has both, leaving out some items.
func (k *Key) directions(without []int) (forward, reversed [][]int) {
	for _, trait := range k.traits {
		items := map[bool][]int{}
		for _, i := range trait.Items {
			if !slices.Contains(without, i) {
				items[k.Items[i].Reversed] = append(items[k.Items[i].Reversed], i)
			}
		}
		if len(items) == 2 {
			forward, reversed = append(forward, items[false]), append(reversed, items[true])
		}
	}
	return forward, reversed
}

// unanswered lists the items that are blank in every row.
func (k *Key) unanswered(rows iter.Seq[[]float64]) (blank []int) {
	for i := range k.Items {
		blank = append(blank, i)
	}
	for row := range rows {
		if blank = slices.DeleteFunc(blank, func(i int) bool { return !math.IsNaN(row[i]) }); len(blank) == 0 {
			break
		}
	}
	return blank
}

// usualAlpha is the reliability of a mean of so many items, which correlate as those of one trait usually do.
func usualAlpha(items int) float64 {
	const usual = 0.25
	return float64(items) * usual / (1 + float64(items-1)*usual)
}

func meanAt(row []float64, items []int) float64 {
	var sum, n float64
	for _, i := range items {
		if !math.IsNaN(row[i]) {
			sum, n = sum+row[i], n+1
		}
	}
	return sum / n
}

// correlation is NaN where a variance is nothing but rounding.
func correlation(covariance, varianceX, varianceY float64) float64 {
	if varianceX < 1e-9 || varianceY < 1e-9 {
		return math.NaN()
	}
	return max(-1, min(1, covariance/math.Sqrt(varianceX*varianceY)))
}

// fisher is a correlation over n observations, in standard errors.
func fisher(r float64, n int) float64 {
	return math.Atanh(max(-0.999, min(0.999, r))) * math.Sqrt(float64(n-3))
}
