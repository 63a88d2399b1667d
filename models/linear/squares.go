package linear

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// leastAlpha, as a share of the product's trace, keeps α above the rounding in directions without variance.
	leastAlpha = 1e-12
	// fewBlanks is a count of blanks that costs little beside reading the rows, however few features they have.
	fewBlanks = 128
)

var errSingular = errors.New("the least squares cannot be solved; raise alpha")

// Squares minimises |y - Xw - b|² + α|w|² for each target, over the rows that have its label, for any α.
//
// With X and y centred, w = (XᵀX + αI)⁻¹Xᵀy = Xᵀ(XXᵀ + αI)⁻¹y. The smaller of the two products is formed once, and
// each α costs a Cholesky factorisation. Targets with a few blanks share both: a fit without some rows is the fit on
// all, with the labels of those rows set so that their residuals vanish.
type Squares struct {
	labels  Labels
	x       Matrix // in the dual form alone, unless only XXᵀ was given
	systems []*system
}

// system is some targets that share a product.
type system struct {
	rows, targets []int
	x             Matrix    // those rows, not centred, in the primal form alone
	mean          []float64 // of those rows of X, or of XXᵀ in the dual form
	y             Matrix    // [target][row], centred
	blank         [][]int   // for each target, among the system's rows
	product       Matrix
	trace         float64
	right         Matrix // yX, or y in the dual form
	dual          bool
	space         *space
}

// space is room for one factored system at a time, so that no α allocates a square matrix.
type space struct{ factor, b Room }

// NewSquares does the work that every α shares. It keeps x.
func NewSquares(ctx context.Context, x Matrix, labels Labels) (*Squares, error) {
	if x.Width() > len(x) {
		s, err := NewDualSquares(ctx, Gram(x), labels)
		s.x = x
		return s, err
	}
	s := &Squares{labels: labels, systems: systemsOf(labels, x.Width())}
	for _, sys := range s.systems {
		if err := ctx.Err(); err != nil {
			return s, err
		}
		sys.formPrimal(x)
	}
	return s, nil
}

// NewDualSquares is NewSquares for rows of which only XXᵀ is given, which it overwrites. Its rules have a weight for
// each of those rows, and apply to a row's products with them.
func NewDualSquares(ctx context.Context, gram Matrix, labels Labels) (*Squares, error) {
	s := &Squares{labels: labels, systems: systemsOf(labels, len(gram))}
	for _, sys := range s.systems {
		if err := ctx.Err(); err != nil {
			return s, err
		}
		sys.formDual(gram, len(s.systems) > 1)
	}
	return s, nil
}

// systemsOf groups the targets by the rows of their products, which are of a size.
func systemsOf(labels Labels, size int) (systems []*system) {
	n, shared := labels.Centred.Width(), &space{}
	for target, blank := range labels.Blank {
		rows := Count(n)
		if len(blank) > min(n/4, max(size/2, fewBlanks)) { // a product of its own is then quicker
			rows, blank = without(rows, blank), nil
		}
		at := slices.IndexFunc(systems, func(other *system) bool { return slices.Equal(other.rows, rows) })
		if at < 0 {
			at, systems = len(systems), append(systems, &system{rows: rows, space: shared})
		}
		sys := systems[at]
		sys.targets, sys.blank = append(sys.targets, target), append(sys.blank, blank)
		sys.y = append(sys.y, Pick(labels.Centred[target], rows))
	}
	return systems
}

func without(all, sorted []int) []int {
	return slices.DeleteFunc(all, func(i int) bool { _, found := slices.BinarySearch(sorted, i); return found })
}

// Pick returns the values at some places.
func Pick(values []float64, places []int) []float64 {
	picked := make([]float64, len(places))
	for i, at := range places {
		picked[i] = values[at]
	}
	return picked
}

func (s *system) formPrimal(x Matrix) {
	s.x = x.Rows(s.rows)
	s.mean = s.x.Mean()
	s.product, s.right = NewMatrix(len(s.mean), len(s.mean)), NewMatrix(len(s.y), len(s.mean))
	const atOnce = panelDepth // rows, so that X is never copied whole
	for first := 0; first < len(s.x); first += atOnce {
		end := min(first+atOnce, len(s.x))
		columns := s.x[first:end].Less(s.mean).T()
		columns.AddLowerGram(s.product, 1)
		s.right.AddProduct(1, s.y.Columns(first, end), columns)
	}
	for j, row := range s.product {
		s.trace += row[j]
	}
}

// formDual centres XXᵀ. That leaves it no variance along the constant, so it is given the mean eigenvalue there.
func (s *system) formDual(gram Matrix, shared bool) {
	s.dual, s.product = true, gram.Rows(s.rows)
	s.mean = s.product.Mean()
	if shared || len(s.rows) < len(gram) {
		for i, row := range s.product {
			s.product[i] = Pick(row, s.rows)
		}
	}
	n, mean := float64(len(s.rows)), Pick(s.mean, s.rows)
	grand := floats.Sum(mean) / n
	for i, row := range s.product {
		s.trace += row[i] - grand
	}
	s.trace = max(s.trace, 0)
	for i, row := range s.product {
		floats.Sub(row, mean)
		floats.AddConst(grand-mean[i]+s.trace/n/n, row)
	}
	s.right = s.y
}

// Rule is a fitted linear model.
type Rule struct {
	Weights    Matrix // [target][feature]
	Intercepts []float64
}

// Apply predicts some rows.
func (r Rule) Apply(x Matrix) Matrix {
	y := Product(x, r.Weights)
	for _, row := range y {
		floats.Add(row, r.Intercepts)
	}
	return y
}

// Solve fits each target with one α.
func (s *Squares) Solve(alpha float64) (Rule, error) {
	rule, _, err := s.CrossValidate(alpha, nil)
	return rule, err
}

// CrossValidate is Solve, and also gives each target's sum of squared errors when each group of rows is predicted by a
// fit on the others. groups names each row's. In those fits alone, a few blanks count as the mean.
func (s *Squares) CrossValidate(alpha float64, groups []int) (Rule, []float64, error) {
	targets := len(s.labels.Mean)
	rule, losses := Rule{make(Matrix, targets), slices.Clone(s.labels.Mean)}, make([]float64, targets)
	for _, sys := range s.systems {
		f, err := sys.factorise(alpha)
		if err == nil && groups != nil {
			err = f.leaveOut(groups, losses)
		}
		if err == nil {
			err = f.fillBlanks(rule.Intercepts)
		}
		if err != nil {
			return Rule{}, nil, err
		}
		for i, weights := range f.weights(s.labels.Centred.Width()) {
			rule.Weights[sys.targets[i]] = weights
			rule.Intercepts[sys.targets[i]] -= floats.Dot(weights, sys.mean)
		}
	}
	if s.x != nil {
		rule.Weights = s.x.Combine(rule.Weights)
	}
	return rule, losses, nil
}
