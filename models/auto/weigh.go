package auto

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/traitfold/traitfold/models/linear"
)

const (
	// batchRows is the most rows whose likelihood is taken jointly, so that the time grows only linearly with a study.
	batchRows = 400
	// rounds of MacKay's update. Stopping early keeps the shares near those expected, unless the labels insist.
	rounds = 8
	// firstSignal is the variance that all the terms explain at the start, where the labels' is 1.
	firstSignal = 0.2
	// pull is the degrees of freedom with which each term is drawn toward its expected share.
	pull = 2
	// leastNoise keeps the covariance positive definite where the labels have no noise.
	leastNoise = 1e-4
	// meanVariance, over the count of rows, is the variance of a batch's own mean: large enough to leave it free.
	meanVariance = 100
)

// batch is some people's rows. Their labels are taken as Gaussian, with the covariance Σ vₖKₖ.
type batch struct {
	// kernels are ZZᵀ for each term, then 1 for rows of one person, and then I.
	// Each is a lower triangle, row after row.
	kernels [][]float64
	y       linear.Matrix // [target][row], standardised
}

// weigh returns each term's share of the explained variance, for terms whose rows have length 1. It raises the
// marginal likelihood of all the terms together, so that a term counts for what it adds to the others. What a person's
// rows have in common is set apart, and an input gains nothing by telling who someone is.
func weigh(ctx context.Context, labels linear.Labels, terms []term, people [][]int) ([]float64, error) {
	expected := make([]float64, len(terms))
	for k, t := range terms {
		expected[k] = t.expected
	}
	floats.Scale(1/floats.Sum(expected), expected)
	variances := append(slices.Clone(expected), 0.5, 0.5)
	shares, noise := variances[:len(terms)], variances[len(terms):]
	floats.Scale(firstSignal, shares)

	batches := deal(labels, terms, people)
	var room workspace
	for range rounds {
		found, due := make([]float64, len(variances)), make([]float64, len(variances))
		for _, b := range batches {
			if err := errors.Join(ctx.Err(), b.addEvidence(&room, variances, found, due)); err != nil {
				return nil, err
			}
		}
		signal := floats.Sum(shares)
		for k, v := range shares {
			shares[k] = (v*found[k] + pull) / (due[k] + pull/(signal*expected[k]))
		}
		for k, v := range noise {
			noise[k] = max(leastNoise, v*found[len(terms)+k]/due[len(terms)+k])
		}
	}
	floats.Scale(1/floats.Sum(shares), shares)
	return shares, nil
}

// deal cuts the rows into batches of one size, person by person.
func deal(labels linear.Labels, terms []term, people [][]int) []batch {
	var owners []int
	for person, rows := range people {
		owners = append(owners, slices.Repeat([]int{person}, len(rows))...)
	}
	order := slices.Concat(people...)
	batches := make([]batch, (len(order)+batchRows-1)/batchRows)
	var room linear.Room
	for i := range batches {
		from, to := i*len(order)/len(batches), (i+1)*len(order)/len(batches)
		b, rows := &batches[i], order[from:to]
		for _, t := range terms {
			b.kernels = append(b.kernels, t.kernel(rows, &room))
		}
		b.kernels = append(b.kernels, alike(owners[from:to]), alike(rows))
		for _, y := range labels.Centred {
			if sd := math.Sqrt(floats.Dot(y, y) / float64(len(y))); sd > 0 {
				own := linear.Pick(y, rows)
				floats.Scale(1/sd, own)
				b.y = append(b.y, own)
			}
		}
		if b.y == nil {
			return nil
		}
	}
	return batches
}

// kernel returns the products of some of the term's centred rows.
func (t term) kernel(rows []int, room *linear.Room) []float64 {
	x, scale := t.Some(rows), t.factor*t.factor
	square := room.Zeros(len(rows), len(rows))
	x.AddLowerGram(square, scale)
	// (a - m)·(b - m) = a·b - (a·m - m·m/2) - (b·m - m·m/2)
	less := x.Times(linear.Matrix{t.mean}).T()[0]
	floats.AddConst(-floats.Dot(t.mean, t.mean)/2, less)
	floats.Scale(scale, less)
	kernel := make([]float64, 0, len(rows)*(len(rows)+1)/2)
	for i, row := range square {
		for j, product := range row[:i+1] {
			kernel = append(kernel, product-less[i]-less[j])
		}
	}
	return kernel
}

// alike returns the kernel that is 1 for two rows with the same mark, and otherwise 0.
func alike(marks []int) []float64 {
	kernel := make([]float64, len(marks)*(len(marks)+1)/2)
	for i, mark := range marks {
		for j, other := range marks[:i+1] {
			if other == mark {
				rowOf(kernel, i)[j] = 1
			}
		}
	}
	return kernel
}

// rowOf shares a row of a lower triangle.
func rowOf(triangle []float64, i int) []float64 { return triangle[i*(i+1)/2:][:i+1] }

// workspace is the square matrices that every round of every batch uses in turn.
type workspace struct{ covariance, inverse, spare linear.Room }

// addEvidence adds the two halves of the likelihood's slope for each kernel K, over the targets: aᵀKa with a = C⁻¹y to
// found, and tr(C⁻¹K) to due. They are equal at the most likely variance.
func (b batch) addEvidence(w *workspace, variances, found, due []float64) error {
	n := b.y.Width()
	covariance := w.covariance.Zeros(n, n)
	for i, row := range covariance {
		lower := row[:i+1]
		floats.AddConst(meanVariance/float64(n), lower)
		for k, kernel := range b.kernels {
			floats.AddScaled(lower, variances[k], rowOf(kernel, i))
		}
	}
	l, ok := linear.Factorise(covariance)
	if !ok {
		return errors.New("the inputs cannot be weighed, as their covariance is singular")
	}
	inverse := w.inverse.Zeros(n, n)
	l.AddLowerInverse(inverse, &w.spare)
	a := b.y.Clone()
	l.Solve(a)
	outer := w.spare.Zeros(n, n)
	a.T().AddLowerGram(outer, 1)
	for k, kernel := range b.kernels {
		found[k] += inner(kernel, outer)
		due[k] += inner(kernel, inverse) * float64(len(b.y))
	}
	return nil
}

// inner is tr(ab) for symmetric matrices, from their lower triangles.
func inner(a []float64, b linear.Matrix) (sum float64) {
	for i, row := range b {
		own := rowOf(a, i)
		sum += 2*floats.Dot(own[:i], row[:i]) + own[i]*row[i]
	}
	return sum
}
