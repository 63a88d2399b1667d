package frames

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"regexp"
	"slices"
	"strconv"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/features/ffmpeg"
)

// maxSide bounds the longer side of a decoded frame, which is still far more than any network takes.
const maxSide = 1280

// Film is a video that has been listed, and not yet decoded. Its errors leave naming the file to the caller.
type Film struct {
	Times []float64 // when each frame comes on screen, in seconds from the start of the file
	End   float64   // when the last one leaves it

	path  string
	track *ffmpeg.Track
}

// Open lists the frames of the track that a player would show.
func Open(ctx context.Context, path string) (*Film, error) {
	track, err := ffmpeg.Probe(ctx, path, ffmpeg.Picture, 0)
	if errors.Is(err, ffmpeg.ErrNoStream) {
		return nil, errors.New("it has no pictures; name a file of sound alone in the audio column")
	} else if err != nil {
		return nil, err
	}
	const reordered = 32 // frames; no codec stores one further than that from its place
	for i := reordered; i < len(track.Times); i++ {
		if from, to := track.Times[i-reordered], track.Times[i]; to < from {
			return nil, fmt.Errorf("its timestamps run back from %.1f s to %.1f s, as when files are joined; export it again",
				from, to)
		}
	}
	return &Film{Times: slices.Sorted(slices.Values(track.Times)), End: track.End, path: path, track: track}, nil
}

// Notes says what was unusual in what has been decoded, naming no file.
func (f *Film) Notes() []string {
	if f.track.CutShort {
		return []string{ffmpeg.CutShortNote}
	}
	return nil
}

// Within returns the numbers of a span's frames, of which there must be one.
func (f *Film) Within(span datasets.Span) ([]int, error) {
	var kept []int
	for n, time := range f.Times {
		if span.Keeps(time) {
			kept = append(kept, n)
		}
	}
	if kept == nil {
		return nil, fmt.Errorf("no frame lies within the sample's start and end; the video lasts %.1f s", f.End)
	}
	return kept, nil
}

// before returns a time between the nth frame's and the one before, which no rounding takes past either.
func (f *Film) before(n int) float64 {
	if n == 0 {
		return f.Times[0] - 1
	}
	return (f.Times[n-1] + f.Times[n]) / 2
}

// Each visits the frames of a span in order, leaving out some where they come at over the given rate. A frame is
// valid until the visit returns.
func (f *Film) Each(
	ctx context.Context, span datasets.Span, rate float64, visit func(time float64, frame *Frame) error,
) error {
	kept, err := f.Within(span)
	if err != nil {
		return err
	}
	from, last := 0.0, f.Times[kept[len(kept)-1]]
	if kept[0] >= seekFrom/Count {
		from = f.before(kept[0])
	}
	pick := fmt.Sprintf("not(lt(t-prev_selected_t,%g))", 1/rate)
	previous := f.before(0)
	frame := newFrame(f.track.Colours)
	return f.decode(ctx, from, pick, planar, func(p picture) (bool, error) {
		if p.time <= previous || !span.Keeps(p.time) {
			return p.time <= last, nil
		}
		previous = p.time
		frame.set(p)
		return true, visit(p.time, frame)
	})
}

// picture is a frame as ffmpeg writes it.
type picture struct {
	time   float64
	bounds image.Rectangle
	bytes  []byte
}

// layout is a way to write pictures.
type layout struct {
	filter string // what follows the size in ffmpeg's scale filter
	bytes  func(width, height int) int
}

var (
	packed = layout{",format=rgba", func(w, h int) int { return 4 * w * h }}
	planar = layout{":out_range=tv,format=yuv420p", func(w, h int) int { return w*h + 2*((w+1)/2)*((h+1)/2) }}
)

// shown matches a frame's timestamp and size in a line of ffmpeg's showinfo filter.
var shown = regexp.MustCompile(` pts: *(-?\d+) .* s:(\d+)x(\d+) `)

// decode seeks to a time, and visits the frames that an expression of ffmpeg's select filter picks, for as long as
// the visit asks for more. Each is upright, with square pixels, and keeps its own size where a video changes that.
func (f *Film) decode(
	ctx context.Context, from float64, pick string, as layout, visit func(picture) (more bool, err error),
) error {
	input := append(f.track.Seek(from), "-copyts")
	shrink := fmt.Sprintf("min(1,%d/max(iw*sar,ih))", maxSide)
	filter := fmt.Sprintf("select='%s',scale='round(iw*sar*%s)':'round(ih*%[2]s)'", pick, shrink) +
		as.filter + ",settb=AVTB,showinfo=checksum=0"
	return ffmpeg.WithSyncOption(func(sync string) error {
		stream, err := ffmpeg.Start(ctx, f.path, input, append(f.track.Map(),
			"-vf", filter, sync, "passthrough", "-noautoscale", "-threads", "1", "-c:v", "rawvideo", "-f", "rawvideo"))
		if err != nil {
			return err
		}
		defer stream.Close()
		return f.visitAll(stream, from, as, visit)
	})
}

// visitAll is decode, once ffmpeg has been started at a time.
func (f *Film) visitAll(stream *ffmpeg.Stream, from float64, as layout, visit func(picture) (bool, error)) error {
	var p picture
	for reached := from; ; reached = p.time {
		err := p.read(stream, as)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, ffmpeg.ErrDamaged) && f.track.AllBut(reached):
			f.track.CutShort = true
			return nil
		case err != nil:
			return err
		}
		p.time -= f.track.Origin
		if more, err := visit(p); !more || err != nil {
			return err
		}
	}
}

// read replaces a picture with the next, and gives it the file's own timestamp.
func (p *picture) read(stream *ffmpeg.Stream, as layout) error {
	line, err := stream.Shown()
	if err != nil {
		return err
	}
	match := shown.FindStringSubmatch(line)
	if match == nil {
		return errors.New("a frame has no timestamp; export it again")
	}
	microseconds, _ := strconv.ParseFloat(match[1], 64)
	width, _ := strconv.Atoi(match[2])
	height, _ := strconv.Atoi(match[3])
	size := as.bytes(width, height)
	*p = picture{microseconds / 1e6, image.Rect(0, 0, width, height), slices.Grow(p.bytes[:0], size)[:size]}
	_, err = io.ReadFull(stream, p.bytes)
	return err
}
