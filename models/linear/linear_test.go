package linear

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/traitfold/traitfold/job"
)

func normal(random *rand.Rand, rows, columns int) Matrix {
	m := NewMatrix(rows, columns)
	for _, row := range m {
		for j := range row {
			row[j] = random.NormFloat64()
		}
	}
	return m
}

func dense(m Matrix) *mat.Dense { return mat.NewDense(len(m), m.Width(), slices.Concat(m...)) }

func TestProductsAndInversesMatchGonum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range [][3]int{{1, 1, 1}, {2, 5, 3}, {7, 4, 9}, {49, 50, 513}, {131, 2, 1030}} {
		a, b := normal(random, size[0], size[2]), normal(random, size[1], size[2])
		var product, gram, inverse mat.Dense
		product.Mul(dense(a), dense(b).T())
		gram.Mul(dense(a), dense(a.T()))
		l, ok := Factorise(Gram(a))
		if err := inverse.Inverse(&gram); err != nil || !ok {
			t.Fatal(err, ok)
		}
		solved, inverted := NewMatrix(len(a), len(a)), NewMatrix(len(a), len(a))
		for i, row := range solved {
			row[i] = 1
		}
		l.Solve(solved[:1])
		l.Solve(solved[1:])
		l.AddLowerInverse(inverted, &Room{})
		inverted.Mirror()
		for i, got := range []Matrix{Product(a, b), b.T().Combine(a), Gram(a), inverted, solved} {
			if !mat.EqualApprox(dense(got), []*mat.Dense{&product, &product, &gram, &inverse, &inverse}[i], 1e-10) {
				t.Errorf("size %v: result %d differs", size, i)
			}
		}
	}
	if _, ok := Factorise(Matrix{{1, 2}, {2, 1}}); ok {
		t.Error("an indefinite matrix was factorised")
	}
}

func TestASparseBlockIsItsMatrix(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range [][2]int{{1, 1}, {7, 9}, {101, 2*sparseDepth + 3}} {
		n, width := size[0], size[1]
		x, sparse := normal(random, n, width), Sparse{Width: width}
		for i, row := range x {
			for j := range row {
				if random.IntN(4) >= i%5 { // rows from empty to full
					row[j] = 0
				}
			}
			sparse.Rows = append(sparse.Rows, job.NonZero(slices.Clone(row), make([]int32, width)))
		}
		b, weights := normal(random, 50, width), normal(random, 3, n)
		results := func(x Block) []float64 {
			gram := NewMatrix(n, n)
			x.AddLowerGram(gram, 0.5)
			gram.Mirror()
			single := Matrix{x.Mean(), {x.Spread(b[0])}, x.Some([]int{0, n - 1}).Row(1)}
			return slices.Concat(slices.Concat(gram, x.Times(b), x.Combine(weights), single)...)
		}
		if !floats.EqualApprox(results(sparse), results(x), 1e-11) {
			t.Errorf("they differ at %d by %d", n, width)
		}
	}
}

// byTheBook solves the normal equations on the rows that are kept, and predicts all rows.
func byTheBook(x Matrix, y []float64, keep func(row int) bool, alpha float64) []float64 {
	rows := slices.DeleteFunc(Count(len(x)), func(i int) bool { return !keep(i) })
	mean, labels := x.Rows(rows).Mean(), Pick(y, rows)
	own, level := dense(x.Rows(rows).Less(mean)), floats.Sum(labels)/float64(len(rows))
	var a mat.Dense
	a.Mul(own.T(), own)
	for j := range mean {
		a.Set(j, j, a.At(j, j)+alpha)
	}
	var right, w, predicted mat.VecDense
	right.MulVec(own.T(), mat.NewVecDense(len(rows), labels))
	if err := w.SolveVec(&a, &right); err != nil {
		panic(err)
	}
	predicted.MulVec(dense(x.Less(mean)), &w)
	floats.AddConst(level, predicted.RawVector().Data)
	return predicted.RawVector().Data
}

func TestBlanksAndLeftOutGroupsAreAsIfFittedWithout(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), 0))
		n, alpha := rapid.IntRange(6, 60).Draw(r, "rows"), math.Pow(10, rapid.Float64Range(-2, 6).Draw(r, "power"))
		x, y := normal(random, n, rapid.IntRange(1, 60).Draw(r, "features")), normal(random, n, 4)
		groups := make([]int, n)
		for i, row := range y {
			groups[i] = i % 5
			for target, share := range []float64{0, 0.05, 0.2, 0.7} {
				if i > 1 && random.Float64() < share {
					row[target] = math.NaN()
				}
			}
		}
		squares, err := NewSquares(t.Context(), x, Centre(y))
		if err != nil {
			r.Fatal(err)
		}
		rule, losses, err := squares.CrossValidate(alpha, groups)
		if err != nil {
			r.Fatal(err)
		}
		for target, labels := range y.T() {
			want := byTheBook(x, labels, func(i int) bool { return !math.IsNaN(labels[i]) }, alpha)
			if got := rule.Apply(x).T()[target]; !floats.EqualApprox(got, want, 1e-9) {
				r.Fatalf("target %d: got %v, want %v", target, got, want)
			}
		}
		var want float64
		for group := range 5 {
			for i, p := range byTheBook(x, y.T()[0], func(i int) bool { return groups[i] != group }, alpha) {
				if groups[i] == group {
					want += (p - y[i][0]) * (p - y[i][0])
				}
			}
		}
		if !(math.Abs(losses[0]/want-1) < 1e-8) {
			r.Fatalf("the loss is %v, want %v", losses[0], want)
		}
	})
}

func BenchmarkInverse(b *testing.B) {
	gram := Gram(normal(rand.New(rand.NewPCG(1, 2)), 400, 500))
	for b.Loop() {
		l, _ := Factorise(gram.Clone())
		l.AddLowerInverse(NewMatrix(len(l), len(l)), &Room{})
	}
}

func BenchmarkGram(b *testing.B) {
	x := normal(rand.New(rand.NewPCG(1, 2)), 1000, 2000)
	for b.Loop() {
		Gram(x)
	}
}
