// Package movement is the input that measures a head's pose and a face's geometry in each frame of a video.
package movement

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sort"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/features/clips/faces"
	"github.com/traitfold/traitfold/features/clips/frames"
	"github.com/traitfold/traitfold/features/openface"
	"github.com/traitfold/traitfold/features/weights"
	"github.com/traitfold/traitfold/spec"
)

// Kind is the name of the kind of input.
const Kind = "movement"

var models = []weights.Model{weights.UltraFace, weights.PFLD}

func init() {
	features.Register(features.Kind{
		Name: Kind, Version: 2, Form: features.Series, Reads: []string{spec.Video}, Default: true,
		Phrase: "head pose, gaze and the face's geometry, measured from PFLD's landmarks in each frame",
		Plan:   plan, Preview: preview,
	})
}

func plan(ctx context.Context, src *features.Source, in spec.Input) (features.Recipe, error) {
	var identities string
	for _, m := range models {
		id, err := src.WeightsID(ctx, m)
		if err != nil {
			return features.Recipe{}, err
		}
		identities += id + " "
	}
	var nets *networks
	var recipe features.Recipe
	recipe.Make = func(
		_ context.Context, tools features.Tools, todo []*features.Piece, extract func([]*features.Piece) error,
	) (err error) {
		if nets, err = load(src, tools.Weights); err != nil {
			return err
		}
		defer nets.close()
		// The heap is a few large buffers, which cost the collector nothing to scan, and would be left to double.
		defer debug.SetGCPercent(debug.SetGCPercent(15))
		return extract(features.EndingSmall(todo, tools.Workers))
	}
	var without []string
	for _, s := range src.Samples {
		if s.Video == "" {
			without = append(without, s.ID)
			continue
		}
		recipe.Pieces = append(recipe.Pieces, features.Piece{
			Sample: s.ID, Settings: identities + fmt.Sprint(s.Span), Sources: []string{s.Video},
			Weights: models, Bytes: 12 << 10,
			Extract: func(ctx context.Context) ([]features.Output, error) {
				track, err := nets.series(ctx, s)
				if err != nil {
					return nil, fmt.Errorf("%s: %w", s.Video, err)
				}
				return features.SeriesOutputs(Kind, s.Video, track, s.Span)
			},
		})
	}
	if without != nil {
		note := fmt.Sprintf("%s: no video, so input %s is missing", features.SomeSamples(without), in.Name)
		recipe.Notes = []string{note}
	}
	return recipe, nil
}

// series measures the channels in a sample's frames.
func (n *networks) series(ctx context.Context, s datasets.Sample) (*openface.Track, error) {
	film, err := frames.Open(ctx, s.Video)
	if err != nil {
		return nil, err
	}
	kept, err := film.Within(s.Span)
	if err != nil {
		return nil, err
	}
	f, err := n.follow(ctx, film, s.Span, maxRate, func(f *follower) {
		if f.guide == nil { // a second pass is rare, and cannot be foreseen
			frame := sort.SearchFloat64s(film.Times, f.all[len(f.all)-1])
			features.Advance(ctx, float64(sort.SearchInts(kept, frame))/float64(len(kept)))
		}
	})
	if err != nil {
		return nil, err
	}
	track := &openface.Track{
		First: film.Times[0], Last: film.Times[len(film.Times)-1],
		Times: f.times, Channels: f.measures, Names: channels,
		Notes: slices.Concat(film.Notes(), f.track.Notes()),
	}
	return track, track.SetFrames(f.all)
}

type networks struct {
	detector *faces.Detector
	marker   *faces.Marker
}

// load opens the networks, given their files by features.Source.WeightsName.
func load(src *features.Source, files map[string][]string) (*networks, error) {
	detector, err := faces.OpenDetector(files[src.WeightsName(weights.UltraFace)][0])
	if err != nil {
		return nil, err
	}
	marker, err := faces.OpenMarker(files[src.WeightsName(weights.PFLD)][0])
	if err != nil {
		detector.Close()
		return nil, err
	}
	return &networks{detector, marker}, nil
}

func (n *networks) close() {
	n.detector.Close()
	n.marker.Close()
}
