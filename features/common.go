package features

import (
	"fmt"
	"math"
	"sync"

	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/job"
)

// FewestPeople is how many people must stand behind each column, and each mean, of a model that is passed on.
const FewestPeople = 5

// Common fits the feed for a model that is passed on, and narrows it to the columns that say something of several
// people. Any other gives its few away: by its name, if that is a word of theirs, or by its mean.
func (f *Feed) Common(train []string) (*Feed, Fit, error) {
	fit, err := f.Fit(train)
	if err != nil {
		return nil, nil, err
	}
	common := &Feed{}
	for i, in := range f.Inputs {
		if f.forms[i] == Vector {
			fitted, err := in.commonColumns(fit[in.Spec.Name], train)
			if err != nil {
				return nil, nil, err
			}
			delete(fit, in.Spec.Name)
			switch {
			case fitted.Columns == nil:
				continue
			case in.Table != nil:
				in = tableInput(in, in.Table.Select(fitted.Columns))
			default:
				fit[in.Spec.Name] = fitted
			}
		}
		common.Inputs = append(common.Inputs, in)
		common.forms, common.tensors = append(common.forms, f.forms[i]), append(common.tensors, f.tensors[i])
	}
	if common.Inputs == nil {
		return nil, nil, fmt.Errorf("no column of %s varies among %d people or more", f.names(), FewestPeople)
	}
	return common, fit, nil
}

// tableInput returns an input like another, with a table of its own.
func tableInput(like *Input, table *job.Table) *Input {
	in := &Input{Spec: like.Spec, Kind: like.Kind, source: like.source}
	in.Table, in.Phrase, in.rows = table, like.Phrase, sync.OnceValues(in.readRows)
	return in
}

// commonColumns keeps the columns in which enough people have a value other than 0, and other than the median.
func (in *Input) commonColumns(fitted Fitted, train []string) (common Fitted, err error) {
	if in.Table != nil {
		fitted.Columns = in.Table.Columns
	}
	rows, err := in.numbers(fitted, train)
	if err != nil {
		return common, err
	}
	person := map[string]string{}
	for _, s := range in.source.Samples {
		person[s.ID] = s.Participant
	}
	severalBeside := func(j int, usual float64) bool {
		people := map[string]bool{}
		for i := 0; i < len(rows) && len(people) < FewestPeople; i++ {
			if x := rows[i][j]; x != usual && !math.IsNaN(x) {
				people[person[train[i]]] = true
			}
		}
		return len(people) == FewestPeople
	}
	for j, name := range fitted.Columns {
		if severalBeside(j, 0) && severalBeside(j, median(rows, j)) {
			common.Columns = append(common.Columns, name)
			if fitted.Weights != nil {
				common.Weights = append(common.Weights, fitted.Weights[j])
			}
		}
	}
	return common, nil
}

// median is the lower median of a column that has a value.
func median(rows [][]float64, j int) float64 {
	known := make([]float64, 0, len(rows))
	for _, row := range rows {
		if !math.IsNaN(row[j]) {
			known = append(known, row[j])
		}
	}
	middle := (len(known) - 1) / 2
	lists.PartitionAt(known, middle)
	return known[middle]
}
