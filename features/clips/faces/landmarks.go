package faces

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/traitfold/traitfold/features/clips/frames"
	"github.com/traitfold/traitfold/features/encoders"
)

var markerScale = frames.Scale{Mean: [3]float32{127.5, 127.5, 127.5}, SD: [3]float32{127.5, 127.5, 127.5}}

// Point is a place in an image.
type Point struct{ X, Y float64 }

// Marker is PFLD. The number of landmarks is its file's.
type Marker struct{ *encoders.ONNX }

// OpenMarker reads PFLD's ONNX file.
func OpenMarker(path string) (*Marker, error) {
	net, err := encoders.OpenONNX(path)
	return &Marker{net}, err
}

// Mark returns the landmarks of the face in a box, in the image's pixels.
func (m *Marker) Mark(img *image.RGBA, face frames.Box) ([]Point, error) {
	return m.MarkIn(img, face.Square(markMargin))
}

// MarkIn is Mark with the square that the network sees.
func (m *Marker) MarkIn(img *image.RGBA, crop frames.Box) ([]Point, error) {
	outputs, err := run(m.ONNX, markerScale, img, crop)
	if err != nil {
		return nil, err
	}
	if len(outputs) != 1 || len(outputs[0].Data)%2 != 0 {
		return nil, fmt.Errorf("%s: its output is not one list of x, y pairs; name a landmark model such as PFLD", m.Path)
	}
	var points []Point
	for xy := range slices.Chunk(outputs[0].Data, 2) {
		points = append(points, Point{crop.X0 + float64(xy[0])*crop.Width(), crop.Y0 + float64(xy[1])*crop.Height()})
	}
	return points, nil
}

// Bounds returns the smallest box around some points.
func Bounds(points []Point) frames.Box {
	b := frames.Box{X0: math.Inf(1), Y0: math.Inf(1), X1: math.Inf(-1), Y1: math.Inf(-1)}
	for _, p := range points {
		b = frames.Box{X0: min(b.X0, p.X), Y0: min(b.Y0, p.Y), X1: max(b.X1, p.X), Y1: max(b.Y1, p.Y)}
	}
	return b
}

// Holds reports whether some landmarks are this face's. Its box takes in the forehead too.
func (f Face) Holds(points []Point) bool { return overlap(f.Box, Bounds(points)) > 0.4 }

// wflw is the number of landmarks in WFLW's scheme, which PFLD gives.
const wflw = 98

// Edges returns the face graph, without its self-loops. For WFLW's landmarks it follows the contours of the face's
// parts, and joins parts that touch. For any other scheme it joins each landmark to its three nearest.
func Edges(points []Point) [][2]int {
	var edges [][2]int
	if len(points) != wflw {
		for i, p := range points {
			others := make([]int, 0, len(points))
			for j := range points {
				if j != i {
					others = append(others, j)
				}
			}
			away := func(j int) float64 { return math.Hypot(points[j].X-p.X, points[j].Y-p.Y) }
			slices.SortStableFunc(others, func(a, b int) int { return cmp.Compare(away(a), away(b)) })
			for _, j := range others[:min(3, len(others))] {
				edges = append(edges, [2]int{i, j})
			}
		}
		return edges
	}
	for _, contour := range []struct {
		first, last int
		closed      bool
	}{
		{0, 32, false},                 // jaw
		{33, 41, true}, {42, 50, true}, // brows
		{51, 54, false}, {55, 59, false}, // bridge and base of the nose
		{60, 67, true}, {68, 75, true}, // eyes
		{76, 87, true}, {88, 95, true}, // outer and inner lips
	} {
		for i := contour.first; i < contour.last; i++ {
			edges = append(edges, [2]int{i, i + 1})
		}
		if contour.closed {
			edges = append(edges, [2]int{contour.last, contour.first})
		}
	}
	return append(edges, [][2]int{
		{96, 60}, {96, 64}, {97, 68}, {97, 72}, // pupils to eye corners
		{0, 33}, {32, 46}, {0, 60}, {32, 72}, // temples to brows and eyes
		{40, 62}, {48, 70}, {38, 51}, {50, 51}, {64, 51}, {68, 51}, // brows to eyes, and both to the nose
		{54, 57}, {57, 79}, {55, 76}, {59, 82}, // nose to lips
		{76, 88}, {82, 92}, {79, 90}, {85, 94}, // outer to inner lips
		{76, 8}, {82, 24}, {85, 16}, // lips to jaw
	}...)
}
