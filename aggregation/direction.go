package aggregation

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Favoured lists the traits on which most groups of people rate themselves above the scale's midpoint.
var Favoured = []string{Openness, Conscientiousness, Agreeableness}

// What it takes for means to lie clearly below the midpoint.
const (
	leastShortfall = 0.04 // of the scale's range
	shortfallLevel = 0.0005
)

// RunsBackwards reports whether rows of raw answers put the Favoured traits clearly below the midpoint, as a scale
// does on which the lowest number means "agree". No correlation can show that. It also returns those traits' means.
func (k *Key) RunsBackwards(rows [][]float64) (bool, []float64) {
	names := k.Targets(Trait)
	scores := make([][]float64, len(Favoured))
	var overall []float64
	for _, row := range rows {
		traits, own := k.Convert(row, Nuance, Trait), make([]float64, len(Favoured))
		for j, name := range Favoured {
			t := slices.Index(names, name)
			if t < 0 {
				return false, nil
			}
			own[j] = traits[t]
		}
		if mean := stat.Mean(own, nil); !math.IsNaN(mean) {
			overall = append(overall, mean)
			for j, x := range own {
				scores[j] = append(scores[j], x)
			}
		}
	}
	mean, sd := stat.MeanStdDev(overall, nil)
	shortfall, n := (k.Min+k.Max)/2-mean, float64(len(overall))
	if n < 5 || shortfall < leastShortfall*(k.Max-k.Min) {
		return false, nil
	}
	means := make([]float64, len(scores))
	for j := range means {
		means[j] = stat.Mean(scores[j], nil)
	}
	t := distuv.StudentsT{Sigma: 1, Nu: n - 1}
	return t.Survival(shortfall/sd*math.Sqrt(n)) < shortfallLevel, means
}

// StabilityRunsBackwards reports whether, in rows of raw answers, emotional stability clearly falls as the other
// traits rise. The key must have that trait.
func (k *Key) StabilityRunsBackwards(rows [][]float64) bool {
	at := slices.Index(k.Targets(Trait), EmotionalStability)
	m := newMoments(2)
	for _, row := range rows {
		traits := k.Convert(row, Nuance, Trait)
		stability := traits[at]
		if others := stat.Mean(slices.Delete(traits, at, at+1), nil); !math.IsNaN(stability + others) {
			m.add([]float64{stability, others})
		}
	}
	return fisher(correlation(m.covariance(0, 1), m.covariance(0, 0), m.covariance(1, 1)), m.count(0)) < -clearErrors
}
