package report

import (
	"io"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/experiments"
	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/report/sheet"
	"github.com/traitfold/traitfold/scoring"
	"github.com/traitfold/traitfold/spec"
)

// View says which scores to show, and how they are taken.
type View struct {
	scoring.Method
	Levels    []string          // that models are scored at; empty: all
	Tasks     []string          // empty: all
	Metrics   []*scoring.Metric // empty: the papers' own in tables, and all in CSV and JSON
	Targets   bool              // add a table with a row for each target
	Intervals bool              // add tables with each trait's intervals; in CSV and JSON, the p of a PCC
	Groups    bool              // show the errors by gender and age in place of all else
	Reference bool              // add the published figures
}

// Scores are the metrics of some predictions, ready to print.
type Scores struct {
	*experiments.Experiment
	View     View
	Lines    []Line
	Warnings scoring.Warnings // printed under every table
}

// Line is a series with its scores: one row of a table.
type Line struct {
	*scoring.Series
	Scores []scoring.Score

	how       scoring.Method
	intervals map[*scoring.Metric][]scoring.Interval // those that have been asked for
}

// NewLine scores a series.
func NewLine(series *scoring.Series, how scoring.Method) Line {
	return Line{series, series.Scores(how), how, map[*scoring.Metric][]scoring.Interval{}}
}

// Score scores predictions.
func Score(e *experiments.Experiment, predictions []experiments.Predictions, view View, warnings scoring.Warnings) *Scores {
	all := experiments.SeriesOf(e, predictions, view.Method)
	s := &Scores{Experiment: e, View: view, Warnings: slices.Concat(warnings, e.Subject(all...).Caveats())}
	for _, series := range all {
		if shows(view.Levels, string(series.Level)) && shows(view.Tasks, series.Task) {
			s.Lines = append(s.Lines, NewLine(series, view.Method))
		}
	}
	return s
}

func shows(chosen []string, name string) bool {
	return len(chosen) == 0 || slices.ContainsFunc(chosen, func(c string) bool { return strings.EqualFold(c, name) })
}

// Series returns the series of each line.
func (s *Scores) Series() []*scoring.Series {
	return lists.Map(s.Lines, func(l Line) *scoring.Series { return l.Series })
}

// Get returns one score of the line.
func (l Line) Get(target string, metric *scoring.Metric) scoring.Score {
	i := slices.IndexFunc(l.Scores, func(s scoring.Score) bool { return s.Target == target && s.Metric == metric })
	return l.Scores[i]
}

// targetsWith counts the targets for which a metric is defined, and that its mean is therefore taken over.
func (l Line) targetsWith(metric *scoring.Metric) (n int) {
	for _, s := range l.Scores {
		if s.Metric == metric && s.Target != scoring.MeanTarget && s.Folds > 0 {
			n++
		}
	}
	return n
}

// Interval returns the interval of one score of the line.
func (l Line) Interval(target string, metric *scoring.Metric) scoring.Interval {
	if l.intervals[metric] == nil {
		l.intervals[metric] = l.Intervals(metric, l.how)
	}
	i := slices.Index(l.Targets, target)
	if i < 0 {
		i = len(l.Targets)
	}
	return l.intervals[metric][i]
}

// Write prints the scores: as rows in CSV and JSON, and as the papers' tables in any other format.
func (s *Scores) Write(w io.Writer, format string) error {
	asRows := format == sheet.CSV || format == sheet.JSON
	switch {
	case s.View.Groups:
		return s.writeGroups(w, format, asRows)
	case asRows:
		return s.sheet(true).Write(w, format)
	}
	return Write(w, format, s.Tables()...)
}

// Sheet has a row for each score, without its interval.
func (s *Scores) Sheet() sheet.Sheet { return s.sheet(false) }

// data is the word for the study in a column of that name.
func (s *Scores) data() string {
	if s.Study.Synthetic {
		return "synthetic"
	}
	return "real"
}

func (s *Scores) sheet(withIntervals bool) sheet.Sheet {
	columns := []string{"model", "task", "trained", "level", "target", "metric", "mean", "sd", "folds", "control", "data"}
	if s.View.Reference {
		columns = append(columns, "published", "difference", "reason", "source")
	}
	if withIntervals {
		columns = append(columns, "low", "high")
	}
	if s.View.Intervals {
		columns = append(columns, "p")
	}
	return sheet.Sheet{Columns: columns, Rows: func(yield func([]any) bool) {
		for _, l := range s.Lines {
			for _, score := range l.Scores {
				if len(s.View.Metrics) > 0 && !slices.Contains(s.View.Metrics, score.Metric) {
					continue
				}
				row := []any{l.Model, l.Task, string(l.Trained), string(l.Level), score.Target, score.Metric.Name,
					score.Mean, score.SD, score.Folds, l.Control, s.data()}
				if s.View.Reference {
					row = append(row, s.referenceCells(l, score)...)
				}
				if withIntervals {
					interval := l.Interval(score.Target, score.Metric)
					row = append(row, interval.Low, interval.High, interval.P)[:len(columns)]
				}
				if !yield(row) {
					return
				}
			}
		}
	}}
}

// at returns the lines that a level's tables show: every model, and of each baseline the one trained nearest.
func (s *Scores) at(level aggregation.Level, controls bool) []Line {
	var lines []Line
	for _, l := range s.Lines {
		nearer := func(other Line) bool {
			return other.Model == l.Model && other.Task == l.Task && other.Level == level && other.Trained.Above(l.Trained)
		}
		if l.Level == level && (l.Control != "") == controls && (l.Model != spec.Baseline || !slices.ContainsFunc(s.Lines, nearer)) {
			lines = append(lines, l)
		}
	}
	return lines
}
