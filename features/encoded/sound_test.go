package encoded

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/features/encoders"
	"github.com/traitfold/traitfold/features/npy"
	"github.com/traitfold/traitfold/features/weights"
	"github.com/traitfold/traitfold/internal/testenv"
	"github.com/traitfold/traitfold/spec"
)

const second = encoders.SampleRate

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// recorded writes a floating-point WAV.
func recorded(t *testing.T, sound []float32) datasets.Sample {
	size := uint32(4 * len(sound))
	format := must(binary.Append(nil, binary.LittleEndian, []uint32{16, 3 | 1<<16, second, 4 * second, 4 | 32<<16}))
	file := slices.Concat(binary.LittleEndian.AppendUint32([]byte("RIFF"), 36+size), []byte("WAVEfmt "), format,
		binary.LittleEndian.AppendUint32([]byte("data"), size), npy.Bytes(sound))
	path := filepath.Join(t.TempDir(), "sound.wav")
	if err := os.WriteFile(path, file, 0o666); err != nil {
		t.Fatal(err)
	}
	return datasets.Sample{Audio: path}
}

func ramp(n int) []float32 {
	sound := make([]float32, n)
	for i := range sound {
		sound[i] = float32(i+1) / (1 << 16)
	}
	return sound
}

func TestWindowsHoldEverySampleOnceWhereverTheyAreCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{1, 99, 100, 101, 200, 201, 1234} {
		var got []float32
		cut := func(window []float32) int { return 1 + random.IntN(len(window)) }
		must(eachWindow(t.Context(), recorded(t, ramp(n)), 100, cut, func(window []float32, _ float64) error {
			if len(window) > 100 || n <= 100 && len(window) != n {
				t.Errorf("a window of %d, out of %d samples", len(window), n)
			}
			got = append(got, window...)
			return nil
		}))
		if !slices.Equal(got, ramp(n)) {
			t.Errorf("%d samples came as %v", n, got)
		}
	}
}

// echo is an encoder whose frames are the samples themselves.
type echo struct{}

func (echo) Window() int { return second }
func (echo) Close()      {}
func (echo) Encode(sound []float32) (encoders.Tensor, error) {
	return encoders.Tensor{Shape: []int{len(sound), 1}, Data: sound}, nil
}

func TestSpeechWeighsEveryMomentOfTheSpanAlike(t *testing.T) {
	sound := ramp(4 * second)
	s := recorded(t, sound)
	s.Span = datasets.Span{Start: 0.5, End: 3.25, Pauses: [][2]float64{{1, 1.5}}}
	kept, want := slices.Concat(sound[second/2:second], sound[3*second/2:13*second/4]), 0.0
	for _, x := range kept {
		want += float64(x) / float64(len(kept))
	}
	if out := must(listen(t.Context(), echo{}, s)); math.Abs(out.Row.Values[0]-want) > 1e-9 || out.Seconds != 2.25 {
		t.Errorf("%v over %v s, want %v over 2.25 s", out.Row.Values, out.Seconds, want)
	}
	if out := must(listen(t.Context(), echo{}, recorded(t, make([]float32, second)))); out.Row.Names != nil {
		t.Errorf("silence gives %v", out.Row)
	}
}

func TestALongRecordingIsTranscribedWholeAndNoiseIsNot(t *testing.T) {
	testenv.Named(t, "TRAITFOLD_TEST_HUB", "1, to allow downloads from Hugging Face")
	paths := must(weights.Resolver{}.Resolve(t.Context(), weights.WhisperTranscriber.Instead("openai/whisper-tiny", t.TempDir())))
	net := must(encoders.CPU.OpenTranscriber(paths[0], paths[1], paths[2], paths[3], "", 2))
	defer net.Close()
	sound := must(features.OpenSound(t.Context(), datasets.Sample{Audio: testenv.File(t, "data/media/jfk.wav")}, second))
	defer sound.Close()
	said := make([]float32, 11*second)
	must(sound.Read(said))
	random, hiss := rand.New(rand.NewPCG(1, 2)), make([]float32, 25*second)
	for i := range hiss {
		hiss[i] = float32(0.05 * random.NormFloat64())
	}
	if text := *must(transcribe(t.Context(), net, recorded(t, hiss), hearing{})).Text; text != "" {
		t.Errorf("noise gives %q", text)
	}
	// The thirtieth second falls within a word of the first sentence.
	long := slices.Concat(make([]float32, 24*second), said, make([]float32, 70*second), said)
	text := strings.ToLower(*must(transcribe(t.Context(), net, recorded(t, long), hearing{digest: "long"})).Text)
	if strings.Count(text, "country") != 4 || strings.Count(text, "fellow") != 2 || len(strings.Fields(text)) > 46 {
		t.Errorf("the sentence, said twice, gives %q", text)
	}
	if _, kept := overheard.Load(hearing{digest: "long"}); kept {
		t.Error("speech was left the mean of a recording that it cuts elsewhere")
	}
	// A chant looks like a loop. It must neither run on, nor be cut to one round.
	chant := slices.Repeat(said[second/4:9*second/4], 14)
	text = strings.ToLower(*must(transcribe(t.Context(), net, recorded(t, chant), hearing{})).Text)
	if n := strings.Count(text, "fellow"); n < 7 || n > 16 {
		t.Errorf("a phrase that is said 14 times gives %q", text)
	}
	if _, err := encoders.CPU.OpenTranscriber(paths[0], paths[1], paths[2], paths[3], "german", 1); err == nil || !strings.Contains(err.Error(), " de ") {
		t.Errorf("a language's name in place of its code gives %v", err)
	}
}

func TestSpeechTakesWhatTheTranscriberHeardAndGetsTheSameBits(t *testing.T) {
	testenv.Named(t, "TRAITFOLD_TEST_HUB", "1, to allow downloads from Hugging Face")
	paths := must(weights.Resolver{}.Resolve(t.Context(), weights.WhisperTranscriber.Instead("openai/whisper-tiny", t.TempDir())))
	transcriber := must(encoders.CPU.OpenTranscriber(paths[0], paths[1], paths[2], paths[3], "", 1))
	defer transcriber.Close()
	net := must(encoders.CPU.OpenSpeech(paths[0], paths[1], ""))
	defer net.Close()
	s, h := datasets.Sample{Audio: testenv.File(t, "data/media/jfk.wav")}, hearing{digest: "jfk"}
	must(transcribe(t.Context(), transcriber, s, h))
	got, _ := overheard.LoadAndDelete(h)
	if want := must(listen(t.Context(), net, s)); len(want.Row.Values) != 384 || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAWindowSaysHowMuchOfTheSpanItReaches(t *testing.T) {
	s := recorded(t, ramp(6*second))
	s.Start = 2
	var shares []float64
	whole := func(window []float32) int { return len(window) }
	must(eachWindow(t.Context(), s, second, whole, func(_ []float32, share float64) error {
		shares = append(shares, math.Round(100*share))
		return nil
	}))
	if !slices.Equal(shares, []float64{25, 50, 75, 100}) {
		t.Errorf("got %v percent", shares)
	}
}

func TestDefaultsTranscribeOnlyWhatHasNoWords(t *testing.T) {
	for want, s := range map[string]datasets.Sample{
		"ngrams text":                   {Transcript: "hello"},
		"ngrams speech text":            {Audio: "a.wav", Transcript: "hello"},
		"ngrams speech text transcript": {Audio: "a.wav"},
	} {
		var names []string
		for _, in := range features.Defaults(&features.Source{Samples: []datasets.Sample{s}}, nil) {
			names = append(names, in.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%+v gives %s, want %s", s, got, want)
		}
	}
}

func TestAListedTranscriptGoesToWhatReadsText(t *testing.T) {
	input := func(name string) spec.Input { return spec.Input{Name: name, Kind: name} }
	for listed, want := range map[string]string{
		"transcript": "text*", "speech transcript": "speech text*", "transcript ngrams": "ngrams*", "raw transcript": "raw*", "ngrams": "ngrams",
	} {
		var inputs []spec.Input
		for name := range strings.FieldsSeq(listed) {
			inputs = append(inputs, input(name))
		}
		var names []string
		for _, in := range features.Heard(inputs, nil, input(text)) {
			names = append(names, in.Name+map[bool]string{true: "*"}[in.Transcriber != nil])
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s gives %s, want %s", listed, got, want)
		}
	}
}
