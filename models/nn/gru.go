package nn

import (
	. "github.com/gomlx/gomlx/core/graph"
)

// BiGRU reads an input x [batch, steps, width] in both directions, and returns the states [batch, steps, 2 width].
// Present is 1 for a step, or 0 where it leaves the state as it is. Each direction's three gates, reset, update and
// new, lie side by side as in PyTorch. It takes no packed sequence, and gives x no gradient.
func BiGRU(s Scope, x, present *Node, width int) *Node {
	in := x.Shape().Dim(2)
	return s.Tuned().ops.gru(x, present, []*Node{
		s.Weight("input/weight", Xavier(in, width), 2*3*width, in),
		s.Weight("input/bias", Filled(0), 1, 1, 2*3*width),
		s.Weight("state/weight", Xavier(width, width), 2, width, 3*width),
		s.Weight("state/bias", Filled(0), 2, 1, 3*width),
	})
}

func (plain) gru(x, present *Node, weights []*Node) *Node {
	// With the weights first, their gradient transposes nothing large.
	gates := Transpose(Einsum("oi,ri->or", weights[0], Reshape(x, -1, x.Shape().Dim(2))), 0, 1)
	gates = Add(Reshape(gates, x.Shape().Dim(0), x.Shape().Dim(1), -1), weights[1])
	return recur(gates, weights[2], weights[3], present)
}

// recur is the recurrence of both directions, on the input's share of the gates, [batch, steps, 2·3 width].
func recur(gates, weight, bias, present *Node) *Node {
	batch, steps, width := gates.Shape().Dim(0), gates.Shape().Dim(1), weight.Shape().Dim(1)
	inTurn := func(forward, backward *Node) []*Node { // for each step, [2, batch, width]
		both := Concatenate([]*Node{Transpose(forward, 0, 1), Reverse(Transpose(backward, 0, 1), 0)}, 1)
		return Split(Reshape(both, 2*steps, batch, -1), 0, steps)
	}
	directions := Split(gates, 2, 2)
	keep := inTurn(InsertAxes(present, 2), InsertAxes(present, 2))
	h := BroadcastToDims(ScalarZero(gates.Graph(), gates.DType()), 2, batch, width)
	weight = Transpose(weight, 1, 2) // or else each step's gradient is transposed
	var states []*Node
	for step, x := range inTurn(directions[0], directions[1]) {
		in, own := Split(x, 2, 3), Split(Add(Einsum("dbi,doi->dbo", h, weight), bias), 2, 3)
		r, z := Sigmoid(Add(in[0], own[0])), Sigmoid(Add(in[1], own[1]))
		n := Tanh(Add(in[2], Mul(r, own[2])))
		h = Add(h, Mul(Mul(keep[step], OneMinus(z)), Sub(n, h))) // h' = (1 - z) n + z h
		states = append(states, h)
	}
	directions = Split(Reshape(Concatenate(states, 0), steps, 2*batch, width), 1, 2)
	return Transpose(Concatenate([]*Node{directions[0], Reverse(directions[1], 0)}, 2), 0, 1)
}
