package cpu

import (
	"math"
	"unsafe"
)

// kernelSet is the inner loops for one kind of processor. Lengths count whole panels.
type kernelSet struct {
	panel int
	// gelu applies GELU to a panel's width of some rows, which are stride bytes apart.
	gelu func(x unsafe.Pointer, rows, stride int)
	// exponentiate sets x to 2^(scale (x - max x)), and returns the sum.
	exponentiate func(x []float32, scale float32) float32
	// moments returns the sum of x - centre, and that of its squares.
	moments func(x []float32, centre float32) (sum, squares float32)
	// affine sets y to (x + shift) scale gain + bias. The gain and the bias may be nil.
	affine func(y, x, gain, bias []float32, shift, scale float32)
}

// whole is how many of n floats fill whole panels.
func whole(n int) int { return n &^ (Panel - 1) }

func moments(x []float32, centre float32) (sum, squares float32) {
	n := whole(len(x))
	sum, squares = plainMoments(x[n:], centre)
	if n == 0 {
		return sum, squares
	}
	more, moreSquares := vectors.moments(x[:n], centre)
	return sum + more, squares + moreSquares
}

func affine(y, x, gain, bias []float32, shift, scale float32) {
	y, n := y[:len(x)], whole(len(x))
	if gain != nil && len(gain) < len(x) || bias != nil && len(bias) < len(x) {
		panic("cpu: a row is longer than its gain or its bias")
	}
	if n > 0 {
		vectors.affine(y, x[:n], gain, bias, shift, scale)
	}
	if n < len(x) {
		plainAffine(y[n:], x[n:], gain[min(n, len(gain)):], bias[min(n, len(bias)):], shift, scale)
	}
}

// Norm sets each row of y to gain (x - mean) / sqrt(variance + ε) + bias.
func Norm(y, x Matrix, gain, bias []float32, epsilon float32) {
	width := float32(x.Columns)
	for i := range x.Rows {
		sum, _ := moments(x.Row(i), 0)
		mean := sum / width
		_, squares := moments(x.Row(i), mean)
		affine(y.Row(i), x.Row(i), gain, bias, -mean, 1/float32(math.Sqrt(float64(squares/width+epsilon))))
	}
}

// Add adds to y as many of x's rows as it has.
func Add(y, x Matrix) {
	for i := range y.Rows {
		affine(y.Row(i), y.Row(i), nil, x.Row(i), 0, 1)
	}
}

// Scale multiplies each column by its gain.
func Scale(x Matrix, gain []float32) {
	for i := range x.Rows {
		affine(x.Row(i), x.Row(i), gain, nil, 0, 1)
	}
}

// Exponentiate sets x to exp(scale (x - max x)), and returns the sum. The slice needs room for whole panels.
func Exponentiate(x []float32, scale float32) (sum float32) {
	return vectors.exponentiate(pad(x), scale*math.Log2E)
}

// pad extends scores to whole panels, with some that get no share of a softmax.
func pad(x []float32) []float32 {
	padded := x[:Padded(len(x))]
	for i := len(x); i < len(padded); i++ {
		padded[i] = -math.MaxFloat32
	}
	return padded
}

// attendRows is how many queries' scores are held at a time, in the second cache.
const attendRows = 36

// Attend sets y to softmax(scale q keys) values, where the keys are columns and the values rows. There may be more
// values than keys. It writes whole panels, as Multiply does.
func Attend(scratch *Arena, y, q Matrix, keys, values Packed, scale float32) {
	defer scratch.Release(scratch.Mark())
	height := evenPart(q.Rows, attendRows)
	scores := scratch.Matrix(height, keys.Columns)
	var sums [attendRows]float32
	padding := scratch.Floats(Padded(keys.Columns)) // a bias, as a row that is padded later is slow to read
	clear(padding)
	pad(padding[:keys.Columns])
	for first := 0; first < q.Rows; first += height {
		scores.Rows = min(height, q.Rows-first)
		Product{Bias: padding}.Multiply(scores, q.SliceRows(first, scores.Rows), keys)
		for i := range scores.Rows {
			sums[i] = vectors.exponentiate(scores.Row(i)[:len(padding)], scale*math.Log2E)
		}
		out := y.SliceRows(first, scores.Rows)
		Product{}.Multiply(out, scores, values)
		for i := range out.Rows {
			affine(out.Row(i), out.Row(i), nil, nil, 0, 1/sums[i])
		}
	}
}
