package encoders

import (
	"fmt"

	"github.com/traitfold/traitfold/device/cpu"
	"github.com/traitfold/traitfold/features/weights"
)

// layerNames are what a family's files call the parts of a layer.
type layerNames struct {
	layer                     string // a format for its number, which comes before the rest
	query, key, value, output string
	inner, outer              string    // of the feed-forward block
	norms, scales             [2]string // of the attention, and of the feed-forward block; only DINOv2 has scales
}

// transformer is the stack of layers that all the families share.
type transformer struct {
	weights.Architecture
	names layerNames
}

// encode runs the layers on x. Of the last layer, it computes only the rows that are needed.
func (t transformer) encode(p params, x sequence) sequence {
	for layer := range t.Layers {
		p := p.in(fmt.Sprintf(t.names.layer, layer))
		x = t.residual(p, 0, x, func(p params, x sequence) sequence {
			if layer == t.Layers-1 {
				return t.attend(p, x.needed(), x)
			}
			return t.attend(p, x, x)
		})
		x = x.inParts(func(x sequence) sequence { return t.residual(p, 1, x, t.feedForward) })
	}
	return x
}

// residual is x + block(norm(x)), or norm(x + block(x)) as in BERT.
func (t transformer) residual(p params, part int, x sequence, block func(params, sequence) sequence) sequence {
	return x.replace(func() sequence {
		if !t.NormFirst {
			return block(p, x).plus(x).norm(p, t.names.norms[part], t.Epsilon)
		}
		y := block(p, x.norm(p, t.names.norms[part], t.Epsilon))
		if scale := t.names.scales[part]; scale != "" {
			y = y.times(p, scale)
		}
		return y.plus(x)
	})
}

// attend is the attention of some tokens to all, and then the output's projection.
func (t transformer) attend(p params, some, all sequence) sequence {
	q, k, v := t.project(p, t.names.query, some), t.project(p, t.names.key, all), t.project(p, t.names.value, all)
	return t.project(p, t.names.output, q.attend(k, v, t.Heads))
}

func (t transformer) feedForward(p params, x sequence) sequence {
	return t.project(p, t.names.outer, linear(p, t.names.inner, x, cpu.GELU))
}

// project is the file's nn.Linear of that name, which must give the transformer's width.
func (t transformer) project(p params, name string, x sequence) sequence {
	return x.affine(p, name, func() Tensor { return p.tensor(name+".weight", t.Width, x.width()) }, cpu.None)
}

// Mean is a running mean of vectors. Its zero value has none yet.
type Mean struct {
	sums   []float64
	weight float64
}

// Add adds each row of a tensor, with a weight.
func (m *Mean) Add(rows Tensor, weight float64) {
	width := rows.Shape[len(rows.Shape)-1]
	if m.sums == nil {
		m.sums = make([]float64, width)
	}
	for start := 0; start < len(rows.Data); start += width {
		for i, x := range rows.Data[start : start+width] {
			m.sums[i] += weight * float64(x)
		}
		m.weight += weight
	}
}

// Join adds all that another mean has been given.
func (m *Mean) Join(other Mean) {
	if m.sums == nil && other.sums != nil {
		m.sums = make([]float64, len(other.sums))
	}
	for i, sum := range other.sums {
		m.sums[i] += sum
	}
	m.weight += other.weight
}

// Values returns the mean, or nil if nothing was added.
func (m *Mean) Values() []float64 {
	if m.weight == 0 {
		return nil
	}
	values := make([]float64, len(m.sums))
	for i, sum := range m.sums {
		values[i] = sum / m.weight
	}
	return values
}
