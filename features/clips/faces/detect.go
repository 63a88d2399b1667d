// Package faces finds faces with UltraFace, follows one through a clip, and marks its landmarks with PFLD.
package faces

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"slices"
	"sync"

	"github.com/traitfold/traitfold/features/clips/frames"
	"github.com/traitfold/traitfold/features/encoders"
)

// Squares around a face, as multiples of its box's longer side.
const (
	markMargin  = 1.1 // what PFLD sees
	CropMargin  = 1.2 // what VGGFace sees
	StillMargin = 1.4 // the Geo branch's still, which leaves room for the patches on the jaw
)

// StillSide is the side of the Geo branch's still, in pixels.
const StillSide = 224

// UltraFace's published settings.
const (
	minScore       = 0.7
	maxOverlap     = 0.3
	centreVariance = 0.1
	sizeVariance   = 0.2
)

var detectorScale = frames.Scale{Mean: [3]float32{127, 127, 127}, SD: [3]float32{128, 128, 128}}

// Face is a detected face.
type Face struct {
	frames.Box
	Score float64
}

// Detector is UltraFace, in the export that leaves its boxes as offsets from priors.
type Detector struct {
	*encoders.ONNX
	priors []prior
}

// prior is a square in the network's input, in pixels.
type prior struct{ x, y, side float64 }

// OpenDetector reads UltraFace's ONNX file.
func OpenDetector(path string) (*Detector, error) {
	net, err := encoders.OpenONNX(path)
	if err != nil {
		return nil, err
	}
	d := &Detector{ONNX: net}
	for level, sides := range [][]float64{{10, 16, 24}, {32, 48}, {64, 96}, {128, 192, 256}} {
		stride := float64(int(8) << level)
		columns, rows := math.Ceil(float64(net.Width)/stride), math.Ceil(float64(net.Height)/stride)
		for row := 0.5; row < rows; row++ {
			for column := 0.5; column < columns; column++ {
				for _, side := range sides {
					d.priors = append(d.priors, prior{column / columns * float64(net.Width), row / rows * float64(net.Height), side})
				}
			}
		}
	}
	return d, nil
}

// Detect returns the faces in an image, the surest first. The image is padded to the network's shape, not
// stretched, so that a face in an upright phone video keeps its proportions.
func (d *Detector) Detect(img *image.RGBA) ([]Face, error) {
	view := frames.Around(img, d.Width, d.Height)
	left, top, zoom := view.X0, view.Y0, view.Width()/float64(d.Width)
	scores, offsets, err := d.score(img, view)
	if err != nil {
		return nil, err
	}
	var candidates []Face
	for i, p := range d.priors {
		score, offset := float64(scores[2*i+1]), offsets[4*i:]
		if score <= minScore {
			continue
		}
		height := min(p.side, float64(d.Height)) // priors are clipped to the input
		x := left + zoom*(p.x+centreVariance*float64(offset[0])*p.side)
		y := top + zoom*(p.y+centreVariance*float64(offset[1])*height)
		w := zoom * p.side * math.Exp(sizeVariance*float64(offset[2]))
		h := zoom * height * math.Exp(sizeVariance*float64(offset[3]))
		candidates = append(candidates, Face{frames.Box{X0: x - w/2, Y0: y - h/2, X1: x + w/2, Y1: y + h/2}, score})
	}
	slices.SortStableFunc(candidates, func(a, b Face) int { return cmp.Compare(b.Score, a.Score) })
	var kept []Face
	for _, c := range candidates {
		if !slices.ContainsFunc(kept, func(k Face) bool { return overlap(c.Box, k.Box) > maxOverlap }) {
			kept = append(kept, c)
		}
	}
	return kept, nil
}

// score runs the network on a part of an image. For each prior it returns the chances of no face and of a face, and
// four offsets.
func (d *Detector) score(img *image.RGBA, part frames.Box) (scores, offsets []float32, err error) {
	outputs, err := run(d.ONNX, detectorScale, img, part)
	if err != nil {
		return nil, nil, err
	}
	if len(outputs) != 2 || len(outputs[0].Data) != 2*len(d.priors) || len(outputs[1].Data) != 4*len(d.priors) {
		return nil, nil, fmt.Errorf("%s: its outputs are not UltraFace's scores and boxes; name an UltraFace file", d.Path)
	}
	return outputs[0].Data, outputs[1].Data, nil
}

// inputs holds memory for the networks' inputs, which a video would otherwise need anew for each frame.
var inputs = sync.Pool{New: func() any { return new([]float32) }}

// run returns a network's outputs for a part of an image.
func run(net *encoders.ONNX, scale frames.Scale, img *image.RGBA, part frames.Box) ([]encoders.Tensor, error) {
	pixels := inputs.Get().(*[]float32)
	defer inputs.Put(pixels)
	*pixels = scale.AppendCut((*pixels)[:0], img, part, net.Width, net.Height)
	return net.Run(*pixels)
}

// overlap is the area of two boxes' intersection over that of their union.
func overlap(a, b frames.Box) float64 {
	both := max(0, min(a.X1, b.X1)-max(a.X0, b.X0)) * max(0, min(a.Y1, b.Y1)-max(a.Y0, b.Y0))
	return both / (a.Width()*a.Height() + b.Width()*b.Height() - both)
}
