package inputs

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/traitfold/traitfold/job"
)

// shapes makes the i-th cell of each kind of column.
var shapes = map[string]func(i int, random *rand.Rand) float64{
	"normal":   func(_ int, r *rand.Rand) float64 { return 3 + r.NormFloat64() },
	"tiny":     func(_ int, r *rand.Rand) float64 { return 1e-30 * r.NormFloat64() },
	"tailed":   func(_ int, r *rand.Rand) float64 { return math.Exp(1.5*r.NormFloat64()) / 10 },
	"rating":   func(_ int, r *rand.Rand) float64 { return float64(1 + r.IntN(9)) },
	"0/1":      func(i int, _ *rand.Rand) float64 { return float64(i % 2) },
	"rare":     func(i int, _ *rand.Rand) float64 { return float64(i / 198) },
	"once":     func(i int, _ *rand.Rand) float64 { return float64(i / 199) },
	"sparse":   func(_ int, r *rand.Rand) float64 { return max(0, r.NormFloat64()-1.5) },
	"two ends": func(i int, r *rand.Rand) float64 { return float64(i/180) + r.Float64()/1e4 },
	"tf-idf":   func(i int, _ *rand.Rand) float64 { return map[int]float64{3: 0.01, 9: 0.02, 50: 0.9}[i] },
	"constant": func(int, *rand.Rand) float64 { return 0.1 },
}

func columnOf(shape string) []float64 {
	random, values := rand.New(rand.NewPCG(1, 2)), make([]float64, 200)
	for i := range values {
		values[i] = shapes[shape](i, random)
	}
	return values
}

// standardised fits on a column's first train cells, and scales them all.
func standardised(values []float64, train int) []float64 {
	values = slices.Clone(values)
	rows := slices.Collect(slices.Chunk(values, 1))
	mean, factor, limits := Fit(rows[:train])
	for _, row := range rows {
		Apply(row, mean, factor, limits)
	}
	return values
}

func TestAWildCellIsAnEmptyCell(t *testing.T) {
	for shape := range shapes {
		for _, wild := range [][]float64{
			{-999}, {1e200}, {-math.MaxFloat64}, {math.Inf(1)}, {-999, 1e200}, slices.Repeat([]float64{-999}, 30),
		} {
			binary := shape == "rare" || shape == "once" || shape == "0/1"
			if len(wild) > 1 && shape == "constant" || len(wild) == 2 && binary {
				continue // too few other values to tell which are meant
			}
			empty := slices.Repeat([]float64{math.NaN()}, len(wild))
			for _, train := range []int{200, 200 + len(wild)} {
				got := standardised(slices.Concat(columnOf(shape), wild), train)
				if !floats.EqualApprox(got, standardised(slices.Concat(columnOf(shape), empty), train), 1e-12) {
					t.Errorf("%s with %d of %v, fitted on %d", shape, len(wild), wild[0], train)
				}
			}
		}
	}
}

func TestOrdinaryColumnsKeepTheirOrderAndGetUnitSD(t *testing.T) {
	for shape := range shapes {
		values := columnOf(shape)
		got, order := standardised(values, len(values)), make([]int, len(values))
		want := 1.0
		if shape == "constant" {
			want = 0
		}
		if mean, sd := stat.PopMeanStdDev(got, nil); !(math.Abs(mean) < 1e-12 && math.Abs(sd-want) < 1e-12) {
			t.Errorf("%s: the mean is %v and the SD %v", shape, mean, sd)
		}
		floats.Argsort(values, order)
		if !slices.IsSortedFunc(order, func(a, b int) int { return int(math.Copysign(1, got[a]-got[b])) }) {
			t.Errorf("%s: a value was taken for wild", shape)
		}
	}
}

func TestAnyNumbersComeOutBounded(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		odd := rapid.SampledFrom([]float64{0, 1, math.NaN(), math.Inf(-1), math.MaxFloat64, -math.MaxFloat64, 5e-324})
		values := rapid.SliceOfN(rapid.OneOf(rapid.Float64(), odd), 1, 30).Draw(r, "values")
		for _, z := range standardised(values, rapid.IntRange(1, len(values)).Draw(r, "train")) {
			if !(math.Abs(z) < 100) {
				r.Fatalf("got %v", z)
			}
		}
	})
}

func TestWildCellsAreNamedInAFewLines(t *testing.T) {
	random, table := rand.New(rand.NewPCG(1, 2)), job.Table{}
	for j := range 400 {
		table.Columns = append(table.Columns, fmt.Sprint("x", j))
	}
	for i := range 200 {
		row := []float64{shapes["rare"](i, random)}
		for range 399 {
			row = append(row, math.Exp(random.NormFloat64()))
		}
		table.Samples, table.Values = append(table.Samples, fmt.Sprint("s", i)), append(table.Values, row)
	}
	if got := FindWild(table).Warnings("f.csv"); got != nil {
		t.Errorf("heavy tails gave %q", got)
	}
	table.Values[7][0] = -999
	want := "f.csv: sample s7, column x0: -999 is far outside the column's range of 0 to 1"
	if got := FindWild(table).Warnings("f.csv"); len(got) != 2 || got[0] != want {
		t.Errorf("got %q", got)
	}
	table.Values[9] = slices.Repeat([]float64{1e200}, 400)
	if got := FindWild(table).Warnings("f.csv"); len(got) != 4 || !strings.Contains(got[3], "397 more columns") {
		t.Errorf("got %q", got)
	}
}

func TestTheFenceIsThatOfTheSortedColumn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var c column
		n, zeros, tail, shift := 1+random.IntN(40), random.Float64(), 3*random.Float64(), random.IntN(3)
		c.reset(n)
		for range n {
			if random.Float64() > zeros {
				c.set(math.Round(math.Exp(tail*random.NormFloat64())) - float64(shift))
			}
		}
		limits, reach := c.fence()
		if want, wantReach := c.sortedFence(); limits != want || reach != wantReach {
			t.Fatalf("%v and %d zeros: got %v and %v, want %v and %v", c.values, c.zeros, limits, reach, want, wantReach)
		}
	}
}

func TestRowsWithoutTheirZerosAreStandardisedAlike(t *testing.T) {
	random, names := rand.New(rand.NewPCG(1, 2)), slices.Sorted(maps.Keys(shapes))
	sparse := &job.Sparse{}
	for j := range 150 {
		sparse.Columns = append(sparse.Columns, fmt.Sprint("x", j))
	}
	for i := range 200 {
		row := make([]float64, len(sparse.Columns))
		for j := range row {
			row[j] = []float64{-999, math.NaN(), shapes[names[j%len(names)]](i, random)}[min(2, random.IntN(300))]
		}
		sparse.Samples = append(sparse.Samples, fmt.Sprint("s", i))
		sparse.Rows = append(sparse.Rows, job.NonZero(row, make([]int32, len(row))))
	}
	scaler, raw, err := FitAll(&job.Data{Sparse: sparse}, sparse.Samples)
	if err != nil {
		t.Fatal(err)
	}
	got, want := scaler.Dense(raw), sparse.Dense().Values
	mean, factor, limits := Fit(want)
	for i, row := range want {
		if Apply(row, mean, factor, limits); !slices.Equal(got[i], row) {
			t.Fatalf("row %d is %v, want %v", i, got[i], row)
		}
	}
}
