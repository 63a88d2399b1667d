package linear

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// factored is a system with product + αI = LLᵀ.
//
// Its residuals are My, with M = own·I + scale·BBᵀ - flat·11ᵀ. A row of B is L⁻¹ times the centred row of X, or in the
// dual form times that of I. A fit that leaves out the rows S misses their labels by (M_SS)⁻¹(My)_S.
type factored struct {
	*system
	l                Cholesky
	own, scale, flat float64
	half             Matrix // L⁻¹ right = yB
	b                Matrix // the rows of B that have been asked for
}

func (s *system) factorise(alpha float64) (*factored, error) {
	alpha = max(alpha, leastAlpha*s.trace)
	a := s.space.factor.dirty(len(s.product), len(s.product))
	for i, row := range a {
		copy(row, s.product[i][:i+1])
		row[i] += alpha
	}
	l, ok := Factorise(a)
	if !ok {
		return nil, errSingular
	}
	n := float64(len(s.rows))
	f := &factored{system: s, l: l, own: 1, scale: -1, flat: 1 / n, half: s.right.Clone(), b: make(Matrix, len(s.rows))}
	if s.dual {
		f.own, f.scale, f.flat = 0, alpha, alpha/(alpha+s.trace/n)/n
	}
	l.Forward(f.half)
	return f, nil
}

// need works out some rows of B, given in order. Any later call must ask for none but those.
func (f *factored) need(rows []int) {
	rows = slices.DeleteFunc(rows, func(i int) bool { return f.b[i] != nil })
	b := f.space.b.dirty(len(rows), len(f.l))
	for i, row := range rows {
		f.b[row] = b[i]
		if f.dual {
			clear(f.b[row])
			f.b[row][row] = 1
		} else {
			floats.SubTo(f.b[row], f.x[row], f.mean)
		}
	}
	f.l.Forward(b)
}

// misses returns, for a range of the targets, by how much a fit without some rows falls short of their labels.
func (f *factored) misses(rows []int, from, to int) (Matrix, error) {
	b := f.b.Rows(rows)
	first := 0
	if f.dual { // B is triangular
		first = slices.Min(rows)
	}
	products := Product(slices.Concat(b, f.half[from:to]).Columns(first, b.Width()), b.Columns(first, b.Width()))
	m, residuals := products[:len(b)], products[len(b):]
	for i, row := range m {
		floats.Scale(f.scale, row)
		floats.AddConst(-f.flat, row)
		row[i] += f.own
	}
	for t, row := range residuals {
		for i := range row {
			row[i] = f.scale*row[i] + f.own*f.y[from+t][rows[i]]
		}
	}
	l, ok := Factorise(m)
	if !ok {
		return nil, errSingular
	}
	l.Solve(residuals)
	return residuals, nil
}

// leaveOut adds the squared misses of each group to its target's loss. One group alone cannot be left out.
func (f *factored) leaveOut(groups []int, losses []float64) error {
	f.need(Count(len(f.rows)))
	members := make([][]int, slices.Max(groups)+1)
	for i, row := range f.rows {
		members[groups[row]] = append(members[groups[row]], i)
	}
	for _, rows := range members {
		if len(rows) == 0 || len(rows) == len(f.rows) {
			continue
		}
		misses, err := f.misses(rows, 0, len(f.targets))
		if err != nil {
			return err
		}
		for t, target := range f.targets {
			for i, miss := range misses[t] {
				if _, blank := slices.BinarySearch(f.blank[t], rows[i]); !blank {
					losses[target] += miss * miss
				}
			}
		}
	}
	return nil
}

// fillBlanks moves each blank label from 0 to what the fit without the blanks predicts, which moves the mean too.
func (f *factored) fillBlanks(means []float64) error {
	f.need(slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.blank...)))))
	for t, rows := range f.blank {
		if len(rows) == 0 {
			continue
		}
		misses, err := f.misses(rows, t, t+1)
		if err != nil {
			return err
		}
		for i, miss := range misses[0] {
			floats.AddScaled(f.half[t], -miss, f.b[rows[i]])
			means[f.targets[t]] -= miss / float64(len(f.rows))
		}
	}
	return nil
}

// weights ends the solving, and returns [target][feature]. In the dual form, a feature is one of all the rows, which
// are not only the system's.
func (f *factored) weights(rows int) Matrix {
	f.l.Backward(f.half)
	if !f.dual {
		return f.half
	}
	dual := NewMatrix(len(f.half), rows)
	for t, solved := range f.half {
		mean := floats.Sum(solved) / float64(len(solved)) // without it they sum to zero, so X needs no centring
		for i, row := range f.rows {
			dual[t][row] = solved[i] - mean
		}
	}
	return dual
}
