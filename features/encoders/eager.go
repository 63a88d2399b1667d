package encoders

import (
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/gomlx/gomlx/support/exceptions"
	"golang.org/x/sync/errgroup"

	"github.com/traitfold/traitfold/device/cpu"
	"github.com/traitfold/traitfold/features/weights"
)

// eagerNetwork is the weights of a network that runs on the CPU without a graph.
type eagerNetwork struct {
	file     *weights.File
	prepared sync.Map // by name, a function that returns weights as the kernels read them
	spares   *spares[workspace]
	stepwise bool // whether a call has only a few rows
}

func openEager(path string) (*eagerNetwork, error) {
	file, err := weights.Open(path)
	if err != nil {
		return nil, err
	}
	return &eagerNetwork{file: file, spares: &spares[workspace]{}}, nil
}

func (n *eagerNetwork) close() {
	n.file.Close()
	n.prepared.Clear()
	n.spares = nil
}

// workspace is the memory of one call.
type workspace struct {
	cpu.Arena
	net    *eagerNetwork
	needed int   // rows of the output
	texts  []int // the lengths of the runs of rows that attend to each other; nil if all do
}

// run lends a workspace to a computation, and returns the fault of the weights file if that meets one.
func (n *eagerNetwork) run(compute func(params, *workspace)) error {
	w := n.spares.borrow()
	defer n.spares.giveBack(w)
	w.net, w.texts = n, nil
	w.Release(0)
	return exceptions.TryCatch[wrongFile](func() { compute(params{file: n.file}, w) }).error
}

// prepare returns what is made of some weights, the first time that its name is asked for. It must hold on to none of
// the file's memory, which is then handed back.
func prepare[T any](n *eagerNetwork, name string, make func() T) T {
	once, known := n.prepared.Load(name)
	if !known {
		once, _ = n.prepared.LoadOrStore(name, sync.OnceValue(func() T {
			defer n.file.Release()
			return make()
		}))
	}
	return once.(func() T)()
}

func matrixOf(t Tensor) cpu.Matrix { return cpu.Dense(t.Data, t.Shape[0], t.Shape[1]) }

// dense is x Wᵀ + b.
type dense struct {
	weight cpu.Packed
	bias   []float32
}

// newDense packs a weight [out, in]. The bias may be nil. It uses every core, as the other threads soon wait for it.
func (n *eagerNetwork) newDense(weight cpu.Matrix, bias []float32) dense {
	const piece = 1024     // rows
	const held = 4 * piece // of the file's, so that a large weight is never in memory twice
	d := dense{cpu.NewPacked(weight.Columns, weight.Rows), make([]float32, cpu.Padded(weight.Rows))}
	copy(d.bias, bias)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for first := 0; first < weight.Rows; first += piece {
		rows := weight.SliceRows(first, min(piece, weight.Rows-first))
		part := cpu.Packed{Data: d.weight.Data[first*weight.Columns:], Depth: weight.Columns, Columns: rows.Rows}
		group.Go(func() error {
			part.SetTransposed(rows)
			if first%held == 0 && first > 0 {
				n.file.Release()
			}
			return nil
		})
	}
	_ = group.Wait() // none fails
	return d
}

// bias returns that of the layer of that name, or nil if it has none.
func (p params) bias(name string, width int) []float32 {
	if !p.has(name + ".bias") {
		return nil
	}
	return p.tensor(name+".bias", width).Data
}

// eager is a sequence whose numbers are there.
type eager struct {
	cpu.Matrix
	w *workspace
}

func (w *workspace) sequence(rows, width int) eager { return eager{w.Matrix(rows, width), w} }

func (w *workspace) copyOf(m cpu.Matrix) eager {
	x := w.sequence(m.Rows, m.Columns)
	x.Set(m)
	return x
}

// vector returns the file's vector of that name, which is as long as a row.
func (x eager) vector(p params, name string) []float32 {
	return prepare(x.w.net, p.prefix+name, func() []float32 { return slices.Clone(p.tensor(name, x.Columns).Data) })
}

func (x eager) width() int { return x.Columns }

func (x eager) affine(p params, name string, weight func() Tensor, then cpu.Activation) sequence {
	d := prepare(x.w.net, p.prefix+name, func() dense {
		w := matrixOf(weight())
		d := x.w.net.newDense(w, p.bias(name, w.Rows))
		if !x.w.net.stepwise {
			d.weight.Pair()
		}
		return d
	})
	y := x.w.sequence(x.Rows, d.weight.Columns)
	cpu.Product{Bias: d.bias, Then: then}.Multiply(y.Matrix, x.Matrix, d.weight)
	return y
}

// runs lays the rows end to end, where each run is there already.
func (x eager) runs(length, stride, pad int) sequence {
	rows := x.Rows + 2*pad
	all := x.w.Floats(rows * x.Columns)
	clear(all[:pad*x.Columns])
	clear(all[(rows-pad)*x.Columns:])
	cpu.Dense(all[pad*x.Columns:], x.Rows, x.Columns).Set(x.Matrix)
	x.Data, x.Rows = all, (rows-length)/stride+1
	x.Columns, x.Stride = length*x.Columns, stride*x.Columns
	return x
}

func (x eager) norm(p params, name string, epsilon float64) sequence {
	y := x.w.sequence(x.Rows, x.Columns)
	cpu.Norm(y.Matrix, x.Matrix, x.vector(p, name+".weight"), x.vector(p, name+".bias"), float32(epsilon))
	return y
}

// attentionScale is 1 / sqrt(head width).
func attentionScale(width int) float32 { return float32(1 / math.Sqrt(float64(width))) }

func (x eager) attend(keys, values sequence, heads int) sequence {
	k, v, y := keys.(eager), values.(eager), x.w.sequence(x.Rows, x.Columns)
	if x.w.texts == nil {
		x.w.attend(y.Matrix, x.Matrix, k.Matrix, v.Matrix, heads)
	}
	first := 0
	for _, n := range x.w.texts {
		x.w.attend(y.SliceRows(first, n), x.SliceRows(first, n), k.SliceRows(first, n), v.SliceRows(first, n), heads)
		first += n
	}
	return y
}

func (w *workspace) attend(y, q, k, v cpu.Matrix, heads int) {
	defer w.Release(w.Mark())
	width := q.Columns / heads
	headKeys, headValues := w.Packed(width, k.Rows), w.Packed(v.Rows, width)
	for first := 0; first < q.Columns; first += width { // from the left, as each head may write into the next
		headKeys.SetTransposed(k.SliceColumns(first, width))
		headValues.Set(v.SliceColumns(first, width))
		to, queries := y.SliceColumns(first, width), q.SliceColumns(first, width)
		cpu.Attend(&w.Arena, to, queries, headKeys, headValues, attentionScale(width))
	}
}

func (x eager) plus(y sequence) sequence {
	cpu.Add(x.Matrix, y.(eager).Matrix)
	return x
}

func (x eager) plusTable(p params, name string, table func() Tensor) sequence {
	cpu.Add(x.Matrix, prepare(x.w.net, p.prefix+name, func() cpu.Matrix {
		m := matrixOf(table())
		m.Data = slices.Clone(m.Data)
		return m
	}))
	return x
}

func (x eager) times(p params, name string) sequence {
	cpu.Scale(x.Matrix, x.vector(p, name))
	return x
}

func (x eager) needed() sequence {
	x.Rows = min(x.Rows, x.w.needed)
	return x
}

func (x eager) replace(block func() sequence) sequence {
	defer x.w.Release(x.w.Mark())
	y := block().(eager)
	x.Rows = y.Rows
	x.Set(y.Matrix)
	return x
}

// inParts takes so few rows at a time that what the block makes of them stays in the cache.
func (x eager) inParts(block func(sequence) sequence) sequence {
	height := cpu.BlockHeight(x.Rows)
	for first := 0; first < x.Rows; first += height {
		block(eager{x.SliceRows(first, min(height, x.Rows-first)), x.w})
	}
	return x
}
