package inputs

import (
	"fmt"
	"math"

	"github.com/traitfold/traitfold/job"
)

const (
	// farShare is the share of a row's values that must lie beyond the cut for the whole row to be far.
	farShare = 0.25
	// farReach is how many times as far from the median as any training value one feature must lie.
	farReach = 3
)

// Far says how far a sample's inputs lie from those that a model was trained on.
type Far struct {
	Known, Beyond int     // values, and those of them over 3 SD from the training mean
	Column        string  // a feature of the table that is far by itself, if any
	Value         float64 // of Column
}

// Count adds a row that is not yet standardised, and returns the place of its furthest value if that is far, or -1.
func Count[F float32 | float64](f *Far, row, mean, factor []F, limits []Limits) (furthest int) {
	furthest, most := -1, 1.0
	for j, x := range row {
		if math.IsNaN(float64(x)) {
			continue
		}
		z := math.Abs(float64((x - mean[j]) * factor[j]))
		excess := z / (wildGap * cutAt) // all that weights without limits can tell
		if limits != nil {
			excess = math.Abs(float64(x)-limits[j].Median) / (limits[j].Fence / wildGap * farReach)
		}
		f.Known++
		if z > cutAt {
			f.Beyond++
		}
		if excess > most {
			furthest, most = j, excess
		}
	}
	return furthest
}

// Is reports whether the sample is far enough to say so.
func (f Far) Is() bool { return f.Column != "" || f.mostly() }

func (f Far) mostly() bool { return f.Beyond > 1 && float64(f.Beyond) > farShare*float64(f.Known) }

func (f Far) String() string {
	if !f.mostly() {
		return fmt.Sprintf("%s is %.4g", f.Column, f.Value)
	}
	return fmt.Sprintf("%d of its %d values lie over %d SD from the mean", f.Beyond, f.Known, cutAt)
}

// Far measures each of the job's test samples.
func (s *Scaler) Far(data *job.Data) ([]Far, error) {
	rows, err := s.Raw(data, data.Test)
	if err != nil {
		return nil, err
	}
	all := make([]Far, len(data.Test))
	for i, cells := range rows {
		row := cells.Dense(s.Width())
		j := Count(&all[i], row, s.Mean, s.Factor, s.Limits)
		if j >= 0 && j < len(s.Columns) { // among a map's thousands of cells, one says nothing
			all[i].Column, all[i].Value = s.Columns[j], row[j]
		}
	}
	return all, nil
}
