package features

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/datasets/demo"
	"github.com/traitfold/traitfold/features/npy"
	"github.com/traitfold/traitfold/internal/testenv"
	"github.com/traitfold/traitfold/spec"
)

func write(t *testing.T, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// synthetic returns a seeded OpenFace file and WAV.
func synthetic(frames int) (face, voice []byte) {
	random := rand.New(rand.NewPCG(1, 2))
	person := demo.NewPerson(random)
	return person.OpenFace(random, frames), person.WAV(random, frames)
}

func open(t *testing.T, cache *Cache, kind string, settings spec.Spectral, samples ...datasets.Sample) *Input {
	t.Helper()
	in, err := Open(t.Context(), &Source{Samples: samples, Spectral: settings, Cache: cache}, spec.Input{Name: kind, Kind: kind})
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func digestOf(in *Input, sample string) string {
	whole, _ := in.digests(sample)
	return whole
}

func makeSet(t *testing.T, settings spec.Spectral, samples ...datasets.Sample) (*Input, error) {
	t.Helper()
	set := open(t, OpenCache(t.TempDir()), Spectral, settings, samples...)
	return set, set.Extract(t.Context(), Tools{Workers: 2})
}

// mapsOf returns one sample's maps by modality, and its set.
func mapsOf(t *testing.T, settings spec.Spectral, sample datasets.Sample) (map[string]npy.Array, *Input) {
	t.Helper()
	set, err := makeSet(t, settings, sample)
	if err != nil {
		t.Fatal(err)
	}
	maps := map[string]npy.Array{}
	for i, path := range set.Paths(sample.ID) {
		if path != "" {
			if maps[set.Modalities[i]], err = npy.Read(path); err != nil {
				t.Fatal(err)
			}
		}
	}
	return maps, set
}

func TestMapsMatchNumPy(t *testing.T) {
	type input struct {
		Path  string  `json:"path"`
		Kind  string  `json:"kind"`
		Start float64 `json:"start"`
		End   float64 `json:"end"`
	}
	real := func(name string) string { return testenv.File(t, "data/"+name) }
	face, voice := synthetic(1500)
	inputs := []input{
		{Path: real("openface/facsvatar_demo.csv"), Kind: "face"},             // 25 fps, CRLF
		{Path: real("openface/opendbm_subj01_timepoint01.csv"), Kind: "face"}, // 30 fps, short
		{Path: real("openface/timo1.openface"), Kind: "face"},                 // OpenFace 1, 15 fps, failed frames
		{Path: write(t, "face.csv", face), Kind: "face", Start: 3.2, End: 50},
		{Path: real("media/jfk.wav"), Kind: spec.Envelope},
		{Path: real("media/jfk.wav"), Kind: spec.Waveform},
		{Path: real("media/jfk.wav"), Kind: spec.Waveform, Start: 1, End: 8.04},
		{Path: real("media/fsdd_0_jackson_0.wav"), Kind: spec.Envelope},
		{Path: write(t, "voice.wav", voice), Kind: spec.Envelope, Start: 3.2, End: 50},
	}
	request, _ := json.Marshal(inputs)
	var answers []map[string][][]float64
	if err := json.Unmarshal(testenv.Python(t, request, "testdata/maps.py"), &answers); err != nil {
		t.Fatal(err)
	}
	rows := map[string]int{"au": 70, "gaze": 16, "pose": 12, "audio": 2}
	for i, in := range inputs {
		sample, settings := datasets.Sample{OpenFace: in.Path}, spec.Spectral{}
		if in.Kind != "face" {
			sample, settings = datasets.Sample{Audio: in.Path}, spec.Spectral{Audio: in.Kind}
		}
		sample.Start, sample.End = in.Start, in.End
		maps, _ := mapsOf(t, settings, sample)
		if len(maps) != len(answers[i]) {
			t.Fatalf("%v: %d maps, want %d", in, len(maps), len(answers[i]))
		}
		worst := 0.0
		for modality, want := range answers[i] {
			got, half := maps[modality], len(want)/2
			if !slices.Equal(got.Shape, []int{rows[modality], 80}) || len(want) != rows[modality] {
				t.Fatalf("%v: %s has the shape %v", in, modality, got.Shape)
			}
			for row := range half {
				for k, amplitude := range want[row] { // as complex numbers, since a phase of π is one of -π
					ours := cmplx.Rect(float64(got.Data[row*80+k]), float64(got.Data[(half+row)*80+k]))
					worst = max(worst, cmplx.Abs(ours-cmplx.Rect(amplitude, want[half+row][k]))/max(amplitude, 1e-9))
				}
			}
		}
		if t.Logf("%s %s: largest relative error %.1e", filepath.Base(in.Path), in.Kind, worst); !(worst < 1e-6) {
			t.Errorf("%v differs from NumPy", in)
		}
	}
}

func TestRealFilesReportTheirUsableShare(t *testing.T) {
	for name, want := range map[string]Report{
		"facsvatar_demo.csv":             {"s", "au", false, 1, 19.6},
		"opendbm_subj01_timepoint01.csv": {"s", "au", false, 1, 5.24},
		"timo1.openface":                 {"s", "au", false, 441.0 / 811, 53.96},
	} {
		_, set := mapsOf(t, spec.Spectral{}, datasets.Sample{ID: "s", OpenFace: testenv.File(t, "data/openface/"+name)})
		if got := set.Reports("s"); len(got) != 3 || got[0] != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestUnusableRealFilesAreNamedTogether(t *testing.T) {
	_, err := makeSet(t, spec.Spectral{},
		datasets.Sample{ID: "a", OpenFace: testenv.File(t, "data/openface/act409_clip1.csv")},
		datasets.Sample{ID: "b", OpenFace: testenv.File(t, "data/openface/facsvatar_2people_60fps_p0.csv")})
	for _, want := range []string{
		"act409_clip1.csv:1: the file lacks gaze vectors (gaze_0_x to gaze_1_z), head pose (pose_Tx to pose_Rz);",
		"p0.csv:1: the file lacks action unit presences (AU01_c to AU45_c), gaze vectors (gaze_0_x to gaze_1_z), head pose (pose_Tx, pose_Ty, pose_Tz);",
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
}

func TestAFrequencyHasOneColumnAtAnyFrameRate(t *testing.T) {
	face, _ := synthetic(1)
	header, _, _ := strings.Cut(string(face), "\n")
	for _, rate := range []float64{12, 25, 29.97, 60, 240} {
		text := header
		for frame := range int(11 * rate) {
			time := float64(frame) / rate
			text += fmt.Sprintf("\n%d, 0, %.3f, 1, 1%s", frame, time, strings.Repeat(fmt.Sprintf(", %.4f", math.Sin(2*math.Pi*time*10*25/256)), 49))
		}
		maps, set := mapsOf(t, spec.Spectral{}, datasets.Sample{OpenFace: write(t, "face.csv", []byte(text))})
		if amplitude := maps["pose"].Data[11]; math.Abs(float64(amplitude)-0.5) > 0.015 || set.Reports("")[0].Usable != 1 {
			t.Errorf("%g fps: bin 10 has the amplitude %g, want 0.5; %v", rate, amplitude, set.Reports("")[0])
		}
	}
}

func TestAWebMIsRetimedAndNeverServedFromAnOldCache(t *testing.T) {
	path := testenv.File(t, "cases/openface-1000-fps/webm.csv")
	study := &datasets.Study{Samples: []datasets.Sample{{OpenFace: path}}}
	cache := OpenCache(t.TempDir())
	for _, rate := range []float64{0, 30} {
		Register(Kind{Name: "old maps", Plan: func(context.Context, *Source, spec.Input) (Recipe, error) {
			return Recipe{Modalities: []string{"au", "gaze", "pose"}, Pieces: []Piece{{
				Name: "face maps", Version: 1, Sources: []string{path}, Settings: fmt.Sprintln(rate, datasets.Span{}),
				Extract: func(context.Context) ([]Output, error) { return []Output{{Modality: "au", Seconds: 10.5}}, nil },
			}}}, nil
		}})
		old := open(t, cache, "old maps", spec.Spectral{}, study.Samples...)
		set := open(t, cache, Spectral, spec.Spectral{FrameRate: rate}, study.Samples...)
		if err := old.Extract(t.Context(), Tools{}); err != nil || digestOf(set, "") == digestOf(old, "") {
			t.Fatalf("the digest is the old one; %v", err)
		}
		err := set.Extract(t.Context(), Tools{})
		if rate == 0 {
			if !strings.Contains(fmt.Sprint(err), "give 1000 frames a second") {
				t.Errorf("without a rate: %v", err)
			}
			continue
		}
		if err != nil {
			t.Fatal(err)
		}
		au, err := npy.Read(set.Paths("")[0])
		if err != nil || math.Abs(set.Reports("")[0].Seconds-350) > 0.05 || math.Abs(float64(au.Data[6])-0.5) > 0.005 {
			t.Errorf("%v, with the amplitudes %v; %v", set.Reports("")[0], au.Data[:10], err)
		}
	}
}

func TestRightlyTimedFilesKeepTheirCacheKeys(t *testing.T) {
	face, _ := synthetic(50)
	path, cache := write(t, "a.csv", face), OpenCache(t.TempDir())
	digest, _ := cache.Digest(path)
	in := open(t, cache, Spectral, spec.Spectral{FrameRate: 30}, datasets.Sample{OpenFace: path})
	if in.Entries()[0] != hashOf("face maps 1 30 {0 0 []}\n", digest) {
		t.Errorf("the piece is %+v", in.Pieces[0])
	}
}

func TestRealFilesWithoutTimesAreRead(t *testing.T) {
	for name, c := range map[string]struct{ rate, seconds float64 }{
		"cases/openface-without-times/images.csv": {30, 10},
		"data/react-nao/openface/n03.csv":         {60, 88.28}, // its counter stands still twice
	} {
		maps, set := mapsOf(t, spec.Spectral{FrameRate: c.rate}, datasets.Sample{OpenFace: testenv.File(t, name)})
		if got := set.Reports("")[0]; len(maps) != 3 || got.Seconds != c.seconds || got.Usable < 0.99 {
			t.Errorf("%s: %d maps, %v", name, len(maps), got)
		}
	}
}

func TestAPauseIsLikeCuttingTheRecording(t *testing.T) {
	_, voice := synthetic(600)
	const header, second = 44, 16_000
	cut := slices.Concat(voice[:40], []byte{0, 0, 0, 0}, voice[header+2*second:header+8*second], voice[header+12*second:header+20*second])
	span := datasets.Span{Start: 2, End: 20, Pauses: [][2]float64{{8, 12}}}
	got, _ := mapsOf(t, spec.Spectral{}, datasets.Sample{Audio: write(t, "whole.wav", voice), Span: span})
	want, _ := mapsOf(t, spec.Spectral{}, datasets.Sample{Audio: write(t, "cut.wav", cut)})
	if len(got) != 1 || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestASpanPastTheRecordingIsRefused(t *testing.T) {
	face, voice := synthetic(300)
	_, err := makeSet(t, spec.Spectral{},
		datasets.Sample{OpenFace: write(t, "a.csv", face), Audio: write(t, "a.wav", voice), Span: datasets.Span{End: 300}})
	if n := strings.Count(fmt.Sprint(err), "the recording ends at 12.0 s, and its sample reaches 300.0 s"); n != 2 {
		t.Errorf("got %v", err)
	}
}

func TestRecordingsWithNothingInThemAreMissing(t *testing.T) {
	face, voice := synthetic(300)
	header, _, _ := strings.Cut(string(face), "\n")
	for note, sample := range map[string]datasets.Sample{
		"tracked too few frames":  {OpenFace: write(t, "a.csv", []byte(strings.ReplaceAll(string(face), "0.98, 1", "0.10, 0")))},
		"OpenFace tracked too":    {OpenFace: write(t, "a.csv", []byte(header))},
		"sound is all silence":    {Audio: write(t, "a.wav", append(voice[:44:44], make([]byte, len(voice)-44)...))},
		"the sound is too short,": {Audio: write(t, "a.wav", voice), Span: datasets.Span{End: 0.2}},
	} {
		maps, set := mapsOf(t, spec.Spectral{}, sample)
		if len(maps) != 0 || set.Reports("")[0].Usable != 0 || !strings.Contains(strings.Join(set.AllNotes(), "\n"), note) {
			t.Errorf("%s: %d maps, %v, %q", note, len(maps), set.Reports(""), set.AllNotes())
		}
	}
}

func TestAudioComesFromTheVideo(t *testing.T) {
	dir := t.TempDir()
	_, voice := synthetic(300)
	sound, talking, silent := write(t, "a.wav", voice), filepath.Join(dir, "-a:b.mkv"), filepath.Join(dir, "silent.mp4")
	testenv.FFmpeg(t, "-f", "lavfi", "-i", "color=s=16x16:d=1", "-i", sound,
		"-c:a", "flac", "-c:v", "mpeg4", talking, "-an", "-c:v", "mpeg4", silent)
	want, _ := mapsOf(t, spec.Spectral{}, datasets.Sample{Audio: sound, Video: silent})
	for _, sample := range []datasets.Sample{{Video: talking}, {Audio: talking}} {
		if got, _ := mapsOf(t, spec.Spectral{}, sample); len(got) != 1 || !reflect.DeepEqual(got, want) {
			t.Errorf("%v gives other maps than its sound alone", sample)
		}
	}
	maps, set := mapsOf(t, spec.Spectral{}, datasets.Sample{ID: "s", Video: silent})
	notes := []string{
		"no sample has an OpenFace file, so the spectral maps leave out au, gaze, pose",
		"sample s: the video has no sound, so audio is missing",
	}
	if len(maps) != 0 || !slices.Equal(set.AllNotes(), notes) {
		t.Errorf("%d maps, and the notes %q", len(maps), set.AllNotes())
	}
}

func TestDigestFollowsWhatDecidesTheMaps(t *testing.T) {
	face, voice := synthetic(20)
	digest := func(settings spec.Spectral, sample datasets.Sample) string {
		return digestOf(open(t, OpenCache(t.TempDir()), Spectral, settings, sample), "")
	}
	base := datasets.Sample{OpenFace: write(t, "a.csv", face), Audio: write(t, "a.wav", voice)}
	moved, edited, paused := base, base, base
	moved.OpenFace, edited.OpenFace, paused.Pauses = write(t, "b.csv", face), write(t, "a.csv", append(face, '\n')), [][2]float64{{0, 0.1}}
	same := digest(spec.Spectral{}, base)
	if digest(spec.Spectral{Audio: spec.Envelope}, moved) != same {
		t.Error("moving a file changed the digest")
	}
	for i, other := range []string{
		digest(spec.Spectral{}, edited), digest(spec.Spectral{}, paused),
		digest(spec.Spectral{Audio: spec.Waveform}, base), digest(spec.Spectral{FrameRate: 30}, base),
	} {
		if other == same {
			t.Errorf("change %d left the digest as it was", i)
		}
	}
}
