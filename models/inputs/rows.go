package inputs

import (
	"slices"
	"sync"

	"github.com/traitfold/traitfold/job"
)

// ScalerOnce returns a function that fits the scaler at its first call.
func ScalerOnce(data *job.Data, lay func(*job.Data) (Layout, error)) func() (*Scaler, error) {
	return sync.OnceValues(func() (*Scaler, error) {
		layout, err := lay(data)
		if err != nil {
			return nil, err
		}
		scaler, _, err := FitScaler(data, layout, data.Train.Samples)
		return scaler, err
	})
}

// Rows returns the standardised row of every sample of the job, partners' too, as a network takes it.
func (s *Scaler) Rows(data *job.Data) (map[string][]float32, error) {
	samples := slices.Concat(data.Train.Samples, data.Wanted())
	for _, in := range data.Inputs {
		samples = append(samples, in.Sample)
	}
	slices.Sort(samples)
	samples = slices.Compact(samples)
	x, err := s.Of(data, samples)
	if err != nil {
		return nil, err
	}
	rows := make(map[string][]float32, len(samples))
	for i, sample := range samples {
		row := make([]float32, s.Width())
		for j, value := range x[i] {
			row[j] = float32(value)
		}
		rows[sample] = row
	}
	return rows, nil
}
