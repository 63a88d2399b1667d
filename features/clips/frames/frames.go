// Package frames decodes a video's frames as a player shows them, and cuts networks' inputs out of them.
package frames

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"
	"sort"
	"strings"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/features/ffmpeg"
)

// Count is the number of frames taken from a clip.
const Count = 15

// seekFrom is the number of frames from which seeking to each chosen one is faster than decoding them all.
const seekFrom = 1500

// Video is the chosen frames of a clip, upright and with square pixels.
type Video struct {
	Frames  []*image.RGBA // one may appear more than once, and their sizes may differ
	Times   []float64     // when each comes on screen, in seconds from the start of the file
	Seconds float64       // the length of the clip
	Notes   []string      // what was unusual, naming no file
}

// Read cuts a span of a video into 15 parts of equal time, and returns the frame on screen in the middle of each.
// Errors name the file.
func Read(ctx context.Context, path string, span datasets.Span) (*Video, error) {
	video, err := read(ctx, path, span)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return video, nil
}

func read(ctx context.Context, path string, span datasets.Span) (*Video, error) {
	film, err := Open(ctx, path)
	if err != nil {
		return nil, err
	}
	kept, err := film.Within(span)
	if err != nil {
		return nil, err
	}
	video, times := &Video{}, append(film.Times, film.End)
	var elapsed []float64 // of the span, when each kept frame leaves the screen
	for _, n := range kept {
		video.Seconds += times[n+1] - times[n]
		elapsed = append(elapsed, video.Seconds)
	}
	chosen := make([]int, Count)
	for i := range chosen {
		chosen[i] = kept[sort.SearchFloat64s(elapsed, (float64(i)+0.5)/Count*video.Seconds)]
		video.Times = append(video.Times, times[chosen[i]])
	}
	distinct := slices.Compact(slices.Clone(chosen))
	var images []*image.RGBA
	if chosen[Count-1] < seekFrom {
		images, err = film.frames(ctx, 0, distinct)
	}
	for err == nil && len(images) < len(distinct) {
		var one []*image.RGBA
		n := distinct[len(images)]
		one, err = film.frames(ctx, film.before(n), []int{n})
		images = append(images, one...)
		if err == nil && one == nil {
			break
		}
	}
	switch got := len(images); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case got == len(distinct):
	case got > 0 && film.track.AllBut(times[distinct[got]]): // a file that breaks off may lack the last of them
		film.track.CutShort = true
	case err != nil:
		return nil, err
	default:
		return nil, errors.New("it has fewer frames than its index lists; " + ffmpeg.CheckIt)
	}
	for _, n := range chosen {
		video.Frames = append(video.Frames, images[min(slices.Index(distinct, n), len(images)-1)])
	}
	video.Notes = film.Notes()
	return video, nil
}

// frames seeks to a time, and returns as many of the frames with these numbers as there are. They are picked by their
// times, since ffmpeg counts from 0 again wherever a video changes size.
func (f *Film) frames(ctx context.Context, from float64, numbers []int) ([]*image.RGBA, error) {
	var picks []string
	for _, n := range numbers {
		picks = append(picks, fmt.Sprintf("gte(t,%.6f)*not(gte(prev_t,%.6[1]f))", f.track.Origin+f.before(n)))
	}
	var images []*image.RGBA
	err := f.decode(ctx, from, strings.Join(picks, "+"), packed, func(p picture) (bool, error) {
		for len(images) < len(numbers) && p.time >= f.before(numbers[len(images)])-1e-6 {
			images = append(images, &image.RGBA{Pix: slices.Clone(p.bytes), Stride: 4 * p.bounds.Dx(), Rect: p.bounds})
		}
		return len(images) < len(numbers), nil
	})
	return images, err
}
