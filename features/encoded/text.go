package encoded

import (
	"context"
	"fmt"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/features/encoders"
	"github.com/traitfold/traitfold/features/weights"
	"github.com/traitfold/traitfold/spec"
)

const (
	text         = features.TextEncoder
	fewestTokens = 16
)

func init() {
	features.Register(features.Kind{
		Name: text, Version: 1, Form: features.Vector, Default: true, Reads: []string{spec.Transcript},
		Params: spec.Params{weightsParam: "", "tokens": encoders.MaxTokens},
		Plan:   planText,
	})
}

func planText(ctx context.Context, src *features.Source, in spec.Input) (features.Recipe, error) {
	tokens := in.Params.Int("tokens")
	if tokens < fewestTokens || tokens > encoders.MaxTokens {
		return features.Recipe{}, fmt.Errorf("input %s: tokens must be from %d to %d", in.Name, fewestTokens, encoders.MaxTokens)
	}
	m, err := choose(ctx, src, in, weightsParam, weights.MultilingualMiniLM)
	if err != nil {
		return features.Recipe{}, err
	}
	var net *encoders.Text
	open := withNetwork(&net, m, func(d encoders.Device, paths []string) (*encoders.Text, error) {
		return d.OpenText(paths[0], paths[1], paths[2])
	})
	recipe := features.Recipe{
		Phrase: "the mean over each transcript of the last layer of " + m.Name, AtOnce: encoders.Readers,
		Make: func(ctx context.Context, tools features.Tools, todo []*features.Piece, extract extractor) error {
			return open(ctx, tools, todo, func(pieces []*features.Piece) error {
				net.Share(max(1, tools.Workers))
				return extract(pieces)
			})
		},
	}
	for _, s := range src.Samples {
		if !features.Has(s, spec.Transcript) {
			continue
		}
		recipe.Pieces = append(recipe.Pieces, features.Piece{
			Sample: s.ID, Settings: fmt.Sprintln(m.id, tokens, features.Typed(s)), Sources: features.FilesOf(s, in.Reads),
			Weights: []weights.Model{m.Model}, Bytes: rowBytes,
			Extract: func(ctx context.Context) ([]features.Output, error) { return read(ctx, net, s, tokens) },
		})
	}
	return recipe, nil
}

func read(ctx context.Context, net *encoders.Text, s datasets.Sample, tokens int) ([]features.Output, error) {
	words, err := features.Words(s)
	if err != nil {
		return nil, err
	}
	if words == "" {
		return []features.Output{{Modality: text, Notes: []string{"the transcript is empty, so text is missing"}}}, nil
	}
	mean, err := net.Whole(words, tokens, func(share float64) error {
		features.Advance(ctx, share)
		return ctx.Err()
	})
	return []features.Output{{Modality: text, Row: dimensions(mean), Usable: 1}}, err
}
