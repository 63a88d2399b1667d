//go:build goexperiment.simd

package kernels

import (
	"simd"
	"unsafe"

	"github.com/traitfold/traitfold/device/cpu"
)

// PooledConvolution is a 3x3 convolution with a bias, then ReLU and 2x2 max pooling. Its images are as Convolution's,
// of an even height, and a width that four divides. Out is at least four.
//
// It goes down a column of four pixels at a time, and halves the multiplications by Winograd's F(4, 3) along x: six
// pixels d give four of the result as Aᵀ [(G g) ⊙ (Bᵀ d)], where ⊙ is a matrix product for each of six terms.
type PooledConvolution struct {
	Height, Width, In, Out int

	choices []float32 // for each number of the last result, which of its 2x2 pixels gave it
}

const terms = cpu.Terms

// column holds a column's terms, [term, y, channel] of vectors, with a row of zeros above and below each. The three
// rows under a kernel are adjacent, so a term reads as a matrix whose rows overlap.
type column struct {
	data      []float32
	row, term int // strides
}

// columns divides the workspace among a column of inputs, one of outputs, and so many floats.
func (c *PooledConvolution) columns(w *Workspace, floats int) (in, out column, rest []float32) {
	size := func(channels int) int { return terms * (c.Height + 2) * channels * Lanes }
	scratch := w.floats(size(c.In) + size(c.Out) + floats)
	clear(scratch)
	in = column{scratch[:size(c.In)], c.In * Lanes, size(c.In) / terms}
	out = column{scratch[size(c.In):][:size(c.Out)], c.Out * Lanes, size(c.Out) / terms}
	return in, out, scratch[size(c.In)+size(c.Out):]
}

// from is a term's rows from y on, which may be -1.
func (c column) from(term, y int) matrix {
	return matrix{c.data[term*c.term+(y+1)*c.row:], c.row, Lanes}
}

// at is the address of row y of the first term.
func (c column) at(y int) unsafe.Pointer { return address(c.from(0, y).data, (terms-1)*c.term+c.row) }

// eachColumn visits the columns, with the number of the top left pixel in the images and in the pooled images.
func (c *PooledConvolution) eachColumn(pixels int, visit func(pixel, pooled int)) {
	for image := 0; image < pixels; image += c.Height * c.Width {
		for x := 0; x < c.Width; x += 4 {
			visit(image+x, image/4+x/2)
		}
	}
}

// eachShare visits the parts of G g: each row of the kernel that goes into a term, as [In, Out], and its share.
func (c *PooledConvolution) eachShare(kernel []float32, visit func(term, y int, tap []float32, share float32)) {
	for term, shares := range cpu.WinogradG {
		for tap := range 9 {
			if share := shares[tap%3]; share != 0 {
				visit(term, tap/3, kernel[tap*c.In*c.Out:][:c.In*c.Out], share)
			}
		}
	}
}

// sixPixels finds the pixels of a column's row, from its left neighbour to its right. Those outside the image are edge.
func (c *PooledConvolution) sixPixels(images, edge []float32, pixel int) (left, four, right unsafe.Pointer) {
	size := c.In * Lanes
	left, four, right = address(edge, size), address(images[pixel*size:], 4*size), address(edge, size)
	if pixel%c.Width > 0 {
		left = address(images[(pixel-1)*size:], size)
	}
	if (pixel+4)%c.Width > 0 {
		right = address(images[(pixel+4)*size:], size)
	}
	return left, four, right
}

// spread sets a column to Bᵀ d.
func (c *PooledConvolution) spread(in column, x []float32, pixel int) {
	for y := range c.Height {
		left, four, right := c.sixPixels(x, in.data, pixel+y*c.Width) // the column starts with zeros
		pixel := func(i int) unsafe.Pointer { return unsafe.Add(four, i*in.row*floatBytes) }
		cpu.ToTerms(in.at(y), in.term, &[terms]unsafe.Pointer{left, four, pixel(1), pixel(2), pixel(3), right}, in.row)
	}
}

// Forward sets y. The gradients are for the last call.
func (c *PooledConvolution) Forward(w *Workspace, y, x, kernel, bias []float32) {
	tap := c.In * c.Out
	in, out, mixed := c.columns(w, terms*3*tap) // [term, y, In, Out]
	c.eachShare(kernel, func(term, row int, from []float32, share float32) {
		addTimes(mixed[(term*3+row)*tap:], from, share)
	})
	if c.choices == nil {
		c.choices = new(Workspace).floats(len(y))
	}
	c.eachColumn(len(x)/in.row, func(pixel, pooled int) {
		c.spread(in, x, pixel)
		for top := 0; top < c.Height; top += tileRows { // a few rows at a time, which stay in the first cache
			rows := min(tileRows, c.Height-top)
			for term := range terms {
				b := noBias
				if term == cpu.SumTerm {
					b = matrix{bias, 0, 1}
				}
				w.multiply(shared, out.from(term, 0), in.from(term, top-1), matrix{mixed[term*3*tap:], c.Out, 1}, b, rows, c.Out, 3*c.In)
			}
			for row := 0; row < rows; row += 2 {
				at := (pooled + (top+row)*c.Width/4) * out.row
				pool(address(y[at:], 2*out.row), address(c.choices[at:], 2*out.row), out.at(row), out.row, out.term)
			}
		}
	})
}

// unpool sets a column to the gradient for its products.
func (c *PooledConvolution) unpool(out column, dy []float32, pooled int) {
	for row := range c.Height {
		at := (pooled + row/2*c.Width/2) * out.row
		fromPool(out.at(row), address(dy[at:], 2*out.row), address(c.choices[at:], 2*out.row), float32(row%2*2), out.row, out.term)
	}
}

// InputGradient sets dx.
func (c *PooledConvolution) InputGradient(w *Workspace, dx, dy, kernel []float32) {
	tap := c.In * c.Out
	in, out, rest := c.columns(w, c.In*Lanes+terms*3*tap)
	edge, turned := rest[:c.In*Lanes], rest[c.In*Lanes:] // [term, y reversed, Out, In]
	c.eachShare(kernel, func(term, row int, from []float32, share float32) {
		for i, value := range from {
			turned[(term*3+2-row)*tap+i%c.Out*c.In+i/c.Out] += value * share
		}
	})
	clear(dx)
	c.eachColumn(len(dx)/in.row, func(pixel, pooled int) {
		c.unpool(out, dy, pooled)
		for top := 0; top < c.Height; top += tileRows {
			rows := min(tileRows, c.Height-top)
			for term := range terms {
				w.multiply(shared, in.from(term, 0), out.from(term, top-1), matrix{turned[term*3*tap:], c.In, 1}, noBias, rows, c.In, 3*c.Out)
			}
			for row := range rows {
				left, four, right := c.sixPixels(dx, edge, pixel+(top+row)*c.Width)
				addFromTerms(left, four, right, in.at(row), in.row, in.term)
			}
		}
	})
}

// WeightGradients sets dk and db.
func (c *PooledConvolution) WeightGradients(w *Workspace, dk, db, x, dy []float32) {
	tap := c.In * c.Out
	in, out, rest := c.columns(w, c.Out*Lanes+(terms+1)*3*tap)
	sums, part, total := rest[:out.row], rest[out.row:][:3*tap], rest[out.row+3*tap:] // total is [term, y, In, Out]
	c.eachColumn(len(x)/in.row, func(pixel, pooled int) {
		c.spread(in, x, pixel)
		c.unpool(out, dy, pooled)
		for term := range terms {
			w.multiply(summed, matrix{part, 1, c.Out}, out.from(term, 0).transposed(), in.from(term, -1), noBias, c.Out, 3*c.In, c.Height)
			addTimes(total[term*3*tap:], part, 1)
		}
		for row := range c.Height {
			addTimes(sums, out.from(cpu.SumTerm, row).data[:out.row], 1)
		}
	})
	sumLanes(db, sums)
	clear(dk)
	c.eachShare(dk, func(term, row int, to []float32, share float32) {
		addTimes(to, total[(term*3+row)*tap:][:tap], share)
	})
}

// addFromTerms is the transpose of cpu.ToTerms, and adds to the pixels.
func addFromTerms(left, four, right, from unsafe.Pointer, n, term int) {
	two, plus4, minus4, minus5 := simd.BroadcastFloat32s(2), simd.BroadcastFloat32s(4), simd.BroadcastFloat32s(-4), simd.BroadcastFloat32s(-5)
	for i := 0; i < n; i += two.Len() {
		first, last := load(from, i), load(from, 5*term+i)
		a, b, c, d := load(from, term+i), load(from, 2*term+i), load(from, 3*term+i), load(from, 4*term+i)
		even, odd, farEven, farOdd := a.Add(b), a.Sub(b), c.Add(d), c.Sub(d).Mul(two)
		store(left, i, first.MulAdd(plus4, load(left, i)))
		store(four, i, last.Sub(odd).MulAdd(plus4, load(four, i).Sub(farOdd)))
		store(four, n+i, first.MulAdd(minus5, even.MulAdd(minus4, load(four, n+i).Sub(farEven))))
		store(four, 2*n+i, last.MulAdd(minus5, load(four, 2*n+i).Add(odd).Add(farOdd)))
		store(four, 3*n+i, load(four, 3*n+i).Add(first).Add(even).Add(farEven))
		store(right, i, load(right, i).Add(last))
	}
	Rest()
}

// pool applies Aᵀ to two rows of products, and gives two pooled pixels. A choice is 0 to 3, or -1 where ReLU gave 0.
func pool(y, choices, products unsafe.Pointer, n, term int) {
	var zero simd.Float32s
	one, two, four := simd.BroadcastFloat32s(1), simd.BroadcastFloat32s(2), simd.BroadcastFloat32s(4)
	for i := 0; i < n; i += zero.Len() {
		left, right, first := zero, zero, zero
		chosenLeft, chosenRight := zero.Sub(one), zero.Sub(one)
		for at := i; at < 2*n; at, first = at+n, two {
			a, b, c, d := load(products, term+at), load(products, 2*term+at), load(products, 3*term+at), load(products, 4*term+at)
			even, odd, farEven, farOdd := a.Add(b), a.Sub(b), c.Add(d), c.Sub(d).Mul(two)
			p, q := load(products, at).Add(even).Add(farEven), odd.Add(farOdd)
			chosenLeft, left = first.Add(one.Masked(q.Greater(p))).IfElse(p.Max(q).Greater(left), chosenLeft), p.Max(q).Max(left)
			p, q = farEven.MulAdd(four, even), farOdd.MulAdd(four, odd.Add(load(products, 5*term+at)))
			chosenRight, right = first.Add(one.Masked(q.Greater(p))).IfElse(p.Max(q).Greater(right), chosenRight), p.Max(q).Max(right)
		}
		store(y, i, left)
		store(y, n+i, right)
		store(choices, i, chosenLeft)
		store(choices, n+i, chosenRight)
	}
	Rest()
}

// fromPool hands two pooled pixels' gradient to those of a row that gave them, and applies A. The row's choices
// start at first.
func fromPool(products, dy, choices unsafe.Pointer, first float32, n, term int) {
	left, two, four := simd.BroadcastFloat32s(first), simd.BroadcastFloat32s(2), simd.BroadcastFloat32s(4)
	right := left.Add(simd.BroadcastFloat32s(1))
	for i := 0; i < n; i += two.Len() {
		a, chosenA, b, chosenB := load(dy, i), load(choices, i), load(dy, n+i), load(choices, n+i)
		d0, d1, d2, d3 := a.Masked(chosenA.Equal(left)), a.Masked(chosenA.Equal(right)), b.Masked(chosenB.Equal(left)), b.Masked(chosenB.Equal(right))
		store(products, i, d0)
		store(products, 5*term+i, d3)
		even, odd := d0.Add(d2), d1.Add(d3)
		store(products, term+i, even.Add(odd))
		store(products, 2*term+i, even.Sub(odd))
		even, odd = d2.MulAdd(four, d0), d3.MulAdd(four, d1).Mul(two)
		store(products, 3*term+i, even.Add(odd))
		store(products, 4*term+i, even.Sub(odd))
	}
	Rest()
}
