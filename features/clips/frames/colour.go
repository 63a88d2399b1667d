package frames

import (
	"image"
	"math"
)

// Frame is a picture in YUV 4:2:0, which becomes RGB only where it is looked at. Of most frames that is the face alone,
// and they come from ffmpeg in three eighths of the bytes.
type Frame struct {
	picture
	img   *image.RGBA
	whole bool // whether all of img is this picture's
	mix   mix
}

// mix is what a step of each plane adds to the colours, in units of 2⁻¹⁶.
type mix struct{ luma, redOfV, greenOfU, greenOfV, blueOfU int32 }

// The values of black and of grey in the planes.
const black, grey = 16, 128

// newFrame takes ffmpeg's name for the video's colour space.
func newFrame(colours string) *Frame {
	red, blue := 0.299, 0.114 // their shares of the luma
	switch colours {
	case "bt709":
		red, blue = 0.2126, 0.0722
	case "bt2020nc", "bt2020c":
		red, blue = 0.2627, 0.0593
	}
	const luma, chroma = 255. / 219 * 0x1p16, 255. / 112 * 0x1p16
	green := 1 - red - blue
	return &Frame{mix: mix{
		luma:   int32(math.Round(luma)),
		redOfV: int32(chroma * (1 - red)), greenOfV: int32(-chroma * (1 - red) * red / green),
		blueOfU: int32(chroma * (1 - blue)), greenOfU: int32(-chroma * (1 - blue) * blue / green),
	}}
}

func (f *Frame) set(p picture) {
	if f.picture, f.whole = p, false; f.img == nil || f.img.Rect != p.bounds {
		f.img = image.NewRGBA(p.bounds)
	}
}

// Whole returns the picture.
func (f *Frame) Whole() *image.RGBA {
	f.convert(f.bounds)
	f.whole = true
	return f.img
}

// Around returns an image of the picture's size, for a Cut of a box to some dozens of pixels or more. What that does not
// read may be another picture's.
func (f *Frame) Around(box Box) *image.RGBA {
	margin := 2 + max(box.Width(), box.Height())/32
	f.convert(image.Rect(int(box.X0-margin), int(box.Y0-margin), int(box.X1+margin)+1, int(box.Y1+margin)+1).Intersect(f.bounds))
	return f.img
}

func (f *Frame) convert(part image.Rectangle) {
	if f.whole {
		return
	}
	width, height, left := f.bounds.Dx(), f.bounds.Dy(), part.Min.X&^1
	across, down := (width+1)/2, (height+1)/2 // of the chroma
	for y := part.Min.Y; y < part.Max.Y; y++ {
		u := f.bytes[width*height+y/2*across+left/2:]
		convertRow(&f.mix, f.img.Pix[f.img.PixOffset(left, y):], f.bytes[y*width:][left:part.Max.X], u, u[across*down:])
	}
}

// convertRow sets an opaque pixel for each luma. A processor may have a faster form of it.
var convertRow = convertRowPlain

func convertRowPlain(m *mix, pixels, lumas, us, vs []uint8) {
	level := func(sum int32) uint8 { return uint8(max(0, min(sum>>16, 255))) }
	for i, luma := range lumas {
		y, u, v := m.luma*(int32(luma)-black)+1<<15, int32(us[i/2])-grey, int32(vs[i/2])-grey
		*(*[4]uint8)(pixels[4*i:]) = [4]uint8{level(y + m.redOfV*v), level(y + m.greenOfU*u + m.greenOfV*v), level(y + m.blueOfU*u), 255}
	}
}
