//go:build goexperiment.simd

package kernels

import (
	"unsafe"

	"github.com/traitfold/traitfold/device/cpu"
)

// The sizes of a patch's CNN: a 4x4 convolution of stride 4 on RGB, then a 3x3 one of stride 3, which leaves 4x4 cells.
const (
	patchRun    = 4 * 3        // adjacent numbers of the image under the first kernel
	patchDepth  = 4 * patchRun // all the numbers under it
	patchTaps   = 3 * 3
	patchCells  = 4 * 4
	patchPlaces = patchCells * patchTaps // of the first kernel
)

// Patches runs a CNN of its own on each of an image's 48x48 patches. No kernel overlaps its neighbour, so each
// convolution is a product of rows. The first goes image by image, since an image's patches overlap and so stay in the
// cache, and the second patch by patch. Its inputs and its result are not packed.
type Patches struct {
	Batch, Side, Points int // images are [Batch, Side, Side, 3]
	Hidden, Out         int // the channels after each convolution; Hidden is at most 16

	arena, kept cpu.Arena
	cutOut      [patchPlaces * patchDepth]float32
	first       cpu.Matrix // a row for each patch, sample and cell: its taps' channels, a panel for each tap
	second      cpu.Matrix // with the same rows
}

// PatchWeights is the kernel and bias of the first convolution, then of the second. Each has a leading axis of patches.
type PatchWeights [4][]float32

func (p *Patches) of(all PatchWeights, point int) (one PatchWeights) {
	for i, w := range all {
		one[i] = w[point*len(w)/p.Points:][:len(w)/p.Points]
	}
	return one
}

// outputs returns the memory of one patch's layers.
func (p *Patches) outputs(point int) (first, second cpu.Matrix) {
	cells := p.Batch * patchCells
	if p.first.Data == nil {
		p.first = gapless(&p.kept, p.Points*cells, patchTaps*cpu.Panel)
		p.second = gapless(&p.kept, p.Points*cells, p.Out)
	}
	return p.first.SliceRows(point*cells, cells), p.second.SliceRows(point*cells, cells)
}

// gapless returns a matrix of whole panels, with no more room between its rows.
func gapless(arena *cpu.Arena, rows, columns int) cpu.Matrix {
	stride := cpu.Padded(columns)
	return cpu.Matrix{Data: arena.Floats(rows * stride), Rows: rows, Columns: columns, Stride: stride}
}

// places views a patch of the first layer with a row for each place of the kernel.
func (p *Patches) places(point, sample int) cpu.Matrix {
	first, _ := p.outputs(point)
	return cpu.Dense(first.Data[sample*patchPlaces*cpu.Panel:], patchPlaces, cpu.Panel)
}

// cut returns what lies under each place of the first kernel: by cell, then by the tap's column, then by its row, so
// that a line's places are evenly spaced. Corners holds each patch's top row and left column, [Batch, Points, 2].
func (p *Patches) cut(images, corners []float32, point, sample int) cpu.Matrix {
	corner := corners[(sample*p.Points+point)*2:]
	start := ((sample*p.Side+int(corner[0]))*p.Side + int(corner[1])) * 3
	for y := range 48 {
		place := y/12*4*patchTaps + y/4%3
		spreadLine(p.cutOut[place*patchDepth+y%4*patchRun:], images[start+y*p.Side*3:])
	}
	return cpu.Dense(p.cutOut[:], patchPlaces, patchDepth)
}

// spreadLine copies the twelve runs of a patch's line to every third place.
func spreadLine(places, line []float32) {
	const step = 3 * patchDepth
	to, from := address(places, 11*step+patchRun), address(line, 12*patchRun)
	for run := range 12 {
		a, b := (*quads)(unsafe.Add(to, run*step*floatBytes)), (*quads)(unsafe.Add(from, run*patchRun*floatBytes))
		a[0] = b[0]
		a[1] = b[1]
		a[2] = b[2]
	}
}

// quads is a run in the largest parts that Go copies without a call.
type quads [patchRun / 4][4]float32

// secondRows visits the rows of the second kernel, each with its number among the columns of the first layer's output.
func (p *Patches) secondRows(kernel []float32, visit func(column int, row []float32)) {
	for i := range patchTaps * p.Hidden {
		tap := i / p.Hidden
		visit((tap%3*3+tap/3)*cpu.Panel+i%p.Hidden, kernel[i*p.Out:][:p.Out])
	}
}

// Forward sets y, [Batch, Points, Out], to the mean over the cells.
func (p *Patches) Forward(y, images, corners []float32, w PatchWeights) {
	defer p.arena.Release(0)
	p.firstLayer(images, corners, w)
	kernel, mean := p.arena.Packed(patchTaps*cpu.Panel, p.Out), p.arena.Floats(cpu.Padded(p.Out))
	layer := cpu.Product{Bias: make([]float32, cpu.Padded(p.Out)), Then: cpu.ReLU}
	clear(kernel.Data)
	for point := range p.Points {
		own := p.of(w, point)
		p.secondRows(own[2], kernel.SetRow)
		copy(layer.Bias, own[3])
		first, second := p.outputs(point)
		layer.Multiply(second, first, kernel)
		for sample := range p.Batch {
			cpu.SumRows(mean, second.SliceRows(sample*patchCells, patchCells), 1.0/patchCells)
			copy(y[(sample*p.Points+point)*p.Out:][:p.Out], mean)
		}
	}
}

func (p *Patches) firstLayer(images, corners []float32, w PatchWeights) {
	kernels, biases := p.arena.Packed(p.Points*patchDepth, p.Hidden), p.arena.Packed(p.Points, p.Hidden)
	kernels.Set(cpu.Dense(w[0], kernels.Depth, p.Hidden))
	biases.Set(cpu.Dense(w[1], p.Points, p.Hidden))
	for sample := range p.Batch {
		for point := range p.Points {
			kernel := cpu.Packed{Data: kernels.Data[point*patchDepth*cpu.Panel:], Depth: patchDepth, Columns: p.Hidden}
			layer := cpu.Product{Bias: biases.Data[point*cpu.Panel:], Then: cpu.ReLU}
			layer.Multiply(p.places(point, sample), p.cut(images, corners, point, sample), kernel)
		}
	}
}

// Gradient sets dw from dy, once, for the last Forward: it overwrites the layers' outputs with their gradients.
func (p *Patches) Gradient(dw PatchWeights, dy, images, corners []float32, w PatchWeights) {
	defer p.arena.Release(0)
	cells, width := p.Batch*patchCells, patchTaps*cpu.Panel
	turned, dSecond := p.arena.Packed(p.Out, width), p.arena.Packed(cells, p.Out)
	dKernel, dFirst := gapless(&p.arena, width, p.Out), gapless(&p.arena, cells, width)
	above := make([]float32, cpu.Padded(p.Out))
	sums := p.arena.Floats(max(width, len(above)))
	clear(turned.Data)
	for point := range p.Points {
		own, d := p.of(w, point), p.of(dw, point)
		first, second := p.outputs(point)
		for cell := range cells {
			if cell%patchCells == 0 {
				copy(above[:p.Out], dy[(cell/patchCells*p.Points+point)*p.Out:])
			}
			out := second.Data[cell*second.Stride:][:second.Stride]
			cpu.WherePositive(out, above, out, 1.0/patchCells)
		}
		cpu.SumRows(sums, second, 1)
		copy(d[3], sums)
		p.secondRows(own[2], turned.SetColumn)
		cpu.Product{}.Multiply(dFirst, second, turned)
		cpu.WherePositive(dFirst.Data, dFirst.Data, first.Data[:cells*width], 1) // which brings first into the cache
		dSecond.Set(second)
		cpu.Product{Transposed: true}.Multiply(dKernel, first, dSecond)
		p.secondRows(d[2], func(column int, row []float32) { copy(row, dKernel.Row(column)) })

		copy(first.Data, dFirst.Data)
		cpu.SumRows(sums, dFirst, 1)
		cpu.SumRows(above, cpu.Dense(sums, patchTaps, cpu.Panel), 1)
		copy(d[1], above)
	}
	p.firstKernelsGradient(dw[0], images, corners)
}

// firstKernelsGradient cuts the patches again, which is faster than keeping them.
func (p *Patches) firstKernelsGradient(dw, images, corners []float32) {
	sums := gapless(&p.arena, p.Points*patchDepth, p.Hidden)
	for sample := range p.Batch {
		product := cpu.Product{Transposed: true, Accumulate: sample > 0}
		for point := range p.Points {
			gradient := cpu.Packed{Data: p.places(point, sample).Data, Depth: patchPlaces, Columns: p.Hidden}
			product.Multiply(sums.SliceRows(point*patchDepth, patchDepth), p.cut(images, corners, point, sample), gradient)
		}
	}
	cpu.Dense(dw, sums.Rows, p.Hidden).Set(sums)
}
