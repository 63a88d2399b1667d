package datasets

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/tabular"
)

// smileID is the column in which openSMILE names what it measured.
const smileID = "name"

// FeatureIDColumn is the column that names the rows of a features table, or -1. A first column without a name, as
// pandas and R write an index, will do only if it holds text: row numbers could match the wrong people's ids.
func FeatureIDColumn(r *tabular.Reader) int {
	column := r.Column(append(slices.Clip(featureIDNames), smileID)...)
	if column >= 0 || r.Header[0] != "" || len(r.Second) == 0 {
		return column
	}
	if _, isNumber := tabular.ParseNumber(r.Second[0]); isNumber {
		return -1
	}
	return 0
}

func rateFeatures(names []string) float64 {
	return max(tabular.Any(names, sampleNames...), tabular.Any(names, featureIDNames...)/2,
		tabular.Any(names, smileID)/4)
}

// readFeatures reads the features table, with its rows and columns in order of their names.
func (l *loader) readFeatures(path string) error {
	r, err := l.optionsFor(path).OpenFunc(path, func(names []string) float64 {
		return max(rateFeatures(names), tabular.Any(names, l.ownID()...)/2)
	})
	if err != nil {
		return err
	}
	id := FeatureIDColumn(r)
	if own := r.Column(l.ownID()...); own >= 0 && (id < 0 || l.exp.Data.Samples == "" && r.Column(sampleNames...) < 0) {
		id = own
	}
	if id < 0 {
		r.Lacks(featureIDNames[0])
		return r.Close()
	}
	columns := l.featureColumns(r, id)
	lines := idLines{}
	table := &job.Table{}
	var strangers []string
	for r.Next() {
		sample, ok := lines.add(r, id, "sample")
		if !ok {
			continue
		}
		if _, known := l.samples[sample]; !known && l.samples != nil {
			strangers = append(strangers, sample)
			continue
		}
		row := make([]float64, len(columns))
		for j := range columns {
			c := &columns[j]
			if row[j], ok = r.TryNumber(c.index); !ok {
				if c.texts++; c.texts == 1 {
					c.firstText, c.firstTextLine = strings.Clone(r.Raw(c.index)), r.Line()
				}
			} else if !math.IsNaN(row[j]) {
				c.numbers++
			}
		}
		table.Samples, table.Values = append(table.Samples, sample), append(table.Values, row)
	}
	l.keepNumeric(r, columns, table)
	if err := r.Close(); err != nil {
		return err
	}
	sortRows(table)
	l.Features = table
	return l.matchFeatures(path, lines, strangers)
}

func sortRows(table *job.Table) {
	rows := table.Rows()
	slices.Sort(table.Samples)
	for i, sample := range table.Samples {
		table.Values[i] = rows[sample]
	}
}

// matchFeatures sees that every labelled sample has a row. Without a samples file, the rows may instead be some of
// the participants: the others answered the questionnaire and were not recorded.
func (l *loader) matchFeatures(path string, lines idLines, strangers []string) error {
	var lacking []Sample
	for _, s := range l.Samples {
		if _, ok := lines[s.ID]; !ok && s.Labels != nil {
			lacking = append(lacking, s)
		}
	}
	listed := cmp.Or(l.exp.Data.Samples, l.exp.Data.Participants)
	switch {
	case len(lines) == 0:
		return fmt.Errorf("%s: there are no rows below the header", path)
	case len(strangers) == len(lines) && len(l.exp.Data.Recordings.Columns()) > 0:
		return fmt.Errorf("%s: none of the samples, such as %s, is one of data.recordings; give each row an id such as %s",
			tabular.Place(path, lines[strangers[0]]), tabular.Shorten(strangers[0]), tabular.Shorten(l.Samples[0].ID))
	case len(strangers) == len(lines):
		way := "give both files the same ids"
		if l.exp.Data.Samples == "" {
			way += ", or list whose each sample is in a file under data.samples"
		}
		return fmt.Errorf("%s: none of the samples, such as %s, is in %s%s; %s",
			tabular.Place(path, lines[strangers[0]]), tabular.Shorten(strangers[0]), listed, l.samples.hints()(strangers[0]), way)
	case lacking != nil && strangers == nil && l.exp.Data.Samples == "":
		ids := make([]string, len(lacking))
		for i, s := range lacking {
			ids[i] = s.ID
		}
		l.notef("%s: left out, having no row here: %s", path, tabular.List(ids))
		l.Samples = slices.DeleteFunc(l.Samples, func(s Sample) bool { return lines[s.ID] == 0 })
		return nil
	case strangers != nil:
		slices.Sort(strangers)
		l.notef("%s: rows that are not read, as %s does not list them: %s", path, listed, tabular.List(strangers))
	}
	var problems tabular.Problems
	hint := lines.hints()
	for _, s := range lacking {
		problems.Add(l.exp.Resolve(listed), s.Line,
			"sample %s has no row in %s%s; add one, with empty cells for what is unknown, or remove the sample",
			tabular.Shorten(s.ID), l.exp.Data.Features, hint(s.ID))
	}
	return problems.Err()
}
