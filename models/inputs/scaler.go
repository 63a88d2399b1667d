package inputs

import (
	"errors"
	"slices"

	"github.com/traitfold/traitfold/job"
)

// Scaler standardises a job's rows by the training part's statistics, as Fit and Apply describe.
type Scaler struct {
	Layout
	Mean, Factor []float64
	Limits       []Limits
}

// FitScaler fits a scaler on some samples, and returns their Raw rows too.
func FitScaler(data *job.Data, layout Layout, samples []string) (*Scaler, []job.Cells, error) {
	if len(samples) == 0 {
		return nil, nil, errors.New("there is no sample to read")
	}
	rows, err := layout.Raw(data, samples)
	if err != nil {
		return nil, nil, err
	}
	s := &Scaler{Layout: layout}
	s.Mean, s.Factor, s.Limits = fitCells(rows, layout.Width())
	if data.Final {
		Blur(s.Limits)
	}
	return s, rows, nil
}

// FitAll is FitScaler for the table and the maps.
func FitAll(data *job.Data, samples []string) (*Scaler, []job.Cells, error) {
	layout, err := TableAndMaps(data)
	if err != nil {
		return nil, nil, err
	}
	return FitScaler(data, layout, samples)
}

// Of returns a standardised row for each of the samples.
func (s *Scaler) Of(data *job.Data, samples []string) ([][]float64, error) {
	if len(samples) == 0 {
		return nil, nil
	}
	rows, err := s.Raw(data, samples)
	if err != nil {
		return nil, err
	}
	return s.Dense(rows), nil
}

// Raw is Layout.Raw for a scaler that may come from anyone's file.
func (s *Scaler) Raw(data *job.Data, samples []string) ([]job.Cells, error) {
	if s.Width() != len(s.Mean) || len(s.Factor) != len(s.Mean) {
		return nil, errors.New("the model's scaler is damaged")
	}
	return s.Layout.Raw(data, samples)
}

// Zeros returns a standardised row of zeros.
func (s *Scaler) Zeros() []float64 {
	row := make([]float64, s.Width())
	Apply(row, s.Mean, s.Factor, s.Limits)
	return row
}

// Put standardises some cells into their places in a row, which should hold Zeros in the others.
func (s *Scaler) Put(row []float64, cells job.Cells) {
	for i, j := range cells.Places {
		row[j] = 0
		if tame, ok := limitsOf(s.Limits, int(j)).tame(cells.Values[i]); ok && s.Factor[j] != 0 {
			row[j] = (tame - s.Mean[j]) * s.Factor[j]
		}
	}
}

// EachColumn visits each standardised column of some Raw rows, without holding them all. The values are only lent.
func (s *Scaler) EachColumn(rows []job.Cells, visit func(values []float64)) {
	const atOnce = 128
	row, zeros, columns := make([]float64, s.Width()), s.Zeros(), make([]float64, atOnce*len(rows))
	for from := 0; from < s.Width(); from += atOnce {
		to := min(from+atOnce, s.Width())
		for i, cells := range rows {
			copy(row[from:to], zeros[from:to])
			s.Put(row, cells.Between(from, to))
			for j, z := range row[from:to] {
				columns[j*len(rows)+i] = z
			}
		}
		for values := range slices.Chunk(columns[:(to-from)*len(rows)], len(rows)) {
			visit(values)
		}
	}
}

// Dense standardises some Raw rows.
func (s *Scaler) Dense(rows []job.Cells) [][]float64 {
	width := s.Width()
	x, all := make([][]float64, len(rows)), slices.Repeat(s.Zeros(), len(rows))
	for i, cells := range rows {
		x[i] = all[i*width : (i+1)*width : (i+1)*width]
		s.Put(x[i], cells)
	}
	return x
}
