package ffmpeg

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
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

	index int       // among all the file's streams
	keys  []float64 // the timestamps from which decoding can start, where the file has no index of them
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

// What ffprobe says, without failing, of a file whose end is missing, and of one whose length it can only guess.
var (
	breaksOff = regexp.MustCompile(`partial file|ended prematurely|Packet corrupt`)
	guessed   = regexp.MustCompile(`Estimating duration`)
)

// Probe lists the packets of a file's nth track of a kind, without decoding them. With n = 0 it takes the track that a
// player would: the one marked as the default, or else the first.
func Probe(ctx context.Context, path string, kind Kind, n int) (*Track, error) {
	found, said, err := list(ctx, path, kind)
	if err != nil {
		return nil, err
	}
	cutShort := breaksOff.MatchString(said)
	errCutShort := errors.New("the recording is cut short; " + CheckIt)
	indexes := slices.Sorted(maps.Keys(found.tracks))
	switch {
	case indexes == nil && cutShort:
		return nil, errCutShort
	case indexes == nil:
		return nil, ErrNoStream
	case n > len(indexes):
		return nil, fmt.Errorf("it has %s, so there is no track %d; correct the sample's audio_track",
			english.Count(len(indexes), "sound track", "sound tracks"), n)
	case n == 0:
		n = 1 + max(0, slices.IndexFunc(indexes, func(i int) bool { return found.isDefault[i] }))
	}
	t := found.tracks[indexes[n-1]]
	t.Number, t.Of, t.Origin, t.CutShort = n, len(indexes), found.start, cutShort
	t.Untimed = slices.Contains([]string{"aac", "mp3", "ac3", "eac3"}, found.format)
	lack := found.duration - t.End // Matroska's duration is the last timestamp, wherever the first is
	switch {
	case cutShort && (lack > maxLack || t.Times == nil):
		return nil, errCutShort
	case t.Times == nil:
		return nil, ErrNoStream
	}
	if found.format != "mpegts" && found.format != "mpeg" {
		t.keys = nil
	}
	t.End -= t.Origin
	t.FileEnd = t.End
	if found.streams > len(indexes) && lack > maxLack && lack < maxJump && !guessed.MatchString(said) {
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

// listing is what ffprobe writes of a file, with the file's own timestamps.
type listing struct {
	tracks          map[int]*Track // by index, as is isDefault
	isDefault       map[int]bool
	format          string
	streams         int     // of all kinds
	start, duration float64 // 0 if the file states none
}

func list(ctx context.Context, path string, kind Kind) (found listing, said string, err error) {
	const entries = "packet=stream_index,pts_time,dts_time,duration_time,flags:" +
		"stream=index,color_space:stream_disposition=default:format=format_name,nb_streams,start_time,duration"
	cmd := exec.CommandContext(ctx, "ffprobe", "-v", "warning", "-threads", "1", "-protocol_whitelist", "file",
		"-fflags", "+discardcorrupt", "-select_streams", string(kind),
		"-show_entries", entries, "-of", "compact", "file:"+path)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = start(cmd)
	}
	if err != nil {
		return found, "", err
	}
	found, err = readListing(stdout)
	if err = cmp.Or(cmd.Wait(), err); err != nil {
		_, cause, _ := strings.Cut(stderr.String(), "file:"+path+": ")
		return found, "", cmp.Or(ctx.Err(), cannotDecode(cmp.Or(strings.TrimSpace(cause), err.Error())))
	}
	return found, stderr.String(), nil
}

// readListing reads lines such as packet|stream_index=0|pts_time=0.04.
func readListing(r io.Reader) (listing, error) {
	found := listing{tracks: map[int]*Track{}, isDefault: map[int]bool{}}
	track := func(index float64) *Track {
		if found.tracks[int(index)] == nil {
			found.tracks[int(index)] = &Track{index: int(index)}
		}
		return found.tracks[int(index)]
	}
	lines := bufio.NewScanner(r)
	for lines.Scan() {
		line := entry(lines.Text())
		switch section, _, _ := strings.Cut(string(line), "|"); section {
		case "packet":
			if strings.Contains(line.text("flags"), "D") { // an edit list hides it
				continue
			}
			t := track(line.number("stream_index", 0))
			time := line.number("pts_time", line.number("dts_time", t.End)) // AVI has no times of showing
			end := time + line.number("duration_time", 0)
			if t.Times == nil || end > t.End {
				t.End = end
			}
			t.Times = append(t.Times, time)
			if strings.Contains(line.text("flags"), "K") {
				t.keys = append(t.keys, time)
			}
		case "stream":
			t := track(line.number("index", 0))
			t.Colours, found.isDefault[t.index] = line.text("color_space"), line.text("disposition:default") == "1"
		case "format":
			found.format, found.streams = line.text("format_name"), int(line.number("nb_streams", 0))
			found.start, found.duration = line.number("start_time", 0), line.number("duration", 0)
		}
	}
	return found, lines.Err()
}

// entry is a line of ffprobe's compact format.
type entry string

func (e entry) text(key string) string {
	_, rest, _ := strings.Cut(string(e), "|"+key+"=")
	value, _, _ := strings.Cut(rest, "|")
	return value
}

func (e entry) number(key string, otherwise float64) float64 {
	x, err := strconv.ParseFloat(e.text(key), 64)
	if err != nil {
		return otherwise
	}
	return x
}
