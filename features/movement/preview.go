package movement

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"slices"

	"git.sr.ht/~sbinet/gg"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/features/clips/faces"
	"github.com/traitfold/traitfold/features/clips/frames"
	"github.com/traitfold/traitfold/features/ffmpeg"
	"github.com/traitfold/traitfold/spec"
)

// previewFrames is about how many frames of a long video a preview measures.
const previewFrames = 600

// preview draws, for each sample, some frames with the followed face's landmarks, and the channels over time.
func preview(
	ctx context.Context, src *features.Source, _ spec.Input, samples []datasets.Sample, dir string,
) ([]string, error) {
	files, err := src.Fetch(ctx, models, nil)
	if err != nil {
		return nil, err
	}
	nets, err := load(src, files)
	if err != nil {
		return nil, err
	}
	defer nets.close()
	return faces.WriteSheets(ctx, samples, dir, func(s datasets.Sample) (image.Image, error) {
		sheet, err := nets.sheet(ctx, s)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.Video, err)
		}
		return sheet, nil
	})
}

func (n *networks) sheet(ctx context.Context, s datasets.Sample) (image.Image, error) {
	film, err := frames.Open(ctx, s.Video)
	if err != nil {
		return nil, err
	}
	kept, err := film.Within(s.Span)
	if err != nil {
		return nil, err
	}
	var tiles []faces.Tile
	var times []float64
	seconds := film.Times[kept[len(kept)-1]] - film.Times[kept[0]]
	f, err := n.follow(ctx, film, s.Span, min(maxRate, previewFrames/seconds), func(f *follower) {
		if len(f.all) == 1 { // a pass begins
			tiles, times = nil, nil
		}
		time := f.all[len(f.all)-1]
		if len(tiles) < frames.Count && time > film.Times[kept[len(tiles)*len(kept)/frames.Count]]-1e-3 {
			tiles = append(tiles, faces.Tile{Frame: frames.Clone(f.upright()), Points: f.points})
			times = append(times, time)
		}
	})
	if err != nil {
		return nil, err
	} else if tiles == nil {
		return nil, fmt.Errorf("none of its frames can be decoded; %s", ffmpeg.CheckIt)
	}
	for i, time := range times {
		at, measured := slices.BinarySearch(f.times, time)
		if measured {
			pitch, yaw, roll := f.measures[0][at], f.measures[1][at], f.measures[2][at]
			tiles[i].Caption = fmt.Sprintf("%.1f s: head %+.0f %+.0f %+.0f", time, pitch, yaw, roll)
		} else {
			tiles[i].Points, tiles[i].Caption = nil, fmt.Sprintf("%.1f s: no face", time)
		}
	}
	sheet, beside := faces.Lay(tiles)
	f.plot(sheet, beside)
	return sheet, nil
}

// plot draws each channel over time in a strip of its own, which its range fills.
func (f *follower) plot(sheet *image.RGBA, place image.Rectangle) {
	const margin, labelHeight = 8, 14
	if len(f.times) == 0 {
		return
	}
	pen := gg.NewContextForRGBA(sheet)
	first, last := f.all[0], f.all[len(f.all)-1]
	left, width, height := float64(place.Min.X+margin), float64(place.Dx()-2*margin), float64(place.Dy()/len(channels))
	for c, values := range f.measures {
		top, low, high := float64(c)*height+labelHeight, slices.Min(values), slices.Max(values)
		pen.SetColor(color.White)
		pen.DrawString(fmt.Sprintf("%s: %.2f to %.2f", channels[c], low, high), left, top-2)
		for i, time := range f.times {
			x := left + width*(time-first)/max(last-first, 1e-9)
			y := top + (height-labelHeight-2)*(high-values[i])/max(high-low, 1e-9)
			if frame, _ := slices.BinarySearch(f.all, time); i == 0 || f.all[frame-1] != f.times[i-1] {
				pen.MoveTo(x, y) // after lost frames
			}
			pen.LineTo(x, y)
		}
		pen.SetColor(color.RGBA{0x40, 0xC8, 0xFF, 0xFF})
		pen.Stroke()
	}
	pen.SetColor(color.White)
	caption := fmt.Sprintf("%.1f to %.1f s; captions give pitch, yaw and roll", first, last)
	pen.DrawString(caption, left, float64(sheet.Rect.Dy()-6))
}
