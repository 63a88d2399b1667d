package encoded

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/features/encoders"
	"github.com/traitfold/traitfold/features/weights"
	"github.com/traitfold/traitfold/spec"
)

const detect = "auto" // in place of a language

func init() {
	features.Register(features.Kind{
		Name: spec.Transcript, Version: 1, Form: features.Text, Default: true, Reads: soundColumns,
		Params: spec.Params{weightsParam: "", "language": detect},
		Lacks: func(src *features.Source, _ spec.Input) string {
			if slices.ContainsFunc(src.Samples, func(s datasets.Sample) bool {
				return features.Has(s, spec.Audio, spec.Video, spec.Transcript)
			}) {
				return ""
			}
			return "something in the samples file's column audio or video"
		},
		Plan: planTranscript,
	})
}

func planTranscript(ctx context.Context, src *features.Source, in spec.Input) (features.Recipe, error) {
	if !slices.ContainsFunc(src.Samples, features.Untranscribed) { // so no weights are sought
		return features.Recipe{}, nil
	}
	m, err := choose(ctx, src, in, weightsParam, weights.WhisperTranscriber)
	if err != nil {
		return features.Recipe{}, err
	}
	language := strings.ToLower(in.Params.Text("language"))
	if language == detect {
		language = ""
	}
	var net *encoders.Transcriber
	var encoder encoderID
	recipe := features.Recipe{Phrase: m.Name, AtOnce: encoders.Streams}
	recipe.Make = func(ctx context.Context, tools features.Tools, todo []*features.Piece, extract extractor) error {
		return withNetwork(&net, m, func(d encoders.Device, paths []string) (*encoders.Transcriber, error) {
			encoder = encoderID{d, paths[0], paths[1]}
			return d.OpenTranscriber(paths[0], paths[1], paths[2], paths[3], language, max(1, tools.Workers))
		})(ctx, tools, todo, extract)
	}
	extract := func(ctx context.Context, s datasets.Sample) (features.Output, error) {
		h, err := encoder.hearing(src, s)
		if err != nil {
			return features.Output{}, err
		}
		return transcribe(ctx, net, s, h)
	}
	for _, s := range src.Samples {
		if features.Untranscribed(s) {
			recipe.Pieces = append(recipe.Pieces, soundPiece(s, m, language, extract))
		}
	}
	return recipe, nil
}

func transcribe(ctx context.Context, net *encoders.Transcriber, s datasets.Sample, h hearing) (features.Output, error) {
	transcript, windows := net.Start(), 0
	var first *encoders.Mean // of the first window's frames
	atAPause := func(window []float32) int { return encoders.Quietest(window, len(window)*5/6, len(window)) }
	out, err := eachWindow(ctx, s, net.Window(), atAPause, func(window []float32, share float64) error {
		windows++
		transcript.Encoded = func(frames encoders.Tensor) {
			features.Advance(ctx, share) // which is most of the work
			if first == nil {
				first = new(encoders.Mean)
				first.Add(frames, 1)
			}
		}
		return transcript.Hear(ctx, window)
	})
	if err == nil && windows == 1 && first != nil { // a longer recording is cut elsewhere than speech cuts it
		overheard.Store(h, speechOutput(out, first))
	}
	out.Modality, out.Text = spec.Transcript, new(transcript.Text())
	if out.Seconds == 0 {
		out.Notes = append(out.Notes, "no sound, so the transcript is empty")
	} else if *out.Text == "" {
		out.Usable, out.Notes = 0, append(out.Notes, "no speech was heard, so the transcript is empty")
	} else if language := transcript.Detected(); language != "" {
		out.Notes = append(out.Notes, fmt.Sprintf("transcribed in the language %q; if that is wrong, set the transcript's language", language))
	}
	if transcript.Looped {
		out.Notes = append(out.Notes, "Whisper repeated itself, so a few seconds of the transcript are cut short")
	}
	return out, err
}
