//go:build goexperiment.simd

package cpu

import (
	"sync"
	"unsafe"
)

// Winograd is a 3x3 convolution that keeps an image's size, with a quarter of the multiplications. Each tile d of 6x6
// pixels gives 4x4 of the result as Aᵀ [(G g Gᵀ) ⊙ (Bᵀ d B)] A, where ⊙ is a matrix product for each of 36 terms. See
// Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks". Goroutines may share one that has been Set.
type Winograd struct {
	ReLU  bool
	Halve bool // 2x2 max pooling follows

	in, out int
	weights Matrix // a row for each term, which is that term's packed matrix
	bias    []float32
}

const (
	tileTerms    = Terms * Terms
	largestBlock = 264 // of tiles
)

// skew keeps rows whose length is a power of two out of each other's places in the cache.
const skew = 16

// squareG is G ⊗ G, which applies G along both axes of a kernel.
var squareG = sync.OnceValue(func() Matrix {
	m := Dense(make([]float32, tileTerms*9), tileTerms, 9)
	for i := range m.Data {
		term, tap := i/9, i%9
		m.Data[i] = WinogradG[term/Terms][tap/3] * WinogradG[term%Terms][tap%3]
	}
	return m
})

// Set transforms the weights. The bias may be nil.
func (w *Winograd) Set(scratch *Arena, k Kernel, bias []float32) {
	w.in, w.out, w.bias = k.In, k.Out, wholePanels(bias, k.Out)
	size := PackedSize(k.In, k.Out) + skew
	if len(w.weights.Data) < tileTerms*size {
		w.weights.Data = Buffer(tileTerms * size)
	}
	w.weights = Dense(w.weights.Data, tileTerms, size)
	defer scratch.Release(scratch.Mark())
	taps := scratch.Packed(9, k.In*Panel)
	for column := 0; column < k.Out; column += Panel {
		k.panel(taps.Data, column, Panel, 9*Panel)
		Product{}.Multiply(w.weights.SliceColumns(column*k.In, taps.Columns), squareG(), taps)
	}
}

// tiling is the tiles of a batch, of which a block at a time is transformed.
type tiling struct {
	down, across, count, block int

	inputs, outputs tileBlock
	square          []float32 // a tile between its two transforms
	result          []float32 // a tile before it is pooled
	zeros, spare    unsafe.Pointer
}

// tileBlock holds a matrix [tile, channel] for each term.
type tileBlock struct {
	data                 []float32
	channels, tile, term int // the last two are strides
}

func (b tileBlock) matrix(term, tiles int) Matrix {
	return Matrix{Data: b.data[term*b.term:], Rows: tiles, Columns: b.channels, Stride: b.tile}
}

func (b tileBlock) at(tile int) unsafe.Pointer {
	return address(b.data[tile*b.tile:], (tileTerms-1)*b.term+Padded(b.channels))
}

// newTiling divides the tiles into even blocks. A term's inputs lie where the outputs of a later one do, by some lag.
func newTiling(scratch *Arena, x Images, out, mostTiles, lag int) *tiling {
	t := &tiling{down: (x.Height + 3) / 4, across: (x.Width + 3) / 4}
	t.count = x.Count() * t.down * t.across
	t.block = evenPart(t.count, mostTiles)
	pixel := Padded(max(x.Columns, out))
	term := t.block*(pixel+skew) + skew
	both := scratch.Floats((lag + tileTerms) * term)
	t.inputs = tileBlock{both[lag*term:], x.Columns, Padded(x.Columns) + skew, term}
	t.outputs = tileBlock{both, out, Padded(out) + skew, term}
	t.square, t.result = scratch.Floats(tileTerms*pixel), scratch.Floats(16*pixel)
	zeros := scratch.Floats(pixel)
	clear(zeros)
	t.zeros, t.spare = address(zeros, pixel), address(scratch.Floats(pixel), pixel)
	return t
}

// place returns the top left pixel of a tile's result.
func (t *tiling) place(tile int) (image, top, left int) {
	row := tile / t.across
	return row / t.down, row % t.down * 4, tile % t.across * 4
}

// spread sets the inputs to Bᵀ d B of some tiles.
func (t *tiling) spread(x *Images, first, tiles int) {
	n := wholeVectors(x.Columns)
	square := address(t.square, tileTerms*n)
	var six [Terms]unsafe.Pointer
	for tile := range tiles {
		image, top, left := t.place(first + tile)
		for row := range Terms {
			for column := range six {
				six[column] = x.pixel(image, top+row-1, left+column-1, t.zeros)
			}
			ToTerms(advance(square, row*n), Terms*n, &six, n)
		}
		to := t.inputs.at(tile)
		for column := range Terms {
			for row := range six {
				six[row] = advance(square, (column*Terms+row)*n)
			}
			ToTerms(advance(to, column*t.inputs.term), Terms*t.inputs.term, &six, n)
		}
	}
}

// fetch asks memory for the pixels of some tiles.
func (t *tiling) fetch(x *Images, first, end int) {
	for tile := first; tile < min(end, t.count); tile++ {
		image, top, left := t.place(tile)
		for row := max(top-1, 0); row < min(top+Terms-1, x.Height); row++ {
			prefetch(unsafe.Pointer(&x.from(image, row, left)[0]), 4*x.Stride/lineFloats)
		}
	}
}

// Run sets y.
func (w *Winograd) Run(scratch *Arena, y, x Images) {
	defer scratch.Release(scratch.Mark())
	// Small weights stay in the cache from one block to the next, and so does a small block.
	t := newTiling(scratch, x, w.out, min(max(w.in*w.out/512, 36), largestBlock), 1)
	for first := 0; first < t.count; first += t.block {
		tiles := min(t.block, t.count-first)
		t.spread(&x, first, tiles)
		for term := range tileTerms {
			var p Product
			if term == SumTerm*Terms+SumTerm {
				p.Bias = w.bias
			}
			weights := Packed{Data: w.weights.Row(term), Depth: w.in, Columns: w.out}
			p.Multiply(t.outputs.matrix(term, tiles), t.inputs.matrix(term, tiles), weights)
			t.fetch(&x, first+tiles+term*tiles/tileTerms, first+tiles+(term+1)*tiles/tileTerms) // a share of the next block
		}
		for tile := range tiles {
			w.finish(t, &y, first+tile, t.outputs.at(tile))
		}
	}
}

// finish applies Aᵀ m A to a tile's products.
func (w *Winograd) finish(t *tiling, y *Images, tile int, products unsafe.Pointer) {
	n := wholeVectors(w.out)
	square, result := address(t.square, 4*Terms*n), address(t.result, 16*n)
	var four [4]unsafe.Pointer
	for column := range Terms {
		for row := range four {
			four[row] = advance(square, (row*Terms+column)*n)
		}
		fromTerms(&four, advance(products, column*t.outputs.term), Terms*t.outputs.term, n, false)
	}
	image, top, left := t.place(tile)
	for row := range 4 {
		for column := range four {
			if w.Halve {
				four[column] = advance(result, (4*row+column)*n)
			} else {
				four[column] = y.pixel(image, top+row, left+column, t.spare)
			}
		}
		fromTerms(&four, advance(square, row*Terms*n), n, n, w.ReLU)
	}
	for i := 0; w.Halve && i < 4; i++ {
		corner := advance(result, (i/2*8+i%2*2)*n)
		four = [4]unsafe.Pointer{corner, advance(corner, n), advance(corner, 4*n), advance(corner, 5*n)}
		maximum(y.pixel(image, top/2+i/2, left/2+i%2, t.spare), four[:], n)
	}
}

// KernelGradient sets dk, [tap, in, out], to the gradient for the kernel of a Winograd without ReLU or pooling:
// Gᵀ [Σ (Bᵀ d B) ⊙ (A dy Aᵀ)] G, summed over the tiles. The channels of dy fill whole panels.
func KernelGradient(scratch *Arena, dk []float32, x, dy Images) {
	defer scratch.Release(scratch.Mark())
	in, out := x.Columns, dy.Columns
	t := newTiling(scratch, x, out, largestBlock, tileTerms)
	part, rowOfTaps := Dense(scratch.Floats(in*out), in, out), scratch.Floats(3*in*out)
	packed := scratch.Packed(t.block, out)
	clear(dk)
	for first := 0; first < t.count; first += t.block {
		tiles := min(t.block, t.count-first)
		t.spread(&x, first, tiles)
		t.spreadGradient(&dy, first, tiles)
		gradients := Packed{Data: packed.Data, Depth: tiles, Columns: out}
		for row, down := range WinogradG {
			clear(rowOfTaps)
			for column, across := range WinogradG {
				term := row*Terms + column
				gradients.Set(t.outputs.matrix(term, tiles))
				Product{Transposed: true}.Multiply(part, t.inputs.matrix(term, tiles), gradients)
				addShares(rowOfTaps, part.Data, across)
			}
			addShares(dk, rowOfTaps, down)
		}
	}
}

// spreadGradient sets the outputs to A dy Aᵀ of some tiles.
func (t *tiling) spreadGradient(dy *Images, first, tiles int) {
	n := dy.Columns
	square := address(t.square, 4*Terms*n)
	var four [4]unsafe.Pointer
	for tile := range tiles {
		image, top, left := t.place(first + tile)
		for row := range 4 {
			for column := range four {
				four[column] = dy.pixel(image, top+row, left+column, t.zeros)
			}
			gradientToTerms(advance(square, row*n), 4*n, &four, n)
		}
		to := t.outputs.at(tile)
		for column := range Terms {
			for row := range four {
				four[row] = advance(square, (column*4+row)*n)
			}
			gradientToTerms(advance(to, column*t.outputs.term), Terms*t.outputs.term, &four, n)
		}
	}
}
