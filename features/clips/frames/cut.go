package frames

import (
	"image"
	"math"
	"sync"
)

// Cut resamples a box of an image to the given size, as Pillow's bilinear filter does: when shrinking, it averages
// over all the pixels that one replaces. What lies outside the image is black.
func Cut(img *image.RGBA, box Box, width, height int) *image.RGBA {
	out := image.NewRGBA(image.Rect(0, 0, width, height))
	c := cutters.Get().(*cutter)
	defer cutters.Put(c)
	c.cut(out, img, box)
	return out
}

// AppendCut appends a Cut's scaled pixels as [y, x, channel]. It leaves no image to the collector, as a video would for
// each frame.
func (s Scale) AppendCut(values []float32, img *image.RGBA, box Box, width, height int) []float32 {
	c := cutters.Get().(*cutter)
	defer cutters.Put(c)
	c.pixels = zeros(c.pixels, 4*width*height)
	out := &image.RGBA{Pix: c.pixels, Stride: 4 * width, Rect: image.Rect(0, 0, width, height)}
	c.cut(out, img, box)
	return s.appendPixels(values, out)
}

func (c *cutter) cut(out, img *image.RGBA, box Box) {
	width, height := out.Rect.Dx(), out.Rect.Dy()
	c.across.set(box.X0, box.X1, width, img.Rect.Dx())
	c.down.set(box.Y0, box.Y1, height, img.Rect.Dy())
	c.row = zeros(c.row, 4*img.Rect.Dx())
	left, right := 4*c.across.firsts[0], 4*(c.across.firsts[width-1]+c.across.taps)
	for y, top := range c.down.firsts {
		sumDown(c.row[left:right], img.Pix[top*img.Stride+left:], img.Stride, c.down.of(y))
		sumAcross(out.Pix[y*out.Stride:][:4*width], c.row, &c.across)
	}
}

// cutter is the memory of a Cut.
type cutter struct {
	across, down triangles
	row          []float32
	pixels       []uint8
}

var cutters = sync.Pool{New: func() any { return new(cutter) }}

func zeros[T any](spare []T, n int) []T { return append(spare[:0], make([]T, n)...) }

// The two passes of Cut, which a processor may have faster forms of.
var sumDown, sumAcross = sumDownPlain, sumAcrossPlain

// sumDownPlain sets sums to a weighted sum of rows of pixels, which lie a stride apart.
func sumDownPlain(sums []float32, pixels []uint8, stride int, weights []float32) {
	clear(sums)
	for tap, weight := range weights {
		for i, value := range pixels[tap*stride:][:len(sums)] {
			sums[i] += weight * float32(value)
		}
	}
}

// sumAcrossPlain sets a row of opaque pixels, each to a weighted sum.
func sumAcrossPlain(pixels []uint8, sums []float32, across *triangles) {
	for x, first := range across.firsts {
		var r, g, b float32
		for tap, weight := range across.of(x) {
			pixel := sums[4*(first+tap):][:3]
			r, g, b = r+weight*pixel[0], g+weight*pixel[1], b+weight*pixel[2]
		}
		*(*[4]uint8)(pixels[4*x:]) = [4]uint8{uint8(r + 0.5), uint8(g + 0.5), uint8(b + 0.5), 255}
	}
}

// triangles is the weights of a run of source pixels in each resampled one. The runs have one length, and lie inside
// the image and in order: zeros add nothing, and such loops are faster.
type triangles struct {
	taps    int
	firsts  []int
	weights []float32
}

func (t *triangles) of(i int) []float32 { return t.weights[i*t.taps:][:t.taps] }

// set resamples the span from one place to another into n pixels, along an axis of the given length.
func (t *triangles) set(from, to float64, n, length int) {
	step := (to - from) / float64(n)
	reach := max(step, 1)
	t.taps = int(min(math.Ceil(2*reach), float64(length)))
	t.firsts, t.weights = zeros(t.firsts, n), zeros(t.weights, n*t.taps)
	for i := range n {
		centre := from + (float64(i)+0.5)*step
		t.firsts[i] = int(max(0, min(centre-reach+0.5, float64(length-t.taps))))
		if centre < 0 || centre > float64(length) {
			continue
		}
		weights, sum := t.of(i), float32(0)
		for tap := range weights {
			weights[tap] = float32(max(0, 1-math.Abs(float64(t.firsts[i]+tap)+0.5-centre)/reach))
			sum += weights[tap]
		}
		for tap := range weights {
			weights[tap] /= sum
		}
	}
}
