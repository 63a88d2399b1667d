package nn

import (
	. "github.com/gomlx/gomlx/core/graph"
)

// normEpsilon is added to a variance before its root is taken.
const normEpsilon = 1e-5

// operations are the arithmetic of the layers. plain defines them, and tuned computes the same with kernels.
type operations interface {
	pack(x *Node) *Node
	unpack(x *Node, batch int) *Node
	width(x *Node) int
	dense(x, weight, bias *Node) *Node // bias may be nil
	norm(x, gain, bias *Node) *Node
	causalAttention(queries, keysValues *Node, heads int, d dropout) *Node
	dropout(x *Node, d dropout) *Node
	reluDropout(x *Node, d dropout) *Node
	addDropout(x, branch *Node, d dropout) *Node
	gru(x, present *Node, weights []*Node) *Node
	adam(weights, moments, gradient, rates *Node) (newWeights, newMoments *Node)
}

// newTuned is nil where the build or the processor lacks SIMD.
var newTuned func() operations

// Width returns the length of the axis that layers act on: the last, unless the sequence is packed.
func (s Scope) Width(x *Node) int { return s.ops.width(x) }

// Dense is xW + b. W starts Xavier-uniform, and b at zero.
func Dense(s Scope, x *Node, width int) *Node {
	return DenseFrom(s, x, width, Xavier(s.Width(x), width))
}

// DenseFrom is Dense with another start for W.
func DenseFrom(s Scope, x *Node, width int, init Init) *Node {
	return s.ops.dense(x, s.Weight("weight", init, s.Width(x), width), s.Weight("bias", Filled(0), width))
}

// Project is Dense without a bias.
func Project(s Scope, x *Node, width int) *Node {
	return s.ops.dense(x, s.Weight("weight", Xavier(s.Width(x), width), s.Width(x), width), nil)
}

// Norm is layer normalisation: gain (x - mean) / sqrt(variance + ε) + bias, over the width.
func Norm(s Scope, x *Node) *Node {
	return s.ops.norm(x, s.Weight("gain", Filled(1), s.Width(x)), s.Weight("bias", Filled(0), s.Width(x)))
}

// CausalAttention is softmax(QKᵀ / sqrt(head width)) V for each head, with dropout on the softmax. Queries are
// [batch, positions, width], and keysValues holds K then V, [batch, positions, 2 width]. There may be fewer queries
// than keys: they are then the last positions. A query sees the keys up to its own position.
func CausalAttention(s Scope, queries, keysValues *Node, heads int, rate float64) *Node {
	return s.ops.causalAttention(queries, keysValues, heads, s.dropout(rate))
}

// Attention is CausalAttention in which a query sees every key. It has no kernel, so it takes no packed sequence.
func Attention(s Scope, queries, keysValues *Node, heads int, rate float64) *Node {
	return attention(queries, keysValues, heads, s.dropout(rate), false)
}

// Dropout zeroes numbers at a rate while training, and scales up the rest. Give each use a scope of its own: the
// mask follows from the scope's name.
func Dropout(s Scope, x *Node, rate float64) *Node {
	if d := s.dropout(rate); d.active() {
		return s.ops.dropout(x, d)
	}
	return x
}

// ReLUDropout is Dropout(max(x, 0)).
func ReLUDropout(s Scope, x *Node, rate float64) *Node { return s.ops.reluDropout(x, s.dropout(rate)) }

// AddDropout is x + Dropout(branch).
func AddDropout(s Scope, x, branch *Node, rate float64) *Node {
	if d := s.dropout(rate); d.active() {
		return s.ops.addDropout(x, branch, d)
	}
	return Add(x, branch)
}
