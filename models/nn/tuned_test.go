package nn_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gomlx/compute"
	. "github.com/gomlx/gomlx/core/graph"
	"pgregory.net/rapid"

	"github.com/traitfold/traitfold/device"
	"github.com/traitfold/traitfold/models/nn"
	"github.com/traitfold/traitfold/models/paritytest"
	"github.com/traitfold/traitfold/models/train"
)

// everyLayer is a network that uses each kernel, on a sequence and the positions that it asks from.
func everyLayer(heads, headWidth, asking int, rate float64) train.Network {
	return func(s nn.Scope, in []*Node) *Node {
		batch, width, t := in[0].Shape().Dim(0), heads*headWidth, s.Tuned()
		x := nn.Dropout(t.In("input"), nn.Project(t.In("project"), t.Pack(in[0]), width+2), rate)
		x = nn.Norm(t.In("norm"), x)
		queries := nn.Dense(t.In("query"), SliceAxis(x, 1, AxisRangeToEnd(x.Shape().Dim(1)-asking)), width)
		y := nn.CausalAttention(t.In("attention"), queries, nn.Dense(t.In("key_value"), x, 2*width), heads, rate)
		y = nn.AddDropout(t.In("residual"), queries, nn.ReLUDropout(t.In("relu"), y, rate), rate)
		return Reshape(t.Unpack(y, batch), batch, -1)
	}
}

func TestKernelsMatchPlainOperations(t *testing.T) {
	paritytest.AtEachWidth(t, kernelsMatchPlainOperations)
}

func kernelsMatchPlainOperations(t *testing.T) {
	shape := rapid.Custom(func(t *rapid.T) [6]int {
		positions := rapid.OneOf(rapid.IntRange(1, 12), rapid.IntRange(78, 90)).Draw(t, "positions")
		return [6]int{
			rapid.IntRange(1, 35).Draw(t, "batch"), positions, rapid.IntRange(1, positions).Draw(t, "asking"),
			rapid.IntRange(2, 9).Draw(t, "inputs"), rapid.IntRange(1, 3).Draw(t, "heads"), rapid.IntRange(1, 7).Draw(t, "head width"),
		}
	})
	for seed := range 40 {
		d := shape.Example(seed)
		t.Run(fmt.Sprint(d), func(t *testing.T) {
			c := paritytest.New(t, everyLayer(d[4], d[5], d[2], 0.2*float64(seed%2)), [][]int{{d[1], d[3]}}, d[0], 4)
			c.CompareKernels(t, 2e-5)
		})
	}
}

// everyImageLayer uses each kernel for images: two blocks on the shrunk image, and CNNs on its patches.
func everyImageLayer(first, second, side int) train.Network {
	return func(s nn.Scope, in []*Node) *Node {
		batch, t := in[0].Shape().Dim(0), s.Tuned()
		x := nn.SpatialAttention(t.In("attention"), nn.PooledConvolution(t.In("first"), nn.Shrink(t, in[0]), first), side)
		x = nn.PooledConvolution(t.In("second"), x, second)
		x = t.Unpack(InsertAxes(ReduceMean(x, 1, 2), 1), batch)
		patches := nn.PatchCNNs(t.In("patches"), in[0], in[1], first, second)
		return Reshape(Concatenate([]*Node{x, patches}, 1), batch, -1)
	}
}

func TestImageKernelsMatchPlainOperations(t *testing.T) {
	paritytest.AtEachWidth(t, imageKernelsMatchPlainOperations)
}

func imageKernelsMatchPlainOperations(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 8 {
		batch, side, first, second := 1+random.IntN(35), 48+16*random.IntN(2), 4+random.IntN(6), 4+random.IntN(6)
		t.Run(fmt.Sprint(batch, side, first, second), func(t *testing.T) {
			c := paritytest.New(t, everyImageLayer(first, second, 3+2*random.IntN(3)), [][]int{{side, side, 3}, {2, 2}}, batch, 4)
			for i := range c.Batch.Inputs[1] {
				c.Batch.Inputs[1][i] = float32(random.IntN(side - nn.PatchSide + 1))
			}
			c.CompareKernels(t, 2e-5)
		})
	}
}

func TestWideConvolutionsMatchPlainOperations(t *testing.T) {
	network := func(s nn.Scope, in []*Node) *Node {
		x := in[0]
		for _, width := range []int{64, 32} {
			at, from := s.Tuned().In("to%d", width), x.Shape().Dim(3)
			kernel := at.Weight("weight", nn.Xavier(9*from, width), 3, 3, from, width)
			x = nn.Convolution(at, x, kernel, at.Weight("bias", nn.Filled(0), width))
		}
		return ReduceMean(nn.Pool(x), 1, 2)
	}
	paritytest.AtEachWidth(t, func(t *testing.T) {
		paritytest.New(t, network, [][]int{{6, 10, 32}}, 3, 4).CompareKernels(t, 2e-5)
		paritytest.New(t, network, [][]int{{2, 2, 32}}, 270, 4).CompareKernels(t, 2e-5) // more tiles than a block has
	})
}

func TestAdamFollowsItsFormula(t *testing.T) {
	adamFollowsItsFormula(t, device.Plain(paritytest.CPU(t)))
}

func TestAdamsKernelFollowsItsFormula(t *testing.T) {
	paritytest.AtEachWidth(t, func(t *testing.T) { adamFollowsItsFormula(t, paritytest.CPU(t)) })
}

func adamFollowsItsFormula(t *testing.T, backend compute.Backend) {
	c := paritytest.New(t, everyLayer(1, 3, 1, 0), [][]int{{1, 3}}, 5, 2)
	graphs := train.NewGraphs(backend, c.Network, c.Shapes, c.Targets)
	before, err := graphs.Layout.Flat(c.Weights)
	if err != nil {
		t.Fatal(err)
	}
	state := graphs.NewState(before)
	mean, square := make([]float64, len(before)), make([]float64, len(before))
	for step := 1.0; step <= 5; step++ {
		rate, after := 0.01*step, make([]float32, len(before))
		_, gradient := graphs.Gradient(state.Weights, c.Batch)
		graphs.Step(state, c.Batch, rate)
		if err := state.Weights.ToFlatData(after); err != nil {
			t.Fatal(err)
		}
		for i, g := range gradient {
			mean[i], square[i] = 0.9*mean[i]+0.1*float64(g), 0.999*square[i]+0.001*float64(g)*float64(g)
			move := rate * mean[i] / (1 - math.Pow(0.9, step)) / (math.Sqrt(square[i]/(1-math.Pow(0.999, step))) + 1e-8)
			if want := float64(before[i]) - move; !(math.Abs(float64(after[i])-want) < 1e-6) {
				t.Fatalf("step %v: weight %d is %v, want %v", step, i, after[i], want)
			}
		}
		before = after
	}
}

func TestDropoutDropsIndependentlyAtItsRate(t *testing.T) {
	const batch, width, rate = 16, 20_000, 0.25
	var layout nn.Layout
	g := NewGraph(paritytest.CPU(t), "masks")
	keys := make([]uint32, batch)
	for i := range keys {
		keys[i] = uint32(i) // the hardest case for a hash
	}
	s, ones := nn.Root(g, &layout, nil, Const(g, keys)), BroadcastToDims(Const(g, float32(1)), batch, width)
	if err := g.Compile(nn.Dropout(s.In("a"), ones, rate), nn.Dropout(s.In("b"), ones, rate)); err != nil {
		t.Fatal(err)
	}
	out := g.Run()
	a, b := out[0].Value().([][]float32), out[1].Value().([][]float32)
	for name, test := range map[string]struct {
		value func(i, j int) float32
		want  float64
	}{
		"mean":               {func(i, j int) float32 { return a[i][j] }, 1},
		"mean square":        {func(i, j int) float32 { return a[i][j] * a[i][j] }, 1 / (1 - rate)},
		"with the next":      {func(i, j int) float32 { return a[i][j] * a[i][(j+1)%width] }, 1},
		"with another key":   {func(i, j int) float32 { return a[i][j] * a[(i+1)%batch][j] }, 1},
		"with another scope": {func(i, j int) float32 { return a[i][j] * b[i][j] }, 1},
	} {
		var sum float64
		for n := range batch * width {
			sum += float64(test.value(n/width, n%width))
		}
		if got := sum / (batch * width); math.Abs(got-test.want) > 0.007 { // four standard errors
			t.Errorf("%s: got %.4f, want %.4f", name, got, test.want)
		}
	}
}
