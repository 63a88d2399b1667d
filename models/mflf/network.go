package mflf

import (
	"github.com/gomlx/compute"
	. "github.com/gomlx/gomlx/core/graph"
	fused "github.com/gomlx/gomlx/ml/nn"

	"github.com/traitfold/traitfold/features/clips"
	"github.com/traitfold/traitfold/models/nn"
)

// The widths of the layers. The paper gives none.
const (
	gruWidth       = 64 // in each direction
	attentionWidth = 128
	hiddenWidth    = 256
)

// Network maps the inputs that Shapes lists to the MLP's hidden layer. A branch that a sample lacks gives zeros.
func (d Design) Network(s nn.Scope, inputs []*Node) *Node {
	var vectors []*Node
	for _, b := range d.Branches {
		in, at := inputs[:len(b.shapes())], s.In("%s", b.Name)
		inputs = inputs[len(in):]
		x, present := in[0], in[1]
		switch b.Name {
		case clips.Geo:
			x = Mul(geo(at, x, in[2], in[3], in[4]), present)
		case clips.Scene, clips.Face:
			x = temporalAttention(at.In("attention"), nn.BiGRU(at, x, present, gruWidth), present)
		case clips.Audio:
			x = lastStates(nn.BiGRU(at, x, present, gruWidth))
		}
		vectors = append(vectors, x)
	}
	joined := nn.Dropout(s.In("fusion"), channelAttention(s.In("fusion"), Concatenate(vectors, 1)), d.Dropout)
	return nn.ReLUDropout(s.In("hidden"), dense(s.In("hidden"), joined, hiddenWidth), d.Dropout)
}

// dense is nn.Dense as GoMLX's fused layer, whose gradient transposes no weights. These have millions.
func dense(s nn.Scope, x *Node, width int) *Node {
	weight := s.Weight("weight", nn.Xavier(s.Width(x), width), s.Width(x), width)
	return fused.Dense(x, weight, s.Weight("bias", nn.Filled(0), width), compute.DenseLayoutInputOutputs)
}

// channelAttention weighs each channel of the joined branches, F [batch, width].
func channelAttention(s nn.Scope, f *Node) *Node {
	alpha := Tanh(dense(s.In("second"), Tanh(dense(s.In("first"), f, attentionWidth)), s.Width(f))) // α = tanh(W₂ tanh(W₁F + b) + c)
	return Add(Mul(f, alpha), f)                                                                    // F' = F α + F
}

// temporalAttention sums h [batch, steps, width] over the steps that are present, weighted by softmax(h w + b).
func temporalAttention(s nn.Scope, h, present *Node) *Node {
	scores := Add(Squeeze(nn.Dense(s, h, 1), 2), MulScalar(OneMinus(present), -1e30))
	return ReduceSum(Mul(h, InsertAxes(Softmax(scores, 1), 2)), 1)
}

// lastStates returns each direction's state once it has read all of [batch, steps, 2 gruWidth].
func lastStates(h *Node) *Node {
	forward := Slice(h, AxisRange(), AxisElem(-1), AxisRange(0, gruWidth))
	backward := Slice(h, AxisRange(), AxisElem(0), AxisRange(gruWidth))
	return Squeeze(Concatenate([]*Node{forward, backward}, 2), 1)
}
