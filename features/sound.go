package features

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/features/audio"
	"github.com/traitfold/traitfold/features/openface"
	"github.com/traitfold/traitfold/features/spectral"
)

// SoundOf returns the file that holds a sample's sound, or "".
func SoundOf(s datasets.Sample) string { return cmp.Or(s.Audio, s.Video) }

// SoundSettings says which of that file's sound is the sample's, for a piece's settings.
func SoundSettings(s datasets.Sample) string { return fmt.Sprint(s.Span) + s.Sound.String() }

// SoundVersion returns the version for a piece that reads a sample's sound, if its extractor is otherwise as it was in
// version 1. Version 2 keeps timestamps, tracks and channels apart, and a mono WAV has none of them.
func (s *Source) SoundVersion(sample datasets.Sample) int {
	path := SoundOf(sample)
	if s.Peek(sample.ID, path, "more than a mono WAV", func() bool { return !audio.IsMonoWAV(path) }) {
		return 2
	}
	return 1
}

// Sound is the part of a recording's sound that a sample stands for, as a stream. Its errors name the file.
type Sound struct {
	reader *audio.Reader
	ctx    context.Context
	path   string
	span   datasets.Span

	run        []float32 // decoded, and not yet looked at
	read, kept int       // samples that have been looked at, and those of them in the span
}

// OpenSound starts decoding a sample's track and channel, at a sample rate, or at the file's own if that is 0. For a
// video without sound, the error is audio.ErrNoAudio.
func OpenSound(ctx context.Context, s datasets.Sample, rate int) (*Sound, error) {
	reader, err := audio.Open(ctx, SoundOf(s), rate, s.Sound)
	if err != nil {
		return nil, err
	}
	return &Sound{reader: reader, ctx: ctx, path: SoundOf(s), span: s.Span}, nil
}

// Close releases the file.
func (s *Sound) Close() error { return s.reader.Close() }

func (s *Sound) time(samples int) float64 { return float64(samples) / float64(s.reader.Rate) }

// Read fills a window with the next samples. Only the last window may be short, and io.EOF follows it.
func (s *Sound) Read(window []float32) (n int, err error) {
	for n < len(window) && err == nil {
		if len(s.run) == 0 {
			s.run, err = s.next()
			continue
		}
		x, time := s.run[0], s.time(s.read)
		s.run, s.read = s.run[1:], s.read+1
		if err = s.check(time, float64(x)); err == nil && s.span.Keeps(time) {
			window[n], n = x, n+1
		}
	}
	s.kept += n
	if n > 0 && errors.Is(err, io.EOF) {
		return n, nil
	}
	return n, err
}

func (s *Sound) next() ([]float32, error) {
	if s.span.End > 0 && s.time(s.read) >= s.span.End {
		return nil, io.EOF
	}
	run, err := s.reader.Next()
	if errors.Is(err, io.EOF) {
		err = cmp.Or(checkReach(s.path, s.span, s.time(s.read)), err)
	}
	return run, cmp.Or(s.ctx.Err(), err)
}

// check refuses a time past the limit, and a sample or a loudness that is not finite.
func (s *Sound) check(time, value float64) error {
	switch {
	case time >= openface.MaxSeconds:
		return fmt.Errorf("%s: the recording is over the limit of %d hours; cut it into several samples",
			s.path, openface.MaxSeconds/3600)
	case math.IsNaN(value) || math.IsInf(value, 0):
		return fmt.Errorf("%s: a sample at %.2f s is not a finite number; export the sound again", s.path, time)
	}
	return nil
}

// Seconds is the length of what Read has returned.
func (s *Sound) Seconds() float64 { return s.time(s.kept) }

// Share is about how much of the sample's sound has been read, or 0 if the file does not say how long it is.
func (s *Sound) Share() float64 {
	end := cmp.Or(s.span.End, s.reader.Seconds)
	if end <= s.span.Start {
		return 0
	}
	return (s.time(s.read) - s.span.Start) / (end - s.span.Start)
}

// grid returns the times of the sample's whole video frames so far.
func (s *Sound) grid() []float64 {
	var grid []float64
	for frame := 0; s.firstOf(frame+1) <= s.read; frame++ {
		if time := float64(frame) / spectral.Rate; s.span.Keeps(time) {
			grid = append(grid, time)
		}
	}
	return grid
}

// firstOf returns the number of a video frame's first sample.
func (s *Sound) firstOf(frame int) int { return frame * s.reader.Rate / spectral.Rate }

func (s *Sound) lost(frameTime float64) bool {
	return s.reader.Lost(frameTime, frameTime+1.0/spectral.Rate)
}

// Usable is the share of the sample's time so far for which the file has sound.
func (s *Sound) Usable() float64 {
	grid := s.grid()
	if grid == nil {
		return 1
	}
	return float64(len(slices.DeleteFunc(grid, s.lost))) / float64(len(grid))
}

// Notes says what was unusual in what has been read, naming no file.
func (s *Sound) Notes() []string {
	notes := s.reader.Notes()
	if s.Usable() < 1 {
		notes = append(notes, "the sound has gaps, starts late or stops early; the rest keeps its times")
	}
	return notes
}

// eachFrame visits the samples of each video frame, whatever the span. Only the last may not be whole.
func (s *Sound) eachFrame(visit func(time float64, samples []float32, whole bool) error) error {
	var held []float32 // the start of a frame that the next run of samples goes on with
	frame := 0
	for s.ctx.Err() == nil {
		run, err := s.reader.Next()
		s.read += len(run)
		if errors.Is(err, io.EOF) && len(held) > 0 {
			return visit(float64(frame)/spectral.Rate, held, false)
		} else if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for {
			lacks := s.firstOf(frame+1) - s.firstOf(frame) - len(held)
			if len(run) < lacks {
				break
			}
			samples := run[:lacks]
			if len(held) > 0 {
				samples = append(held, samples...)
			}
			if err := visit(float64(frame)/spectral.Rate, samples, true); err != nil {
				return err
			}
			frame, held, run = frame+1, held[:0], run[lacks:]
		}
		held = append(held, run...)
	}
	return s.ctx.Err()
}
