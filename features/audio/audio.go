// Package audio decodes a recording's sound as a stream of mono samples, timed as a player would play them.
package audio

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/features/ffmpeg"
	"github.com/traitfold/traitfold/internal/english"
)

// ErrNoAudio means that a video has no audio stream: a missing modality, and no fault.
var ErrNoAudio = errors.New("no audio stream")

// Reader yields one channel of a recording, or a mix of all, with full scale at ±1. Its errors name the file.
type Reader struct {
	Rate    int     // samples a second
	Seconds float64 // about how long it is; 0 if the file does not say

	path   string
	choice datasets.Sound
	wave   *wave
	source io.Closer
	clock  *clock // nil for a WAV file, which has no timestamps
}

// Open starts decoding at the given sample rate, or at the file's own if rate is 0. A PCM or floating-point WAV
// at that rate is read directly. Anything else, videos included, goes through ffmpeg.
func Open(ctx context.Context, path string, rate int, choice datasets.Sound) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r := &Reader{path: path, choice: choice, source: file}
	if err := r.open(ctx, file, rate); err != nil {
		r.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

func (r *Reader) open(ctx context.Context, file *os.File, rate int) (err error) {
	r.wave, err = readHeader(bufio.NewReader(file))
	if err == nil {
		r.Seconds = float64(max(r.wave.left, 0)) / float64(r.wave.rate*r.wave.channels*r.wave.width)
	}
	switch {
	case errors.Is(err, errOtherFormat):
		err = r.openTrack(ctx, rate)
	case err != nil:
	case r.choice.Track > 1:
		err = fmt.Errorf("a WAV file has one track, so there is no track %d; choose among its channels with audio_channel",
			r.choice.Track)
	case rate != 0 && rate != r.wave.rate:
		info, statErr := file.Stat()
		if statErr == nil && r.wave.left > info.Size() { // ffmpeg would take it for a shorter recording
			return errCutShort
		}
		err = r.decode(ctx, rate, nil, nil)
	}
	if err != nil {
		return err
	}
	if r.choice.Channel > r.wave.channels {
		return fmt.Errorf("its sound has %s, so there is no channel %d; correct the sample's audio_channel",
			english.Count(r.wave.channels, "channel", "channels"), r.choice.Channel)
	}
	r.Rate, r.wave.only = r.wave.rate, r.choice.Channel
	return nil
}

func (r *Reader) openTrack(ctx context.Context, rate int) error {
	track, err := ffmpeg.Probe(ctx, r.path, ffmpeg.Sound, r.choice.Track)
	if errors.Is(err, ffmpeg.ErrNoStream) {
		return ErrNoAudio
	} else if err != nil {
		return err
	}
	filter := markSound
	if !track.Untimed {
		filter += "," + fillGaps
	}
	if err := r.decode(ctx, rate, keepGaps, slices.Concat(track.Map(), []string{"-af", filter}, inOrder)); err != nil {
		return err
	}
	r.clock, r.Seconds = &clock{track: track, wave: r.wave}, track.End
	return nil
}

// decode reads from ffmpeg in place of the file.
func (r *Reader) decode(ctx context.Context, rate int, input, output []string) error {
	output = append(output, "-map_metadata", "-1", "-c:a", "pcm_f32le", "-f", "wav")
	if rate != 0 {
		output = append(output, "-ar", strconv.Itoa(rate))
	}
	stream, err := ffmpeg.Start(ctx, r.path, input, output)
	if err != nil {
		return err
	}
	r.Close()
	r.source = stream
	r.wave, err = readHeader(bufio.NewReader(stream))
	return err
}

// Next returns the next run of samples, which is valid until the following call, or io.EOF at the end. Where the file
// has no sound for a time, the samples are 0.
func (r *Reader) Next() ([]float32, error) {
	next := r.wave.next
	if r.clock != nil {
		next = r.clock.next
	}
	samples, err := next()
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", r.path, err)
	}
	return samples, err
}

// Lost reports whether the file lacks any sound between two times, in seconds, that have been read.
func (r *Reader) Lost(from, to float64) bool { return r.clock != nil && r.clock.lost(from, to) }

// Notes says what was unusual about the tracks and channels read so far.
func (r *Reader) Notes() []string {
	var notes []string
	if c := r.clock; c != nil {
		if c.track.Of > 1 && r.choice.Track == 0 {
			notes = append(notes, fmt.Sprintf("%d sound tracks, of which track %d is read, as a player would; "+
				"a column audio_track in the samples file chooses another", c.track.Of, c.track.Number))
		}
		if c.track.CutShort {
			notes = append(notes, ffmpeg.CutShortNote)
		}
	}
	if slices.ContainsFunc(r.wave.likeness, likeness.inverted) {
		notes = append(notes, "the sound's channels would cancel, so the inverted one is turned over to mix them")
	}
	if slices.ContainsFunc(r.wave.likeness, likeness.unrelated) {
		notes = append(notes, "the sound's channels differ, and are mixed; if each holds one speaker, "+
			"choose with a column audio_channel in the samples file")
	}
	return notes
}

// Close releases the file, or ends ffmpeg.
func (r *Reader) Close() error { return r.source.Close() }

// IsMonoWAV reports whether a file is a PCM or floating-point WAV of one channel, which can be read in only one way.
func IsMonoWAV(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	w, err := readHeader(bufio.NewReader(file))
	return err == nil && w.channels == 1
}
