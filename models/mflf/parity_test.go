package mflf

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/traitfold/traitfold/device"
	"github.com/traitfold/traitfold/features/clips"
	"github.com/traitfold/traitfold/features/clips/faces"
	"github.com/traitfold/traitfold/features/encoders"
	"github.com/traitfold/traitfold/models/nn"
	"github.com/traitfold/traitfold/models/paritytest"
	"github.com/traitfold/traitfold/models/train"
)

// whole has every branch, at the sizes that the paper's pretrained models give.
var whole = Design{Dropout: 0.3, Branches: []Branch{
	{Name: clips.Geo, Shape: []int{2 * 98}},
	{Name: clips.Scene, Shape: []int{15, 1024}},
	{Name: clips.Face, Shape: []int{15, 2048}},
	{Name: clips.Audio, Shape: []int{25, 128}},
	{Name: clips.Text, Shape: []int{768}},
}}

// newCase returns a batch whose last sample has only a transcript, and in which some frames have no face.
func newCase(t testing.TB, batch int) *paritytest.Case {
	c := paritytest.New(t, whole.Network, whole.Shapes(), batch, 15)
	in, random := c.Batch.Inputs, rand.New(rand.NewPCG(1, 1))
	for _, present := range [][]float32{in[1], in[6], in[8], in[10]} {
		for i := range present {
			present[i] = float32(min(1, batch-1-i*batch/len(present)))
		}
	}
	in[8][0], in[8][5], in[8][6], in[8][29] = 0, 0, 0, 0
	for i := range in[3] {
		in[3][i] = float32(random.IntN(faces.StillSide - nn.PatchSide + 1))
	}
	clear(in[4])
	for adjacency := range slices.Chunk(in[4], 98*98) {
		normalisedAdjacency(adjacency, 98, faces.Edges(make([]faces.Point, 98)))
	}
	return c
}

func matchesPyTorch(t *testing.T, c *paritytest.Case, settings any) {
	want := c.PyTorch(t, "testdata/reference.py", settings)
	t.Run("as on a CPU", func(t *testing.T) { paritytest.Compare(t, c.Run(t, paritytest.CPU(t)), want, 1e-4) })
	t.Run("as on a GPU", func(t *testing.T) { paritytest.Compare(t, c.Run(t, device.Plain(paritytest.CPU(t))), want, 1e-4) })
}

func TestMatchesPyTorch(t *testing.T) { matchesPyTorch(t, newCase(t, 3), whole) }

// Kernels take samples in groups and blocks, so a batch needs more than a few to reach all their paths.
func TestKernelsMatchPlainOperations(t *testing.T) {
	paritytest.AtEachWidth(t, func(t *testing.T) { newCase(t, 19).CompareKernels(t, 1e-4) })
}

func TestFineTuningMatchesPyTorch(t *testing.T) {
	twoBlocks := Tuned{Widths: []int{32, 32, 32, 32, 24, 24}} // kernels take the layers of whole panels
	c := paritytest.New(t, twoBlocks.network(nil), [][]int{{12, 12, 8}}, 3, 5)
	matchesPyTorch(t, c, []bool{false, false, true, false, false, true})
}

func TestGPUTrainsAsTheCPU(t *testing.T) { newCase(t, 2).CompareGPU(t) }

func TestGPUFineTunesAsTheCPU(t *testing.T) {
	twoBlocks := Tuned{Widths: []int{16, 16, 16, 24, 24, 24}}
	random := rand.New(rand.NewPCG(1, 1))
	var pretrained []encoders.Convolution
	in := 8
	for _, width := range twoBlocks.Widths {
		kernel := make([]float32, 9*in*width)
		nn.Xavier(9*in, width)(kernel, random)
		pretrained, in = append(pretrained, encoders.Convolution{Kernel: encoders.Tensor{Data: kernel}}), width
	}
	paritytest.New(t, twoBlocks.network(pretrained), [][]int{{16, 16, 8}}, 3, 5).CompareGPU(t)
}

func TestAdjacencyOfAPath(t *testing.T) {
	a, side := make([]float32, 9), float32(1/math.Sqrt(6))
	normalisedAdjacency(a, 3, [][2]int{{0, 1}, {1, 0}, {2, 1}})
	if want := []float32{1. / 2, side, 0, side, 1. / 3, side, 0, side, 1. / 2}; !slices.Equal(a, want) {
		t.Errorf("got %v, want %v", a, want)
	}
}

func BenchmarkStep(b *testing.B) { benchmarkStep(b, newCase(b, 16)) }

func BenchmarkFineTuning(b *testing.B) {
	lastBlock := Tuned{Widths: []int{512, 512, 512}}
	benchmarkStep(b, paritytest.New(b, lastBlock.network(nil), [][]int{{14, 14, 512}}, 16, 5))
}

func benchmarkStep(b *testing.B, c *paritytest.Case) {
	graphs := train.NewGraphs(paritytest.CPU(b), c.Network, c.Shapes, c.Targets)
	flat, _ := graphs.Layout.Flat(c.Weights)
	state := graphs.NewState(flat)
	graphs.Step(state, c.Batch, 1e-4)
	for b.Loop() {
		graphs.Step(state, c.Batch, 1e-4)
	}
}
