package clips

import (
	"context"
	"image"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/features/clips/faces"
	"github.com/traitfold/traitfold/features/clips/frames"
)

const (
	imageSide = 224 // of what ResNet18 and VGGFace take
	sceneSide = 256 // a frame is squeezed to this square, of which ResNet18 sees the middle
)

// look is what the visual branches need of a video. It is small, unlike the frames that it is cut from.
type look struct {
	seconds   float64
	notes     []string
	scenes    []*image.RGBA
	track     faces.Track
	faces     []*image.RGBA // nil for a frame without the face
	still     *image.RGBA   // nil if no frame has one
	landmarks []faces.Point // as shares of the still's side
}

// look decodes a video, and cuts out what the loaded networks take.
func (n *networks) look(ctx context.Context, clip datasets.Sample) (*look, error) {
	defer n.takeCore()()
	video, err := frames.Read(ctx, clip.Video, clip.Span)
	if err != nil {
		return nil, err
	}
	l := &look{seconds: video.Seconds, notes: video.Notes, faces: make([]*image.RGBA, len(video.Frames))}
	if n.scene != nil {
		const border = (sceneSide - imageSide) / 2.0 / sceneSide
		for _, frame := range video.Frames {
			w, h := float64(frame.Rect.Dx()), float64(frame.Rect.Dy())
			middle := frames.Box{X0: w * border, Y0: h * border, X1: w * (1 - border), Y1: h * (1 - border)}
			l.scenes = append(l.scenes, frames.Cut(frame, middle, imageSide, imageSide))
		}
	}
	if n.detector == nil {
		return l, nil
	}
	if l.track, err = n.detector.Follow(video.Frames); err != nil {
		return nil, err
	}
	for i, face := range l.track.Faces {
		if face != nil && n.face != nil {
			l.faces[i] = frames.Cut(l.track.Frames[i], face.Square(faces.CropMargin), imageSide, imageSide)
		}
	}
	if i := l.track.Still(); i >= 0 && n.marker != nil {
		face := l.track.Faces[i]
		if l.landmarks, err = n.marker.Mark(l.track.Frames[i], face.Box); err != nil {
			return nil, err
		}
		around := face.Square(faces.StillMargin)
		l.still = frames.Cut(l.track.Frames[i], around, faces.StillSide, faces.StillSide)
		for j, p := range l.landmarks {
			l.landmarks[j] = faces.Point{X: (p.X - around.X0) / around.Width(), Y: (p.Y - around.Y0) / around.Height()}
		}
	}
	l.track.Frames = nil
	return l, nil
}
