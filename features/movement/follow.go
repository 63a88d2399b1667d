package movement

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"math"
	"slices"
	"sort"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/features/clips/faces"
	"github.com/traitfold/traitfold/features/clips/frames"
	"github.com/traitfold/traitfold/features/openface"
)

const (
	maxRate = 35 // frames a second, so that a video of 50 or 60 gives every other one

	// Seconds between two looks with the detector, while the face is held and while it is lost.
	confirmEvery, searchEvery = 1, 0.25

	// Between looks, the landmarks are sought in a square of this many times their size in the frame before.
	followMargin = 1.25
	// If they move by over this share of their size from one frame to the next, the detector looks at once.
	jump = 0.06
)

// follower measures one face through a video's frames.
type follower struct {
	*networks
	all      []float64   // the time of each frame
	times    []float64   // of those in which the face was measured
	measures [][]float64 // of each of channels, at those times

	looks []look
	guide *follower   // an earlier pass, whose track says which face to take; or nil
	track faces.Track // of the most prominent face through the looks, once the pass is over

	frame     *frames.Frame // the present one
	sight     faces.Sight   // the latest look's, with the latest frame that was marked
	last      *faces.Face   // where the face was last detected
	points    []faces.Point // in the present frame; nil if the face is lost
	confirmed int           // how many of times came up to the latest look
}

// look is one use of the detector.
type look struct {
	time  float64
	found []faces.Face
	taken *faces.Face // one of them, or nil
}

// follow measures the most prominent face in a span of a film. Which that is shows only at the end, so where it has
// followed another it goes through the film again. After each frame it calls watch, unless that is nil.
func (n *networks) follow(
	ctx context.Context, film *frames.Film, span datasets.Span, rate float64, watch func(*follower),
) (*follower, error) {
	if film.End > openface.MaxSeconds {
		return nil, fmt.Errorf("the recording is over the limit of %d hours; cut it into several samples",
			openface.MaxSeconds/3600)
	}
	pass := func(guide *follower) (*follower, error) {
		f := &follower{networks: n, guide: guide, measures: make([][]float64, len(channels))}
		return f, film.Each(ctx, span, rate, func(time float64, frame *frames.Frame) error {
			err := f.step(time, frame)
			if err == nil && watch != nil {
				watch(f)
			}
			return err
		})
	}
	first, err := pass(nil)
	if err != nil || first.keptToOne() {
		return first, err
	}
	second, err := pass(first)
	second.track = first.track
	return second, err
}

// keptToOne works out the track, and reports whether its face was taken at every look.
func (f *follower) keptToOne() bool {
	found := make([][]faces.Face, len(f.looks))
	for i, l := range f.looks {
		found[i] = l.found
	}
	turned := f.track.Turned
	f.track = faces.MostProminent(found)
	f.track.Turned = turned
	return slices.EqualFunc(f.looks, f.track.Faces, func(l look, face *faces.Face) bool { return l.taken == face })
}

func (f *follower) step(time float64, frame *frames.Frame) error {
	f.all, f.frame = append(f.all, time), frame
	jumped, every := false, searchEvery
	if f.points != nil {
		before := f.sight.Frame
		next, err := f.markNear(f.points)
		if err != nil {
			return err
		}
		jumped, every, f.points = before.Rect != f.sight.Frame.Rect || moved(f.points, next) > jump, confirmEvery, next
	}
	if jumped || f.looks == nil || time >= f.looks[len(f.looks)-1].time+every {
		if err := f.look(time, jumped); err != nil {
			return err
		}
	}
	if f.points == nil {
		return nil
	}
	values := measure(f.points)
	for c, x := range values {
		f.measures[c] = append(f.measures[c], x)
	}
	if values != nil {
		f.times = append(f.times, time)
	}
	return nil
}

func (f *follower) markNear(points []faces.Point) ([]faces.Point, error) {
	square := faces.Bounds(points).Square(followMargin)
	if f.sight.Turn == 0 {
		f.sight.Frame = f.frame.Around(square)
	} else {
		f.sight.Frame = f.upright()
	}
	return f.marker.MarkIn(f.sight.Frame, square)
}

func (f *follower) upright() *image.RGBA { return frames.Turn(f.frame.Whole(), f.sight.Turn) }

// moved is the mean distance between two sets of landmarks, as a share of the first's size.
func moved(from, to []faces.Point) float64 {
	var sum float64
	for i, p := range from {
		sum += math.Hypot(to[i].X-p.X, to[i].Y-p.Y)
	}
	return sum / float64(len(from)) / faces.Bounds(from).Square(1).Width()
}

// look asks the detector where the face is. PFLD marks a face on anything, so landmarks that turn out to have left it,
// without a jump to say when, are dropped back to the look before.
func (f *follower) look(time float64, jumped bool) (err error) {
	turn := f.sight.Turn
	if f.sight, err = f.detector.Look(f.frame.Whole(), f.sight); err != nil {
		return err
	}
	face := f.choose(time)
	f.looks, f.last = append(f.looks, look{time, f.sight.Faces, face}), cmp.Or(face, f.last)
	onFace := f.points != nil && face != nil && turn == f.sight.Turn && face.Holds(f.points)
	if !onFace && !jumped {
		f.times = f.times[:f.confirmed]
		for c := range f.measures {
			f.measures[c] = f.measures[c][:f.confirmed]
		}
	}
	f.confirmed = len(f.times)
	if face == nil {
		f.points = nil
		return nil
	}
	f.track.Turned = f.track.Turned || f.sight.Turn != 0
	if onFace && !jumped {
		return nil
	}
	if f.points, err = f.marker.Mark(f.sight.Frame, face.Box); err == nil {
		f.points, err = f.markNear(f.points) // in the same square as the frames to come
	}
	return err
}

// choose picks among the faces in sight: the guide's, or else the one followed so far, or else the most prominent.
func (f *follower) choose(time float64) *faces.Face {
	found := f.sight.Faces
	if g := f.guide; g != nil {
		next := sort.Search(len(g.looks), func(i int) bool { return g.looks[i].time > time })
		return faces.Nearest(found, g.track.Faces[next-1])
	}
	return cmp.Or(faces.Nearest(found, f.last), faces.MostProminent([][]faces.Face{found}).Faces[0])
}
