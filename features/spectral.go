package features

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/features/audio"
	"github.com/traitfold/traitfold/features/openface"
	"github.com/traitfold/traitfold/internal/english"
	"github.com/traitfold/traitfold/spec"
)

// Spectral is the kind of input that is the papers' spectral maps: au, gaze and pose from OpenFace files, and audio from
// sound files, or else videos. A map is float32 of shape [rows, 80], amplitude rows and then phase rows, unscaled.
const Spectral = "spectral"

// faceVersion is raised when the maps or notes of an OpenFace file change.
const faceVersion = 1

var spectralReads = []string{spec.OpenFace, spec.Audio}

func init() {
	Register(Kind{Name: Spectral, Version: 1, Form: Maps, Reads: spectralReads, Lacks: lacksRecordings, Plan: planSpectral})
}

func lacksRecordings(src *Source, _ spec.Input) string {
	if slices.ContainsFunc(src.Samples, datasets.Sample.Recorded) {
		return ""
	}
	return "recordings: an openface, audio or video column in the samples file"
}

// planSpectral leaves out the modalities that no sample has a file for.
func planSpectral(ctx context.Context, src *Source, _ spec.Input) (Recipe, error) {
	faces, sounds := make([]Piece, len(src.Samples)), make([]Piece, len(src.Samples))
	of := cmp.Or(src.Spectral.Audio, spec.Envelope)
	err := forEach(ctx, runtime.GOMAXPROCS(0), len(faces), func(i int) error {
		s := src.Samples[i]
		if s.OpenFace != "" {
			faces[i] = facePiece(ctx, src, s)
		}
		if SoundOf(s) != "" {
			sounds[i] = soundPiece(src, s, of)
		}
		return nil
	})
	r := Recipe{Modalities: []string{}}
	var noFace, noAudio []string
	for i, s := range src.Samples {
		if s.OpenFace == "" {
			noFace = append(noFace, s.ID)
		} else {
			r.Pieces = append(r.Pieces, faces[i])
		}
		if SoundOf(s) == "" {
			noAudio = append(noAudio, s.ID)
		} else {
			r.Pieces = append(r.Pieces, sounds[i])
		}
	}

	var faceModalities, read []string
	for _, modality := range openface.Modalities {
		faceModalities = append(faceModalities, modality.Name)
	}
	for _, source := range []struct {
		file, phrase        string
		modalities, without []string
	}{
		{"OpenFace file", "action units, gaze, head pose", faceModalities, noFace},
		{"audio or video file", "the sound's " + of, []string{audioModality}, noAudio},
	} {
		names := strings.Join(source.modalities, ", ")
		if len(source.without) == len(src.Samples) {
			r.Notes = append(r.Notes, fmt.Sprintf("no sample has an %s, so the spectral maps leave out %s", source.file, names))
			r.Caveats = append(r.Caveats, fmt.Sprintf("had no maps of %s, as no sample has an %s", english.And(source.modalities), source.file))
			continue
		}
		r.Modalities, read = append(r.Modalities, source.modalities...), append(read, strings.Split(source.phrase, ", ")...)
		if len(source.without) > 0 {
			r.Notes = append(r.Notes, fmt.Sprintf("%s: no %s, so no maps of %s", SomeSamples(source.without), source.file, names))
		}
	}
	r.Phrase = "spectral maps of " + english.And(read)
	return r, err
}

func facePiece(ctx context.Context, src *Source, s datasets.Sample) Piece {
	path, rate := s.OpenFace, src.Spectral.FrameRate
	settings := fmt.Sprintln(rate, s.Span)
	if src.Peek(s.ID, path, "too fast", func() bool { return openface.StartsTooFast(ctx, path) }) {
		settings += "retimed" // under the plain name, a cache may hold maps that believed these timestamps
	}
	return Piece{
		Sample: s.ID, Name: "face maps", Version: faceVersion, Settings: settings, Sources: []string{path}, Bytes: 40 << 10,
		Extract: func(ctx context.Context) (maps []Output, err error) {
			err = openface.Use(ctx, path, rate, func(track *openface.Track) (err error) {
				maps, err = faceMaps(path, track, s.Span)
				return err
			})
			return maps, err
		},
	}
}

func soundPiece(src *Source, s datasets.Sample, of string) Piece {
	rate := 0
	if of == spec.Waveform {
		rate = waveformRate
	}
	return Piece{
		Sample: s.ID, Name: "sound map", Version: src.SoundVersion(s), Settings: fmt.Sprintln(of, SoundSettings(s)),
		Sources: []string{SoundOf(s)},
		Extract: func(ctx context.Context) ([]Output, error) {
			sound, err := OpenSound(ctx, s, rate)
			if errors.Is(err, audio.ErrNoAudio) {
				return noSound("the video has no sound")
			} else if err != nil {
				return nil, err
			}
			defer sound.Close()
			return soundMap(sound, of)
		},
	}
}
