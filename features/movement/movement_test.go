package movement

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/gonum/stat"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/features/clips/faces"
	"github.com/traitfold/traitfold/features/openface"
	"github.com/traitfold/traitfold/features/weights"
	"github.com/traitfold/traitfold/internal/testenv"
)

const degree = math.Pi / 180

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func media(t testing.TB, name string) string { return testenv.File(t, "data/media/"+name) }

func realNetworks(t testing.TB) *networks {
	testenv.Program(t, "ffmpeg")
	n := &networks{
		must(faces.OpenDetector(testenv.File(t, "weights/"+weights.UltraFace.Files[0].Name))),
		must(faces.OpenMarker(testenv.File(t, "weights/"+weights.PFLD.Files[0].Name))),
	}
	t.Cleanup(n.close)
	return n
}

// film runs a filter graph over a real picture or video, at 10 frames a second.
func film(t *testing.T, source string, seconds int, graph string) datasets.Sample {
	path := filepath.Join(t.TempDir(), "a.avi")
	args := []string{"-i", media(t, source), "-an", "-t", fmt.Sprint(seconds), "-q:v", "2", "-filter_complex"}
	if filepath.Ext(source) == ".png" {
		graph = "format=yuv420p,loop=-1:1," + graph
	}
	testenv.FFmpeg(t, append(args, "fps=10:eof_action=pass,"+graph, path)...)
	return datasets.Sample{Video: path}
}

func channel(track *openface.Track, name string) []float64 {
	return track.Channels[slices.Index(track.Names, name)]
}

// meanOf averages a channel between two times.
func meanOf(track *openface.Track, name string, from, to float64) float64 {
	first, _ := slices.BinarySearch(track.Times, from)
	last, _ := slices.BinarySearch(track.Times, to)
	return stat.Mean(channel(track, name)[first:last], nil)
}

// columnsOf reads the frames that OpenFace tracked.
func columnsOf(t *testing.T, name string) map[string][]float64 {
	file := must(os.Open(testenv.File(t, "data/openface/"+name)))
	defer file.Close()
	reader := csv.NewReader(file)
	reader.TrimLeadingSpace = true
	rows, columns := must(reader.ReadAll()), map[string][]float64{}
	for _, row := range rows[1:] {
		for i, name := range rows[0] {
			if row[slices.Index(rows[0][:5], "success")] == "1" {
				columns[name] = append(columns[name], must(strconv.ParseFloat(row[i], 64)))
			}
		}
	}
	return columns
}

func TestATurnedHeadGivesItsAnglesAndTheSameFace(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	model := make([]r3.Vec, 98)
	for z, landmarks := range map[float64][]int{
		eyelidsZ: {61, 62, 63, 65, 66, 67, 69, 70, 71, 73, 74, 75}, lipsZ: {89, 90, 91, 93, 94, 95}, mouthCornersZ: {76, 82},
		browsZ: {34, 35, 36, 37, 42, 43, 44, 45},
	} {
		for _, n := range landmarks {
			model[n] = r3.Vec{X: float64(n%7) * 5, Y: float64(n%11) * 5, Z: z}
		}
	}
	model[96], model[97] = r3.Vec{X: -31, Y: 0.5, Z: eyelidsZ}, r3.Vec{X: 31, Y: 0.5, Z: eyelidsZ}
	for _, p := range skull {
		model[p.landmark] = r3.Vec{X: p.x, Y: p.y, Z: p.z}
	}
	seen := func(pitch, yaw, roll, scale float64) []float64 {
		var points []faces.Point
		for _, p := range model {
			p = r3.Rotate(r3.Rotate(r3.Rotate(p, roll*degree, r3.Vec{Z: 1}), yaw*degree, r3.Vec{Y: 1}), pitch*degree, r3.Vec{X: 1})
			points = append(points, faces.Point{X: 300 + scale*p.X, Y: 200 + scale*p.Y})
		}
		return measure(points)
	}
	front := seen(0, 0, 0, 1)
	for range 200 {
		pitch, yaw, roll := 80*random.Float64()-40, 80*random.Float64()-40, 80*random.Float64()-40
		want := slices.Concat([]float64{pitch, yaw, roll, -math.Atan(math.Tan(yaw*degree)/math.Cos(pitch*degree)) / degree, pitch}, front[5:])
		if got := seen(pitch, yaw, roll, 0.3+3*random.Float64()); !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-6 }) {
			t.Fatalf("got %.4f\nwant %.4f", got, want)
		}
	}
	if seen(0, 70, 0, 1) != nil || measure(make([]faces.Point, 98)) != nil {
		t.Error("a head in profile, or one without size, is measured")
	}
}

// In this recording the head really moves. There is no video of it, so the landmarks are OpenFace's too.
func TestAnglesFromOpenFacesLandmarksAreOpenFaces(t *testing.T) {
	theirs := columnsOf(t, "timo1.openface")
	same := []int{36, 39, 42, 45, 27, 28, 29, 30, 31, 32, 33, 34, 35} // OpenFace's numbers for those of skull
	ours := make([][]float64, 3)
	for frame := range theirs["success"] {
		points := make([]faces.Point, 98)
		for i, n := range same {
			points[skull[i].landmark] = faces.Point{X: theirs[fmt.Sprint("x_", n)][frame], Y: theirs[fmt.Sprint("y_", n)][frame]}
		}
		h, _ := fitHead(points)
		pitch, yaw, roll := h.angles()
		ours[0], ours[1], ours[2] = append(ours[0], pitch), append(ours[1], yaw), append(ours[2], roll)
	}
	for c, name := range []string{"pose_Rx", "pose_Ry", "pose_Rz"} {
		r, sd := stat.Correlation(ours[c], theirs[name], nil), stat.StdDev(theirs[name], nil)
		ratio := stat.StdDev(ours[c], nil) / sd
		t.Logf("%s: r = %.2f; OpenFace's SD is %.1f°, and ours %.2f times that", channels[c], r, sd/degree, ratio)
		if !(r > 0.8 && math.Abs(ratio-1) < 0.25) {
			t.Fail()
		}
	}
}

// This head hardly moves, and the mouth stays shut. Only the blinks are well above the noise of either program.
func TestAStillFaceAgreesWithOpenFace(t *testing.T) {
	theirs := columnsOf(t, "opendbm_subj01_timepoint01.csv")
	track := must(realNetworks(t).series(t.Context(), datasets.Sample{Video: media(t, "opendbm_subj01_timepoint01.mp4")}))
	if len(track.Times) != len(theirs["success"]) || track.Notes != nil {
		t.Fatalf("%d frames; %q", len(track.Times), track.Notes)
	}
	for _, c := range []struct {
		ours, theirs string
		unit         float64
	}{
		{"head_pitch", "pose_Rx", degree}, {"head_yaw", "pose_Ry", degree}, {"head_roll", "pose_Rz", degree},
		{"gaze_x", "gaze_angle_x", degree}, {"gaze_y", "gaze_angle_y", degree}, {"mouth_opening", "AU25_r", 1}, {"eye_opening", "AU45_r", 1},
	} {
		x, y := channel(track, c.ours), theirs[c.theirs]
		r, sd, theirSD := stat.Correlation(x, y, nil), stat.StdDev(x, nil), stat.StdDev(y, nil)/c.unit
		apart := stat.Mean(x, nil) - stat.Mean(y, nil)/c.unit
		t.Logf("%s and %s: r = %.2f; SDs %.3f and %.3f; means %.2f apart", c.ours, c.theirs, r, sd, theirSD, apart)
		if strings.HasPrefix(c.ours, "head") && !(r > 0.3 && sd < theirSD+1 && math.Abs(apart) < 5) || c.ours == "eye_opening" && !(r < -0.8) {
			t.Fail()
		}
	}
}

func TestRollFollowsARotatedPicture(t *testing.T) {
	track := must(realNetworks(t).series(t.Context(), film(t, "astronaut.png", 4, "rotate='PI/6*sin(PI/2*t)'")))
	var angles []float64
	for _, time := range track.Times {
		angles = append(angles, 30*math.Sin(math.Pi/2*time))
	}
	roll := channel(track, "head_roll")
	_, slope := stat.LinearRegression(angles, roll, nil, false)
	t.Logf("r = %.4f, with slope %.3f", stat.Correlation(angles, roll, nil), slope)
	if len(angles) != 40 || stat.Correlation(angles, roll, nil) < 0.99 || math.Abs(slope-1) > 0.07 {
		t.Errorf("%d frames; %q", len(angles), track.Notes)
	}
	// The head looks a little aside, and that direction goes round with the picture. Turned back, it must stay put.
	pitch, yaw := channel(track, "head_pitch"), channel(track, "head_yaw")
	for i, angle := range angles {
		sin, cos := math.Sincos(angle * degree)
		pitch[i], yaw[i] = pitch[i]*cos+yaw[i]*sin, yaw[i]*cos-pitch[i]*sin
	}
	for name, most := range map[string]float64{"head_pitch": 2, "head_yaw": 2, "eye_opening": 0.01, "mouth_opening": 0.015, "smile": 0.02} {
		sd := stat.StdDev(channel(track, name), nil)
		t.Logf("%s has an SD of %.3f", name, sd)
		if !(sd < most) {
			t.Errorf("want under %g", most)
		}
	}
}

// The woman weeps with shut eyes and a frown, looks up with raised brows, and then laughs.
func TestExpressionsShowAndSurviveAMirror(t *testing.T) {
	n := realNetworks(t)
	track := must(n.series(t.Context(), film(t, "WolfgangLanger_Pexels.mp4", 19, "fps=5")))
	mirrored := must(n.series(t.Context(), film(t, "WolfgangLanger_Pexels.mp4", 19, "fps=5,hflip")))
	if len(track.Times) != 95 || !slices.Equal(track.Times, mirrored.Times) {
		t.Fatalf("%d and %d frames", len(track.Times), len(mirrored.Times))
	}
	for _, name := range channels {
		r := stat.Correlation(channel(track, name), channel(mirrored, name), nil)
		t.Logf("%s: r = %.2f with the mirror's; SD %.3f", name, r, stat.StdDev(channel(track, name), nil))
		if slices.Contains([]string{"head_yaw", "head_roll", "gaze_x"}, name) {
			r = -r
		}
		if !(r > 0.8) {
			t.Fail()
		}
	}
	weeps, looksUp, laughs := [2]float64{1, 2.5}, [2]float64{6.5, 9}, [2]float64{12.5, 14.5}
	for name, c := range map[string]struct {
		low, high [2]float64
		by        float64
	}{
		"eye_opening": {weeps, looksUp, 0.04}, "brow_height": {weeps, looksUp, 0.02}, "gaze_y": {looksUp, [2]float64{0, 0.5}, 10},
		"mouth_opening": {weeps, laughs, 0.1}, "smile": {looksUp, laughs, 0.05},
	} {
		low, high := meanOf(track, name, c.low[0], c.low[1]), meanOf(track, name, c.high[0], c.high[1])
		t.Logf("%s: %.3f at %v s, and %.3f at %v s", name, low, c.low, high, c.high)
		if !(high > low+c.by) {
			t.Fail()
		}
	}
}

func TestLostFramesAndPausesAreLeftOut(t *testing.T) {
	s := film(t, "astronaut.png", 8, "drawbox=c=gray:t=fill:enable='between(t,3.25,4.75)'")
	s.Span = datasets.Span{Start: 1, End: 7, Pauses: [][2]float64{{1.5, 2.5}}}
	track := must(realNetworks(t).series(t.Context(), s))
	hidden := func(time float64) bool { return time > 3.25 && time < 4.75 || !s.Keeps(time) }
	if usable := track.Usable(s.Keeps); slices.ContainsFunc(track.Times, hidden) || usable < 0.64 || usable > 0.7 {
		t.Errorf("%.2f is usable, want 0.7 less the time that it takes to find the face again; %.1f", usable, track.Times)
	}
}

func TestOnePersonIsFollowed(t *testing.T) {
	// Someone smaller, with a tilted head, is there first, and stays while the speaker is hidden.
	const graph = "crop=256:256:96:0,split[a][b];[a]drawbox=c=gray:t=fill:enable='lt(t,0.45)+between(t,2.95,3.45)'[speaker];" +
		"[b]rotate=0.4,scale=170:170,pad=256:256[other];[speaker][other]hstack"
	track := must(realNetworks(t).series(t.Context(), film(t, "astronaut.png", 6, graph)))
	if roll := channel(track, "head_roll"); len(roll) < 35 || slices.Max(roll) > 12 || len(track.Notes) != 1 {
		t.Errorf("rolls %.0f at %.1f; %q", roll, track.Times, track.Notes)
	}
}

func TestRealVideosThatTurnOrBreakOff(t *testing.T) {
	n := realNetworks(t)
	for name, note := range map[string]string{
		"video-changes-shape/turned.webm": "", "video-sideways/sideways.mp4": "turned upright", "video-webm-last-frame/browser.webm": "breaks off",
	} {
		track := must(n.series(t.Context(), datasets.Sample{Video: testenv.File(t, "cases/"+name)}))
		notes := strings.Join(track.Notes, "\n")
		if track.Usable(datasets.Span{}.Keeps) != 1 || !strings.Contains(notes, note) || note == "" && notes != "" {
			t.Errorf("%s: %d frames; %q", name, len(track.Times), notes)
		}
		// All are one portrait, with a level head and a broad smile.
		roll, smile := channel(track, "head_roll"), channel(track, "smile")
		if slices.Min(roll) < -3 || slices.Max(roll) > 9 || slices.Max(smile)-slices.Min(smile) > 0.06 {
			t.Errorf("%s: rolls %.0f, and smiles %.2f", name, roll, smile)
		}
	}
}

func BenchmarkSeries(b *testing.B) {
	n, s := realNetworks(b), datasets.Sample{Video: media(b, "WolfgangLanger_Pexels.mp4")}
	for b.Loop() {
		must(n.series(b.Context(), s))
	}
}
