//go:build goexperiment.simd

package cpu

import (
	"simd"
	"unsafe"
)

// Images is a batch of images, [image, y, x, channel], with a row of its matrix for each pixel. Kernels read and write
// a pixel's channels in whole vectors, and products in whole panels, for which the rows need room.
type Images struct {
	Matrix
	Height, Width int
}

// Count is the number of images.
func (m Images) Count() int { return m.Rows / (m.Height * m.Width) }

func (m Images) has(y, x int) bool { return y >= 0 && y < m.Height && x >= 0 && x < m.Width }

// from returns the numbers from a pixel's first on.
func (m Images) from(image, y, x int) []float32 {
	return m.Data[((image*m.Height+y)*m.Width+x)*m.Stride:]
}

// pixel returns a pixel's address, or that of outside if the image has no such pixel.
func (m *Images) pixel(image, y, x int, outside unsafe.Pointer) unsafe.Pointer {
	if !m.has(y, x) {
		return outside
	}
	return address(m.from(image, y, x), wholeVectors(m.Columns))
}

// MaxPool sets each pixel of y to the maximum of x under a window.
func MaxPool(y, x Images, w Window) {
	under := make([]unsafe.Pointer, 0, w.Side*w.Side)
	for pixel := range y.Rows {
		image, top, left := w.place(y, pixel)
		under = under[:0]
		for row := max(top, 0); row < min(top+w.Side, x.Height); row++ {
			for column := max(left, 0); column < min(left+w.Side, x.Width); column++ {
				under = append(under, x.pixel(image, row, column, nil))
			}
		}
		maximum(address(y.Data[pixel*y.Stride:], wholeVectors(y.Columns)), under, y.Columns)
	}
}

// place says where the window lies for a pixel of the result.
func (w Window) place(y Images, pixel int) (image, top, left int) {
	row := pixel / y.Width
	return row / y.Height, row%y.Height*w.Stride - w.Pad, pixel%y.Width*w.Stride - w.Pad
}

func maximum(to unsafe.Pointer, pixels []unsafe.Pointer, n int) {
	var top simd.Float32s
	for i := 0; i < n; i += top.Len() {
		top = load(pixels[0], i)
		for _, pixel := range pixels[1:] {
			top = top.Max(load(pixel, i))
		}
		store(to, i, top)
	}
	Rest()
}

// Sum sets y to a + b, and then takes ReLU if asked to.
func Sum(y, a, b Matrix, relu bool) {
	var v simd.Float32s
	n := wholeVectors(y.Columns)
	for row := range y.Rows {
		to := address(y.Data[row*y.Stride:], n)
		first, second := address(a.Data[row*a.Stride:], n), address(b.Data[row*b.Stride:], n)
		for i := 0; i < n; i += v.Len() {
			store(to, i, rectified(load(first, i).Add(load(second, i)), relu))
		}
	}
	Rest()
}

// rectified is x, or its ReLU, which keeps NaN.
func rectified(x simd.Float32s, relu bool) simd.Float32s {
	if !relu {
		return x
	}
	var zero simd.Float32s
	return zero.IfElse(x.Less(zero), x)
}

// SumRows sets sums, which has room for whole vectors, to a multiple of the sum of x's rows.
func SumRows(sums []float32, x Matrix, times float32) {
	n := wholeVectors(x.Columns)
	factor, to := simd.BroadcastFloat32s(times), address(sums, n)
	from := address(x.Data, (x.Rows-1)*x.Stride+n)
	clear(sums[:n])
	for row := range x.Rows {
		for i := 0; i < n; i += factor.Len() {
			store(to, i, load(to, i).Add(load(from, row*x.Stride+i)))
		}
	}
	for i := 0; i < n; i += factor.Len() {
		store(to, i, load(to, i).Mul(factor))
	}
	Rest()
}

// WherePositive sets dx to a multiple of dy where y is above 0, and to 0 elsewhere: ReLU's gradient, on whole vectors.
func WherePositive(dx, dy, y []float32, times float32) {
	var zero simd.Float32s
	factor := simd.BroadcastFloat32s(times)
	to, above, passed := address(dx, len(y)), address(dy, len(y)), address(y, len(y))
	for i := 0; i < len(y); i += zero.Len() {
		store(to, i, load(above, i).Mul(factor).Masked(load(passed, i).Greater(zero)))
	}
	Rest()
}
