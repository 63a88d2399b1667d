package encoders

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"testing"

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

// fromHub returns the files of a real model.
func fromHub(t *testing.T, m weights.Model) []string {
	testenv.Named(t, "TRAITFOLD_TEST_HUB", "1, to allow downloads from Hugging Face")
	return must(weights.Resolver{}.Resolve(t.Context(), m))
}

func oracle(t *testing.T, what string, stdin []byte, args ...string) (string, func(name string) Tensor) {
	return oracleIn(t, "oracle.py", what, stdin, args...)
}

// oracleIn runs a script of testdata, and returns its folder and a reader of the tensors there.
func oracleIn(t *testing.T, script, what string, stdin []byte, args ...string) (string, func(name string) Tensor) {
	dir := t.TempDir()
	testenv.Python(t, stdin, "testdata/"+script, append([]string{what, dir}, args...)...)
	return dir, func(name string) Tensor { return must(npy.Read(filepath.Join(dir, name+".npy"))) }
}

func agree(t *testing.T, what string, got, want Tensor, tolerance float64) {
	t.Helper()
	if !slices.Equal(got.Shape, want.Shape) {
		t.Fatalf("%s: shape %v, want %v", what, got.Shape, want.Shape)
	}
	var worst, largest float64
	for i, x := range want.Data {
		worst, largest = max(worst, math.Abs(float64(got.Data[i]-x))), max(largest, math.Abs(float64(x)))
	}
	t.Logf("%s: off by at most %.2g, in values up to %.3g", what, worst, largest)
	if !(worst <= tolerance) || largest < 50*tolerance {
		t.Errorf("%s: off by %g in values up to %g, want at most %g", what, worst, largest, tolerance)
	}
}

func TestResNetMatchesPyTorch(t *testing.T) {
	path := fromHub(t, weights.Places365.Instead("timm/resnet18.a1_in1k", t.TempDir()))[0]
	dir, read := oracle(t, "resnet", nil, path)
	for _, path := range []string{path, filepath.Join(dir, "resnet18_places365.pth.tar")} {
		net := must(CPU.OpenResNet(path))
		agree(t, filepath.Base(path), must(net.Encode(read("input"))), read("output"), 1e-3)
		net.Close()
	}

	_, err := CPU.OpenVGGish(path)
	if want := path + ": there is no tensor features.0.weight, so these are the weights of another kind of network"; fmt.Sprint(err) != want {
		t.Errorf("a ResNet read as VGGish gave %v", err)
	}
}

func TestVGGFaceMatchesPyTorch(t *testing.T) {
	dir, read := oracle(t, "vggface", nil)
	whole := must(CPU.OpenVGGFace(filepath.Join(dir, "vgg_face_dag.pth"), 5))
	agree(t, "DAN+", must(whole.Encode(read("input"))), read("dan"), 1e-5)
	whole.Close()

	lower := must(CPU.OpenVGGFace(filepath.Join(dir, "vgg_face_dag.pth"), 4))
	defer lower.Close()
	agree(t, "pool4", must(lower.Encode(read("input"))), read("pool4"), 1e-2)
	upper := must(UnpackUpper(must(lower.Upper()).Data))
	if len(upper) != 3 {
		t.Fatalf("%d layers above four blocks, want 3", len(upper))
	}
	agree(t, "conv5_3", upper[2].Kernel, read("conv5_3"), 0)
}

func TestVGGishAndLogMelMatchPyTorchAndSciPy(t *testing.T) {
	dir, read := oracle(t, "vggish", nil, testenv.File(t, "data/media/jfk.wav"))
	patches := LogMel(read("sound").Data)
	agree(t, "log-mel", patches, read("logmel"), 1e-4)
	net := must(CPU.OpenVGGish(filepath.Join(dir, "vggish-10086976.pth")))
	defer net.Close()
	three := Tensor{Shape: []int{3, 1, patchFrames, melBands}, Data: patches.Data[:3*patchFrames*melBands]}
	agree(t, "VGGish", must(net.Encode(three)), read("output"), 1e-3)
}

func TestLogMelFillsEveryPatchAtAnyLength(t *testing.T) {
	for _, samples := range []int{0, 1, 399, 15599, 15600, 15760, 24 * SampleRate, 30 * SampleRate} {
		sound := make([]float32, samples)
		for i := range sound {
			sound[i] = float32(math.Sin(float64(i)))
		}
		patches := LogMel(sound)
		if len(patches.Data) != AudioWindows*patchFrames*melBands || !(slices.Min(patches.Data) >= float32(math.Log(0.01))) {
			t.Errorf("%d samples give %d values, the least %v", samples, len(patches.Data), slices.Min(patches.Data))
		}
	}
}
