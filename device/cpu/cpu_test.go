package cpu

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

var random = rand.New(rand.NewPCG(1, 2))

func noise(arena *Arena, rows, columns int) Matrix {
	m := arena.Matrix(rows, columns)
	for i := range m.Data {
		m.Data[i] = float32(random.NormFloat64())
	}
	return m
}

func transposed(m Matrix) Matrix {
	t := Dense(make([]float32, m.Rows*m.Columns), m.Columns, m.Rows)
	for i := range m.Rows {
		for j, x := range m.Row(i) {
			t.Row(j)[i] = x
		}
	}
	return t
}

func dot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

func near(t *testing.T, what any, got float32, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= tolerance) {
		t.Fatalf("%v: got %v, want %v", what, got, want)
	}
}

func gelu(x float64) float64 { return x * (1 + math.Erf(x/math.Sqrt2)) / 2 }

func TestProductsOfAnyShapeAreRightAndKeepRowsApart(t *testing.T) {
	for round := range 200 {
		var arena Arena
		rows, depth, columns := 1+round%40, 1+random.IntN(20), 1+random.IntN(70)
		if round%25 == 0 {
			rows, depth = rows+blockRows, depth+round%2*2*blockDepth
		}
		a, bT, start := noise(&arena, rows, depth), noise(&arena, columns, depth), noise(&arena, rows, columns)
		b, c := arena.Packed(depth, columns), arena.Matrix(rows, columns)
		if b.SetTransposed(bT); round%2 == 0 {
			b.Set(transposed(bT))
		}
		p := Product{Accumulate: round%3 == 0, Transposed: random.IntN(2) == 0, Then: Activation(random.IntN(3))}
		if round%3 == 1 {
			p.Bias = start.Data[:Padded(columns)]
		}
		multiply := func(c Matrix, first int) {
			copy(c.Data, start.Data[first*start.Stride:])
			given := a.SliceRows(first, c.Rows)
			if p.Transposed {
				given = transposed(given)
			}
			p.Multiply(c, given, b)
		}
		multiply(c, 0)
		what, alone := fmt.Sprint(rows, depth, columns, p.Then), arena.Matrix(1, columns)
		for i := range rows {
			for j, got := range c.Row(i) {
				want := dot(a.Row(i), bT.Row(j)) + float64([]float32{start.Row(i)[j], start.Data[j], 0}[round%3])
				near(t, what, got, []float64{want, max(want, 0), gelu(want)}[p.Then], 1e-6*float64(depth+2))
			}
			if beyond := i*c.Stride + Padded(columns); c.Data[beyond] != start.Data[beyond] {
				t.Fatalf("%s: row %d was written past its last panel", what, i)
			}
			multiply(alone, i)
			if !slices.Equal(alone.Row(0), c.Row(i)) {
				t.Fatalf("%s: row %d has other bits when it is alone", what, i)
			}
		}
	}
}

func TestActivationsAreExactAndKeepANaN(t *testing.T) {
	var arena Arena
	one, inputs := NewPacked(1, 1), []float32{-1e30, 1e30}
	one.Data[0] = 1
	for x := float32(-12); x < 12; x += 0.003 {
		inputs = append(inputs, x)
	}
	out := arena.Matrix(len(inputs), 1)
	Product{Then: GELU}.Multiply(out, Dense(inputs, len(inputs), 1), one)
	for i, x := range inputs {
		want := gelu(float64(x))
		near(t, x, out.Row(i)[0], want, 2e-7*(1+math.Abs(want)))
	}
	for _, then := range []Activation{ReLU, GELU} {
		Product{Then: then}.Multiply(out, Dense([]float32{float32(math.NaN())}, 1, 1), one)
		if !math.IsNaN(float64(out.Data[0])) {
			t.Errorf("activation %d makes %v of NaN", then, out.Data[0])
		}
	}
}

func TestNormScaleAndAdd(t *testing.T) {
	var arena Arena
	for width := 2; width < 100; width++ {
		x, y, own := noise(&arena, 2, width), arena.Matrix(2, width), noise(&arena, 3, width)
		gain, bias, ones := own.Row(0), own.Row(1), slices.Repeat([]float32{1}, width)
		Add(x, Matrix{slices.Repeat([]float32{30}, width), 2, width, 0})
		Norm(y, x, gain, bias, 0.5)
		Scale(y, own.Row(2))
		Add(y, own)
		for i := range x.Rows {
			mean := dot(x.Row(i), ones) / float64(width)
			sd := math.Sqrt(dot(x.Row(i), x.Row(i))/float64(width) - mean*mean + 0.5)
			for j, got := range y.Row(i) {
				normed := (float64(x.Row(i)[j])-mean)/sd*float64(gain[j]) + float64(bias[j])
				near(t, width, got, normed*float64(own.Row(2)[j])+float64(own.Row(i)[j]), 1e-4)
			}
		}
	}
}

func TestAttendIsASoftmaxOverTheKeysThatThereAre(t *testing.T) {
	for keys := 1; keys < 140; keys += 3 {
		var arena Arena
		queries, width, scale := 1+random.IntN(2*attendRows), 1+random.IntN(40), []float64{0.3, 30}[keys%2]
		q, k, vT := noise(&arena, queries, width), noise(&arena, keys, width), noise(&arena, width, keys+5)
		packedKeys, values, y := arena.Packed(width, keys), arena.Packed(keys+5, width), arena.Matrix(queries, width)
		packedKeys.SetTransposed(k)
		values.SetTransposed(vT)
		Attend(&arena, y, q, packedKeys, values, float32(scale))
		for i := range queries {
			scores, shares, sum := make([]float64, keys), make([]float32, keys), 0.0
			for j := range scores {
				scores[j] = scale * dot(q.Row(i), k.Row(j))
			}
			top := slices.Max(scores)
			for j, score := range scores {
				shares[j] = float32(math.Exp(score - top))
				sum += float64(shares[j])
			}
			for j, got := range y.Row(i) {
				near(t, keys, got, dot(shares, vT.Row(j))/sum, 1e-5*scale)
			}
		}
	}
}

func TestNarrowerVectorsGiveTheSame(t *testing.T) {
	if !Tuned() || strings.Contains(os.Getenv("GODEBUG"), "cpu.") {
		return
	}
	for _, setting := range []string{"cpu.avx512f=off", "cpu.avx2=off"} {
		cmd := exec.Command(os.Args[0])
		cmd.Env = append(os.Environ(), "GODEBUG="+setting)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", setting, err, out)
		}
	}
}
