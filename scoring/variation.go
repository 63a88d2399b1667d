package scoring

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/traitfold/traitfold/metrics"
)

// Flat is the variation below which a model ignores its input. Its predictions could then explain no more than the
// square of that share of the labels' variance, and lower the MSE by no more than twice the share.
const Flat = 0.01

// Constant reports whether the model predicts the same for everyone, or as good as.
func (s *Series) Constant() bool {
	if s.Source != nil {
		return s.Source.Constant()
	}
	return s.Variation() < Flat
}

// Variation is the SD of the predictions between people, as a share of that of the labels, over all targets and folds.
// It leaves out what differs only because the folds' training people do. It is NaN where no two labels differ.
func (s *Series) Variation() float64 {
	var labels, predictions float64
	for target := range s.Targets {
		truth, predicted := s.spread(target)
		labels += truth
		predictions += predicted
	}
	if labels == 0 {
		return math.NaN()
	}
	return math.Sqrt(predictions / labels)
}

// spread returns the sums of squares behind Variation, for one target.
func (s *Series) spread(target int) (labels, predictions float64) {
	var units, alone int
	var truth, predicted []float64
	for _, t := range s.Folds {
		truth, predicted = appendColumn(truth[:0], t.Truth, target), appendColumn(predicted[:0], t.Predicted, target)
		labels += squares(truth)
		predictions += squares(predicted)
		units += len(truth)
		if len(truth) == 1 {
			alone++
		}
	}
	if 2*alone <= units {
		return labels, predictions
	}
	// Most folds test one unit. A constant is then fixed, or drifts between folds about as the training mean does.
	truth, predicted, baseline := Column(target, s.Folds...)
	asGiven := squares(predicted)
	floats.Sub(predicted, baseline)
	const drift = 2 // times the training mean's SD, which allows for a median
	return squares(truth), max(0, min(asGiven, squares(predicted))-drift*drift*squares(baseline))
}

// squares is the sum of squares about the mean.
func squares(values []float64) float64 {
	if metrics.Constant(values) {
		return 0
	}
	_, sd, n := metrics.MeanSD(values)
	return sd * sd * float64(n-1)
}

// varies reports whether a target's predictions tell people apart, and so have a correlation.
func (s *Series) varies(target int) bool {
	if s.Shape == Baseline || s.Source != nil && s.Source.fixed() {
		return false
	}
	_, predictions := s.spread(target)
	return predictions > 0
}

// fixed reports whether Variation is 0. The first target mostly shows that it is not.
func (s *Series) fixed() bool {
	_, first := s.spread(0)
	return first == 0 && s.Variation() == 0
}

// Recentred returns the series with each fold's predictions moved as if all folds had one training mean.
//
// Whoever is tested is absent from training, so the training mean is low where the test labels are high. Over the
// people of many small folds, that alone correlates a model with the labels: by -1, for the baseline with one person
// a fold. A target whose predictions do not vary gets one value throughout.
func (s *Series) Recentred() *Series {
	moved := *s
	moved.Folds = slices.Clone(s.Folds)
	for k, t := range s.Folds {
		moved.Folds[k].Predicted = make([][]float64, len(t.Predicted))
		for unit := range t.Predicted {
			moved.Folds[k].Predicted[unit] = make([]float64, len(s.Targets))
		}
	}
	for target := range s.Targets {
		_, _, baseline := Column(target, s.Folds...)
		centre, _, _ := metrics.MeanSD(baseline)
		varies := s.varies(target)
		for k, t := range s.Folds {
			for unit, row := range moved.Folds[k].Predicted {
				row[target] = centre
				if varies {
					row[target] += t.Predicted[unit][target] - t.Baseline[target]
				}
			}
		}
	}
	return &moved
}
