//go:build goexperiment.simd

package encoders

import (
	"slices"
	"sync"

	"github.com/traitfold/traitfold/device/cpu"
)

func init() {
	if cpu.Convolves() {
		kernelsFor = func(t *trunk, release func()) trunkKernels { return newProgram(t, release) }
	}
}

// program is a trunk as calls of kernels, whose results take turns in a few buffers.
type program struct {
	steps   []*step // the first is the input
	outputs []*step
	buffers int
	planar  bool
	release func()
}

// step is a layer, with the pooling that follows if one kernel does both.
type step struct {
	*layer
	from   []*step
	halve  bool
	kernel func(s *cpu.Arena, y cpu.Images, x []cpu.Images)
	// prepared returns a convolution for results of some height, and makes its weights the first time.
	prepared func(height int) convolver

	number         int
	home           *step // the one whose buffer it lies in: itself, or the one that joins it to others
	offset         int   // of its channels there
	buffer, stride int   // of a home
}

type convolver interface {
	Run(scratch *cpu.Arena, y, x cpu.Images)
}

// runMemory is the memory of one run.
type runMemory struct {
	buffers [][]float32
	scratch cpu.Arena
}

// runMemories serve all programs, since a thread runs one at a time.
var runMemories spares[runMemory]

func (p *program) close() { runMemories.drop() }

func newProgram(t *trunk, release func()) *program {
	p := &program{planar: t.planar, release: release}
	readers, steps := map[*layer]int{}, map[*layer]*step{}
	for _, l := range t.layers {
		for _, from := range l.from {
			readers[from]++
		}
	}
	for _, l := range t.layers {
		if l.kind == maxPool && l.window == cpu.Halving {
			if x := l.from[0]; x.kind == convolution && readers[x] == 1 && !slices.Contains(t.outputs, x) {
				steps[l], steps[x].halve = steps[x], true
				continue
			}
		}
		s := &step{layer: l, number: len(p.steps)}
		for _, from := range l.from {
			s.from = append(s.from, steps[from])
		}
		s.home, s.kernel = s, p.kernelOf(s)
		p.steps, steps[l] = append(p.steps, s), s
	}
	for _, l := range t.outputs {
		p.outputs = append(p.outputs, steps[l])
	}
	p.joinInPlace()
	p.shareBuffers()
	return p
}

// joinInPlace has the parts of a joined image computed where they are to lie.
func (p *program) joinInPlace() {
	for _, s := range p.steps {
		s.stride = cpu.Padded(s.channels)
		for i, offset := 0, 0; s.kind == joined && i < len(s.from); i++ {
			part := s.from[i]
			part.home, part.offset = s, offset
			s.stride, offset = max(s.stride, cpu.Padded(offset+cpu.Padded(part.channels))), offset+part.channels
		}
		s.stride |= 16 // an odd count of the cache's lines, so that a row's pixels spread over all its sets
	}
	p.steps[0].stride = p.steps[0].channels // so that a row of a window is one run
}

// shareBuffers gives each home the buffer that was freed last, which is the likeliest to be in the cache.
func (p *program) shareBuffers() {
	lastRead := map[*step]int{}
	for _, s := range p.steps {
		for _, from := range s.from {
			lastRead[from.home] = s.number
		}
	}
	for _, s := range p.outputs {
		lastRead[s.home] = len(p.steps)
	}
	var free []int
	var held []*step
	for _, s := range p.steps {
		if !slices.Contains(held, s.home) {
			if len(free) == 0 {
				free, p.buffers = append(free, p.buffers), p.buffers+1
			}
			s.home.buffer, free, held = free[len(free)-1], free[:len(free)-1], append(held, s.home)
		}
		held = slices.DeleteFunc(held, func(home *step) bool {
			done := max(lastRead[home], home.number) <= s.number
			if done {
				free = append(free, home.buffer)
			}
			return done
		})
	}
}

func (l *layer) suitsWinograd() bool {
	return l.kind == convolution && l.window == padded(3, 1) && l.kernel.Shape[1] >= 32
}

// kernelOf returns what computes a step.
func (p *program) kernelOf(s *step) func(*cpu.Arena, cpu.Images, []cpu.Images) {
	switch s.kind {
	case convolution:
		s.prepared = p.convolution(s)
		return func(scratch *cpu.Arena, y cpu.Images, x []cpu.Images) { s.prepared(y.Height).Run(scratch, y, x[0]) }
	case depthwise:
		d := cpu.NewDepthwise(s.weights(), s.window.Stride, s.bias, s.relu)
		return func(_ *cpu.Arena, y cpu.Images, x []cpu.Images) { d.Run(y, x[0]) }
	case maxPool:
		return func(_ *cpu.Arena, y cpu.Images, x []cpu.Images) { cpu.MaxPool(y, x[0], s.window) }
	case sum:
		return func(_ *cpu.Arena, y cpu.Images, x []cpu.Images) { cpu.Sum(y.Matrix, x[0].Matrix, x[1].Matrix, s.relu) }
	case pixelMean: // of the one image that an ONNX network takes
		return func(_ *cpu.Arena, y cpu.Images, x []cpu.Images) {
			cpu.SumRows(y.Data, x[0].Matrix, 1/float32(x[0].Rows))
		}
	case flatDense:
		return func(scratch *cpu.Arena, y cpu.Images, x []cpu.Images) { p.dense(s.layer, scratch, y, x[0]) }
	}
	return func(*cpu.Arena, cpu.Images, []cpu.Images) {} // the input, and a joined image, are in place
}

func (l *layer) weights() cpu.Kernel {
	k := cpu.TapsLast(l.kernel.Data, l.window.Side*l.window.Side, l.kernel.Shape[1], l.channels)
	k.Scale = l.scale
	return k
}

func (p *program) convolution(s *step) func(height int) convolver {
	direct := sync.OnceValue(func() *cpu.Convolution {
		defer p.release()
		return cpu.NewConvolution(s.weights(), s.window, s.bias, s.relu, s.halve)
	})
	winograd := sync.OnceValue(func() *cpu.Winograd {
		defer p.release()
		w := &cpu.Winograd{ReLU: s.relu, Halve: s.halve}
		w.Set(new(cpu.Arena), s.weights(), s.bias)
		return w
	})
	return func(height int) convolver {
		// For a small image, reading four times the weights takes longer than the multiplications that it saves.
		if s.suitsWinograd() && (s.halve || height >= 12) {
			return winograd()
		}
		return direct()
	}
}

func (p *program) prepare(height int) {
	heights := []int{height}
	for _, s := range p.steps[1:] {
		heights = append(heights, s.side(heights[s.from[0].number]))
		if s.prepared != nil {
			s.prepared(heights[s.number])
		}
	}
}

// dense computes yᵀ = W xᵀ, which reads the weights where they lie in their file: they are large, and x is small.
func (p *program) dense(l *layer, scratch *cpu.Arena, y, x cpu.Images) {
	const block = 768 // rows of W
	count, depth := x.Count(), l.kernel.Shape[1]
	defer scratch.Release(scratch.Mark())
	inputs, results := scratch.Packed(depth, count), scratch.Matrix(block, count)
	inputs.SetTransposed(cpu.Dense(tensorOf(x).Data, count, depth))
	weights := cpu.Dense(l.kernel.Data, l.channels, depth)
	for first := 0; first < l.channels; first += block {
		results.Rows = min(block, l.channels-first)
		cpu.Product{}.Multiply(results, weights.SliceRows(first, results.Rows), inputs)
		for channel := range results.Rows {
			for image, value := range results.Row(channel) {
				y.Row(image)[first+channel] = value
			}
		}
		p.release()
	}
	bias := make([]float32, y.Stride)
	copy(bias, l.bias)
	cpu.Sum(y.Matrix, y.Matrix, cpu.Matrix{Data: bias}, l.relu)
}

func (p *program) run(input Tensor) []Tensor {
	w := runMemories.borrow()
	defer runMemories.giveBack(w)
	for len(w.buffers) < p.buffers {
		w.buffers = append(w.buffers, nil)
	}
	results := make([]cpu.Images, len(p.steps))
	count := input.Shape[0]
	if p.planar {
		results[0] = w.imagesOf(p.steps[0], count, input.Shape[2], input.Shape[3])
		interleave(results[0], input.Data)
	} else {
		results[0] = w.imagesOf(p.steps[0], count, input.Shape[1], input.Shape[2])
		copy(results[0].Data, input.Data)
	}
	var x []cpu.Images
	for _, s := range p.steps[1:] {
		x = x[:0]
		for _, from := range s.from {
			x = append(x, results[from.number])
		}
		results[s.number] = w.imagesOf(s, count, s.side(x[0].Height), s.side(x[0].Width))
		s.kernel(&w.scratch, results[s.number], x)
	}
	var outputs []Tensor
	for _, s := range p.outputs {
		outputs = append(outputs, tensorOf(results[s.number]))
	}
	return outputs
}

// side is the length of a result's side, given that of the input.
func (s *step) side(pixels int) int {
	switch {
	case s.kind == flatDense || s.kind == pixelMean:
		return 1
	case s.kind == sum || s.kind == joined:
		return pixels
	case s.halve:
		return s.window.Result(pixels) / 2
	}
	return s.window.Result(pixels)
}

func (w *runMemory) imagesOf(s *step, count, height, width int) cpu.Images {
	pixels := count * height * width
	buffer, size := &w.buffers[s.home.buffer], pixels*s.home.stride+cpu.Panel
	if len(*buffer) < size {
		*buffer = cpu.Buffer(size)
	}
	matrix := cpu.Matrix{Data: (*buffer)[s.offset:], Rows: pixels, Columns: s.channels, Stride: s.home.stride}
	return cpu.Images{Matrix: matrix, Height: height, Width: width}
}

// interleave fills images from [n, channel, y, x].
func interleave(y cpu.Images, planes []float32) {
	pixels := y.Height * y.Width
	for plane := range y.Count() * y.Columns {
		to := y.Data[plane/y.Columns*pixels*y.Stride+plane%y.Columns:]
		for i, value := range planes[plane*pixels:][:pixels] {
			to[i*y.Stride] = value
		}
	}
}

// tensorOf copies images without the room between their pixels.
func tensorOf(x cpu.Images) Tensor {
	t := Tensor{Shape: []int{x.Count(), x.Height, x.Width, x.Columns}, Data: make([]float32, 0, x.Rows*x.Columns)}
	for pixel := range x.Rows {
		t.Data = append(t.Data, x.Data[pixel*x.Stride:][:x.Columns]...)
	}
	return t
}
