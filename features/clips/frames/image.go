package frames

import (
	"image"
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

func (s Scale) appendPixels(values []float32, img *image.RGBA) []float32 {
	scaled := s.table()
	values = slices.Grow(values, len(img.Pix)/4*3)
	for pixels := img.Pix; len(pixels) >= 4; pixels = pixels[4:] {
		values = append(values, scaled[0][pixels[0]], scaled[1][pixels[1]], scaled[2][pixels[2]])
	}
	return values
}
