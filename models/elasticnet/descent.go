package elasticnet

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/traitfold/traitfold/models/linear"
)

const (
	// settled is the share of the labels' length by which no step may move the fitted values, once descent has ended.
	settled = 1e-10
	// roughly takes its place while the working set grows, when only the slopes outside it are wanted.
	roughly = 3e-4
	// mostSweeps ends a descent that has no single answer to reach, as with far more features than rows and no L2.
	mostSweeps = 5000
	// jitter, as a share of the diagonal, lets Newton's step be taken where features repeat.
	jitter = 1e-10
	// longestShare of Newton's step ends a move whose curvature has been lost in rounding.
	longestShare = 100
)

// penalty is l1|w|₁ + l2|w|² / 2, for labels with a sum of squares.
type penalty struct{ l1, l2, squares float64 }

// quadratic is |y - Xw|² / 2 with a penalty, at the weights w.
type quadratic struct {
	penalty
	gram     linear.Matrix // XᵀX
	w, slope []float64     // slope is Xᵀ(y - Xw)
	room     *linear.Room  // for Newton's steps
}

// minimise is coordinate descent. That soon finds the signs, but crawls where features are correlated, so it spends
// about as long on Newton's steps.
func (q *quadratic) minimise(ctx context.Context, tolerance float64) {
	between := 5 + len(q.w)/30
	for sweep := 1; sweep <= mostSweeps && q.sweep() > tolerance*tolerance*q.squares; sweep++ {
		if sweep%between != 0 {
			continue
		}
		if ctx.Err() != nil {
			return
		}
		q.newton()
	}
}

// sweep minimises along each weight in turn, and returns the largest squared move of the fitted values.
func (q *quadratic) sweep() (largest float64) {
	for j, column := range q.gram {
		pull, best := q.slope[j]+column[j]*q.w[j], 0.0
		if math.Abs(pull) > q.l1 && column[j]+q.l2 > 0 {
			best = (pull - math.Copysign(q.l1, pull)) / (column[j] + q.l2)
		}
		step := best - q.w[j]
		q.set(j, best)
		largest = max(largest, step*step*column[j])
	}
	return largest
}

func (q *quadratic) set(j int, weight float64) {
	if weight != q.w[j] {
		floats.AddScaled(q.slope, q.w[j]-weight, q.gram[j])
		q.w[j] = weight
	}
}

// newton moves toward the minimum for the present signs.
func (q *quadratic) newton() {
	var active []int
	var step []float64
	for j, w := range q.w {
		if w != 0 {
			active, step = append(active, j), append(step, q.slope[j]-q.l2*w-math.Copysign(q.l1, w))
		}
	}
	curvature := q.room.Zeros(len(active), len(active))
	for i, j := range active {
		pickInto(curvature[i], q.gram[j], active[:i+1])
		curvature[i][i] += q.l2 + jitter*q.gram[j][j]
	}
	l, ok := linear.Factorise(curvature)
	if !ok {
		return
	}
	pull := slices.Clone(step)
	l.Solve(linear.Matrix{step})
	q.follow(active, step, pull)
}

// follow moves some weights along Newton's step, for which pull is their slope with the penalty. One that reaches zero
// stays there, and the others go on for as long as that is downhill.
func (q *quadratic) follow(active []int, step, pull []float64) {
	w := linear.Pick(q.w, active)
	bend, column := slices.Clone(pull), make([]float64, len(active)) // bend is the curvature times step
	for {
		share, first := floats.Dot(pull, step)/floats.Dot(bend, step), -1
		if !(share > 0 && share < longestShare) {
			break
		}
		for i, s := range step {
			if s*w[i] < 0 && -w[i]/s < share {
				share, first = -w[i]/s, i
			}
		}
		floats.AddScaled(w, share, step)
		if first < 0 {
			break
		}
		floats.AddScaled(pull, -share, bend)
		pickInto(column, q.gram[active[first]], active)
		floats.AddScaled(bend, -step[first], column)
		w[first], step[first] = 0, 0
	}
	for i, j := range active {
		q.set(j, w[i])
	}
}
