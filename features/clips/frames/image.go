package frames

import (
	"image"
	"math"
	"slices"
)

// Box is a rectangle, in pixels from an image's top left corner.
type Box struct{ X0, Y0, X1, Y1 float64 }

// Width returns the box's width.
func (b Box) Width() float64 { return b.X1 - b.X0 }

// Height returns the box's height.
func (b Box) Height() float64 { return b.Y1 - b.Y0 }

// Centre returns the middle of the box.
func (b Box) Centre() (x, y float64) { return (b.X0 + b.X1) / 2, (b.Y0 + b.Y1) / 2 }

// Square returns the square on the box's centre whose side is a multiple of the box's longer one.
func (b Box) Square(times float64) Box {
	x, y := b.Centre()
	half := times * max(b.Width(), b.Height()) / 2
	return Box{x - half, y - half, x + half, y + half}
}

// Around returns the smallest box of a shape that holds a whole image in its middle.
func Around(img *image.RGBA, width, height int) Box {
	w, h := float64(img.Rect.Dx()), float64(img.Rect.Dy())
	zoom := max(w/float64(width), h/float64(height))
	left, top := (w-zoom*float64(width))/2, (h-zoom*float64(height))/2
	return Box{left, top, left + zoom*float64(width), top + zoom*float64(height)}
}

// Clone copies an image.
func Clone(img *image.RGBA) *image.RGBA {
	return &image.RGBA{Pix: slices.Clone(img.Pix), Stride: img.Stride, Rect: img.Rect}
}

// Turn returns an image after some quarter turns clockwise. After none, it is the image itself.
func Turn(img *image.RGBA, quarters int) *image.RGBA {
	w, h := img.Rect.Dx(), img.Rect.Dy()
	var first, across, down int // where in img the result starts, and the steps that go across and down it
	switch quarters % 4 {
	case 0:
		return img
	case 1:
		first, across, down, w, h = img.PixOffset(0, h-1), -img.Stride, 4, h, w
	case 2:
		first, across, down = img.PixOffset(w-1, h-1), -4, -img.Stride
	case 3:
		first, across, down, w, h = img.PixOffset(w-1, 0), img.Stride, -4, h, w
	}
	out := image.NewRGBA(image.Rect(0, 0, w, h))
	for y := range h {
		for x := range w {
			*(*[4]uint8)(out.Pix[y*out.Stride+4*x:]) = [4]uint8(img.Pix[first+y*down+x*across:])
		}
	}
	return out
}

// Cut resamples a box of an image to the given size, as Pillow's bilinear filter does: when shrinking, it averages
// over all the pixels that one replaces. What lies outside the image is black.
func Cut(img *image.RGBA, box Box, width, height int) *image.RGBA {
	across, down := triangles(box.X0, box.X1, width, img.Rect.Dx()), triangles(box.Y0, box.Y1, height, img.Rect.Dy())
	left, right, longest := img.Rect.Dx(), 0, 0
	for _, t := range across {
		if len(t.weights) > 0 {
			left, right = min(left, t.first), t.first+len(t.weights)
		}
		longest = max(longest, len(t.weights))
	}
	for i := range across { // zeros add nothing, and a loop of one length is faster
		across[i].weights = across[i].weights[:longest]
	}
	out := image.NewRGBA(image.Rect(0, 0, width, height))
	row := make([]float32, 4*(img.Rect.Dx()+longest))
	for y, t := range down {
		if left < right {
			clear(row[4*left : 4*right])
			for i, weight := range t.weights {
				addScaled(row[4*left:4*right], img.Pix[(t.first+i)*img.Stride+4*left:], weight)
			}
		}
		sumAcross(out.Pix[y*out.Stride:], row, across)
	}
	return out
}

// The two passes of Cut, which a processor may have faster forms of.
var addScaled, sumAcross = addScaledPlain, sumAcrossPlain

// addScaledPlain adds a multiple of each pixel's red, green and blue to sums.
func addScaledPlain(sums []float32, pixels []uint8, weight float32) {
	for len(sums) >= 4 && len(pixels) >= 4 {
		sums[0] += weight * float32(pixels[0])
		sums[1] += weight * float32(pixels[1])
		sums[2] += weight * float32(pixels[2])
		sums, pixels = sums[4:], pixels[4:]
	}
}

// sumAcrossPlain sets a row of opaque pixels, each to a weighted sum.
func sumAcrossPlain(pixels []uint8, sums []float32, across []triangle) {
	for x, t := range across {
		var r, g, b float32
		for i, weight := range t.weights {
			pixel := sums[4*(t.first+i):][:3]
			r, g, b = r+weight*pixel[0], g+weight*pixel[1], b+weight*pixel[2]
		}
		*(*[4]uint8)(pixels[4*x:]) = [4]uint8{uint8(r + 0.5), uint8(g + 0.5), uint8(b + 0.5), 255}
	}
}

// triangle is the weights of a run of source pixels in one resampled pixel.
type triangle struct {
	first   int
	weights []float32
}

// triangles resamples the span from one place to another into n pixels, along an axis of the given length.
func triangles(from, to float64, n, length int) []triangle {
	step := (to - from) / float64(n)
	reach, all := max(step, 1), make([]triangle, n)
	most := int(min(2*reach+2, float64(length)))
	room := make([]float32, n*most)
	for i := range all {
		all[i].weights = room[i*most:][:0:most]
		centre := from + (float64(i)+0.5)*step
		if centre < 0 || centre > float64(length) {
			continue
		}
		t, sum := triangle{first: max(0, int(centre-reach+0.5)), weights: all[i].weights}, float32(0)
		for at := t.first; at < min(length, int(centre+reach+0.5)); at++ {
			weight := float32(max(0, 1-math.Abs(float64(at)+0.5-centre)/reach))
			t.weights, sum = append(t.weights, weight), sum+weight
		}
		for j := range t.weights {
			t.weights[j] /= sum
		}
		all[i] = t
	}
	return all
}

// Scale is what a network subtracts from red, green and blue in [0, 255], and then divides them by.
type Scale struct{ Mean, SD [3]float32 }

// table is what each value of each channel is scaled to.
func (s Scale) table() (scaled [3][256]float32) {
	for channel := range scaled {
		for value := range scaled[channel] {
			scaled[channel][value] = (float32(value) - s.Mean[channel]) / s.SD[channel]
		}
	}
	return scaled
}

// Planes returns a scaled image as [channel, y, x].
func (s Scale) Planes(img *image.RGBA) []float32 {
	n, scaled := len(img.Pix)/4, s.table()
	planes := make([]float32, 3*n)
	for channel := range 3 {
		for i := range n {
			planes[channel*n+i] = scaled[channel][img.Pix[4*i+channel]]
		}
	}
	return planes
}

// AppendPixels appends a scaled image as [y, x, channel].
func (s Scale) AppendPixels(values []float32, img *image.RGBA) []float32 {
	scaled := s.table()
	values = slices.Grow(values, len(img.Pix)/4*3)
	for pixels := img.Pix; len(pixels) >= 4; pixels = pixels[4:] {
		values = append(values, scaled[0][pixels[0]], scaled[1][pixels[1]], scaled[2][pixels[2]])
	}
	return values
}
