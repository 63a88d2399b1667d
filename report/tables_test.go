package report

import (
	"math"
	"testing"

	"github.com/traitfold/traitfold/scoring"
)

func TestAMeanOverFewerTargetsWinsNothing(t *testing.T) {
	line := func(mean float64, foldsOfSecond int) Line {
		return Line{Series: &scoring.Series{}, Scores: []scoring.Score{
			{Target: "a", Metric: scoring.PCC, Folds: 3}, {Target: "b", Metric: scoring.PCC, Folds: foldsOfSecond},
			{Target: scoring.MeanTarget, Metric: scoring.PCC, Mean: mean, Folds: 3},
		}}
	}
	lines := []Line{line(0.4, 0), line(0.2, 2), line(0.1, 3)}
	best := column{target: scoring.MeanTarget, metric: scoring.PCC}.bestAmong(lines)
	if best(lines[0]) || !best(lines[1]) {
		t.Error("the mark is not on the best of the means that have both targets")
	}
}

func TestOnlyLinesWithTheSameFoldsCompete(t *testing.T) {
	line := func(value float64, folds ...int) Line {
		l := Line{Series: &scoring.Series{}, Scores: []scoring.Score{{Metric: scoring.MSE, Mean: value}, {Metric: scoring.PCC, Mean: value}}}
		for _, fold := range folds {
			l.Folds = append(l.Folds, scoring.Tested{Fold: fold})
		}
		return l
	}
	lines := []Line{line(0.4, 1, 2), line(0.3, 1, 2), line(0.30001, 1, 2), line(0.1, 1), line(math.NaN(), 1, 2)}
	for metric, want := range map[*scoring.Metric][]bool{scoring.MSE: {false, true, true, false, false}, scoring.PCC: {true, false, false, false, false}} {
		for i, l := range lines {
			if got := (column{metric: metric}).bestAmong(lines)(l); got != want[i] {
				t.Errorf("%s of line %d: best is %v", metric.Name, i, got)
			}
		}
	}
	if (column{metric: scoring.MSE}).bestAmong(lines[:1])(lines[0]) {
		t.Error("a line alone is marked as the best")
	}
}
