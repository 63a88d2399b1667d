package scoring

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/traitfold/traitfold/metrics"
)

// leftOut tests n people in folds of some size. predict gets a person's label and the training labels.
func leftOut(n, size int, random *rand.Rand, predict func(label float64, training []float64) float64) *Series {
	labels := make([]float64, n)
	for i := range labels {
		labels[i] = 3 + random.NormFloat64()
	}
	s := &Series{Targets: []string{"openness"}}
	for start := 0; start < n; start += size {
		training := slices.Concat(labels[:start], labels[start+size:])
		t := Tested{Fold: len(s.Folds) + 1, Baseline: []float64{stat.Mean(training, nil)}}
		for i, label := range labels[start : start+size] {
			t.People = append(t.People, fmt.Sprint(start+i))
			t.Truth = append(t.Truth, []float64{label})
			t.Predicted = append(t.Predicted, []float64{predict(label, training)})
		}
		s.Folds = append(s.Folds, t)
	}
	return s
}

func TestEachMetricHasTheDirectionOfBetterPredictions(t *testing.T) {
	for _, m := range Metrics {
		score := func(noise float64) float64 {
			random := rand.New(rand.NewPCG(1, 2))
			s := leftOut(60, 20, random, func(label float64, _ []float64) float64 { return label + noise*random.NormFloat64() })
			s.Bounded = true
			return s.Score(m, Method{})[0].Mean
		}
		if gain := float64(m.Better) * (score(0.1) - score(1)); !(gain > 0) || m.Title == "" || m.Definition == "" {
			t.Errorf("%+v: better predictions gain %g", m, gain)
		}
	}
}

func TestAConstantHasNoCorrelationInSmallFolds(t *testing.T) {
	for name, predict := range map[string]func(float64, []float64) float64{
		"mean":  func(_ float64, training []float64) float64 { return stat.Mean(training, nil) },
		"fixed": func(float64, []float64) float64 { return 3 },
		"median": func(_ float64, training []float64) float64 {
			return stat.Quantile(0.5, stat.Empirical, slices.Sorted(slices.Values(training)), nil)
		},
	} {
		for _, size := range []int{1, 2, 5} {
			s := leftOut(100, size, rand.New(rand.NewPCG(1, 2)), predict)
			for _, how := range []Method{{}, {Pooled: true}} {
				pcc, ccc := s.Score(PCC, how)[0].Mean, s.Score(CCC, how)[0].Mean
				if !math.IsNaN(pcc) || ccc != 0 || !s.Constant() {
					t.Errorf("%s, %d a fold: PCC %g, CCC %g, variation %g", name, size, pcc, ccc, s.Variation())
				}
			}
		}
	}
}

// Run with -v for the bias with and without the correction.
func TestSmallFoldsDoNotBiasACorrelation(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{1, 4} {
		var ours, plain []float64
		for range 500 {
			s := leftOut(40, size, random, func(_ float64, training []float64) float64 {
				return stat.Mean(training, nil) + 0.2*random.NormFloat64()
			})
			truth, predicted, _ := Column(0, s.Folds...)
			ours = append(ours, s.Score(PCC, Method{})[0].Mean)
			plain = append(plain, metrics.PCC(truth, predicted))
		}
		got, biased := stat.Mean(ours, nil), stat.Mean(plain, nil)
		t.Logf("%d a fold: a model that knows nothing has a PCC of %.3f; plainly pooled, %.3f", size, got, biased)
		if !(math.Abs(got) < 0.02) || biased > -0.1 {
			t.Errorf("%d a fold: the PCC averages %g, and plainly pooled %g", size, got, biased)
		}
	}
}

// Summed over all folds' people, an MSE is the mean of equal folds' MSEs, so the two tests must nearly agree.
func TestAPooledTestAgreesWithTheOneByFolds(t *testing.T) {
	ten := []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}
	pair := []*Series{noisySeries("a", "trait", 0.8, ten...), noisySeries("bb", "trait", 1, ten...)}
	pooledMSE := *MSE
	pooledMSE.span = allFolds
	got, want := Compare(pair, &pooledMSE)[0], Compare(pair, MSE)[0]
	if !got.Pooled || math.Abs(got.Difference-want.Difference) > 1e-12 || math.Abs(got.Detectable/want.Detectable-1) > 0.1 {
		t.Errorf("pooled: %+v\nby folds: %+v", got, want)
	}
}
