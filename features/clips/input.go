package clips

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/features/encoders"
	"github.com/traitfold/traitfold/features/weights"
	"github.com/traitfold/traitfold/internal/english"
	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/spec"
)

// Kind is the kind of input that has any of the branches. Each also has a kind of its own, such as mflf_text.
const Kind = "mflf"

// versions is raised for a branch when the same clip would give it other features.
var versions = map[string]int{Geo: 2, Scene: 2, Face: 2, Audio: 2, Text: 2, VGGFace: 1}

func init() {
	register(Kind, Branches...)
	for _, branch := range Branches {
		register(Kind+"_"+branch, branch)
	}
}

func register(name string, branches ...string) {
	params := spec.Params{BranchesParam: list(branches), FrozenParam: len(encoders.FaceBlocks)}
	for param := range Pretrained {
		params[param] = ""
	}
	features.Register(features.Kind{
		Name: name, Version: 1, Form: features.Clips, Reads: []string{spec.Video, spec.Audio, spec.Transcript}, Params: params,
		Lacks: lacks, Plan: plan, Preview: preview,
	})
}

func list(branches []string) []any {
	values := []any{}
	for _, branch := range branches {
		values = append(values, branch)
	}
	return values
}

func lacks(src *features.Source, in spec.Input) string {
	config := Configure(in.Params, src.Home)
	if len(config.Branches) == 0 || len(config.Unfed(src.Samples)) < len(config.Branches) {
		return ""
	}
	return fmt.Sprintf("something to read for its branches (%s): the samples file needs a video column for geo, scene and "+
		"face, video or audio for audio, and transcript for text", strings.Join(config.Branches, ", "))
}

// extractor makes the pieces of one input.
type extractor struct {
	config     Config
	source     *features.Source
	identities map[string]string            // of the weights, by parameter
	nets       *networks                    // while a stage is made
	looks      *lists.Recent[string, *look] // by sample, so that a video is decoded once for all its branches
}

// plan loads no weights.
func plan(ctx context.Context, src *features.Source, in spec.Input) (features.Recipe, error) {
	x := &extractor{config: Configure(in.Params, src.Home), source: src, identities: map[string]string{}}
	if len(x.config.Branches) == 0 || x.config.Frozen < 0 || x.config.Frozen > len(encoders.FaceBlocks) {
		return features.Recipe{}, fmt.Errorf("input %s: %s must be a list out of %s, and %s from 0 to %d",
			in.Name, BranchesParam, strings.Join(Branches, ", "), FrozenParam, len(encoders.FaceBlocks))
	}
	unfed := x.config.Unfed(src.Samples)
	fed := slices.DeleteFunc(slices.Clone(x.config.Branches), func(branch string) bool { return slices.Contains(unfed, branch) })
	if err := x.identify(ctx, fed); err != nil {
		return features.Recipe{}, err
	}
	r := features.Recipe{
		Modalities: x.config.modalities(), Companions: []string{Landmarks, VGGFace},
		Phrase:  "the features of MFLF-GSL's " + english.And(fed) + " branch",
		Learned: spec.Params{BranchesParam: list(fed)},
		Make:    x.make, Row: pooled, AtOnce: 3,
	}
	if len(fed) > 1 {
		r.Phrase += "es"
	}
	if slices.Contains(unfed, Face) {
		r.Modalities = slices.DeleteFunc(r.Modalities, func(m string) bool { return m == VGGFace })
	}
	if substitutes := x.config.Substitutes(); substitutes != nil {
		r.Caveats = append(r.Caveats, "uses "+strings.Join(substitutes, "; "))
	}
	for _, branch := range unfed {
		r.Caveats = append(r.Caveats, "runs without its "+branch+" branch, as no sample has anything for it")
	}
	// Each branch has cache entries of its own, for ablations to share. The sound goes first, to fill the time in which
	// a last video is decoded alone.
	order := slices.Clone(r.Modalities)
	if i := slices.Index(order, Audio); i >= 0 {
		order = slices.Insert(slices.Delete(order, i, i+1), 0, Audio)
	}
	for _, clip := range src.Samples {
		for _, branch := range order {
			if branch != Landmarks {
				r.Pieces = append(r.Pieces, x.piece(branch, clip))
			}
		}
	}
	return r, nil
}

// identify finds what stands for the weights of some branches. If one is lacking, it names all that are.
func (x *extractor) identify(ctx context.Context, branches []string) (err error) {
	var params []string
	for _, branch := range branches {
		params = append(params, needs[branch]...)
	}
	for _, param := range params {
		if x.identities[param], err = x.source.WeightsID(ctx, x.config.Models[param]); err != nil {
			others := slices.DeleteFunc(params, func(p string) bool { return p == param })
			_, err = x.source.Fetch(ctx, x.models(others), err)
			return err
		}
	}
	return nil
}

func (x *extractor) models(params []string) []weights.Model {
	var models []weights.Model
	for _, param := range params {
		models = append(models, x.config.Models[param])
	}
	return models
}

func (x *extractor) piece(branch string, clip datasets.Sample) features.Piece {
	if why := absence(branch, clip); why != "" {
		return features.Piece{
			Sample: clip.ID, Name: absent, Settings: branch,
			Extract: func(context.Context) ([]features.Output, error) { return masked(branch, 0, why), nil },
		}
	}
	p := features.Piece{
		Sample: clip.ID, Name: branch, Version: versions[branch], Weights: x.models(paramsOf(branch)), Bytes: x.config.bytes(branch),
		Extract: func(ctx context.Context) ([]features.Output, error) { return x.extract(ctx, branch, clip) },
	}
	var settings []string
	for _, param := range paramsOf(branch) {
		settings = append(settings, x.identities[param])
	}
	if branch == Face || branch == VGGFace {
		settings = append(settings, fmt.Sprint(x.config.Frozen))
	}
	switch branch {
	case VGGFace:
	case Text:
		p.Sources, settings = features.FilesOf(clip, []string{spec.Transcript}), append(settings, features.Typed(clip))
	case Audio:
		p.Sources, settings = []string{features.SoundOf(clip)}, append(settings, features.SoundSettings(clip))
	default:
		p.Sources, settings = []string{clip.Video}, append(settings, fmt.Sprint(clip.Span))
	}
	p.Settings = strings.Join(settings, " ")
	return p
}

// absent is the name of a piece that only records that a sample lacks something.
const absent = "absent"

func paramsOf(branch string) []string {
	if branch == VGGFace {
		return []string{FaceParam}
	}
	return needs[branch]
}

func recordingOf(branch string, clip datasets.Sample) string {
	if branch == Audio {
		return features.SoundOf(clip)
	}
	return clip.Video
}

// absence says what a clip lacks for a branch, or "".
func absence(branch string, clip datasets.Sample) string {
	switch {
	case branch == Text && !features.Has(clip, spec.Transcript):
		return "no transcript"
	case branch == Text || branch == VGGFace || recordingOf(branch, clip) != "":
		return ""
	case branch == Audio:
		return noSound
	}
	return "no video"
}
