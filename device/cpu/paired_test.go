package cpu

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

// paired packs a transposed matrix for paired products, on any processor that can run them.
func paired(t *testing.T, bT Matrix) Packed {
	if Panel != maxPanel {
		t.Skip("paired products need AVX-512")
	}
	b := NewPacked(bT.Columns, bT.Rows)
	b.SetTransposed(bT)
	b.pair()
	return b
}

// unruly gives the rows sizes from 1e-6 to 1e6. Some are all 0, some all positive, and some have one huge number.
func unruly(arena *Arena, rows, columns int) Matrix {
	m := noise(arena, rows, columns)
	for i := range rows {
		row, size, kind := m.Row(i), float32(math.Pow(10, 12*random.Float64()-6)), random.IntN(6)
		for j, x := range row {
			row[j] = size * []float32{0, x * x, x, x, x, x}[kind]
		}
		if kind == 2 {
			row[random.IntN(columns)] *= 1000
		}
	}
	return m
}

func TestPairedProductsAreRightAtAnyScaleAndKeepRowsApart(t *testing.T) {
	for round := range 60 {
		var arena Arena
		rows, depth, columns := 1+round%20, leastPaired+depthStep*random.IntN(30), 1+random.IntN(70)
		if round%10 == 0 {
			rows, depth = rows+blockRows, pairedDepth+depthStep*(round/10)
		}
		a, bT, start := unruly(&arena, rows, depth), unruly(&arena, columns, depth), noise(&arena, rows, columns)
		b, c, alone := paired(t, bT), arena.Matrix(rows+1, columns), arena.Matrix(1, columns)
		p := Product{Accumulate: round%3 == 0, Then: Activation(random.IntN(3))}
		if round%3 == 1 {
			p.Bias = start.Data[:Padded(columns)]
		}
		copy(c.Data, start.Data)
		below := slices.Clone(c.Row(rows))
		p.Multiply(c, a, b)
		what := fmt.Sprint(rows, depth, columns, p.Then)
		if !slices.Equal(c.Row(rows), below) {
			t.Fatalf("%s: a tile's spare row was stored", what)
		}
		for i := range rows {
			for j, got := range c.Row(i) {
				want := dot(a.Row(i), bT.Row(j)) + float64([]float32{start.Row(i)[j], start.Data[j], 0}[round%3])
				lengths := math.Sqrt(dot(a.Row(i), a.Row(i)) * dot(bT.Row(j), bT.Row(j)))
				near(t, what, got, []float64{want, max(want, 0), gelu(want)}[p.Then], 1e-6*(lengths+math.Abs(want)))
			}
			copy(alone.Data, start.Row(i))
			if p.Multiply(alone, a.SliceRows(i, 1), b); !slices.Equal(alone.Row(0), c.Row(i)) {
				t.Fatalf("%s: row %d has other bits when it is alone", what, i)
			}
		}
	}
}

func TestAPairedProductErrsLittleMoreThanAPlainOne(t *testing.T) {
	var arena Arena
	a, bT := noise(&arena, 40, 384), noise(&arena, 64, 384)
	plain, c := NewPacked(384, 64), arena.Matrix(40, 64)
	plain.SetTransposed(bT)
	squaredError := func(b Packed) (sum float64) {
		Product{}.Multiply(c, a, b)
		for i := range c.Rows {
			for j, got := range c.Row(i) {
				sum += math.Pow(float64(got)-dot(a.Row(i), bT.Row(j)), 2)
			}
		}
		return sum
	}
	ratio := math.Sqrt(squaredError(paired(t, bT)) / squaredError(plain))
	if t.Logf("%.2f times the error", ratio); ratio > 2 {
		t.Fail()
	}
}

func TestAPairedProductKeepsANaNToItsRow(t *testing.T) {
	var arena Arena
	a, b, c := noise(&arena, 2, leastPaired), paired(t, noise(&arena, 1, leastPaired)), arena.Matrix(2, 1)
	for _, bad := range []float64{math.NaN(), math.Inf(1), 1e30} { // the last one's square is too large
		a.Data[7] = float32(bad)
		Product{Then: ReLU}.Multiply(c, a, b)
		if first, second := float64(c.Row(0)[0]), c.Row(1)[0]; !math.IsNaN(first) || !(second < 100) {
			t.Errorf("%v gives %v, and %v in the next row", bad, first, second)
		}
	}
}
