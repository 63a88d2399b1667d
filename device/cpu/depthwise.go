//go:build goexperiment.simd

package cpu

import (
	"simd"
	"unsafe"
)

// Depthwise is a 3x3 convolution of each channel by itself, padded by one pixel, with a bias and perhaps ReLU.
// Goroutines may share it.
type Depthwise struct {
	weights, bias []float32 // the weights are [vector, tap, lane]
	stride        int
	relu          bool
}

// NewDepthwise copies a kernel of one input channel, and no scale. The stride is 1 or 2, and the bias may be nil.
func NewDepthwise(k Kernel, stride int, bias []float32, relu bool) *Depthwise {
	weights := Buffer(9 * wholeVectors(k.Out))
	for c := range k.Out {
		for tap := range 9 {
			weights[(c/lanes*9+tap)*lanes+c%lanes] = k.data[k.first+tap*k.tapStep+c*k.outStep]
		}
	}
	return &Depthwise{weights, wholePanels(bias, k.Out), stride, relu}
}

// noTaps stands for a row of the kernel that lies outside the image.
var noTaps [3 * maxLanes]float32

// unitStride is everyPixel, or a faster form of it.
var unitStride = func(l *line) { everyPixel(l) }

// Run sets y.
func (d *Depthwise) Run(y, x Images) {
	compute := unitStride
	if d.stride == 2 {
		compute = func(l *line) { everyOtherPixel(l) }
	}
	n := wholeVectors(x.Columns)
	l := line{toStep: y.Stride, step: x.Stride, width: x.Width, relu: d.relu}
	for row := range y.Count() * y.Height {
		image, middle := row/y.Height, row%y.Height*d.stride
		rowAt := func(i int) unsafe.Pointer {
			return address(x.from(image, min(max(i, 0), x.Height-1), 0), (x.Width-1)*x.Stride+n)
		}
		above, level, below := rowAt(middle-1), rowAt(middle), rowAt(middle+1)
		to := address(y.Data[row*y.Width*y.Stride:], (y.Width-1)*y.Stride+n)
		for c := 0; c < n; c += lanes {
			l.to, l.bias = advance(to, c), address(d.bias[c:], lanes)
			l.above, l.level, l.below = advance(above, c), advance(level, c), advance(below, c)
			taps := address(d.weights[9*c:], 9*lanes)
			l.taps = [3]unsafe.Pointer{taps, advance(taps, 3*lanes), advance(taps, 6*lanes)}
			if middle == 0 {
				l.taps[0] = unsafe.Pointer(&noTaps)
			}
			if middle == x.Height-1 {
				l.taps[2] = unsafe.Pointer(&noTaps)
			}
			compute(&l)
		}
	}
}

// threeTaps loads a row of the kernel.
func threeTaps(p unsafe.Pointer) (left, middle, right simd.Float32s) {
	return load(p, 0), load(p, left.Len()), load(p, 2*left.Len())
}

// everyPixel loads each column once, and adds it to the three results that it lies under.
func everyPixel(l *line) {
	a0, a1, a2 := threeTaps(l.taps[0])
	b0, b1, b2 := threeTaps(l.taps[1])
	c0, c1, c2 := threeTaps(l.taps[2])
	to, above, level, below, bias, relu := l.to, l.above, l.level, l.below, l.bias, l.relu
	var before simd.Float32s
	here, done := load(bias, 0), -l.toStep
	for i, end := 0, l.width*l.step; i < end; i += l.step {
		x := load(above, i)
		finished, next := x.MulAdd(a2, before), x.MulAdd(a0, load(bias, 0))
		before = x.MulAdd(a1, here)
		x = load(level, i)
		finished, before, next = x.MulAdd(b2, finished), x.MulAdd(b1, before), x.MulAdd(b0, next)
		x = load(below, i)
		finished, before, here = x.MulAdd(c2, finished), x.MulAdd(c1, before), x.MulAdd(c0, next)
		if done >= 0 {
			store(to, done, rectified(finished, relu))
		}
		done += l.toStep
	}
	store(to, done, rectified(before, relu))
	Rest()
}

// everyOtherPixel is everyPixel for a stride of 2.
func everyOtherPixel(l *line) {
	a0, a1, a2 := threeTaps(l.taps[0])
	b0, b1, b2 := threeTaps(l.taps[1])
	c0, c1, c2 := threeTaps(l.taps[2])
	to, above, level, below, bias, relu := l.to, l.above, l.level, l.below, l.bias, l.relu
	next, done := load(bias, 0), 0
	for i, end := 0, l.width*l.step; i < end; i += 2 * l.step {
		sum := load(below, i).MulAdd(c1, load(level, i).MulAdd(b1, load(above, i).MulAdd(a1, next)))
		if right := i + l.step; right < end {
			x := load(above, right)
			sum, next = x.MulAdd(a2, sum), x.MulAdd(a0, load(bias, 0))
			x = load(level, right)
			sum, next = x.MulAdd(b2, sum), x.MulAdd(b0, next)
			x = load(below, right)
			sum, next = x.MulAdd(c2, sum), x.MulAdd(c0, next)
		}
		store(to, done, rectified(sum, relu))
		done += l.toStep
	}
	Rest()
}
