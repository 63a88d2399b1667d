package predict

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/experiments"
	"github.com/traitfold/traitfold/job"
)

// Coverage is the percentage of new people whose own score an interval should hold.
const Coverage = 90

// Target is a trait, facet or item that a model predicts.
type Target struct {
	Name  string            `json:"name"`
	Level aggregation.Level `json:"level"`
	// Margin is how far the interval reaches to either side. It is nil where too few people were tested to tell.
	Margin *float64 `json:"margin"`
	Mean   float64  `json:"mean"` // over the training people; only in a model file
}

// Targets lists the traits, and then each level down to the trained one.
func Targets(key *aggregation.Key, trained aggregation.Level) []Target {
	var all []Target
	for _, level := range levelsDownTo(key, trained) {
		for _, name := range key.Targets(level) {
			all = append(all, Target{Name: name, Level: level})
		}
	}
	return all
}

func levelsDownTo(key *aggregation.Key, trained aggregation.Level) []aggregation.Level {
	return slices.DeleteFunc(key.Levels(), trained.Above)
}

// AtEveryLevel converts a prediction into one for each of Targets.
func AtEveryLevel(key *aggregation.Key, values []float64, trained aggregation.Level) []float64 {
	return AppendAtEveryLevel(nil, key, values, trained)
}

// AppendAtEveryLevel adds what AtEveryLevel gives to all.
func AppendAtEveryLevel(all []float64, key *aggregation.Key, values []float64, trained aggregation.Level) []float64 {
	for _, level := range aggregation.Levels {
		if level == trained || level.Above(trained) {
			all = key.AppendConverted(all, aggregation.Mean, values, trained, level)
		}
	}
	return all
}

// Truth gives a sample's label for each of Targets.
func Truth(e *experiments.Experiment, sample string, trained aggregation.Level) (all []float64) {
	labels := e.Study.Sample(sample).Labels
	for _, level := range aggregation.Levels {
		if level == trained || level.Above(trained) {
			all = append(all, labels[level]...)
		}
	}
	return all
}

// interval stays within the answer scale, where there is one.
func (t Target) interval(estimate float64, key *aggregation.Key) (low, high float64) {
	if t.Margin == nil {
		return math.NaN(), math.NaN()
	}
	low, high = estimate-*t.Margin, estimate+*t.Margin
	if key.Min < key.Max {
		low, high = min(max(low, key.Min), key.Max), max(min(high, key.Max), key.Min)
	}
	return low, high
}

var errNotMade = errors.New("the study's features are not in the cache, and its errors on single samples cannot be measured")

// measure returns the targets of one model's searches, with margins from their test errors, and how many people were
// tested. With errNotMade, the targets come without margins.
func measure(ctx context.Context, r *experiments.Results, searches []*experiments.Search) ([]Target, int, error) {
	key, trained := r.Study.Key, searches[0].Trained
	targets := Targets(key, trained)
	misses := make([]map[string][]float64, len(targets)) // by person
	for j := range misses {
		misses[j] = map[string][]float64{}
	}
	for _, s := range searches {
		predicted, err := singly(ctx, r, s)
		if err != nil {
			return targets, 0, err
		}
		for i, sample := range predicted.Samples {
			person, truth := r.Study.Sample(sample).Participant, Truth(r.Experiment, sample, trained)
			for j, x := range AtEveryLevel(key, predicted.Values[i], trained) {
				if !math.IsNaN(truth[j]) {
					misses[j][person] = append(misses[j][person], math.Abs(x-truth[j]))
				}
			}
		}
	}
	tested := 0
	for j := range targets {
		targets[j].Margin, tested = margin(misses[j]), max(tested, len(misses[j]))
	}
	return targets, tested, nil
}

// singly returns a search's test predictions, each from one sample, as a new recording is scored. A model that joins a
// person's samples has stored better ones than that, and is asked again.
func singly(ctx context.Context, r *experiments.Results, s *experiments.Search) (job.Table, error) {
	stored, err := Stored(r, s)
	if err != nil {
		return stored, err
	}
	d := r.Dealer().Of(s)
	units := d.Units(stored)
	varies := func(rows []int) bool {
		differs := func(row int) bool { return !slices.Equal(stored.Values[row], stored.Values[rows[0]]) }
		return slices.ContainsFunc(rows, differs)
	}
	if len(units) == len(stored.Samples) || slices.ContainsFunc(units, varies) {
		return stored, nil
	}
	if !Made(s.Model) {
		return stored, errNotMade
	}
	t, err := Chosen(r.Experiment, s)
	if err != nil {
		return stored, err
	}
	if err := s.Model.Feed.Fill(d, t.Fit); err != nil {
		return stored, err
	}
	for i := range d.Inputs {
		d.Inputs[i].Participant = d.Inputs[i].Sample
	}
	return t.Predict(ctx, d)
}

// margin is the conformal bound on the size of a new person's error. Of n people, each with a weight of 1 shared among
// their errors, a weight of Coverage% of n + 1 lies within it. It is rounded up to two digits, and so is nobody's own.
func margin(byPerson map[string][]float64) *float64 {
	type miss struct{ size, weight float64 }
	var all []miss
	for _, sizes := range byPerson {
		for _, size := range sizes {
			all = append(all, miss{size, 1 / float64(len(sizes))})
		}
	}
	smaller := func(a, b miss) int { return cmp.Or(cmp.Compare(a.size, b.size), cmp.Compare(a.weight, b.weight)) }
	slices.SortFunc(all, smaller)
	left := float64(Coverage*(len(byPerson)+1)) / 100
	for _, m := range all {
		left -= m.weight
		if left < 1e-9 {
			return new(roundUp(m.size))
		}
	}
	return nil
}

// roundUp keeps two digits, and a third after a leading 1.
func roundUp(x float64) float64 {
	if x == 0 {
		return 0
	}
	scale := math.Pow(10, 1-math.Floor(math.Log10(x/2)))
	return math.Ceil(x*scale) / scale
}
