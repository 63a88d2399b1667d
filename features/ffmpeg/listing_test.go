package ffmpeg

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/traitfold/traitfold/internal/testenv"
)

func record(t *testing.T, path, options string) {
	testenv.FFmpeg(t, append(strings.Fields("-y "+options), path)...)
}

const twoSeconds = "-f lavfi -i testsrc=d=2:r=25:s=64x48 -f lavfi -i sine=d=2 "

func TestOneListingServesSoundAndPicturesUntilTheFileChanges(t *testing.T) {
	for _, name := range []string{"a.mp4", "a.MOV"} {
		path := filepath.Join(t.TempDir(), name)
		record(t, path, twoSeconds+"-map 1 -map 0 -map 1")
		first, err := Probe(t.Context(), path, Picture, 0)
		if err != nil || first.Of != 1 || len(first.Times) != 50 {
			t.Fatalf("%s: %+v, %v", name, first, err)
		}
		programs := os.Getenv("PATH")
		t.Setenv("PATH", "")
		if sound, err := Probe(t.Context(), path, Sound, 2); err != nil || sound.Of != 2 || sound.index != 2 {
			t.Errorf("%s without ffprobe: %+v, %v", name, sound, err)
		}
		if again, err := Probe(t.Context(), path, Picture, 0); err != nil || again.End != first.End || again.Times[0] > 0.1 || again.Times[0] < 0 {
			t.Errorf("%s again: %+v, %v", name, again, err)
		}
		t.Setenv("PATH", programs)
		record(t, path, twoSeconds+"-map 1")
		if _, err := Probe(t.Context(), path, Picture, 0); !errors.Is(err, ErrNoStream) {
			t.Errorf("%s, now without pictures: %v", name, err)
		}
	}
}

// edited records four seconds, and sets a number at some distance from the last box of a name, which is the sound's.
func edited(t *testing.T, box string, offset int, value uint32) string {
	path := filepath.Join(t.TempDir(), "a.mp4")
	record(t, path, strings.ReplaceAll(twoSeconds, "d=2", "d=4"))
	file, _ := os.ReadFile(path)
	binary.BigEndian.PutUint32(file[bytes.LastIndex(file, []byte(box))+offset:], value)
	if err := os.WriteFile(path, file, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestADamagedIndexRefusesItsTrackAndLeavesTheOtherWhole(t *testing.T) {
	path := edited(t, "stco", 12+4*10, 1<<30) // the place of the eleventh chunk
	if pictures, err := Probe(t.Context(), path, Picture, 0); err != nil || len(pictures.Times) != 100 {
		t.Errorf("%+v, %v", pictures, err)
	}
	if _, err := Probe(t.Context(), path, Sound, 0); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("the sound gave %v", err)
	}
}

func TestATrackThatAnEditListTrimsIsNotDamaged(t *testing.T) {
	sound, err := Probe(t.Context(), edited(t, "elst", 12, 1000), Sound, 0) // milliseconds
	if err != nil || math.Abs(sound.End-1) > 0.05 || sound.packets >= sound.stated {
		t.Errorf("%+v, %v", sound, err)
	}
}

func TestCoverArtIsNoPicture(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.mp4")
	record(t, path, "-f lavfi -i testsrc=d=1:r=1:s=64x48 -f lavfi -i sine=d=2 -map 1 -map 0 -c:v png -disposition:v attached_pic")
	if _, err := Probe(t.Context(), path, Picture, 0); !errors.Is(err, ErrNoStream) {
		t.Error(err)
	}
}
