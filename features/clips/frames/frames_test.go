package frames

import (
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/draw"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/features/ffmpeg"
	"github.com/traitfold/traitfold/internal/testenv"
)

// film runs ffmpeg, and returns the path of what it wrote.
func film(t *testing.T, name string, args ...string) string {
	path := filepath.Join(t.TempDir(), name)
	err := ffmpeg.WithSyncOption(func(sync string) error {
		all := slices.Concat([]string{"-v", "error"}, args, []string{"file:" + path})
		if i := slices.Index(all, "-fps_mode"); i >= 0 {
			all[i] = sync
		}
		if said, err := exec.Command(testenv.Program(t, "ffmpeg"), all...).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, said)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// clock films a picture whose brightness goes from 0 to 250 in the given time.
func clock(seconds int, filter string) []string {
	source := fmt.Sprintf("color=s=32x16:r=30:d=%d,format=gray,geq=lum='250*T/%[1]d'%s", seconds, filter)
	return []string{"-f", "lavfi", "-i", source, "-fps_mode", "vfr", "-pix_fmt", "yuv420p", "-q:v", "1"}
}

func TestFramesAreEvenInTime(t *testing.T) {
	steady := film(t, "-steady: 100%.mp4", clock(5, "")...)
	for name, c := range map[string]struct {
		path       string
		start, end float64
		from, to   float64 // in brightness
	}{
		"steady":        {steady, 0, 0, 0, 250},
		"a part":        {steady, 1, 2, 50, 100},
		"variable rate": {film(t, "a.mkv", clock(5, ",select='lt(t,1)+not(mod(n,3))'")...), 0, 0, 0, 245},
		"AVI":           {film(t, "a.avi", clock(5, "")...), 0, 0, 0, 250},
		"a late start":  {film(t, "a.ts", clock(5, "")...), 0, 0, 0, 250},
		"an edit list":  {film(t, "a.mp4", "-ss", "2", "-i", "file:"+steady, "-c", "copy"), 0, 0, 100, 250},
		"a long stream": {film(t, "a.ts", append(clock(60, ""), "-c:v", "libx264")...), 0, 0, 0, 250},
		"long":          {film(t, "a.mp4", clock(60, "")...), 0, 0, 0, 250},
	} {
		video, err := Read(t.Context(), c.path, datasets.Span{Start: c.start, End: c.end})
		if err != nil || len(video.Frames) != Count {
			t.Fatalf("%s: %v", name, err)
		}
		for i, frame := range video.Frames {
			if got, want := float64(frame.Pix[1]), c.from+(c.to-c.from)*(float64(i)+0.5)/Count; math.Abs(got-want) > 6.5 {
				t.Errorf("%s: frame %d has brightness %g, want %.0f", name, i, got, want)
			}
		}
	}
}

func TestAVideoMayChangeSize(t *testing.T) {
	var stream []byte
	for part, size := range []string{"640x320", "64x32"} { // frame n has brightness 10n
		source := fmt.Sprintf("color=s=%s:r=25:d=0.4,format=gray,geq=lum='10*(N+%d)'", size, 10*part)
		data, err := os.ReadFile(film(t, "a.h264", "-f", "lavfi", "-i", source, "-pix_fmt", "yuv420p", "-bf", "0"))
		if err != nil {
			t.Fatal(err)
		}
		stream = append(stream, data...)
	}
	joined := filepath.Join(t.TempDir(), "a.h264")
	if err := os.WriteFile(joined, stream, 0o666); err != nil {
		t.Fatal(err)
	}
	upright := film(t, "a.mov", "-i", joined, "-c", "copy")
	for _, path := range []string{upright, film(t, "turned.mov", "-i", upright, "-c", "copy", "-metadata:s:v", "rotate=90")} {
		video, err := Read(t.Context(), path, datasets.Span{})
		if err != nil {
			t.Fatal(err)
		}
		for i, frame := range video.Frames {
			if got, want := float64(frame.Pix[len(frame.Pix)-2]), 250*video.Times[i]; math.Abs(got-want) > 3 {
				t.Errorf("%s: frame %d has brightness %g, want %.0f", filepath.Base(path), i, got, want)
			}
		}
	}
}

func TestPausesAreLeftOut(t *testing.T) {
	path := film(t, "a.mp4", clock(5, "")...)
	video, err := Read(t.Context(), path, datasets.Span{Pauses: [][2]float64{{1, 3}}})
	if err != nil || math.Abs(video.Seconds-3) > 1e-3 || video.Times[4] > 1 || video.Times[5] < 3 {
		t.Errorf("%v, %v", video, err)
	}
	if _, err := Read(t.Context(), path, datasets.Span{Start: 6}); !strings.Contains(fmt.Sprint(err), "lasts 5.0 s") {
		t.Errorf("a start after the end gave %v", err)
	}
}

func TestShortClipsRepeatFrames(t *testing.T) {
	for _, n := range []string{"1", "4"} {
		video, err := Read(t.Context(), film(t, "a.mp4", append(clock(1, ""), "-frames:v", n)...), datasets.Span{})
		if err != nil || len(video.Frames) != Count || fmt.Sprint(len(slices.Compact(video.Frames))) != n {
			t.Errorf("%s frames: %v, %v", n, video, err)
		}
	}
}

func TestFramesComeUprightWithSquarePixels(t *testing.T) {
	whiteTop := "color=black:s=32x64:d=1,drawbox=h=16:c=white:t=fill"
	onItsSide := film(t, "a.mp4", "-f", "lavfi", "-i", whiteTop+",transpose=clock")
	for name, path := range map[string]string{
		"rotated":    film(t, "a.mp4", "-i", onItsSide, "-c", "copy", "-metadata:s:v", "rotate=90"),
		"anamorphic": film(t, "a.mp4", "-f", "lavfi", "-i", whiteTop+",scale=16:64,setsar=2"),
	} {
		video, err := Read(t.Context(), path, datasets.Span{})
		if err != nil {
			t.Fatal(err)
		}
		if f := video.Frames[0]; f.Rect != image.Rect(0, 0, 32, 64) || f.RGBAAt(16, 4).G < 200 || f.RGBAAt(16, 60).G > 50 {
			t.Errorf("%s: %v, with %v at the top", name, f.Rect, f.RGBAAt(16, 4))
		}
	}
}

func TestDamagedVideosAreNamed(t *testing.T) {
	damage := func(path string, how func([]byte) []byte) string {
		data, err := os.ReadFile(path)
		if err != nil || os.WriteFile(path, how(data), 0o666) != nil {
			t.Fatal(err)
		}
		return path
	}
	half := func(data []byte) []byte { return data[:len(data)/2] }
	source := []string{"-f", "lavfi", "-i", "testsrc=s=64x48:d=4", "-pix_fmt", "yuv420p"}
	for path, want := range map[string]string{
		damage(film(t, "a.mp4", source...), half):                                                    "cannot decode it",
		damage(film(t, "a.mp4", append(source, "-movflags", "faststart")...), half):                  "cut short",
		damage(film(t, "a.mkv", source...), half):                                                    "cut short",
		damage(film(t, "a.mp4", source...), func([]byte) []byte { return nil }):                      "cannot decode it",
		damage(film(t, "a.mp4", source...), func(b []byte) []byte { clear(b[3000:4000]); return b }): "cannot decode it",
		film(t, "a.wav", "-f", "lavfi", "-i", "sine=d=1"):                                            "no pictures",
	} {
		if _, err := Read(t.Context(), path, datasets.Span{}); !strings.HasPrefix(fmt.Sprint(err), path+": ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", path, err, want)
		}
	}
}

func TestCutMatchesTheLibrarysBilinearFilter(t *testing.T) {
	file, err := os.Open(testenv.File(t, "data/media/astronaut.png"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	decoded, err := png.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	img := decoded.(*image.RGBA)
	for _, size := range []image.Point{{224, 100}, {512, 512}, {600, 700}} {
		want := image.NewRGBA(image.Rectangle{Max: size})
		draw.BiLinear.Scale(want, want.Rect, img, img.Rect, draw.Src, nil)
		for i, got := range Cut(img, Box{0, 0, 512, 512}, size.X, size.Y).Pix {
			if math.Abs(float64(got)-float64(want.Pix[i])) > 1 {
				t.Fatalf("at %v, byte %d is %d, want %d", size, i, got, want.Pix[i])
			}
		}
	}
	black := color.RGBA{A: 255}
	if over := Cut(img, Box{-10, 100, 10, 120}, 20, 20); over.RGBAAt(9, 0) != black || over.RGBAAt(15, 3) != img.RGBAAt(5, 103) {
		t.Error("a box over the edge is not black outside and the image inside")
	}
	if Cut(img, Box{600, 0, 700, 100}, 2, 2).RGBAAt(1, 1) != black {
		t.Error("a box beside the image is not black")
	}
}

func TestCutGivesTheSameBitsOnEveryProcessor(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	down, across := sumDown, sumAcross
	defer func() { sumDown, sumAcross = down, across }()
	for range 100 {
		img := image.NewRGBA(image.Rect(0, 0, 1+random.IntN(60), 1+random.IntN(60)))
		for i := range img.Pix {
			img.Pix[i] = uint8(min(random.IntN(400), 255))
		}
		x, y := 40*random.Float64()-15, 40*random.Float64()-15
		box := Box{x, y, x + 1 + 60*random.Float64(), y + 1 + 60*random.Float64()}
		width, height := 1+random.IntN(40), 1+random.IntN(40)
		sumDown, sumAcross = down, across
		got := Cut(img, box, width, height)
		sumDown, sumAcross = sumDownPlain, sumAcrossPlain
		if !slices.Equal(got.Pix, Cut(img, box, width, height).Pix) {
			t.Fatalf("%v of %v, at %dx%d, is not what the plain loops give", box, img.Rect, width, height)
		}
	}
}

// joined returns a video of parts that were filmed one after the other, each by its own source.
func joined(t *testing.T, sources ...string) string {
	var stream []byte
	for _, source := range sources {
		data, err := os.ReadFile(film(t, "a.h264", "-f", "lavfi", "-i", source, "-pix_fmt", "yuv420p", "-bf", "0"))
		if err != nil {
			t.Fatal(err)
		}
		stream = append(stream, data...)
	}
	path := filepath.Join(t.TempDir(), "a.h264")
	if err := os.WriteFile(path, stream, 0o666); err != nil {
		t.Fatal(err)
	}
	return film(t, "a.mov", "-i", path, "-c", "copy")
}

func TestFramesKeepTheirShapeWhereACameraTurns(t *testing.T) {
	for path, sizes := range map[string][2]image.Point{
		joined(t, "color=s=64x32:d=1", "color=s=32x64:d=1"):      {{64, 32}, {32, 64}},
		testenv.File(t, "cases/video-changes-shape/turned.webm"): {{400, 240}, {240, 400}},
	} {
		video, err := Read(t.Context(), path, datasets.Span{})
		if err != nil {
			t.Fatal(err)
		}
		if got := [2]image.Point{video.Frames[0].Rect.Max, video.Frames[Count-1].Rect.Max}; got != sizes {
			t.Errorf("%s: the first and last frames are %v, want %v", path, got, sizes)
		}
	}
}

func TestAVideoMayLackTheEndOfItsLastFrame(t *testing.T) {
	check := func(path string) {
		video, err := Read(t.Context(), path, datasets.Span{})
		if err != nil || math.Abs(video.Seconds-3.9) > 0.11 || !slices.Equal(video.Notes, []string{ffmpeg.CutShortNote}) {
			t.Fatalf("%s: %v; %v", path, video, err)
		}
		if times := timesOf(t, path, datasets.Span{}, 100); len(times) < 55 {
			t.Errorf("%s: only %d frames are visited", path, len(times))
		}
	}
	for name, options := range map[string]string{
		"a.webm": "-live 1 -c:v libvpx -b:v 200k", "a.mkv": "", "a.mp4": "-movflags faststart", "parts.mp4": "-movflags empty_moov -frag_duration 1e6",
	} {
		path := film(t, name, append([]string{"-f", "lavfi", "-i", "testsrc=s=64x48:r=15:d=4,noise=alls=80:allf=t"}, strings.Fields(options)...)...)
		info, err := os.Stat(path)
		if err != nil || os.Truncate(path, info.Size()-300) != nil {
			t.Fatal(err)
		}
		check(path)
	}
	check(testenv.File(t, "cases/video-webm-last-frame/browser.webm"))
}

func timesOf(t *testing.T, path string, span datasets.Span, rate float64) (times []float64) {
	f, err := Open(t.Context(), path)
	if err == nil {
		err = f.Each(t.Context(), span, rate, func(time float64, _ *Frame) error {
			times = append(times, time)
			return nil
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return times
}

func TestEachVisitsASpansFrames(t *testing.T) {
	span := datasets.Span{Start: 3.99, End: 6.99, Pauses: [][2]float64{{4.99, 5.99}}}
	for _, name := range []string{"a.mp4", "a.ts", "a.mkv"} {
		path := film(t, name, append(clock(8, ""), "-c:v", "libx264", "-g", "70")...)
		times := timesOf(t, path, span, 35)
		if len(times) != 60 || math.Abs(times[0]-4) > 1e-3 || math.Abs(times[30]-6) > 1e-3 {
			t.Errorf("%s: %d frames, at %.3f", name, len(times), times)
		}
		if times := timesOf(t, path, datasets.Span{}, 20); len(times) != 120 {
			t.Errorf("%s: %d frames at up to 20 a second, want every other one", name, len(times))
		}
	}
}

func TestFramesInYUVHaveTheColoursThatFFmpegGives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const bars = "smptebars=s=140x96:r=5:d=1,scroll=h=0.1"
	for name, args := range map[string][]string{
		"untagged":   {"-pix_fmt", "yuv420p", "-c:v", "libx264"},
		"HD":         {"-pix_fmt", "yuv420p", "-c:v", "libx264", "-colorspace", "bt709"},
		"10 bits":    {"-pix_fmt", "yuv420p10le", "-c:v", "ffv1", "-colorspace", "bt2020nc"},
		"full range": {"-pix_fmt", "yuv420p", "-c:v", "ffv1", "-color_range", "pc"},
		"JPEG":       {"-c:v", "mjpeg", "-q:v", "1"},
		"odd RGB":    {"-vf", "format=rgb24,crop=139:95", "-c:v", "png"},
	} {
		path := film(t, "a.mkv", append([]string{"-f", "lavfi", "-i", bars}, args...)...)
		clip, err := Open(t.Context(), path)
		if err != nil {
			t.Fatal(err)
		}
		wanted, errPacked := clip.frames(t.Context(), 0, []int{0, 1, 2, 3, 4})
		err = clip.Each(t.Context(), datasets.Span{}, 30, func(_ float64, frame *Frame) error {
			x, y := 100*random.Float64()-20, 80*random.Float64()-20
			box := Box{x, y, x + 140*random.Float64(), y + 100*random.Float64()}
			part, whole := Cut(frame.Around(box), box, 32, 32), frame.Whole()
			if !slices.Equal(part.Pix, Cut(whole, box, 32, 32).Pix) {
				t.Errorf("%s: %v is not as in the whole frame", name, box)
			}
			tuned := convertRow
			convertRow = convertRowPlain
			plain := newFrame(clip.track.Colours)
			if plain.set(frame.picture); !slices.Equal(plain.Whole().Pix, whole.Pix) {
				t.Errorf("%s: the plain loop gives other colours", name)
			}
			convertRow = tuned
			var far float64 // values; at the bars' edges, it matters how chroma is enlarged
			for i, value := range whole.Pix {
				if math.Abs(float64(value)-float64(wanted[0].Pix[i])) > 3 {
					far++
				}
			}
			if share := far / float64(len(whole.Pix)); share > 0.1 {
				t.Errorf("%s: %.2f of the values are off", name, share)
			}
			wanted = wanted[1:]
			return nil
		})
		if err != nil || errPacked != nil || len(wanted) > 0 {
			t.Errorf("%s: %v, %v, and %d frames left", name, err, errPacked, len(wanted))
		}
	}
}

func TestTheDefaultPictureTrackIsRead(t *testing.T) {
	path := film(t, "a.mkv", strings.Fields("-f lavfi -i color=s=64x32:d=1 -f lavfi -i color=s=16x16:d=1 -map 0 -map 1 -disposition:0 0 -disposition:1 default")...)
	if video, err := Read(t.Context(), path, datasets.Span{}); err != nil || video.Frames[0].Rect.Dx() != 16 {
		t.Errorf("not the second track; %v", err)
	}
}

func TestTurn(t *testing.T) {
	img := image.NewRGBA(image.Rect(0, 0, 3, 2))
	for i := range img.Pix {
		img.Pix[i] = uint8(i)
	}
	once := Turn(img, 1)
	if once.Rect.Max != image.Pt(2, 3) || once.RGBAAt(1, 0) != img.RGBAAt(0, 0) || once.RGBAAt(1, 2) != img.RGBAAt(2, 0) {
		t.Error("the top row has not become the right column")
	}
	if !slices.Equal(Turn(once, 1).Pix, Turn(img, 2).Pix) || !slices.Equal(Turn(once, 3).Pix, img.Pix) {
		t.Error("turns do not add up")
	}
}
