package survey

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/tabular"
)

// Scores reads ready trait and facet scores.
type Scores struct {
	Key     *aggregation.Key
	Renamed map[string]string // by scale, the columns whose names do not plainly say what they hold
	Notes   []string

	t       *Table
	columns map[aggregation.Level][]int
	missing Missing
	rows    []map[aggregation.Level][]float64
	lines   []int
}

func (t *Table) readScores(f *scoreFinder) *Scores {
	if err := f.err(); err != nil {
		t.refuse(err)
	}
	if t.o.Agree == spec.Low {
		t.refuse(fmt.Errorf("%s turns item answers, and these are ready scores, whose scale is not known; "+
			"give the answers, or scores that run the right way", t.o.setting("agree")))
	}
	traits := f.traits()
	s := &Scores{
		Key: aggregation.Ready(traits, false), Renamed: map[string]string{},
		t: t, columns: map[aggregation.Level][]int{}, missing: NewMissing(t.o.Missing),
	}
	if !slices.ContainsFunc(traits, func(trait string) bool { return !f.hasFacets(trait) }) {
		s.Key = aggregation.Ready(traits, true)
		if t.facetKey() == t.key {
			s.Key = t.key.Ready(traits, true)
		}
	}
	var renamed []string
	for _, level := range s.Key.Levels() {
		for _, target := range s.Key.Targets(level) {
			m, ok := f.chosen[target]
			switch {
			case !ok && s.Key.Targets(aggregation.Facet) == nil:
				t.ErrorAt(t.HeaderLine, "%s has facet scores only, and other traits lack theirs; add a column %s",
					target, target)
				fallthrough
			case !ok:
				m.column = -1
			case !m.plain || m.synonym:
				s.Renamed[target] = t.NameOf(m.column)
				renamed = append(renamed, t.Name(m.column)+" as "+target)
			}
			s.columns[level] = append(s.columns[level], m.column)
		}
	}
	for _, column := range f.columns() {
		t.taken[column] = true
	}
	if len(f.chosen) > 1 {
		t.skipDescription(f.columns(), func(string) bool { return false })
	}
	if renamed != nil {
		s.Notes = append(s.Notes, fmt.Sprintf("%s: reads %s", t.Path, tabular.List(renamed)))
	}
	if !f.complete(traits) {
		s.Notes = append(s.Notes, fmt.Sprintf("warning: %s has scores for %s only", t.Path, tabular.List(s.Key.Targets(aggregation.Trait))))
	}
	return s
}

// Read takes in the current row. It returns nil where there is no trait score.
func (s *Scores) Read() map[aggregation.Level][]float64 {
	labels := map[aggregation.Level][]float64{}
	for _, level := range []aggregation.Level{aggregation.Trait, aggregation.Facet} {
		for _, column := range s.columns[level] {
			x, ok := s.missing.Number(s.t.Reader, column)
			if !ok {
				s.t.Number(column)
			}
			labels[level] = append(labels[level], x)
		}
	}
	for t, column := range s.columns[aggregation.Trait] {
		if column < 0 && labels[aggregation.Facet] != nil {
			labels[aggregation.Trait][t] = s.Key.Convert(labels[aggregation.Facet], aggregation.Facet,
				aggregation.Trait)[t]
		}
	}
	if labels = Usable(labels); labels != nil {
		s.rows, s.lines = append(s.rows, labels), append(s.lines, s.t.Line())
	}
	return labels
}

// Usable returns nil for labels without a trait, so that all levels use the same people. It gives every NaN the
// same bits, since labels are hashed.
func Usable(labels map[aggregation.Level][]float64) map[aggregation.Level][]float64 {
	if !slices.ContainsFunc(labels[aggregation.Trait], func(x float64) bool { return !math.IsNaN(x) }) {
		return nil
	}
	for _, values := range labels {
		for i, x := range values {
			if math.IsNaN(x) {
				values[i] = math.NaN()
			}
		}
	}
	return labels
}

// Finish checks the scores as a whole, and returns their scale. It may take the facets out of the key and the rows.
func (s *Scores) Finish() (scale string) {
	var traits []float64
	for _, level := range s.Key.Levels() {
		for j, column := range s.columns[level] {
			var values []float64
			for _, row := range s.rows {
				if x := row[level][j]; !math.IsNaN(x) {
					values = append(values, x)
				}
			}
			if values == nil {
				s.t.ErrorAt(s.t.HeaderLine, "there are no scores for %s; fill in or remove its column",
					s.Key.Targets(level)[j])
				continue
			}
			if level == aggregation.Trait {
				traits = append(traits, values...)
			}
			s.refuseCodes(level, j, column, values)
		}
	}
	if s.Key.Targets(aggregation.Facet) != nil && !s.facetsMakeTraits() {
		s.Notes = append(s.Notes, fmt.Sprintf("warning: the traits in %s are not the means of their facets, so a facet model could not be scored on them; the facets are not used", s.t.Path))
		s.Key = aggregation.Ready(s.Key.Targets(aggregation.Trait), false)
		for _, row := range s.rows {
			delete(row, aggregation.Facet)
		}
	}
	return scaleOf(traits)
}

var usualCodes = []float64{-1, -7, -8, -9, -66, -77, -88, -98, -99, -999, -9999, 9, 77, 88, 98, 99, 888, 999, 9999}

// refuseCodes finds values such as -9 and 99 far from all real scores. Ready scores have no scale to check them by.
func (s *Scores) refuseCodes(level aggregation.Level, j, column int, values []float64) {
	rest := slices.DeleteFunc(values, func(x float64) bool { return slices.Contains(usualCodes, x) })
	if len(rest) < 10 || column < 0 {
		return
	}
	low, high := slices.Min(rest), slices.Max(rest)
	margin := (high - low) / 2
	for i, row := range s.rows {
		if x := row[level][j]; x < low-margin || x > high+margin || x < 0 && low >= 1 {
			s.t.ErrorAt(s.lines[i], "column %s: %v is far outside the other scores, %.3g to %.3g; if it means \"no score\", %s",
				s.t.Name(column), x, low, high, s.t.o.option("missing", fmt.Sprint(x)))
		}
	}
}

// facetsMakeTraits allows for rounding, and for the few people whose missing answers part the two.
func (s *Scores) facetsMakeTraits() bool {
	var apart, all int
	for _, row := range s.rows {
		for t, x := range s.Key.Convert(row[aggregation.Facet], aggregation.Facet, aggregation.Trait) {
			if gap := math.Abs(x - row[aggregation.Trait][t]); !math.IsNaN(gap) {
				if all++; gap > 0.1 {
					apart++
				}
			}
		}
	}
	return all > 0 && 10*apart <= all
}

// scaleOf names the scale that ready scores are on, or returns "" if they do not show it.
func scaleOf(scores []float64) string {
	if len(scores) < 2 {
		return ""
	}
	low, high := slices.Min(scores), slices.Max(scores)
	mean, sd := stat.MeanStdDev(scores, nil)
	switch {
	case low >= 0 && high <= 1:
		return "0-1"
	case low >= 1 && high <= 5 && high > 4:
		return "1-5"
	case low >= 1 && high <= 7 && high > 6:
		return "1-7"
	case low < 0 && math.Abs(mean) < 0.5 && sd > 0.7 && sd < 1.4:
		return "z"
	}
	return ""
}
