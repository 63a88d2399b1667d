package audio

import (
	"bufio"
	"bytes"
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
	"github.com/traitfold/traitfold/internal/fuzztest"
	"github.com/traitfold/traitfold/internal/testenv"
)

// pcm16 returns a WAV file at 8 kHz, with an odd-sized chunk before its data and another after.
func pcm16(channels int, samples []int16) []byte {
	file := le.AppendUint16([]byte("RIFF\x00\x00\x00\x00WAVEfmt \x10\x00\x00\x00\x01\x00"), uint16(channels))
	file = le.AppendUint32(le.AppendUint32(file, 8000), uint32(16000*channels))
	file = append(le.AppendUint16(file, uint16(2*channels)), "\x10\x00JUNK\x01\x00\x00\x00x\x00data"...)
	file = le.AppendUint32(file, uint32(2*len(samples)))
	for _, v := range samples {
		file = le.AppendUint16(file, uint16(v))
	}
	return append(file, "JUNK\x02\x00\x00\x00xx"...)
}

func noise(n int) []int16 {
	samples := make([]int16, n)
	for i := range samples {
		samples[i] = int16(i * i * 7919)
	}
	return samples
}

func save(t *testing.T, file []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a.wav")
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func readAll(t *testing.T, path string, rate int) ([]float32, error) {
	r, err := Open(t.Context(), path, rate, datasets.Sound{})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	var all []float32
	for {
		samples, err := r.Next()
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		all = append(all, samples...)
	}
}

func TestChannelsAreAveraged(t *testing.T) {
	for channels := 1; channels <= 3; channels++ {
		samples := noise(40_003 * channels)
		var want []float32
		for frame := range slices.Chunk(samples, channels) {
			var sum float32
			for _, v := range frame {
				sum += float32(v) / (1 << 15)
			}
			want = append(want, sum/float32(channels))
		}
		if got, err := readAll(t, save(t, pcm16(channels, samples)), 8000); err != nil || !slices.Equal(got, want) {
			t.Errorf("%d channels: %d samples differ from the %d wanted; %v", channels, len(got), len(want), err)
		}
	}
}

func TestEveryFormatGivesTheSameSamples(t *testing.T) {
	source := save(t, pcm16(2, noise(2*4001)))
	want, err := readAll(t, source, 0)
	if err != nil {
		t.Fatal(err)
	}
	formats := []struct {
		name, options string
		tolerance     float64
	}{
		{"u8.wav", "-c:a pcm_u8", 1.0 / 128}, {"s24.wav", "-c:a pcm_s24le", 0}, {"s32.wav", "-c:a pcm_s32le", 0},
		{"f32.wav", "-c:a pcm_f32le", 0}, {"f64.wav", "-c:a pcm_f64le", 0}, {"piped.wav", "-seekable 0", 0},
		{"mulaw.wav", "-c:a pcm_mulaw", 0.04}, {"rf64.wav", "-rf64 always", 0}, {"-dash.flac", "", 0}, {"concat:x.aiff", "", 0},
	}
	t.Chdir(t.TempDir())
	args := []string{"-i", source}
	for _, f := range formats {
		args = append(append(args, strings.Fields(f.options)...), "file:"+f.name)
	}
	testenv.FFmpeg(t, args...)
	for _, f := range formats {
		got, err := readAll(t, f.name, 0)
		if err != nil || !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) <= f.tolerance }) {
			t.Errorf("%s: %d samples differ from the %d wanted; %v", f.name, len(got), len(want), err)
		}
	}
	if got, err := readAll(t, source, 16_000); err != nil || len(got) != 2*len(want) {
		t.Errorf("at twice the rate there are %d samples, want %d; %v", len(got), 2*len(want), err)
	}
}

func TestDamagedFilesAreRefused(t *testing.T) {
	testenv.Program(t, "ffmpeg")
	file := pcm16(1, noise(4000))
	video, err := os.ReadFile(testenv.File(t, "data/media/obama_speech.mp4"))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		file []byte
		rate int
		want string
	}{
		{nil, 0, "a.wav: the file is empty"},
		{file[:30], 0, "a.wav: the WAV file is cut short"},
		{file[:5000], 0, "a.wav: the WAV file is cut short"},
		{file[:5000], 16_000, "a.wav: the WAV file is cut short"},
		{pcm16(0, nil), 0, "a.wav: 0 channels at 8000 Hz is outside the limits"},
		{[]byte("version https://git-lfs.github.com/spec/v1\n"), 0, "a.wav: ffmpeg cannot decode it ("},
		{video[:len(video)/2], 0, "a.wav: ffmpeg cannot decode it ("},
	} {
		if _, err := readAll(t, save(t, c.file), c.rate); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v\nwant %s", err, c.want)
		}
	}
}

func TestOnlyOtherFormatsNeedFFmpeg(t *testing.T) {
	t.Setenv("PATH", "")
	if _, err := readAll(t, save(t, pcm16(1, noise(100))), 0); err != nil {
		t.Error(err)
	}
	if _, err := readAll(t, save(t, []byte("ID3")), 0); !strings.Contains(fmt.Sprint(err), "install ffmpeg") {
		t.Error(err)
	}
}

func FuzzWave(f *testing.F) {
	fuzztest.Run(f, 2000, [][]byte{pcm16(1, noise(20)), pcm16(2, noise(400))}, func(t *testing.T, file []byte) error {
		w, err := readHeader(bufio.NewReader(bytes.NewReader(file)))
		for total := 0; err == nil; {
			var samples []float32
			if samples, err = w.next(); len(samples) == 0 && err == nil {
				t.Fatal("no progress")
			}
			if total += len(samples); total*w.channels*w.width > len(file) {
				t.Fatalf("%d samples came from %d bytes", total, len(file))
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
}
