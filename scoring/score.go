package scoring

import (
	"math"
	"slices"

	"github.com/traitfold/traitfold/metrics"
)

// MeanTarget names the average over a level's targets.
const MeanTarget = "mean"

// FewestPeople is the smallest test part that has a PCC, R² and CCC of its own. With n people, the R² of a model that
// knows only the mean averages -3 / (n - 3).
const FewestPeople = 10

// Score is one metric of one target, over folds. An undefined value is NaN.
type Score struct {
	Target   string
	Metric   *Metric
	Mean, SD float64
	Pooled   bool // whether it was taken over several folds' people at once, and so has no SD
	Folds    int  // that have a defined value
	Omitted  int  // cells, each one target in one fold, where the metric is undefined
}

// Small reports whether the series has several test parts, and one of them has under FewestPeople.
func (s *Series) Small() bool {
	return len(s.Folds) > 1 && slices.ContainsFunc(s.Folds, func(t Tested) bool { return People(t) < FewestPeople })
}

// forMetric returns the series as a metric is taken on it, and whether that is over all folds' people at once.
func (s *Series) forMetric(m *Metric, how Method) (_ *Series, pooled bool) {
	switch {
	case how.ByFold || len(s.Folds) == 1:
		return s, false
	case m.recentred && s.Small():
		return s.Recentred(), true
	}
	return s, how.Pooled || m.span == allFolds || m.span == largeFold && s.Small()
}

// Scores gives every metric for each target, and then for their mean. A metric is taken for each target across
// units, then averaged over targets; the mean and SD are over folds, unless it is taken over all of them at once.
func (s *Series) Scores(how Method) []Score {
	byMetric, tallies := make([][]Score, len(Metrics)), s.tallies()
	for i, m := range Metrics {
		byMetric[i] = s.score(m, how, tallies)
	}
	var all []Score
	for target := range len(s.Targets) + 1 {
		for _, scores := range byMetric {
			all = append(all, scores[target])
		}
	}
	return all
}

// Score gives one metric for each target, and then for their mean.
func (s *Series) Score(m *Metric, how Method) []Score { return s.score(m, how, s.tallies()) }

// tallies returns those of each fold and target.
func (s *Series) tallies() [][]metrics.Tally {
	all := make([][]metrics.Tally, len(s.Folds))
	for k, f := range s.tests() {
		all[k] = make([]metrics.Tally, len(s.Targets))
		for target := range all[k] {
			all[k][target] = metrics.TallyOf(target, f)
		}
	}
	return all
}

func (s *Series) score(m *Metric, how Method, tallies [][]metrics.Tally) []Score {
	taken, pooled := s.forMetric(m, how)
	if taken != s {
		s, tallies = taken, taken.tallies()
	}
	groups := slices.Collect(slices.Chunk(tallies, 1))
	if pooled {
		groups = [][][]metrics.Tally{tallies}
	}
	n, of := len(s.Targets), m.on(s)
	mustVary := m == PCC && pooled && !s.Small() // or constants that differ between folds would correlate
	values := make([][]float64, n+1)             // [target, then their mean][group]
	for _, folds := range groups {
		cells := make([]float64, n)
		for target := range cells {
			var all metrics.Tally
			for _, fold := range folds {
				all.Join(&fold[target])
			}
			cells[target] = of(all)
			if mustVary && !s.varies(target) {
				cells[target] = math.NaN()
			}
		}
		mean, _, _ := metrics.MeanSD(cells)
		for target, value := range append(cells, mean) {
			values[target] = append(values[target], value)
		}
	}
	scores := make([]Score, n+1)
	for target, name := range append(slices.Clone(s.Targets), MeanTarget) {
		score := &scores[target]
		mean, sd, defined := metrics.MeanSD(values[target])
		score.Target, score.Metric, score.Pooled = name, m, pooled
		score.Mean, score.SD = mean, sd
		score.Folds = defined * len(groups[0])
		if target < n {
			score.Omitted = len(groups) - defined
			scores[n].Omitted += score.Omitted
		}
	}
	return scores
}
