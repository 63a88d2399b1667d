// Package explain measures what a model's test predictions rest on: how much its error on the test people rises when
// they get other people's values of an input, or of one feature.
package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/experiments"
	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/predict"
)

// Explanation is what one model rests on, in one task and trained at one level.
type Explanation struct {
	Model, Task string
	Trained     aggregation.Level
	People      int // who were tested
	// Columns counts the features that are numbers, and Measured those of them that have rows. Where there are too many
	// to measure all, the intervals are widened for the choice.
	Columns, Measured int
	Rows              []Row // for each target: its inputs, then its features, each by falling importance
}

// Row is how much an input or a feature matters to a target.
type Row struct {
	Level          aggregation.Level
	Target         string
	Input, Feature string  // Feature is empty for a whole input
	Importance     float64 // the rise in test MSE
	Low, High      float64 // its 95% interval
	// Direction is 1 if more of the feature raises the prediction, and -1 if it lowers it. It is 0 where the feature is
	// not shown to matter, is no number, or has no steady effect.
	Direction int
}

// Matters reports whether the interval leaves out 0.
func (r Row) Matters() bool { return r.Low > 0 }

// ErrNotMade says that the study's features are not all in the cache.
var ErrNotMade = errors.New("its features are not in the cache")

// Measure explains one of predict.Groups. It measures at most so many columns, or with 0 as many as it can quickly.
func Measure(ctx context.Context, r *experiments.Results, searches []*experiments.Search, most int) (*Explanation, error) {
	first := searches[0]
	if !predict.Made(first.Model) {
		return nil, ErrNotMade
	}
	p, err := newPlan(r, searches, most)
	if err != nil {
		return nil, err
	}
	byFold := make([]*effects, len(searches))
	err = experiments.InParallel(searches, func(s *experiments.Search) error {
		f, err := openFold(r, s)
		if err == nil {
			byFold[slices.Index(searches, s)], err = f.measure(ctx, p)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	t := newTally(predict.Targets(r.Study.Key, first.Trained), byFold)
	if len(t.people) < fewestPeople {
		return nil, fmt.Errorf("it was tested on %d people, and an interval takes %d", len(t.people), fewestPeople)
	}
	x := &Explanation{Model: first.Model.Name, Task: first.Task, Trained: first.Trained, People: len(t.people)}
	x.Columns, x.Measured = p.columns, p.columns
	if p.chosen != nil {
		x.Measured = len(p.chosen)
	}
	for _, n := range t.names {
		alpha := 0.05
		if p.chosen[n] { // Benjamini and Yekutieli's intervals for selected parameters
			alpha *= float64(x.Measured) / float64(x.Columns)
		}
		x.Rows = append(x.Rows, t.rows(n, alpha)...)
	}
	place := map[string]int{}
	for j, target := range t.targets {
		place[target.Name] = j
	}
	slices.SortStableFunc(x.Rows, func(a, b Row) int {
		inputsFirst := cmp.Compare(min(len(a.Feature), 1), min(len(b.Feature), 1))
		return cmp.Or(place[a.Target]-place[b.Target], inputsFirst, cmp.Compare(b.Importance, a.Importance))
	})
	return x, nil
}

const fewestPeople = 5

// name is an input, or a feature of it.
type name struct{ input, feature string }

// tally joins the folds. A person counts once, however many repeats test them.
type tally struct {
	targets  []predict.Target
	folds    []*effects
	names    []name
	people   map[string]int
	persons  [][]int     // [fold][unit]: its place in people
	shares   [][]float64 // [fold][unit]: 1 / how often the unit is tested
	weights  [][]float64 // [target][person]: their units that have the label
	quantile map[[2]float64]float64
}

func newTally(targets []predict.Target, folds []*effects) *tally {
	t := &tally{targets: targets, folds: folds, people: map[string]int{}, quantile: map[[2]float64]float64{}}
	tests, listed := map[string]float64{}, map[name]bool{}
	for _, f := range folds {
		for _, u := range f.units {
			tests[u.id]++
			if _, known := t.people[u.person]; !known {
				t.people[u.person] = len(t.people)
			}
		}
		for _, n := range f.names {
			if !listed[n] {
				listed[n], t.names = true, append(t.names, n)
			}
		}
	}
	t.weights = t.perPerson()
	for _, f := range folds {
		shares := make([]float64, len(f.units))
		for i, u := range f.units {
			shares[i] = 1 / tests[u.id]
			for j, label := range u.truth {
				if !math.IsNaN(label) {
					t.weights[j][t.people[u.person]] += shares[i]
				}
			}
		}
		t.shares = append(t.shares, shares)
		t.persons = append(t.persons, lists.Map(f.units, func(u unit) int { return t.people[u.person] }))
	}
	return t
}

func (t *tally) perPerson() [][]float64 {
	all := make([][]float64, len(t.targets))
	for j := range all {
		all[j] = make([]float64, len(t.people))
	}
	return all
}

// steady is how well the changes in a prediction must correlate with those in a feature, for it to have a direction.
const steady = 0.5

// rows gives a row for each target. A fold whose model lacks the feature does not rest on it, and counts as 0.
func (t *tally) rows(n name, alpha float64) []Row {
	rises, trends := t.perPerson(), make([]trend, len(t.targets))
	for k, f := range t.folds {
		e := f.byName[n]
		if e == nil {
			continue
		}
		for i := range f.units {
			person := t.persons[k][i]
			for j, rise := range e.rises[i*len(t.targets):][:len(t.targets)] {
				rises[j][person] += t.shares[k][i] * float64(rise)
			}
		}
		for j, own := range e.trends {
			trends[j] = trend{trends[j].xx + own.xx, trends[j].xy + own.xy, trends[j].yy + own.yy}
		}
	}
	rows := make([]Row, len(t.targets))
	for j, target := range t.targets {
		row := Row{Level: target.Level, Target: target.Name, Input: n.input, Feature: n.feature}
		row.Importance, row.Low, row.High = t.interval(rises[j], t.weights[j], alpha)
		if r := trends[j].xy / math.Sqrt(trends[j].xx*trends[j].yy); row.Matters() && math.Abs(r) > steady {
			row.Direction = int(math.Copysign(1, r))
		}
		rows[j] = row
	}
	return rows
}

// interval is Student's, over people, for the ratio of their rises to their weights. It always reaches up to 0: each
// fold's test people train the other folds, which makes a useless feature look reliably harmful in a third of studies.
func (t *tally) interval(rises, weights []float64, alpha float64) (mean, low, high float64) {
	var sum, weight, n, squares float64
	for i, w := range weights {
		if w > 0 {
			sum, weight, n = sum+rises[i], weight+w, n+1
		}
	}
	mean = sum / weight
	if n < fewestPeople {
		return mean, math.NaN(), math.NaN()
	}
	for i, w := range weights {
		squares += (rises[i] - mean*w) * (rises[i] - mean*w)
	}
	key := [2]float64{n, alpha}
	if t.quantile[key] == 0 {
		t.quantile[key] = distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(1 - alpha/2)
	}
	margin := t.quantile[key] * math.Sqrt(squares*n/(n-1)) / weight
	return mean, mean - margin, max(mean+margin, 0)
}
