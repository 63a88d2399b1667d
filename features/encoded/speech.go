package encoded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/features/audio"
	"github.com/traitfold/traitfold/features/encoders"
	"github.com/traitfold/traitfold/features/weights"
	"github.com/traitfold/traitfold/spec"
)

const speech = "speech"

// soundColumns are where a sample's sound may be.
var soundColumns = []string{spec.Audio, spec.Video}

func init() {
	features.Register(features.Kind{
		Name: speech, Version: 1, Form: features.Vector, Default: true, Reads: soundColumns,
		Params: spec.Params{weightsParam: ""},
		Plan:   planSpeech,
	})
}

func planSpeech(ctx context.Context, src *features.Source, in spec.Input) (features.Recipe, error) {
	m, err := choose(ctx, src, in, weightsParam, weights.WhisperEncoder)
	if err != nil {
		return features.Recipe{}, err
	}
	var net encoders.Speech
	var encoder encoderID
	recipe := features.Recipe{
		Phrase: "the mean over each recording of the last layer of the speech encoder of " + m.Name,
		Make: withNetwork(&net, m, func(d encoders.Device, paths []string) (encoders.Speech, error) {
			encoder = encoderID{d, paths[0], paths[1]}
			return d.OpenSpeech(paths[0], paths[1], paths[2])
		}),
	}
	extract := func(ctx context.Context, s datasets.Sample) (features.Output, error) {
		h, err := encoder.hearing(src, s)
		if err != nil {
			return features.Output{}, err
		}
		if known, ok := overheard.LoadAndDelete(h); ok {
			return known.(features.Output), nil
		}
		return listen(ctx, net, s)
	}
	for _, s := range src.Samples {
		if features.SoundOf(s) != "" {
			recipe.Pieces = append(recipe.Pieces, soundPiece(s, m, "", extract))
		}
	}
	return recipe, nil
}

type listener = func(context.Context, datasets.Sample) (features.Output, error)

func soundPiece(s datasets.Sample, m pretrained, settings string, extract listener) features.Piece {
	return features.Piece{
		Sample: s.ID, Settings: fmt.Sprintln(m.id, features.SoundSettings(s), settings),
		Sources: []string{features.SoundOf(s)}, Weights: []weights.Model{m.Model}, Bytes: rowBytes,
		Extract: func(ctx context.Context) ([]features.Output, error) {
			out, err := extract(ctx, s)
			return []features.Output{out}, err
		},
	}
}

// listen averages the encoder's frames. It leaves out windows in which nothing at all was recorded.
func listen(ctx context.Context, net encoders.Speech, s datasets.Sample) (features.Output, error) {
	var means []*encoders.Mean
	team := features.NewTeam(ctx)
	whole := func(window []float32) int { return len(window) }
	out, err := eachWindow(ctx, s, net.Window(), whole, func(window []float32, share float64) error {
		if !slices.ContainsFunc(window, func(x float32) bool { return x != window[0] }) {
			return nil
		}
		sound, mean := slices.Clone(window), new(encoders.Mean)
		means = append(means, mean)
		return team.Do(func() error {
			frames, err := net.Encode(sound)
			if err != nil {
				return err
			}
			mean.Add(frames, 1)
			features.Advance(ctx, share)
			return nil
		})
	})
	err = cmp.Or(err, team.Wait())
	return speechOutput(out, means...), err
}

// speechOutput adds the mean of some windows to what eachWindow said of their sound.
func speechOutput(out features.Output, windows ...*encoders.Mean) features.Output {
	var mean encoders.Mean
	for _, window := range windows {
		mean.Join(*window)
	}
	out.Modality, out.Row, out.Notes = speech, dimensions(mean.Values()), slices.Clone(out.Notes)
	if out.Row.Names == nil {
		out.Usable, out.Notes = 0, append(out.Notes, "no sound, so speech is missing")
	}
	return out
}

// eachWindow visits a sample's sound in windows of at most a length, and says what there was of it. Where more sound
// follows a window, cut says how much of it to visit: the rest begins the next. A visit is told the share of
// the sound that its window reaches.
func eachWindow(
	ctx context.Context, s datasets.Sample, length int, cut func([]float32) int,
	visit func(window []float32, share float64) error,
) (features.Output, error) {
	sound, err := features.OpenSound(ctx, s, encoders.SampleRate)
	if errors.Is(err, audio.ErrNoAudio) {
		return features.Output{}, nil
	} else if err != nil {
		return features.Output{}, err
	}
	defer sound.Close()
	buffer, held := make([]float32, length+1), 0 // one more than a window, to tell whether the sound goes on
	for {
		n, err := sound.Read(buffer[held:])
		if err != nil && !errors.Is(err, io.EOF) {
			return features.Output{}, err
		}
		held += n
		last, end, share := held <= length, held, 1.0
		if !last {
			end, share = cut(buffer[:length]), sound.Share()
		}
		if end > 0 {
			if err := visit(buffer[:end], share); err != nil {
				return features.Output{}, err
			}
		}
		if last {
			return features.Output{Usable: sound.Usable(), Seconds: sound.Seconds(), Notes: sound.Notes()}, nil
		}
		held = copy(buffer, buffer[end:held])
	}
}
