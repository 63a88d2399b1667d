//go:build goexperiment.simd

package kernels

import (
	"simd"

	"github.com/gomlx/compute/support/simdmath"

	"github.com/traitfold/traitfold/device/cpu"
)

// GRU is a gated recurrent layer that reads [Batch, Steps, In] in both directions. Its inputs and its result are not
// packed, and In and Width are whole panels.
// A row of gates is reset, update and new, for one direction and then the other.
type GRU struct {
	Batch, Steps, In, Width int

	arena cpu.Arena
	// Of the last Forward, with a row for each sample and step:
	gates  cpu.Matrix // after their activations
	own    cpu.Matrix // the state's share of them
	before cpu.Matrix // the states that the step started from
}

// GRUWeights is the input's weight, [2·3 Width, In], and its bias, then the state's, [2, Width, 3 Width], and its bias.
type GRUWeights [4][]float32

// part is one direction's half of a matrix.
func part(m cpu.Matrix, direction int) cpu.Matrix {
	return m.SliceColumns(direction*m.Columns/2, m.Columns/2)
}

// at is a direction's nth step, with a row for each sample.
func (g *GRU) at(m cpu.Matrix, direction, n int) cpu.Matrix {
	rows := part(m, direction).SliceRows(g.place(direction, n), g.Batch)
	rows.Stride *= g.Steps
	return rows
}

// place is where a direction's nth step lies in the sequence.
func (g *GRU) place(direction, n int) int { return []int{n, g.Steps - 1 - n}[direction] }

func (g *GRU) stateWeight(all []float32, direction int) cpu.Matrix {
	return cpu.Dense(all, 2*g.Width, 3*g.Width).SliceRows(direction*g.Width, g.Width)
}

// Forward sets y, [Batch, Steps, 2 Width], to the states. Present is 1 for a step, or 0 where it leaves the state as it
// is. Gradient is for the last call.
func (g *GRU) Forward(y, x, present []float32, w GRUWeights) {
	rows, gates := g.Batch*g.Steps, 2*3*g.Width
	g.arena.Release(0)
	g.gates, g.own, g.before = g.arena.Matrix(rows, gates), g.arena.Matrix(rows, gates), g.arena.Matrix(rows, 2*g.Width)
	defer g.arena.Release(g.arena.Mark())
	input, state := g.arena.Packed(g.In, gates), g.arena.Packed(g.Width, 3*g.Width)
	input.SetTransposed(cpu.Dense(w[0], gates, g.In))
	cpu.Product{Bias: w[1]}.Multiply(g.gates, cpu.Dense(x, rows, g.In), input)
	states := cpu.Dense(y, rows, 2*g.Width)
	for direction := range 2 {
		state.Set(g.stateWeight(w[2], direction))
		h := cpu.Matrix{Data: make([]float32, g.Width), Rows: g.Batch, Columns: g.Width}
		for n := range g.Steps {
			in, own, next := g.at(g.gates, direction, n), g.at(g.own, direction, n), g.at(states, direction, n)
			g.at(g.before, direction, n).Set(h)
			cpu.Product{Bias: w[3][direction*3*g.Width:]}.Multiply(own, h, state)
			for i := range g.Batch {
				if present[i*g.Steps+g.place(direction, n)] == 0 {
					copy(next.Row(i), h.Row(i))
				} else {
					recur(next.Row(i), h.Row(i), in.Row(i), own.Row(i))
				}
			}
			h = next
		}
	}
}

// recur takes a sample's step: h' = (1 - z) n + z h. It turns the input's share of the gates into the gates.
func recur(next, state, gates, own []float32) {
	one := simd.BroadcastFloat32s(1)
	width := len(state)
	to, from, in, shares := address(next, width), address(state, width), address(gates, 3*width), address(own, 3*width)
	for i := 0; i < 2*width; i += one.Len() {
		store(in, i, simdmath.SigmoidFloat32(load(in, i).Add(load(shares, i))))
	}
	for i := 0; i < width; i += one.Len() {
		n := simdmath.TanhFloat32(load(in, i).MulAdd(load(shares, 2*width+i), load(in, 2*width+i)))
		h, z := load(from, i), load(in, width+i)
		store(in, 2*width+i, n)
		store(to, i, one.Sub(z).MulAdd(n.Sub(h), h))
	}
	Rest()
}

// Gradient sets dw from dy, once. It overwrites the gates, and the state's share of them, with their gradients.
func (g *GRU) Gradient(dw GRUWeights, dy, x, present []float32, w GRUWeights) {
	rows, gates := g.Batch*g.Steps, 2*3*g.Width
	defer g.arena.Release(g.arena.Mark())
	turned, dOwn := g.arena.Packed(3*g.Width, g.Width), g.arena.Packed(rows, 3*g.Width)
	dh := g.arena.Matrix(g.Batch, g.Width)
	for direction := range 2 {
		turned.SetTransposed(g.stateWeight(w[2], direction))
		clear(dh.Data)
		for n := g.Steps - 1; n >= 0; n-- {
			in, own, h := g.at(g.gates, direction, n), g.at(g.own, direction, n), g.at(g.before, direction, n)
			cpu.Add(dh, g.at(cpu.Dense(dy, rows, 2*g.Width), direction, n))
			for i := range g.Batch {
				if present[i*g.Steps+g.place(direction, n)] == 0 {
					clear(in.Row(i))
					clear(own.Row(i))
				} else {
					recurGradient(dh.Row(i), h.Row(i), in.Row(i), own.Row(i))
				}
			}
			cpu.Product{Accumulate: true}.Multiply(dh, own, turned)
		}
		dOwn.Set(part(g.own, direction))
		cpu.Product{Transposed: true}.Multiply(g.stateWeight(dw[2], direction), part(g.before, direction), dOwn)
	}
	cpu.SumRows(dw[3], g.own, 1)
	cpu.SumRows(dw[1], g.gates, 1)
	inputs, dInput := g.arena.Packed(rows, g.In), cpu.Dense(dw[0], gates, g.In)
	inputs.Set(cpu.Dense(x, rows, g.In))
	cpu.Product{Transposed: true}.Multiply(dInput, g.gates, inputs)
}

// recurGradient takes a step back. It leaves in dh what reaches the earlier state other than through the gates.
func recurGradient(dh, state, gates, own []float32) {
	one := simd.BroadcastFloat32s(1)
	width := len(state)
	above, from, in, shares := address(dh, width), address(state, width), address(gates, 3*width), address(own, 3*width)
	for i := 0; i < width; i += one.Len() {
		r, z, n := load(in, i), load(in, width+i), load(in, 2*width+i)
		taken := load(above, i).Mul(one.Sub(z))
		dn, dz := taken.Mul(one.Sub(n.Mul(n))), taken.Mul(z).Mul(load(from, i).Sub(n))
		dr := dn.Mul(load(shares, 2*width+i)).Mul(r).Mul(one.Sub(r))
		store(above, i, load(above, i).Sub(taken))
		store(in, i, dr)
		store(in, width+i, dz)
		store(in, 2*width+i, dn)
		store(shares, i, dr)
		store(shares, width+i, dz)
		store(shares, 2*width+i, dn.Mul(r))
	}
	Rest()
}
