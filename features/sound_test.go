package features

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/internal/testenv"
	"github.com/traitfold/traitfold/spec"
)

// made runs ffmpeg on sources of its own, and returns the path of what it wrote.
func made(t *testing.T, name, options string, sources ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	var args []string
	for _, source := range sources {
		args = append(args, "-f", "lavfi", "-i", source)
	}
	testenv.FFmpeg(t, slices.Concat(args, strings.Fields(options), []string{path})...)
	return path
}

const testRate = 8000

// hear reads a sample's sound to its end.
func hear(t *testing.T, s datasets.Sample) (all []float32, notes string, usable float64, err error) {
	sound, err := OpenSound(t.Context(), s, testRate)
	if err != nil {
		return nil, "", 0, err
	}
	defer sound.Close()
	for window := make([]float32, 3001); ; {
		n, err := sound.Read(window)
		if errors.Is(err, io.EOF) {
			return all, strings.Join(sound.Notes(), "\n"), sound.Usable(), nil
		} else if err != nil {
			return nil, "", 0, err
		}
		all = append(all, window[:n]...)
	}
}

// amplitude is that of a tone, over a tenth of a second from a time.
func amplitude(samples []float32, time float64) (a float64) {
	const n = testRate / 10
	for _, x := range samples[int(time*testRate):][:n] {
		a += float64(x * x)
	}
	return math.Sqrt(2 * a / n)
}

func TestSoundKeepsItsTimes(t *testing.T) {
	const (
		rising  = "aevalsrc='t/40*sin(2000*t)':s=16000:d=20" // its amplitude tells the time
		gap     = rising + ",aselect='not(between(t,3,15))'"
		picture = "color=s=16x16:r=10:d=20"
	)
	for name, c := range map[string]struct {
		path         string
		lost, usable float64 // a time without sound
	}{
		"WebM":        {made(t, "a.webm", "", gap), 10, 0.4},
		"MP4":         {made(t, "a.m4a", "", gap), 10, 0.4},
		"MPEG stream": {made(t, "a.ts", "", gap), 10, 0.4},
		"late":        {made(t, "a.mkv", "-copyts -c:a flac", picture, rising+",aselect='gte(t,8)'"), 7, 0.6},
		"late in MP4": {made(t, "a.mp4", "-copyts", picture, rising+",aselect='gte(t,2)'"), 1, 0.9},
		"stops early": {made(t, "a.mp4", "", picture, rising+",aselect='lt(t,18)'"), 19, 0.9},
		"muted":       {made(t, "a.flac", "", rising+",volume=0:enable='between(t,3,15)'"), 10, 1},
	} {
		all, notes, usable, err := hear(t, datasets.Sample{Video: c.path})
		if err != nil || math.Abs(float64(len(all))/testRate-20) > 0.2 {
			t.Fatalf("%s: %.2f s; %v", name, float64(len(all))/testRate, err)
		}
		if time := 40*amplitude(all, 17) - 0.05; math.Abs(time-17) > 0.5 || amplitude(all, c.lost) != 0 {
			t.Errorf("%s: the sound of %.2f s comes at 17 s, and the gap has amplitude %g", name, time, amplitude(all, c.lost))
		}
		if math.Abs(usable-c.usable) > 0.015 || strings.Contains(notes, "gaps") != (c.usable < 1) {
			t.Errorf("%s: %.3f is usable, want %g; %q", name, usable, c.usable, notes)
		}
	}
}

func TestJoinedSoundWithoutTimestampsHasNoGaps(t *testing.T) {
	for _, name := range []string{"a.aac", "a.mp3"} {
		var file []byte
		for _, options := range []string{"-ar 16000", "-ar 44100 -ac 2"} {
			part, err := os.ReadFile(made(t, name, options+" -id3v2_version 0 -write_xing 0", "sine=d=3"))
			if err != nil {
				t.Fatal(err)
			}
			file = append(file, part...)
		}
		all, notes, _, err := hear(t, datasets.Sample{Audio: write(t, name, file)})
		if seconds := float64(len(all)) / testRate; err != nil || math.Abs(seconds-6) > 0.25 || notes != "" {
			t.Errorf("%s: %.2f s; %q; %v", name, seconds, notes, err)
		}
	}
}

func TestASampleChoosesItsTrackAndChannel(t *testing.T) {
	tone := func(channels string) string { return "aevalsrc='" + channels + "':s=8000:d=1" }
	const a, b = "0.2*sin(2000*t)", "0.6*sin(3000*t)"
	tracks := made(t, "a.mkv", "-map 0 -map 1 -c:a flac -disposition:0 0 -disposition:1 default", tone(a+"|"+b), tone("0.4*sin(2500*t)"))
	speakers := made(t, "a.wav", "", tone(a+"|"+b))
	for name, c := range map[string]struct {
		path      string
		choice    datasets.Sound
		amplitude float64
		said      string
	}{
		"the default track":   {tracks, datasets.Sound{}, 0.4, "2 sound tracks, of which track 2 is read"},
		"a track's channel":   {tracks, datasets.Sound{Track: 1, Channel: 2}, 0.6, ""},
		"two speakers":        {speakers, datasets.Sound{}, math.Hypot(0.1, 0.3), "channels differ"},
		"the left one":        {speakers, datasets.Sound{Channel: 1}, 0.2, ""},
		"plain stereo":        {made(t, "a.wav", "", tone(b+"|0.5*"+b)), datasets.Sound{}, 0.45, ""},
		"one dead channel":    {made(t, "a.wav", "", tone("0|"+b)), datasets.Sound{}, 0.3, ""},
		"inverted":            {made(t, "a.wav", "", tone(b+"|-"+b)), datasets.Sound{}, 0.6, "would cancel"},
		"inverted, in FLAC":   {made(t, "a.flac", "", tone("0|"+b+"|-"+b)), datasets.Sound{}, 0.4, "would cancel"},
		"no such track":       {tracks, datasets.Sound{Track: 3}, 0, "it has 2 sound tracks, so there is no track 3"},
		"no such channel":     {tracks, datasets.Sound{Channel: 2}, 0, "has 1 channel, so there is no channel 2"},
		"a track of WAV file": {speakers, datasets.Sound{Track: 2}, 0, "choose among its channels with audio_channel"},
	} {
		all, notes, _, err := hear(t, datasets.Sample{Audio: c.path, Sound: c.choice})
		if err != nil {
			if c.amplitude != 0 || !strings.Contains(err.Error(), c.said) || !strings.HasPrefix(err.Error(), c.path) {
				t.Errorf("%s: %v", name, err)
			}
			continue
		}
		if got := amplitude(all, 0.5); math.Abs(got-c.amplitude) > 0.01 || !strings.Contains(notes, c.said) || c.said == "" && notes != "" {
			t.Errorf("%s: amplitude %.3f, want %.3f; %q", name, got, c.amplitude, notes)
		}
	}
}

func TestSoundThatBreaksOff(t *testing.T) {
	const noise = "anoisesrc=r=16000:d=6:seed=1"
	for _, c := range []struct{ name, options string }{{"a.webm", "-live 1"}, {"a.mkv", ""}, {"a.m4a", "-movflags faststart"}} {
		file, err := os.ReadFile(made(t, c.name, c.options, noise))
		if err != nil {
			t.Fatal(err)
		}
		all, notes, _, err := hear(t, datasets.Sample{Audio: write(t, c.name, file[:len(file)-200])})
		if err != nil || len(all) < 5.5*testRate || !strings.Contains(notes, "breaks off") {
			t.Errorf("%s without 200 bytes: %d samples; %q; %v", c.name, len(all), notes, err)
		}
		_, _, _, err = hear(t, datasets.Sample{Audio: write(t, c.name, file[:len(file)/2])})
		if statesLength := c.name != "a.webm"; strings.Contains(fmt.Sprint(err), "cut short") != statesLength {
			t.Errorf("half of %s: %v", c.name, err)
		}
	}
}

func TestSoundIsCutToItsSpan(t *testing.T) {
	_, voice := synthetic(100)
	s := datasets.Sample{Audio: write(t, "a.wav", voice)}
	all, _, _, _ := hear(t, s)
	s.Span = datasets.Span{Start: 0.5, End: 3, Pauses: [][2]float64{{1, 2.5}}}
	if got, _, _, err := hear(t, s); err != nil || !slices.Equal(got, slices.Concat(all[4000:8000], all[20_000:24_000])) {
		t.Errorf("%d samples; %v", len(got), err)
	}
	s.End = 60
	if _, _, _, err := hear(t, s); !strings.Contains(fmt.Sprint(err), "the recording ends at 4.0 s") {
		t.Errorf("past the end: %v", err)
	}
}

func TestOnlyAMonoWAVKeepsItsCacheKey(t *testing.T) {
	_, voice := synthetic(50)
	mono, cache := write(t, "a.wav", voice), OpenCache(t.TempDir())
	keeps := func(s datasets.Sample) bool {
		digest, _ := cache.Digest(s.Audio)
		return open(t, cache, Spectral, spec.Spectral{}, s).Entries()[0] == hashOf("sound map 1 envelope {0 0 []}\n", digest)
	}
	stereo := made(t, "a.wav", "-ac 2", "sine=d=1")
	if !keeps(datasets.Sample{Audio: mono}) || keeps(datasets.Sample{Audio: stereo}) {
		t.Error("a mono file's key has changed, or a stereo one's has not")
	}
	left := datasets.Sample{ID: "l", Audio: stereo, Sound: datasets.Sound{Channel: 1}}
	right := datasets.Sample{ID: "r", Audio: stereo, Sound: datasets.Sound{Channel: 2}}
	if len(open(t, cache, Spectral, spec.Spectral{}, left, right).Entries()) != 2 {
		t.Error("two channels share an entry")
	}
}

func TestRealSoundIsMappedAsAPlayerPlaysIt(t *testing.T) {
	late, right := datasets.Span{Start: 8, End: 20}, datasets.Sound{Channel: 2}
	for _, c := range []struct {
		file, like string
		span       datasets.Span
		choice     datasets.Sound
		within     float64 // the mean difference in amplitude, as a share of the mean amplitude
		note       string
	}{
		{file: "audio-starts-late/late.mkv", like: "same.wav", span: late},
		{file: "audio-inverted-channels/exact.wav", like: "mono.wav", note: "would cancel"},
		{file: "audio-inverted-channels/inverted.wav", like: "mono.wav", within: 0.05, note: "would cancel"},
		{file: "audio-tracks/tracks.m4a", like: "mic.wav", within: 0.05, note: "track 2 is read"},
		{file: "audio-tracks/tracks.m4a", like: "desk.wav", choice: datasets.Sound{Track: 1}, within: 0.05},
		{file: "audio-tracks/channels.wav", like: "mic.wav", choice: datasets.Sound{Channel: 1}},
		{file: "audio-tracks/channels.wav", like: "desk.wav", choice: right},
		{file: "audio-tracks/channels.wav", like: "mic.wav", within: 1, note: "channels differ"},
		{file: "audio-dropped-packets/gap.webm", like: "kept.wav", span: datasets.Span{Start: 12.2}, within: 0.1}, // versions of ffmpeg time Opus a few ms apart
	} {
		testenv.Program(t, "ffmpeg")
		path := testenv.File(t, "cases/"+c.file)
		got, in := mapsOf(t, spec.Spectral{}, datasets.Sample{Audio: path, Span: c.span, Sound: c.choice})
		want, _ := mapsOf(t, spec.Spectral{}, datasets.Sample{Audio: filepath.Join(filepath.Dir(path), c.like), Span: c.span})
		var off, sum float64
		for i, a := range want["audio"].Data[:80] {
			off, sum = off+math.Abs(float64(got["audio"].Data[i]-a)), sum+float64(a)
		}
		t.Logf("%s%s: off %s by %.4f", c.file, c.choice, c.like, off/sum)
		if !(off/sum <= c.within) || !strings.Contains(strings.Join(in.AllNotes(), "\n"), c.note) {
			t.Errorf("want %g at most, and the note %q; got %q", c.within, c.note, in.AllNotes())
		}
	}
}

func TestAGapIsMaskedAndNotTakenForSilence(t *testing.T) {
	steady := made(t, "a.mkv", "-c:a pcm_s16le", "sine=500:r=8000:d=22,aselect='not(between(t,6,12))'")
	if maps, _ := mapsOf(t, spec.Spectral{}, datasets.Sample{Audio: steady}); slices.Max(maps["audio"].Data[:80]) > 0.01 {
		t.Errorf("a steady tone's loudness has amplitudes of up to %g dB", slices.Max(maps["audio"].Data[:80]))
	}
	_, in := mapsOf(t, spec.Spectral{}, datasets.Sample{Audio: testenv.File(t, "cases/audio-dropped-packets/gap.webm")})
	if r := in.Reports("")[0]; math.Abs(r.Seconds-22) > 0.05 || math.Abs(r.Usable-16.1/22) > 0.01 || !strings.Contains(fmt.Sprint(in.AllNotes()), "has gaps") {
		t.Errorf("%+v; %q", r, in.AllNotes())
	}
}
