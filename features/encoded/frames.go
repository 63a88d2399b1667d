package encoded

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/features/clips/faces"
	"github.com/traitfold/traitfold/features/clips/frames"
	"github.com/traitfold/traitfold/features/encoders"
	"github.com/traitfold/traitfold/features/weights"
	"github.com/traitfold/traitfold/spec"
)

const (
	framesKind    = "frames"
	detectorParam = "detector_weights"
	imageSide     = 224
)

// imageNet is what DINOv2 subtracts from RGB values in [0, 255], and then divides them by.
var imageNet = frames.Scale{
	Mean: [3]float32{0.485 * 255, 0.456 * 255, 0.406 * 255},
	SD:   [3]float32{0.229 * 255, 0.224 * 255, 0.225 * 255},
}

func init() {
	features.Register(features.Kind{
		Name: framesKind, Version: 1, Form: features.Vector, Default: true, Reads: []string{spec.Video},
		Params: spec.Params{weightsParam: "", "crop": "face", detectorParam: ""},
		Plan:   planFrames,
	})
}

// viewer is the networks of the input, while it is made.
type viewer struct {
	encoder  *encoders.DINOv2
	detector *faces.Detector // nil for whole frames
}

func planFrames(ctx context.Context, src *features.Source, in spec.Input) (features.Recipe, error) {
	crop := in.Params.Text("crop")
	if crop != "face" && crop != "none" {
		return features.Recipe{}, fmt.Errorf("input %s: crop is %q; use face, or none for the whole frame", in.Name, crop)
	}
	m, err := choose(ctx, src, in, weightsParam, weights.DINOv2Small)
	if err != nil {
		return features.Recipe{}, err
	}
	var v viewer
	encode := withNetwork(&v.encoder, m, func(d encoders.Device, paths []string) (*encoders.DINOv2, error) {
		return d.OpenDINOv2(paths[0], paths[1], imageSide)
	})
	recipe := features.Recipe{Phrase: fmt.Sprintf("the mean of %s over %d whole frames", m.Name, frames.Count), Make: encode}
	models, settings := []weights.Model{m.Model}, m.id
	if crop == "face" {
		detector, err := choose(ctx, src, in, detectorParam, weights.UltraFace)
		if err != nil {
			return features.Recipe{}, err
		}
		detect := withNetwork(&v.detector, detector, func(_ encoders.Device, paths []string) (*faces.Detector, error) {
			return faces.OpenDetector(paths[0])
		})
		models, settings = append(models, detector.Model), settings+" "+detector.id
		recipe.Phrase = fmt.Sprintf("the mean of %s over the face in %d frames", m.Name, frames.Count)
		recipe.Make = func(ctx context.Context, tools features.Tools, todo []*features.Piece, extract extractor) error {
			return detect(ctx, tools, todo, func([]*features.Piece) error { return encode(ctx, tools, todo, extract) })
		}
	}
	for _, s := range src.Samples {
		if s.Video == "" {
			continue
		}
		recipe.Pieces = append(recipe.Pieces, features.Piece{
			Sample: s.ID, Settings: fmt.Sprintln(crop, settings, s.Span), Sources: []string{s.Video}, Weights: models, Bytes: rowBytes,
			Extract: func(ctx context.Context) ([]features.Output, error) { return v.watch(ctx, s) },
		})
	}
	return recipe, nil
}

func (v *viewer) watch(ctx context.Context, s datasets.Sample) ([]features.Output, error) {
	video, err := frames.Read(ctx, s.Video, s.Span)
	if err != nil {
		return nil, err
	}
	images, notes, err := v.cut(video.Frames)
	if err != nil {
		return nil, err
	}
	out := features.Output{
		Modality: framesKind, Usable: float64(len(images)) / float64(len(video.Frames)), Seconds: video.Seconds,
		Notes: append(video.Notes, notes...),
	}
	mean, err := v.mean(ctx, images)
	out.Row = dimensions(mean.Values())
	return []features.Output{out}, err
}

// mean averages the encoder's vectors of some images.
func (v *viewer) mean(ctx context.Context, images []*image.RGBA) (mean encoders.Mean, err error) {
	team, vectors := features.NewTeam(ctx), make([]*encoders.Tensor, len(images))
	for i := 0; i < len(images) && err == nil; i++ {
		if i > 0 && bytes.Equal(images[i].Pix, images[i-1].Pix) { // a short clip shows some frames twice
			vectors[i] = vectors[i-1]
			continue
		}
		vectors[i] = new(encoders.Tensor)
		err = cmp.Or(ctx.Err(), team.Do(func() (err error) {
			pixels := encoders.Tensor{Shape: []int{1, 3, imageSide, imageSide}, Data: imageNet.Planes(images[i])}
			*vectors[i], err = v.encoder.Encode(pixels)
			features.Advance(ctx, 0.2+0.8*float64(i+1)/float64(len(images))) // a fifth went on finding the faces
			return err
		}))
	}
	if err := cmp.Or(err, team.Wait()); err != nil {
		return mean, err
	}
	for _, vector := range vectors {
		mean.Add(*vector, 1)
	}
	return mean, nil
}

// cut returns the followed face in each frame that shows it, or each whole frame squeezed to a square.
func (v *viewer) cut(whole []*image.RGBA) (images []*image.RGBA, notes []string, err error) {
	if v.detector == nil {
		for _, frame := range whole {
			all := frames.Box{X1: float64(frame.Rect.Dx()), Y1: float64(frame.Rect.Dy())}
			images = append(images, frames.Cut(frame, all, imageSide, imageSide))
		}
		return images, nil, nil
	}
	track, err := v.detector.Follow(whole)
	if err != nil {
		return nil, nil, err
	}
	for i, face := range track.Faces {
		if face != nil {
			images = append(images, frames.Cut(track.Frames[i], face.Square(faces.CropMargin), imageSide, imageSide))
		}
	}
	if images == nil {
		return nil, []string{"no face in any frame, so frames is missing; 'crop: none' reads whole frames"}, nil
	}
	return images, track.Notes(), nil
}
