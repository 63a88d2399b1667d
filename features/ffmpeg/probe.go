package ffmpeg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/traitfold/traitfold/internal/english"
)

// Kind is a kind of track, as ffmpeg's stream specifiers name it.
type Kind string

// The kinds of track.
const (
	Sound   Kind = "a"
	Picture Kind = "V" // without cover art
)

// CheckIt is the way out of any fault in a recording.
const CheckIt = "check that it is a whole recording that plays"

// CutShortNote is for a file that lacks no more than its last moments, as when a browser's recorder is stopped.
const CutShortNote = "the file breaks off at its end, and is read as far as it plays"

const (
	maxLack = 1.0  // seconds by which a file may fall short of the length that it states
	maxJump = 3600 // seconds from one packet to the next
)

// ErrNoStream means that the file has no track of the kind that was asked for.
var ErrNoStream = errors.New("no such stream")

// Track is what a file's packets say of one of its tracks. Times are in seconds, as a player's clock shows them.
type Track struct {
	Number, Of int       // which it is, from 1, of how many of its kind
	Times      []float64 // when each packet is shown, in the file's order
	End        float64   // when the last one is over
	FileEnd    float64   // End, or later if the file's other tracks are known to go on well after it
	Origin     float64   // the file's own timestamp for time 0
	Untimed    bool      // the format stores no timestamps, so ffmpeg makes them up, and wrongly where the rate changes
	Colours    string    // a picture's colour space, as ffmpeg names it
	CutShort   bool      // the file breaks off, but not long before any end that it states

	kind      Kind
	isDefault bool
	index     int       // among all the file's streams
	keys      []float64 // the timestamps from which decoding can start, where the file has no index of them

	packets, stated int // how many were listed, and how many the file says that it has
	statedEnd       float64
}

// Map returns the options that make ffmpeg decode the track.
func (t *Track) Map() []string { return []string{"-map", "0:" + strconv.Itoa(t.index)} }

// Seek returns the options that make ffmpeg start at or before a time. In an MPEG stream it would by itself start at
// the next key frame after it.
func (t *Track) Seek(time float64) []string {
	if t.keys != nil {
		const early = 1 // seconds by which a frame may be stored before it is shown
		time = t.keys[max(0, sort.SearchFloat64s(t.keys, t.Origin+time)-1)] - t.Origin - early
	}
	if time <= 0 {
		return nil
	}
	return []string{"-ss", fmt.Sprintf("%.6f", time)}
}

// AllBut reports whether a decoder that failed at a time had read all but the track's last moments.
func (t *Track) AllBut(time float64) bool {
	const seconds, packets = 0.5, 4 // what a decoder may hold back
	return time > 0 && time >= min(t.End-seconds, t.Times[max(0, len(t.Times)-packets)])
}

// stopsEarly reports whether an MP4's track lacks both packets and time. ffprobe stops without a word at an entry of
// the index that points past the file's end. An edit list also leaves out packets, but shortens the stated time.
func (t *Track) stopsEarly() bool { return t.packets < t.stated && t.statedEnd-t.End > maxLack }

// What ffprobe says, without failing, of a file whose end is missing, and of one whose length it can only guess.
var (
	breaksOff = regexp.MustCompile(`partial file|ended prematurely|Packet corrupt`)
	guessed   = regexp.MustCompile(`Estimating duration`)
)

// Probe lists the packets of a file's nth track of a kind, without decoding them. With n = 0 it takes the track that a
// player would: the one marked as the default, or else the first.
func Probe(ctx context.Context, path string, kind Kind, n int) (*Track, error) {
	found, err := listShared(ctx, path, kind)
	if err != nil {
		return nil, err
	}
	cutShort := breaksOff.MatchString(found.said)
	errCutShort := errors.New("the recording is cut short; " + CheckIt)
	indexes := slices.DeleteFunc(slices.Sorted(maps.Keys(found.tracks)), func(i int) bool { return found.tracks[i].kind != kind })
	switch {
	case len(indexes) == 0 && cutShort:
		return nil, errCutShort
	case len(indexes) == 0:
		return nil, ErrNoStream
	case n > len(indexes):
		return nil, fmt.Errorf("it has %s, so there is no track %d; correct the sample's audio_track",
			english.Count(len(indexes), "sound track", "sound tracks"), n)
	case n == 0:
		n = 1 + max(0, slices.IndexFunc(indexes, func(i int) bool { return found.tracks[i].isDefault }))
	}
	t := new(*found.tracks[indexes[n-1]])
	t.Times = slices.Clone(t.Times)
	t.Number, t.Of, t.Origin, t.CutShort = n, len(indexes), found.start, cutShort
	t.Untimed = slices.Contains([]string{"aac", "mp3", "ac3", "eac3"}, found.format)
	lack := found.duration - t.End // Matroska's duration is the last timestamp, wherever the first is
	switch {
	case cutShort && (lack > maxLack || t.Times == nil), strings.HasPrefix(found.format, "mov") && t.stopsEarly():
		return nil, errCutShort
	case t.Times == nil:
		return nil, ErrNoStream
	}
	if found.format != "mpegts" && found.format != "mpeg" {
		t.keys = nil
	}
	t.End -= t.Origin
	t.FileEnd = t.End
	if found.streams > len(indexes) && lack > maxLack && lack < maxJump && !guessed.MatchString(found.said) {
		t.FileEnd += lack
	}
	previous := 0.0
	for i := range t.Times {
		t.Times[i] -= t.Origin
		if t.Times[i]-previous > maxJump {
			return nil, fmt.Errorf("its timestamps jump from %.1f s to %.1f s, over the limit of an hour; export it again",
				previous, t.Times[i])
		}
		previous = t.Times[i]
	}
	return t, nil
}
