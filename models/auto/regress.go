package auto

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/traitfold/traitfold/models/linear"
)

const (
	// nothing is a spread of standardised values that is only rounding.
	nothing = 1e-9
	// negligible is how far below the best a penalty's log-likelihood is, when it would get under 1% of the weight.
	negligible = 5
)

// penalties are ratios of noise to signal, for rows of length 1: from explaining 0.3% of the variance to 99%.
var penalties = []float64{300, 100, 30, 10, 3, 1, 0.3, 0.1, 0.03, 0.01}

// regress fits the terms of expanded rows of a width. people lists each person's rows.
func regress(ctx context.Context, all []term, width int, labels linear.Labels, people [][]int) (linear.Rule, error) {
	var terms []term
	for _, t := range all {
		t.mean = t.Mean()
		if length := math.Sqrt(t.Spread(t.mean)); length > nothing {
			t.factor = 1 / length
			terms = append(terms, t)
		}
	}
	rule := linear.Rule{Weights: linear.NewMatrix(len(labels.Mean), width), Intercepts: labels.Mean}
	if terms == nil || len(people) < 2 {
		return rule, ctx.Err()
	}
	shares, err := weigh(ctx, labels, terms, people)
	if err != nil {
		return linear.Rule{}, err
	}
	for i := range terms {
		terms[i].factor *= math.Sqrt(shares[i])
	}
	solve := byColumns
	if width > labels.Centred.Width() {
		solve = byRows
	}
	if rule.Intercepts, err = solve(ctx, rule.Weights, terms, labels, people); err != nil {
		return linear.Rule{}, err
	}
	for _, t := range terms {
		for target, weights := range rule.Weights.Columns(t.from, t.to) {
			rule.Intercepts[target] -= floats.Dot(weights, t.origin)
		}
	}
	return rule, nil
}

// byColumns sets the weights of the terms' blocks, and returns the intercepts. It suits more rows than columns.
func byColumns(
	ctx context.Context, weights linear.Matrix, terms []term, labels linear.Labels, people [][]int,
) ([]float64, error) {
	x := linear.NewMatrix(labels.Centred.Width(), weights.Width())
	for _, t := range terms {
		for i, row := range x.Columns(t.from, t.to) {
			floats.ScaleTo(row, t.factor, t.Row(i))
		}
	}
	squares, err := linear.NewSquares(ctx, x, labels)
	if err != nil {
		return nil, err
	}
	blend, err := blendPenalties(ctx, squares, labels, people)
	for _, t := range terms {
		for target, row := range blend.Weights.Columns(t.from, t.to) {
			floats.ScaleTo(weights[target][t.from:t.to], t.factor, row)
		}
	}
	return blend.Intercepts, err
}

// byRows is byColumns for more columns than rows. It needs only the rows' products, so a sparse term stays sparse.
func byRows(
	ctx context.Context, weights linear.Matrix, terms []term, labels linear.Labels, people [][]int,
) ([]float64, error) {
	gram := linear.NewMatrix(labels.Centred.Width(), labels.Centred.Width())
	for _, t := range terms {
		t.AddLowerGram(gram, t.factor*t.factor)
	}
	gram.Mirror()
	squares, err := linear.NewDualSquares(ctx, gram, labels)
	if err != nil {
		return nil, err
	}
	blend, err := blendPenalties(ctx, squares, labels, people)
	if err != nil {
		return nil, err
	}
	for _, t := range terms {
		for target, row := range t.Combine(blend.Weights) {
			floats.ScaleTo(weights[target][t.from:t.to], t.factor*t.factor, row)
		}
	}
	return blend.Intercepts, nil
}

// blendPenalties averages each target's fits over the penalties, by how well each predicts people who are left out.
// Picking the best would chase the luck of a few people.
func blendPenalties(
	ctx context.Context, squares *linear.Squares, labels linear.Labels, people [][]int,
) (linear.Rule, error) {
	owners := make([]int, labels.Centred.Width())
	for person, rows := range people {
		for _, row := range rows {
			owners[row] = person
		}
	}
	var rules []linear.Rule
	support := make(linear.Matrix, len(labels.Mean)) // [target][penalty]
	for _, penalty := range penalties {
		if err := ctx.Err(); err != nil {
			return linear.Rule{}, err
		}
		rule, losses, err := squares.CrossValidate(penalty, owners)
		if err != nil {
			return linear.Rule{}, err
		}
		rules = append(rules, rule)
		past := true
		for target, s := range supportOf(losses, labels) {
			support[target] = append(support[target], s)
			past = past && s < slices.Max(support[target])-negligible
		}
		if past {
			break
		}
	}
	blend := linear.Rule{
		Weights:    linear.NewMatrix(len(support), rules[0].Weights.Width()),
		Intercepts: make([]float64, len(support)),
	}
	for target, logs := range support {
		total := floats.LogSumExp(logs)
		for i, rule := range rules {
			weight := math.Exp(logs[i] - total)
			floats.AddScaled(blend.Weights[target], weight, rule.Weights[target])
			blend.Intercepts[target] += weight * rule.Intercepts[target]
		}
	}
	return blend, nil
}

// supportOf is each target's log-likelihood for a penalty, with that of all the targets added as a prior. So a target
// gets a penalty of its own only on clear evidence. Targets are correlated, so T of them count as √(2T).
func supportOf(losses []float64, labels linear.Labels) []float64 {
	logs := make([]float64, len(losses))
	for target, loss := range losses {
		y := labels.Centred[target]
		if total := floats.Dot(y, y); loss > 0 && total > 0 {
			logs[target] = -float64(len(y)-len(labels.Blank[target])) / 2 * math.Log(loss/total)
		}
	}
	targets := float64(len(logs))
	floats.AddConst(math.Sqrt(2*targets)*floats.Sum(logs)/targets, logs)
	return logs
}
