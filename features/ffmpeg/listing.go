package ffmpeg

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/traitfold/traitfold/internal/lists"
)

// listing is what ffprobe writes of a file, with the file's own timestamps.
type listing struct {
	tracks          map[int]*Track // by index
	format          string
	streams         int     // of all kinds
	start, duration float64 // 0 if the file states none
	said            string  // its warnings
}

// recent serves a video's sound and pictures, and the samples that are spans of one recording.
var recent = lists.Recent[string, listing]{Limit: 2 * runtime.GOMAXPROCS(0)}

// listShared lists all of an MP4's tracks at once, and returns a listing that must not be changed. Damage to one track
// silently ends such a listing for all, so unless the kind's packets are all there, it lists that kind alone.
func listShared(ctx context.Context, path string, kind Kind) (listing, error) {
	countsPackets := slices.Contains([]string{".mp4", ".mov", ".m4v"}, strings.ToLower(filepath.Ext(path)))
	if info, err := os.Stat(path); err == nil && countsPackets {
		version := fmt.Sprintln(path, info.Size(), info.ModTime())
		found, err := recent.Get(version, func() (listing, error) { return list(ctx, path) })
		if err == nil && found.hasAll(kind) {
			return found, nil
		}
	}
	return list(ctx, path, "-select_streams", string(kind))
}

func (l listing) hasAll(kind Kind) bool {
	for _, t := range l.tracks {
		if t.kind == kind && (t.packets == 0 || t.packets != t.stated) {
			return false
		}
	}
	return !breaksOff.MatchString(l.said)
}

func list(ctx context.Context, path string, options ...string) (found listing, err error) {
	const entries = "packet=stream_index,pts_time,dts_time,duration_time,flags:" +
		"stream=index,codec_type,nb_frames,start_time,duration,color_space:stream_disposition=default,attached_pic:" +
		"format=format_name,nb_streams,start_time,duration"
	cmd := exec.CommandContext(ctx, "ffprobe", append(options, "-v", "warning", "-threads", "1", "-protocol_whitelist", "file",
		"-fflags", "+discardcorrupt", "-show_entries", entries, "-of", "compact", "file:"+path)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = start(cmd)
	}
	if err != nil {
		return found, err
	}
	found, err = readListing(stdout)
	if err = cmp.Or(cmd.Wait(), err); err != nil {
		_, cause, _ := strings.Cut(stderr.String(), "file:"+path+": ")
		return found, cmp.Or(ctx.Err(), cannotDecode(cmp.Or(strings.TrimSpace(cause), err.Error())))
	}
	found.said = stderr.String()
	return found, nil
}

var kinds = map[string]Kind{"audio": Sound, "video": Picture}

// readListing reads lines such as packet|stream_index=0|pts_time=0.04.
func readListing(r io.Reader) (listing, error) {
	found := listing{tracks: map[int]*Track{}}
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
			t := track(line.number("stream_index", 0))
			if t.packets++; strings.Contains(line.text("flags"), "D") { // an edit list hides it
				continue
			}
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
			t.Colours, t.isDefault = line.text("color_space"), line.text("disposition:default") == "1"
			t.stated, t.statedEnd = int(line.number("nb_frames", 0)), line.number("start_time", 0)+line.number("duration", 0)
			if line.text("disposition:attached_pic") != "1" {
				t.kind = kinds[line.text("codec_type")]
			}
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
