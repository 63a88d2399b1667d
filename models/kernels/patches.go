//go:build goexperiment.simd

package kernels

import (
	"simd"

	"github.com/traitfold/traitfold/device/cpu"
)

// The sizes of a patch's CNN: a 4x4 convolution of stride 4 on RGB, then a 3x3 one of stride 3, which leaves 4x4 cells.
const (
	patchRun   = 4 * 3        // adjacent numbers of the image under the first kernel
	patchDepth = 4 * patchRun // all the numbers under it
	patchTaps  = 3 * 3
	patchCells = 4 * 4
)

// Patches runs a CNN of its own on each of an image's 48x48 patches. It takes one patch of one group of samples at a
// time, which stays in the cache, so the patches are never all in memory.
type Patches struct {
	Batch, Side, Points int  // images are [Batch, Side, Side, 3]
	Hidden, Out         int  // the channels after each convolution
	Keep                bool // the layers' outputs, for Gradient

	work          Workspace
	x, dFirst     []float32 // one patch of a group, and a gradient for one of the batch
	first, second []float32 // the layers' outputs: [patches kept, groups, cells, ...] of vectors
}

// PatchWeights is the kernel and bias of the first convolution, then of the second. Each has a leading axis of patches.
type PatchWeights [4][]float32

func (p *Patches) of(all PatchWeights, point int) (one PatchWeights) {
	for i, w := range all {
		one[i] = w[point*len(w)/p.Points:][:len(w)/p.Points]
	}
	return one
}

func (p *Patches) groups() int { return (p.Batch + Lanes - 1) / Lanes }

// outputs returns the memory of one patch's layers.
func (p *Patches) outputs(point int) (first, second []float32) {
	kept, cells := 1, p.groups()*Lanes*patchCells
	if p.Keep {
		kept = p.Points
	}
	one, two := cells*patchTaps*p.Hidden, cells*p.Out
	if p.x == nil {
		aligned := func(n int) []float32 { return new(Workspace).floats(n) }
		p.x, p.dFirst = aligned(Lanes*patchCells*patchTaps*patchDepth), aligned(one)
		p.first, p.second = aligned(kept*one), aligned(kept*two)
	}
	return p.first[point%kept*one:][:one], p.second[point%kept*two:][:two]
}

// cut copies one patch of a group's samples into p.x. Corners holds each patch's top row and left column,
// [Batch, Points, 2].
func (p *Patches) cut(images, corners []float32, point, group int) {
	var lines [8]*patchLine
	for sample, end := group*Lanes, min((group+1)*Lanes, p.Batch); sample < end; {
		together := 1
		if spreadEight != nil && sample+8 <= end {
			together = 8
		}
		var starts [8]int
		for i := range together {
			corner := corners[((sample+i)*p.Points+point)*2:]
			starts[i] = (((sample+i)*p.Side+int(corner[0]))*p.Side + int(corner[1])) * 3
		}
		for y := range 48 {
			for i := range together {
				lines[i] = (*patchLine)(images[starts[i]+y*p.Side*3:])
			}
			row := y/12*4*patchTaps + y/4%3*3
			if to := p.x[(row*patchDepth+y%4*patchRun)*Lanes+sample%Lanes:]; together == 8 {
				spreadEight(to, &lines)
			} else {
				spread(to, lines[0])
			}
		}
		sample += together
	}
}

// part is a group's share of a layer.
func (p *Patches) part(layer []float32, group int) []float32 {
	size := len(layer) / p.groups()
	return layer[group*size:][:size]
}

// patchLine is one row of a patch's pixels.
type patchLine [48 * 3]float32

// linePlace says where a line's number i goes among the first layer's inputs, counted from where its first goes.
func linePlace(i int) int { return linePlaces[i/4] + i%4 }

var linePlaces = func() (places [len(patchLine{}) / 4]int) {
	for i := range places {
		run := 4 * i / patchRun
		places[i] = (run/3*patchTaps+run%3)*patchDepth + 4*i%patchRun
	}
	return places
}()

// spread writes a line into one lane.
func spread(to []float32, line *patchLine) {
	for i, value := range line {
		to[linePlace(i)*Lanes] = value
	}
}

// spreadEight is spread for eight adjacent lanes, where the processor can transpose.
var spreadEight func(to []float32, lines *[8]*patchLine)

func rectify(x []float32) {
	var zero simd.Float32s
	for p, i := address(x, len(x)), 0; i < len(x); i += zero.Len() {
		store(p, i, load(p, i).Max(zero))
	}
	Rest()
}

// Forward sets y, [groups, Points, Out] of vectors, to the mean over the cells.
func (p *Patches) Forward(y, images, corners []float32, w PatchWeights) {
	width := p.Out * Lanes
	for group := range p.groups() {
		for point := range p.Points { // neighbours overlap, so much of each is in the cache
			own := p.of(w, point)
			first, second := p.outputs(point)
			first, second = p.part(first, group), p.part(second, group)
			p.cut(images, corners, point, group)
			Dense(&p.work, first, p.x, own[0], own[1], patchDepth, p.Hidden)
			rectify(first)
			Dense(&p.work, second, first, own[2], own[3], patchTaps*p.Hidden, p.Out)
			rectify(second)
			meanOfCells(y[(group*p.Points+point)*width:][:width], second)
		}
	}
}

func meanOfCells(y, cells []float32) {
	share := simd.BroadcastFloat32s(1.0 / patchCells)
	to, from := address(y, len(y)), address(cells, patchCells*len(y))
	for i := 0; i < len(y); i += share.Len() {
		var sum simd.Float32s
		for cell := range patchCells {
			sum = sum.Add(load(from, cell*len(y)+i))
		}
		store(to, i, sum.Mul(share))
	}
	Rest()
}

// Gradient sets dw from dy, once, for the last Forward. It cuts the patches again, which is faster than keeping them.
func (p *Patches) Gradient(dw PatchWeights, dy, images, corners []float32, w PatchWeights) {
	width, share := p.Out*Lanes, make([]float32, patchDepth*p.Hidden)
	clear(dw[0])
	for point := range p.Points {
		own, d := p.of(w, point), p.of(dw, point)
		first, second := p.outputs(point)
		for cell := range len(second) / width {
			out := second[cell*width:][:width]
			cpu.WherePositive(out, dy[(cell/patchCells*p.Points+point)*width:], out, 1.0/patchCells)
		}
		BiasGradient(&p.work, d[3], second)
		DenseInputGradient(&p.work, p.dFirst, second, own[2], patchTaps*p.Hidden, p.Out)
		cpu.WherePositive(p.dFirst, p.dFirst, first, 1)
		DenseWeightGradient(&p.work, d[2], first, second, patchTaps*p.Hidden, p.Out) // first is now in the cache
		BiasGradient(&p.work, d[1], p.dFirst)
		for group := range p.groups() {
			p.cut(images, corners, point, group)
			DenseWeightGradient(&p.work, share, p.x, p.part(p.dFirst, group), patchDepth, p.Hidden)
			addTimes(d[0], share, 1)
		}
	}
}
