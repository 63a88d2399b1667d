package features

import (
	"context"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/job"
)

// readRows returns every sample's numbers. The input must have been made.
func (in *Input) readRows() (map[string]Row, error) {
	bySample := map[string]Row{}
	if in.Table != nil {
		for i, sample := range in.Table.Samples {
			bySample[sample] = Row{Names: in.Table.Columns, Values: in.Table.Values[i]}
		}
		return bySample, nil
	}
	var mu sync.Mutex
	var usual []string // so that thousands of rows share one list of names
	samples := in.source.Samples
	err := forEach(context.Background(), runtime.GOMAXPROCS(0), len(samples), func(i int) (err error) {
		var row Row
		if in.Row != nil {
			row, err = in.Row(in, &samples[i])
		} else {
			row, err = in.cachedRow(samples[i].ID)
		}
		mu.Lock()
		defer mu.Unlock()
		if slices.Equal(row.Names, usual) {
			row.Names = usual
		} else if row.Names != nil {
			usual = row.Names
		}
		bySample[samples[i].ID] = row
		return err
	})
	return bySample, err
}

func (in *Input) cachedRow(sample string) (Row, error) {
	for _, e := range in.bySample[sample] {
		for _, r := range e.records {
			if !r.Missing {
				return in.source.Cache.row(e.name, r.Modality)
			}
		}
	}
	return Row{}, nil
}

// fit chooses the input's columns from some training samples. Unless the recipe says otherwise, they are all that
// those samples have, in the order in which they first appear.
func (in *Input) fit(train []string) (Fitted, error) {
	if in.Table != nil {
		return Fitted{Columns: in.Table.Columns}, nil
	}
	if in.Learner != nil {
		return in.Learner.Fit(train)
	}
	bySample, err := in.rows()
	if err != nil {
		return Fitted{}, err
	}
	var rows []Row
	for _, sample := range train {
		if row := bySample[sample]; row.Names != nil {
			rows = append(rows, row)
		}
	}
	var fitted Fitted
	seen := map[string]bool{}
	for i, row := range rows {
		if i > 0 && slices.Equal(row.Names, rows[i-1].Names) {
			continue
		}
		for _, name := range row.Names {
			if !seen[name] {
				seen[name], fitted.Columns = true, append(fitted.Columns, name)
			}
		}
	}
	return fitted, nil
}

// cells returns some samples' rows in the fitted columns, with NaN for what a sample lacks.
func (in *Input) cells(fitted Fitted, samples []string) ([]job.Cells, error) {
	if in.Learner != nil {
		return in.Learner.Rows(fitted, samples)
	}
	bySample, err := in.rows()
	if err != nil {
		return nil, err
	}
	empty := missing(len(fitted.Columns))
	apply := byName(fitted.Columns, empty.Values)
	rows := slices.Repeat([]job.Cells{empty}, len(samples))
	for i, sample := range samples {
		if row := bySample[sample]; row.Names != nil {
			rows[i].Values = apply(row)
		}
	}
	return rows, nil
}

// numbers is cells with all their zeros.
func (in *Input) numbers(fitted Fitted, samples []string) ([][]float64, error) {
	rows, err := in.cells(fitted, samples)
	return lists.Map(rows, func(row job.Cells) []float64 { return row.Dense(len(fitted.Columns)) }), err
}

// missing is the row of a sample that lacks an input.
func missing(width int) job.Cells {
	return job.Cells{Places: job.Every(width), Values: slices.Repeat([]float64{math.NaN()}, width)}
}

func byName(columns []string, empty []float64) func(Row) []float64 {
	place := Places(columns)
	return func(row Row) []float64 {
		if slices.Equal(row.Names, columns) {
			return row.Values
		}
		values := slices.Clone(empty)
		for i, name := range row.Names {
			if j, wanted := place[name]; wanted {
				values[j] = row.Values[i]
			}
		}
		return values
	}
}

// Places gives each column its index.
func Places(columns []string) map[string]int { return job.Places(columns) }

// Show returns the numbers of every sample, in columns that are fitted on all of them. No model gets those.
func (in *Input) Show() (job.Table, error) {
	var t job.Table
	for _, s := range in.source.Samples {
		t.Samples = append(t.Samples, s.ID)
	}
	fitted, err := in.fit(t.Samples)
	if err != nil {
		return t, err
	}
	t.Columns = fitted.Columns
	t.Values, err = in.numbers(fitted, t.Samples)
	return t, err
}
