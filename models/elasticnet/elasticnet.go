// Package elasticnet is linear regression with L1 and L2 penalties, on standardised features. Each target chooses its
// own features.
package elasticnet

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/models/inputs"
	"github.com/traitfold/traitfold/models/linear"
	"github.com/traitfold/traitfold/spec"
)

const (
	// fewestAdded is how many features may join a small working set at once. A large one may grow by a third.
	fewestAdded = 32
	// idle is the share of the L1 penalty below which a slope keeps its feature out of the working set.
	idle = 0.85
)

// New returns the model for one search's data.
func New(data *job.Data) *linear.Model {
	return &linear.Model{Fits: inputs.Fits{Name: "elasticnet", Data: data}, Prepare: prepare}
}

// design is the training rows, and what every target and trial shares of them.
type design struct {
	columns   linear.Matrix
	blankRows linear.Matrix // nil but for the rows that lack a label
	gram      linear.Matrix // XᵀX, unless that is larger than X
	sums      []float64     // of the columns
	labels    linear.Labels
	right     linear.Matrix // yX

	current, spare linear.Room // for a working set's product; for Newton's steps, and then the next product
}

func prepare(_ context.Context, train linear.Training, labels linear.Labels) (linear.Solver, error) {
	d := &design{columns: train.Columns(), blankRows: make(linear.Matrix, labels.Centred.Width()), labels: labels}
	d.sums = lists.Map(d.columns, floats.Sum)
	for _, i := range slices.Concat(labels.Blank...) {
		if d.blankRows[i] == nil {
			d.blankRows[i] = lists.Map(d.columns, func(column []float64) float64 { return column[i] })
		}
	}
	d.right = linear.Product(labels.Centred, d.columns)
	if len(d.columns) <= d.columns.Width() {
		d.gram = linear.Gram(d.columns)
	}
	return d.solve, nil
}

// solve minimises |y - Xw - b|² / 2n + αρ|w|₁ + α(1 - ρ)|w|² / 2 for each target, over the n rows that have its label.
func (d *design) solve(ctx context.Context, p spec.Params) (linear.Rule, error) {
	alpha, ratio := p.Float("alpha"), p.Float("l1_ratio")
	var rule linear.Rule
	for i, blank := range d.labels.Blank {
		t := target{design: d, blank: blank, n: float64(d.columns.Width() - len(blank)), mean: slices.Clone(d.sums)}
		for _, row := range blank {
			floats.Sub(t.mean, d.blankRows[row])
		}
		floats.Scale(1/t.n, t.mean)
		y := d.labels.Centred[i]
		weights, err := t.fit(ctx, d.right[i], penalty{t.n * alpha * ratio, t.n * alpha * (1 - ratio), floats.Dot(y, y)})
		if err != nil {
			return linear.Rule{}, err
		}
		rule.Weights = append(rule.Weights, weights)
		rule.Intercepts = append(rule.Intercepts, d.labels.Mean[i]-floats.Dot(weights, t.mean))
	}
	return rule, nil
}

// target is the design without the rows of one target's blanks, and centred on the rest. That X is never formed.
type target struct {
	*design
	blank []int
	n     float64
	mean  []float64
}

// fit solves for a working set of features, and adds those that would then leave zero, until none would. Those
// that it has left at zero make way, since the set's product takes the square of its size.
func (t target) fit(ctx context.Context, right []float64, p penalty) ([]float64, error) {
	weights := make([]float64, len(right))
	var set []int
	var gram linear.Matrix
	tolerance := roughly
	for slope := right; ctx.Err() == nil; slope = t.slope(right, weights, set) {
		eager := nearestOutside(set, slope, idle*p.l1)
		if len(eager) == 0 || math.Abs(slope[eager[0]]) <= p.l1 {
			if tolerance == settled || set == nil {
				break
			}
			tolerance = settled
		}
		kept := slices.DeleteFunc(linear.Count(len(set)), func(i int) bool {
			return weights[set[i]] == 0 && math.Abs(slope[set[i]]) < idle*p.l1
		})
		set = lists.Map(kept, func(i int) int { return set[i] })
		set = append(set, eager[:min(len(eager), max(fewestAdded, len(set)/3))]...)
		gram = t.product(set, gram, kept)
		q := quadratic{penalty: p, gram: gram, room: &t.spare}
		q.w, q.slope = linear.Pick(weights, set), linear.Pick(slope, set)
		q.minimise(ctx, tolerance)
		for i, j := range set {
			weights[j] = q.w[i]
		}
	}
	return weights, ctx.Err()
}

// nearestOutside lists the features outside a set whose slopes are steeper than a least, the steepest first.
func nearestOutside(set []int, slope []float64, least float64) (near []int) {
	working := make([]bool, len(slope))
	for _, j := range set {
		working[j] = true
	}
	for j, s := range slope {
		if !working[j] && math.Abs(s) > least {
			near = append(near, j)
		}
	}
	slices.SortStableFunc(near, func(a, b int) int { return cmp.Compare(math.Abs(slope[b]), math.Abs(slope[a])) })
	return near
}

// product is XᵀX for a set of features, in place of the last. The first are those at the kept places of the last.
func (t target) product(set []int, last linear.Matrix, kept []int) linear.Matrix {
	t.current, t.spare = t.spare, t.current
	product := t.current.Zeros(len(set), len(set))
	for i, row := range kept {
		pickInto(product[i], last[row], kept[:i+1])
	}
	added, rows := set[len(kept):], product[len(kept):]
	if t.gram == nil {
		rows.AddProduct(1, t.columns.Rows(added), t.columns.Rows(set))
	} else {
		for i, j := range added {
			pickInto(rows[i], t.gram[j], set)
		}
	}
	less := linear.NewMatrix(len(set), len(t.blank)+1)
	for i, j := range set {
		less[i][0] = math.Sqrt(t.n) * t.mean[j]
		pickInto(less[i][1:], t.columns[j], t.blank)
	}
	rows.AddProduct(-1, less[len(kept):], less)
	product.Mirror()
	return product
}

// pickInto is linear.Pick into the start of a row.
func pickInto(row, values []float64, places []int) {
	for i, at := range places {
		row[i] = values[at]
	}
}

// slope is Xᵀ(y - Xw), for weights that are zero outside a set.
func (t target) slope(right, weights []float64, set []int) []float64 {
	slope := slices.Clone(right)
	floats.AddScaled(slope, t.n*floats.Dot(t.mean, weights), t.mean)
	for _, row := range t.blank {
		floats.AddScaled(slope, floats.Dot(t.blankRows[row], weights), t.blankRows[row])
	}
	if t.gram != nil {
		for _, j := range set {
			floats.AddScaled(slope, -weights[j], t.gram[j])
		}
		return slope
	}
	fitted := make([]float64, t.columns.Width())
	for _, j := range set {
		floats.AddScaled(fitted, weights[j], t.columns[j])
	}
	for j, column := range t.columns {
		slope[j] -= floats.Dot(column, fitted)
	}
	return slope
}
