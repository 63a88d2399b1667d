package auto

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/models/inputs"
	"github.com/traitfold/traitfold/models/linear"
)

const (
	// curves is how many random Fourier features each input gets. They stand in for a Gaussian kernel, whose weights
	// would be the training rows themselves.
	curves = 256
	// curvesAtOnce are drawn at a time, since all would take more memory than a sparse input itself.
	curvesAtOnce = 48
	// bendiness is the SD, in radians, of a curve's argument over the training rows.
	bendiness = 1.4
	// curvesShare is what an input's curves are expected to explain, beside its columns.
	curvesShare = 0.3
)

// input is one input's columns in a standardised row. An expanded row has all those, and then each input's curves.
type input struct {
	From, To int
	Length   float64 // the root mean square length of its pooled training rows
	Sparse   bool    // whether its rows are kept without their zeros, which changes only the rounding
}

func (in input) width() int { return in.To - in.From }

// width is the length of an expanded row.
func (s *state) width() int { return s.Scaler.Width() + curves*len(s.Inputs) }

// inputsOf cuts a layout into the job's blocks of columns, and then its maps.
func inputsOf(d *job.Data, layout inputs.Layout) []input {
	var all []input
	end := 0
	add := func(width int) {
		if width > 0 {
			all, end = append(all, input{From: end, To: end + width}), end+width
		}
	}
	for _, block := range d.Blocks {
		add(block.Columns)
	}
	add(len(layout.Columns) - end) // a job that names no blocks has one
	for _, m := range layout.Maps {
		add(m.Size())
	}
	return all
}

func (in *input) measure(x part) {
	zero := make([]float64, in.width())
	floats.Sub(zero, x.origin)
	in.Length = math.Sqrt(x.Spread(zero))
}

// bend returns the curves of some rows, cos(ω·z + φ). Weights do not keep ω and φ, so their drawing must never change.
func (in input) bend(x part, rows int) part {
	bent := linear.NewMatrix(rows, curves)
	if in.Length < nothing {
		return part{bent, make([]float64, curves)}
	}
	random := rand.NewPCG(uint64(in.width()), curves)
	uniform := func() float64 { return float64(int64(random.Uint64())) / (1 << 63) } // from -1 to 1
	scale := math.Sqrt(3) * bendiness / in.Length
	room, phi := linear.NewMatrix(curvesAtOnce, in.width()), make([]float64, curvesAtOnce)
	for first := 0; first < curves; first += curvesAtOnce {
		omega := room[:min(curvesAtOnce, curves-first)]
		for c, row := range omega {
			phi[c] = math.Pi * uniform()
			for j := range row {
				row[j] = uniform()
			}
		}
		for r, angles := range x.times(omega) {
			for c, angle := range angles {
				bent[r][first+c] = math.Cos(scale*angle + phi[c])
			}
		}
	}
	return part{bent, make([]float64, curves)}
}

// term is some columns of the expanded rows that are weighed together.
type term struct {
	part
	from, to int
	expected float64 // its share of what is explained, before any label is seen; not scaled to sum to 1

	mean   []float64 // of the block
	factor float64   // by which its centred rows enter the regression
}

// terms expands some pooled rows of an input.
func (s *state) terms(input int, x part, rows int) []term {
	in, first := s.Inputs[input], s.Scaler.Width()+input*curves
	return []term{
		{part: x, from: in.From, to: in.To, expected: 1},
		{part: in.bend(x, rows), from: first, to: first + curves, expected: curvesShare},
	}
}
