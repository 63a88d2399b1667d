//go:build goexperiment.simd

package cpu

import "simd"

// Kernel is a view of a convolution's weights. Its taps are the places of a square, row by row.
type Kernel struct {
	Taps, In, Out int
	Scale         []float32 // of each output channel; nil for 1

	data                            []float32
	first, tapStep, inStep, outStep int
}

// TapsLast views weights that lie as [out, in, tap], as PyTorch's do.
func TapsLast(data []float32, taps, in, out int) Kernel {
	return Kernel{Taps: taps, In: in, Out: out, data: data, tapStep: 1, inStep: taps, outStep: in * taps}
}

// TapsFirst views weights that lie as [tap, in, out].
func TapsFirst(data []float32, taps, in, out int) Kernel {
	return Kernel{Taps: taps, In: in, Out: out, data: data, tapStep: in * out, inStep: out, outStep: 1}
}

// Backward is the kernel turned round and transposed, which convolves a result's gradient into the input's.
func (k Kernel) Backward() Kernel {
	k.first, k.tapStep = k.first+(k.Taps-1)*k.tapStep, -k.tapStep
	k.In, k.Out, k.inStep, k.outStep = k.Out, k.In, k.outStep, k.inStep
	return k
}

// panel copies a panel's output channels, from column on, to their place for each tap and input channel.
func (k Kernel) panel(to []float32, column, tapStep, inStep int) {
	n := min(Panel, k.Out-column)
	if n < Panel {
		clear(to[:k.Taps*k.In*Panel])
	}
	for tap := range k.Taps {
		for i := range k.In {
			row, from := to[tap*tapStep+i*inStep:][:n], k.data[k.first+tap*k.tapStep+i*k.inStep+column*k.outStep:]
			if k.outStep == 1 {
				copy(row, from)
			} else {
				gather(row, from, k.outStep)
			}
			for j := 0; k.Scale != nil && j < n; j++ {
				row[j] *= k.Scale[column+j]
			}
		}
	}
}

func gather(to, from []float32, step int) {
	for j := range to {
		to[j] = from[j*step]
	}
}

// packed is the kernel as a matrix [tap·in, out].
func (k Kernel) packed() Packed {
	depth := k.Taps * k.In
	p := NewPacked(depth, k.Out)
	for column := 0; column < k.Out; column += Panel {
		k.panel(p.Data[column*depth:], column, k.In*Panel, Panel)
	}
	return p
}

// wholePanels pads a bias, which may be nil, with zeros.
func wholePanels(bias []float32, n int) []float32 {
	padded := make([]float32, Padded(n))
	copy(padded, bias)
	return padded
}

// Convolution is a convolution of any window, with a bias and perhaps ReLU. Goroutines may share it.
type Convolution struct {
	window  Window
	weights Packed
	product Product
	halve   bool // 2x2 max pooling follows
}

// NewConvolution copies the weights. The bias may be nil.
func NewConvolution(k Kernel, w Window, bias []float32, relu, halve bool) *Convolution {
	c := &Convolution{w, k.packed(), Product{Bias: wholePanels(bias, k.Out)}, halve}
	if relu {
		c.product.Then = ReLU
	}
	return c
}

// Run sets y. It copies what lies under the window into the rows of a matrix, a few lines of pixels at a time.
func (c *Convolution) Run(scratch *Arena, y, x Images) {
	if c.window == (Window{Side: 1, Stride: 1, Dilation: 1}) && !c.halve {
		c.product.Multiply(y.Matrix, x.Matrix, c.weights)
		return
	}
	defer scratch.Release(scratch.Mark())
	width, lines, step := y.Width, max(1, blockRows/y.Width), 1 // of a block of the result, and its lines for each of y's
	if c.halve {
		width, lines, step = 2*y.Width, 2, 2
	}
	under, unpooled := scratch.Matrix(lines*width, c.weights.Depth), scratch.Matrix(2*width, y.Columns)
	zeros := scratch.Floats(Padded(x.Columns))
	clear(zeros)
	for first, all := 0, step*y.Rows/y.Width; first < all; first += lines {
		under.Rows = min(lines, all-first) * width
		for line := range under.Rows / width {
			image, row := (first+line)/(step*y.Height), (first+line)%(step*y.Height)
			to, top := under.SliceRows(line*width, width), row*c.window.Stride-c.window.Pad
			if x.Stride == x.Columns && c.window.Dilation == 1 {
				c.window.cutRuns(scratch, to, x, image, top)
			} else {
				c.window.cut(to, x, image, top, zeros)
			}
		}
		if !c.halve {
			c.product.Multiply(y.SliceRows(first*width, under.Rows), under, c.weights)
			continue
		}
		c.product.Multiply(unpooled, under, c.weights)
		MaxPool(Images{y.SliceRows(first/2*y.Width, y.Width), 1, y.Width}, Images{unpooled, 2, width}, Halving)
	}
}

// cutRuns is cut for an image without room between its pixels, in which a row of the window is one run.
func (w Window) cutRuns(scratch *Arena, to Matrix, x Images, image, top int) {
	defer scratch.Release(scratch.Mark())
	line, run := scratch.Floats((x.Width+2*w.Pad)*x.Columns+lanes), w.Side*x.Columns
	for row := range w.Side {
		clear(line)
		if x.has(top+row, 0) {
			copy(line[w.Pad*x.Columns:], x.from(image, top+row, 0)[:x.Width*x.Columns])
		}
		copyRows(to.SliceColumns(row*run, run), 0, to.Rows, line, w.Stride*x.Columns)
	}
}

// cut copies the pixels under each place of the window along a line. It goes tap by tap, so that each overwrites what
// the one before wrote past its end.
func (w Window) cut(to Matrix, x Images, image, top int, zeros []float32) {
	for tap := range w.Side * w.Side {
		row, left := top+tap/w.Side*w.Dilation, tap%w.Side*w.Dilation-w.Pad
		first, end := 0, to.Rows // of the places at which the tap is inside the image
		for first < end && !x.has(row, left+first*w.Stride) {
			first++
		}
		for first < end && !x.has(row, left+(end-1)*w.Stride) {
			end--
		}
		own := to.SliceColumns(tap*x.Columns, x.Columns)
		copyRows(own, 0, first, zeros, 0)
		if first < end {
			copyRows(own, first, end, x.from(image, row, left+first*w.Stride), w.Stride*x.Stride)
		}
		copyRows(own, end, to.Rows, zeros, 0)
	}
}

// copyRows fills some rows, in whole vectors, from runs that lie a step apart.
func copyRows(m Matrix, first, end int, runs []float32, step int) {
	if first == end {
		return
	}
	n, rows, stride := wholeVectors(m.Columns), end-first, m.Stride
	to, from := address(m.Data[first*stride:], (rows-1)*stride+n), address(runs, (rows-1)*step+n)
	var v simd.Float32s
	for row := range rows {
		for i := 0; i < n; i += v.Len() {
			store(to, row*stride+i, load(from, row*step+i))
		}
	}
	Rest()
}
