// Package inputs turns a job's features table or spectral maps into standardised rows of numbers, and keeps what a
// fit learned in a file.
package inputs

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/traitfold/traitfold/features/npy"
	"github.com/traitfold/traitfold/job"
)

// Layout says what the numbers of a row are: columns of the features table, then maps one after another.
type Layout struct {
	Columns []string
	Maps    []Map
}

// Map is the shape of one modality's spectral map.
type Map struct {
	Modality          string
	Rows, Frequencies int
}

// Size is the count of numbers in the map.
func (m Map) Size() int { return m.Rows * m.Frequencies }

// Width is the length of a row.
func (l Layout) Width() int {
	width := len(l.Columns)
	for _, m := range l.Maps {
		width += m.Size()
	}
	return width
}

// TableAndMaps lays out whichever of the features table and the maps a job has.
func TableAndMaps(data *job.Data) (Layout, error) {
	table := data.Numbers()
	if table == nil || len(table.Columns) == 0 {
		return Maps(data)
	}
	layout, err := Maps(data)
	if errors.Is(err, errNoInput) {
		err = nil
	}
	layout.Columns = table.Columns
	return layout, err
}

var errNoInput = errors.New("no training sample has any input; add openface or audio paths to the samples file")

// Maps lays out the modalities that at least one training sample has.
func Maps(data *job.Data) (Layout, error) {
	var layout Layout
	bySample := BySample(data)
	for i, modality := range data.Modalities {
		for _, sample := range data.Train.Samples {
			if paths := bySample[sample].Paths; len(paths) > i && paths[i] != "" {
				m, _, err := readMap(modality, paths[i])
				if err != nil {
					return Layout{}, err
				}
				layout.Maps = append(layout.Maps, m)
				break
			}
		}
	}
	if layout.Maps == nil {
		return Layout{}, errNoInput
	}
	return layout, nil
}

// BySample indexes a job's inputs.
func BySample(data *job.Data) map[string]job.Input {
	index := make(map[string]job.Input, len(data.Inputs))
	for _, in := range data.Inputs {
		index[in.Sample] = in
	}
	return index
}

// Raw returns a row for each of the samples, with NaN for what a sample lacks. Inputs are found by name. The rows may
// be the job's own.
func (l Layout) Raw(data *job.Data, samples []string) ([]job.Cells, error) {
	rows, err := l.readTable(data.Numbers(), samples)
	if err != nil || len(l.Maps) == 0 {
		return rows, err
	}
	every, maps := job.Every(l.Width()), slices.Repeat([]float64{math.NaN()}, l.Width()-len(l.Columns))
	for i, row := range rows {
		rows[i] = job.Cells{Places: every, Values: slices.Concat(row.Dense(len(l.Columns)), maps)}
	}
	return rows, l.readMaps(rows, data, samples)
}

func (l Layout) readTable(table *job.Sparse, samples []string) ([]job.Cells, error) {
	empty := job.Cells{Places: job.Every(len(l.Columns)), Values: slices.Repeat([]float64{math.NaN()}, len(l.Columns))}
	rows := slices.Repeat([]job.Cells{empty}, len(samples))
	if len(l.Columns) == 0 {
		return rows, nil
	}
	if table == nil {
		return nil, errors.New("the model was fitted on a features table, and this study has none")
	}
	if !slices.Equal(table.Columns, l.Columns) {
		place := job.Places(table.Columns)
		for _, name := range l.Columns {
			if _, ok := place[name]; !ok {
				return nil, fmt.Errorf("the model was fitted on the feature %q, which this features table lacks", name)
			}
		}
		table = table.Dense().Select(l.Columns).Sparse()
	}
	place := job.Places(table.Samples)
	for i, sample := range samples {
		if at, ok := place[sample]; ok {
			rows[i] = table.Rows[at]
		}
	}
	return rows, nil
}

func (l Layout) readMaps(rows []job.Cells, data *job.Data, samples []string) error {
	bySample := BySample(data)
	offset := len(l.Columns)
	for _, want := range l.Maps {
		column := slices.Index(data.Modalities, want.Modality)
		for i, sample := range samples {
			paths := bySample[sample].Paths
			if column < 0 || paths == nil || paths[column] == "" {
				continue
			}
			got, values, err := readMap(want.Modality, paths[column])
			if err != nil {
				return err
			}
			if got != want {
				return fmt.Errorf("sample %s: its %s map is %d by %d, and those of training are %d by %d",
					sample, want.Modality, got.Rows, got.Frequencies, want.Rows, want.Frequencies)
			}
			row := rows[i].Values[offset:]
			for j, value := range values {
				row[j] = float64(value)
			}
		}
		offset += want.Size()
	}
	return nil
}

func readMap(modality, path string) (Map, []float32, error) {
	array, err := npy.Read(path)
	if err != nil {
		return Map{}, nil, err
	}
	if len(array.Shape) != 2 {
		return Map{}, nil, fmt.Errorf("%s: a spectral map has two axes, and this has %d", path, len(array.Shape))
	}
	return Map{modality, array.Shape[0], array.Shape[1]}, array.Data, nil
}
