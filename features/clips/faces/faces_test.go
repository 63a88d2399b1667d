package faces

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"image"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/features/clips/frames"
	"github.com/traitfold/traitfold/features/encoders"
	"github.com/traitfold/traitfold/features/npy"
	"github.com/traitfold/traitfold/features/weights"
	"github.com/traitfold/traitfold/internal/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func realModels(t *testing.T) (*Detector, *Marker) {
	testenv.Program(t, "ffmpeg")
	detector := must(OpenDetector(testenv.File(t, "weights/"+weights.UltraFace.Files[0].Name)))
	marker := must(OpenMarker(testenv.File(t, "weights/"+weights.PFLD.Files[0].Name)))
	t.Cleanup(detector.Close)
	t.Cleanup(marker.Close)
	return detector, marker
}

// againstRuntime checks a network's outputs on images of its own size, and returns the faces that NumPy decodes.
func againstRuntime(t *testing.T, net *encoders.ONNX, scale frames.Scale, images []*image.RGBA) (boxes [][][4]float64) {
	input := npy.Array{Shape: []int{len(images), 3, net.Height, net.Width}}
	for _, img := range images {
		input.Data = append(input.Data, scale.Planes(img)...)
	}
	file := must(os.Create(filepath.Join(t.TempDir(), "input.npy")))
	defer file.Close()
	must(0, input.Write(file))
	var answers []struct {
		Outputs [][]float32
		Faces   [][4]float64
	}
	must(0, json.Unmarshal(testenv.Python(t, nil, "testdata/oracle.py", net.Path, file.Name()), &answers))
	worst := 0.0
	for i, img := range images {
		for j, output := range must(run(net, scale, img, frames.Around(img, net.Width, net.Height))) {
			for k, want := range answers[i].Outputs[j] {
				worst = max(worst, math.Abs(float64(output.Data[k]-want)))
			}
		}
		boxes = append(boxes, answers[i].Faces)
	}
	t.Logf("%s: off by at most %.2g on %d images", filepath.Base(net.Path), worst, len(images))
	if !(worst < 1e-4) {
		t.Error("that is over 1e-4")
	}
	return boxes
}

func TestNetworksMatchONNXRuntime(t *testing.T) {
	detector, marker := realModels(t)
	var wholes, crops []*image.RGBA
	for _, name := range []string{"WolfgangLanger_Pexels.mp4", "obama_speech.mp4", "opendbm_subj01_timepoint01.mp4"} {
		video := must(frames.Read(t.Context(), testenv.File(t, "data/media/"+name), datasets.Span{}))
		track := must(detector.Follow(video.Frames))
		if bystander := name == "obama_speech.mp4"; track.Share() != 1 || track.Others != bystander {
			t.Fatalf("%s: the face is in %g of the frames; others: %v", name, track.Share(), track.Others)
		}
		for i := 0; i < frames.Count; i += 2 {
			frame := video.Frames[i]
			wholes = append(wholes, frames.Cut(frame, frames.Box{X1: float64(frame.Rect.Dx()), Y1: float64(frame.Rect.Dy())}, 320, 240))
			crops = append(crops, frames.Cut(frame, track.Faces[i].Square(markMargin), 112, 112))
		}
	}
	againstRuntime(t, marker.ONNX, markerScale, crops)
	for i, boxes := range againstRuntime(t, detector.ONNX, detectorScale, wholes) {
		found := must(detector.Detect(wholes[i]))
		if !slices.EqualFunc(found, boxes, func(f Face, b [4]float64) bool {
			return overlap(f.Box, frames.Box{X0: 320 * b[0], Y0: 240 * b[1], X1: 320 * b[2], Y1: 240 * b[3]}) > 0.9999
		}) {
			t.Errorf("image %d: faces %v, want %v", i, found, boxes)
		}
	}
}

func TestLandmarksAgreeWithOpenFace(t *testing.T) {
	detector, marker := realModels(t)
	file := must(os.Open(testenv.File(t, "data/openface/opendbm_subj01_timepoint01.csv")))
	defer file.Close()
	reader := csv.NewReader(file)
	reader.TrimLeadingSpace = true
	rows := must(reader.ReadAll())
	video := must(frames.Read(t.Context(), testenv.File(t, "data/media/opendbm_subj01_timepoint01.mp4"), datasets.Span{}))
	track := must(detector.Follow(video.Frames))
	// Eye corners, nose tip and mouth corners, from WFLW's numbers to OpenFace's.
	same := map[int]int{60: 36, 64: 39, 68: 42, 72: 45, 54: 30, 76: 48, 82: 54}
	var miss float64
	for i, frame := range video.Frames {
		row := rows[1+int(math.Round(video.Times[i]*30))]
		theirs := func(n int) Point {
			at := func(axis string) float64 {
				return must(strconv.ParseFloat(row[slices.Index(rows[0], fmt.Sprint(axis, n))], 64))
			}
			return Point{at("x_"), at("y_")}
		}
		apart := func(a, b Point) float64 { return math.Hypot(a.X-b.X, a.Y-b.Y) }
		points := must(marker.Mark(frame, track.Faces[i].Box))
		for ours, n := range same {
			miss += apart(points[ours], theirs(n)) / apart(theirs(36), theirs(45)) / float64(len(same)*frames.Count)
		}
	}
	t.Logf("off by %.4f of the distance between the outer eye corners", miss)
	if !(miss < 0.1) {
		t.Error("that is over a tenth")
	}
}

func TestFollowKeepsToOnePerson(t *testing.T) {
	face := func(x, side float64) Face { return Face{frames.Box{X0: x, X1: x + side, Y1: side}, 0.9} }
	for name, c := range map[string]struct {
		found  [][]Face
		want   []float64 // the followed face's left edge, or -1
		others bool
	}{
		"nobody": {[][]Face{nil, nil}, []float64{-1, -1}, false},
		"a cut":  {[][]Face{{face(0, 50)}, {face(500, 90)}, nil}, []float64{0, 500, -1}, false},
		"a larger passer-by": {
			[][]Face{{face(0, 50)}, {face(300, 90), face(10, 50)}, {face(20, 50)}}, []float64{0, 10, 20}, true,
		},
		"the other stays while the speaker is hidden": {
			[][]Face{{face(300, 40), face(0, 80)}, {face(300, 40)}, {face(5, 80), face(300, 40)}}, []float64{0, -1, 5}, true,
		},
		"side by side, listed in either order": {
			[][]Face{{face(0, 62), face(55, 60)}, {face(50, 63), face(2, 62)}}, []float64{0, 2}, true,
		},
	} {
		track := MostProminent(c.found)
		got := slices.Repeat([]float64{-1}, len(c.found))
		for i, f := range track.Faces {
			if f != nil {
				got[i] = f.X0
			}
		}
		if !slices.Equal(got, c.want) || track.Others != c.others {
			t.Errorf("%s: followed %v, others %v; want %v, %v", name, got, track.Others, c.want, c.others)
		}
	}
}

func TestStillIsTheBestFaceNearTheMiddle(t *testing.T) {
	track := Track{Faces: make([]*Face, 15)}
	if track.Still() != -1 {
		t.Error("a clip with no face has a still")
	}
	track.Faces[0], track.Faces[7], track.Faces[9] = &Face{Score: 1}, &Face{Score: 0.8}, &Face{Score: 0.99}
	if got := track.Still(); got != 9 {
		t.Errorf("frame %d, want 9", got)
	}
}

func TestFaceGraphIsConnected(t *testing.T) {
	reached, edges := map[int]bool{0: true}, Edges(make([]Point, wflw))
	for range wflw {
		for _, e := range edges {
			if reached[e[0]] || reached[e[1]] {
				reached[e[0]], reached[e[1]] = true, true
			}
		}
	}
	if len(reached) != wflw {
		t.Errorf("%d landmarks are connected, want %d", len(reached), wflw)
	}
	if got, want := Edges([]Point{{0, 0}, {9, 0}, {3, 0}, {1, 0}, {2, 0}})[:3], [][2]int{{0, 3}, {0, 4}, {0, 2}}; !slices.Equal(got, want) {
		t.Errorf("in another scheme, the first landmark has edges %v, want %v", got, want)
	}
}

func TestAFaceIsFoundWhicheverWayUp(t *testing.T) {
	detector, _ := realModels(t)
	for _, name := range []string{"WolfgangLanger_Pexels.mp4", "obama_speech.mp4", "opendbm_subj01_timepoint01.mp4"} {
		video := must(frames.Read(t.Context(), testenv.File(t, "data/media/"+name), datasets.Span{}))
		for i := 0; i < frames.Count; i += 7 {
			upright := must(detector.Detect(video.Frames[i]))
			for turn := range 4 {
				s := must(detector.Look(frames.Turn(video.Frames[i], turn), Sight{}))
				if (s.Turn+turn)%4 != 0 || !slices.Equal(s.Faces, upright) {
					t.Errorf("%s, frame %d: after %d quarter turns it is given %d more", name, i, turn, s.Turn)
				}
			}
		}
		// The camera is turned on its side, and back.
		images := slices.Clone(video.Frames[:6])
		images[2], images[3] = frames.Turn(images[2], 1), frames.Turn(images[3], 1)
		track := must(detector.Follow(images))
		same := func(a, b *image.RGBA) bool { return slices.Equal(a.Pix, b.Pix) }
		if !track.Turned || track.Share() != 1 || !slices.EqualFunc(track.Frames, video.Frames[:6], same) {
			t.Errorf("%s: the track's frames are not all upright", name)
		}
	}
}

func TestARealSidewaysVideoIsTurnedUpright(t *testing.T) {
	detector, marker := realModels(t)
	video := must(frames.Read(t.Context(), testenv.File(t, "cases/video-sideways/sideways.mp4"), datasets.Span{}))
	track := must(detector.Follow(video.Frames))
	if track.Share() != 1 || len(track.Notes()) != 1 || track.Frames[7].Rect.Max != image.Pt(300, 240) {
		t.Fatalf("the face is in %g of the frames, of size %v; %q", track.Share(), track.Frames[7].Rect.Max, track.Notes())
	}
	p := must(marker.Mark(track.Frames[7], track.Faces[7].Box))
	if tilt := math.Atan2(p[72].Y-p[60].Y, p[72].X-p[60].X); math.Abs(tilt) > 0.15 {
		t.Errorf("the line through the eyes is at %.2f radians", tilt)
	}
}
