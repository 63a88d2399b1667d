package faces

import (
	"image"
	"image/draw"
	"math"
	"slices"

	"github.com/traitfold/traitfold/features/clips/frames"
)

// Sight is what is seen in a frame, once that has been turned so that its surest face is upright.
type Sight struct {
	Frame *image.RGBA
	Turn  int    // quarter turns clockwise, from 0 to 3
	Faces []Face // in Frame, the surest first
}

// Look finds the faces in a frame that may lie on its side, as from a phone that was turned. It goes on from what was
// seen in an earlier frame, or else from the zero Sight.
func (d *Detector) Look(img *image.RGBA, before Sight) (Sight, error) {
	first, err := d.see(img, before.Turn)
	if err != nil || first.continues(before) {
		return first, err
	}
	for tried := range 4 {
		s := first
		if tried > 0 {
			if s, err = d.see(img, before.Turn+tried); err != nil {
				return s, err
			}
		}
		turn, sure, err := d.uprightTurn(s)
		switch {
		case err != nil || sure && turn == 0:
			return s, err
		case sure:
			return d.see(img, s.Turn+turn)
		}
	}
	first.Faces = slices.DeleteFunc(first.Faces, Face.lies)
	return first, nil
}

func (d *Detector) see(img *image.RGBA, turn int) (s Sight, err error) {
	s = Sight{Frame: frames.Turn(img, turn), Turn: turn % 4}
	s.Faces, err = d.Detect(s.Frame)
	return s, err
}

// lies reports whether a box has the shape of a face on its side. An upright one's is about 0.7 as wide as it is tall.
func (f Face) lies() bool { return f.Width() > f.Height() }

// continues reports whether the surest face is where it was, and the detector has not grown much less sure of it.
func (s Sight) continues(before Sight) bool {
	if len(s.Faces) == 0 || len(before.Faces) == 0 {
		return false
	}
	now, then := s.Faces[0], before.Faces[0]
	doubt := func(f Face) float64 { return 1.0001 - f.Score }
	return overlap(now.Box, then.Box) > 0.6 && !now.lies() && doubt(now) < 3*doubt(then)
}

// uprightTurn says by how many more quarter turns the surest face would be upright, and whether it then is clearly a
// face. UltraFace takes a large face for one whichever way up it is, but hardly a small one. So it is shown one picture
// of small copies: a column for each turn, and a row for each of three sizes.
func (d *Detector) uprightTurn(s Sight) (turn int, sure bool, err error) {
	const (
		side      = 80 // of a copy, in pixels
		clearFace = 4  // in log odds, as is lead
		lead      = 1  // which another turn needs over the present one
	)
	if len(s.Faces) == 0 {
		return 0, false, nil
	}
	margins := []float64{1.5, 1.8, 2.2}
	copies := image.NewRGBA(image.Rect(0, 0, d.Width, d.Height))
	for row, margin := range margins {
		face := frames.Cut(s.Frame, s.Faces[0].Square(margin), side, side)
		for column := range 4 {
			place := face.Rect.Add(image.Pt(column*side, row*side))
			draw.Draw(copies, place, frames.Turn(face, column), image.Point{}, draw.Src)
		}
	}
	scores, _, err := d.score(copies, frames.Around(copies, d.Width, d.Height))
	if err != nil {
		return 0, false, err
	}
	odds := make([]float64, 4)
	for row := range margins {
		for column := range odds {
			x, y, best := (float64(column)+0.5)*side, (float64(row)+0.5)*side, 0.0
			for i, p := range d.priors {
				if math.Abs(p.x-x) < side/5 && math.Abs(p.y-y) < side/5 {
					best = max(best, float64(scores[2*i+1]/scores[2*i]))
				}
			}
			odds[column] += math.Log(best) / float64(len(margins))
		}
	}
	if slices.Max(odds) > odds[0]+lead {
		turn = slices.Index(odds, slices.Max(odds))
	}
	return turn, odds[turn] > clearFace, nil
}
