package explain

import (
	"context"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/models"
)

// batch asks any model about copies of the test units, in a job. Each copy is a person of its own.
type batch struct {
	*fold
	inputs []job.Input
	values [][]float64
	cells  []float64 // behind values
	copies int
	names  []string // "s0", "s1" and so on, made once
}

// ask sets what the model predicts for each of some swaps.
func (b *batch) ask(ctx context.Context, swaps []*swap) error {
	b.reset(swaps)
	for _, s := range swaps {
		b.add(s)
	}
	predicted, err := b.trained.Predict(ctx, b.job())
	if err != nil {
		return err
	}
	rows := predicted.Values
	for _, s := range swaps {
		s.predicted = models.NewMatrix(len(s.copies), len(predicted.Columns))
		for k, c := range s.copies {
			for _, row := range rows[:len(c.from)] {
				floats.Add(s.predicted[k], row)
			}
			floats.Scale(1/float64(len(c.from)), s.predicted[k])
			rows = rows[len(c.from):]
		}
	}
	return nil
}

// reset empties the batch, and makes room for the rows of some swaps.
func (b *batch) reset(swaps []*swap) {
	rows := 0
	for _, s := range swaps {
		for _, c := range s.copies {
			rows += len(c.from)
		}
	}
	b.inputs, b.values, b.copies = b.inputs[:0], b.values[:0], 0
	b.cells = slices.Grow(b.cells[:0], rows*b.columns())
	for len(b.names) < rows {
		b.names = append(b.names, "s"+strconv.Itoa(len(b.names)))
	}
}

func (b *batch) add(s *swap) {
	changed := make([]float64, len(s.columns))
	for _, c := range s.copies {
		for i, row := range b.units[c.unit].rows {
			in := s.input(b.data.Inputs[row], &b.data.Inputs[c.from[i]])
			in.Sample, in.Participant = b.names[len(b.inputs)], b.names[b.copies]
			b.inputs = append(b.inputs, in)
			if b.columns() == 0 {
				continue
			}
			b.cells = append(b.cells, b.data.Features.Values[row]...)
			values := b.cells[len(b.cells)-b.columns():]
			for k, j := range s.columns {
				changed[k] = values[j]
			}
			s.numbers(changed, b.data.Features.Values, row, c.from[i])
			for k, j := range s.columns {
				values[j] = changed[k]
			}
			b.values = append(b.values, values)
		}
		b.copies++
	}
}

// job returns the batch as a job, whose test samples are the copies. Their partners follow, unchanged.
func (b *batch) job() *job.Data {
	d := *b.data
	d.Test = b.names[:len(b.inputs):len(b.inputs)]
	samples := d.Test
	partnerName := func(sample string) string {
		if sample == "" || !b.paired {
			return ""
		}
		return "partner-" + sample
	}
	partners := map[string]bool{}
	for i := range b.inputs {
		in := &b.inputs[i]
		in.PartnerSample = partnerName(in.PartnerSample)
		if in.PartnerSample != "" {
			partners[in.PartnerSample] = true
		}
	}
	for row, in := range b.data.Inputs {
		in.Sample = partnerName(in.Sample)
		if partners[in.Sample] {
			in.Participant, in.PartnerSample = in.Sample, ""
			b.inputs, samples = append(b.inputs, in), append(samples, in.Sample)
			if b.columns() > 0 {
				b.values = append(b.values, b.data.Features.Values[row])
			}
		}
	}
	d.Inputs = b.inputs
	if b.columns() > 0 {
		d.Features = &job.Table{Columns: d.Features.Columns, Samples: samples, Values: b.values}
	}
	return &d
}
