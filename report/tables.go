package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/internal/english"
	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/scoring"
)

// column is one metric of one target.
type column struct {
	header, target string
	metric         *scoring.Metric
	withSD         bool
}

// Tables returns the paper's three tables, then intervals and what the view adds, then the controls.
func (s *Scores) Tables() []Table {
	shown := s.shownMetrics()
	var byTrait, overall []column
	for _, trait := range s.Study.Targets(aggregation.Trait) {
		byTrait = append(byTrait, column{header: Initial(trait), target: trait, metric: shown[0]})
	}
	byTrait = append(byTrait, column{header: "mean", target: scoring.MeanTarget, metric: shown[0]})
	for _, metric := range shown {
		overall = append(overall, column{metric.Title + " " + arrows[metric.Better], scoring.MeanTarget, metric, true})
	}
	trait, lower := []aggregation.Level{aggregation.Trait}, []aggregation.Level{aggregation.Nuance, aggregation.Facet}
	tables := []Table{
		s.table("Table I. Each trait's "+shown[0].Title, trait, byTrait, false),
		s.table("Table II. Results at trait level", trait, overall, false),
		s.table("Table III. Results below trait level", lower, overall, false),
	}
	tables = append(tables, s.intervalTables()...)
	if s.View.Targets {
		tables = append(tables, s.targetTables(overall)...)
	}
	if s.View.Reference {
		tables = append(tables, s.referenceTables(shown)...)
	}
	tables = append(tables, s.table("Controls, which are checks and not results", aggregation.Levels, overall, true))
	return slices.DeleteFunc(tables, func(t Table) bool { return len(t.Sections) == 0 })
}

func (s *Scores) shownMetrics() []*scoring.Metric {
	switch {
	case len(s.View.Metrics) > 0:
		return s.View.Metrics
	case s.Study.Scale == "0-1":
		return []*scoring.Metric{scoring.Accuracy, scoring.MSE, scoring.MAE, scoring.PCC, scoring.R2}
	}
	return []*scoring.Metric{scoring.MSE, scoring.MAE, scoring.PCC, scoring.R2}
}

// table has a section for each level and task, and a row for each model.
func (s *Scores) table(title string, levels []aggregation.Level, columns []column, controls bool) Table {
	t := Table{Title: s.title(title), Labels: []string{"model", "trained"}}
	var all []Line
	for _, level := range levels {
		all = append(all, s.at(level, controls)...)
	}
	partial := slices.ContainsFunc(all, s.partial)
	for _, c := range columns {
		t.Columns = append(t.Columns, c.header)
	}
	if partial {
		t.Columns = append(t.Columns, "folds")
	}
	for _, level := range levels {
		lines := s.at(level, controls)
		for _, task := range s.ScoredTasks() {
			rivals := slices.DeleteFunc(slices.Clone(lines), func(l Line) bool { return l.Task != task })
			if len(rivals) == 0 {
				continue
			}
			section := Section{Heading: s.heading(rivals, len(levels) > 1)}
			inTask := lists.Map(columns, func(c column) func(Line) bool { return c.bestAmong(rivals) })
			overall := lists.Map(columns, func(c column) func(Line) bool { return c.bestAmong(lines) })
			for _, l := range rivals {
				row := Row{Labels: []string{l.Model, string(l.Trained)}}
				for i, c := range columns {
					cell := c.cell(l)
					if !controls && inTask[i](l) {
						cell.Mark = BestInTask
						if len(rivals) < len(lines) && overall[i](l) {
							cell.Mark = BestOverall
						}
					}
					row.Cells = append(row.Cells, cell)
				}
				if partial {
					row.Cells = append(row.Cells, Cell{Text: fmt.Sprintf("%d/%d", len(l.Folds), len(s.Folds))})
				}
				section.Rows = append(section.Rows, row)
			}
			t.Sections = append(t.Sections, section)
		}
	}
	t.Notes = []string{s.method(all, columns)}
	s.annotate(&t, all, columns)
	return t
}

// targetTables has a table for each level, with a section for each model and a row for each target.
func (s *Scores) targetTables(columns []column) []Table {
	var tables []Table
	for _, level := range aggregation.Levels {
		t, lines := Table{Title: s.title("Results for each " + string(level)), Labels: []string{string(level)}}, s.at(level, false)
		for _, c := range columns {
			t.Columns = append(t.Columns, c.header)
		}
		for _, l := range lines {
			section := Section{Heading: s.lineHeading(l)}
			for _, target := range append(slices.Clone(l.Targets), scoring.MeanTarget) {
				row := Row{Labels: []string{target}}
				for _, c := range columns {
					c.target = target
					row.Cells = append(row.Cells, c.cell(l))
				}
				section.Rows = append(section.Rows, row)
			}
			t.Sections = append(t.Sections, section)
		}
		t.Notes = []string{s.method(lines, columns)}
		s.annotate(&t, lines, columns)
		tables = append(tables, t)
	}
	return tables
}

func (s *Scores) title(what string) string {
	if s.Study.Synthetic {
		return fmt.Sprintf("%s: %s (synthetic data)", what, s.Spec.Name)
	}
	return what + ": " + s.Spec.Name
}

func (s *Scores) partial(l Line) bool { return len(l.Folds) < len(s.Folds) }

// heading names the task of some lines, and counts whom the fullest of them tested.
func (s *Scores) heading(lines []Line, withLevel bool) string {
	l := Fullest(lines)
	place := TaskName(s.Study, l.Task)
	if withLevel {
		place = joined(string(l.Level)+" level", place)
	}
	return counted(place, testedIn(l))
}

// lineHeading names a line, and counts whom it tested.
func (s *Scores) lineHeading(l Line) string {
	return counted(joined(l.Model, "trained at "+string(l.Trained)+" level", TaskName(s.Study, l.Task)), testedIn(l))
}

func testedIn(l Line) string {
	return joined(english.Count(scoring.People(l.Folds...), "person", "people"),
		english.Count(scoring.Samples(l.Folds...), "sample", "samples"))
}

// TaskName is what a heading calls a task. It is empty where the study has no other.
func TaskName(study *datasets.Study, task string) string {
	if len(study.Tasks) == 1 {
		return ""
	}
	return "task " + task
}

// joined joins the parts of a heading that are not empty.
func joined(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

func counted(place, counts string) string {
	if place == "" {
		return counts
	}
	return place + ": " + counts
}

// Fullest returns the first of the lines with the most folds.
func Fullest(lines []Line) Line {
	return slices.MaxFunc(lines, func(a, b Line) int { return len(a.Folds) - len(b.Folds) })
}

func (c column) cell(l Line) Cell {
	score := l.Get(c.target, c.metric)
	text := Number(score.Mean, 4)
	if c.withSD && !math.IsNaN(score.SD) {
		text += "±" + Number(score.SD, 3)
	}
	return Cell{Text: text}
}

// bestAmong tells whether a line prints the best value among rivals. Only lines with the same folds as the fullest
// compete, since a mean over other people says nothing. Nor does one over fewer targets, and a line alone wins nothing.
func (c column) bestAmong(rivals []Line) func(Line) bool {
	full := Fullest(rivals)
	targets := 0
	for _, l := range rivals {
		if l.SameFolds(full.Series) {
			targets = max(targets, l.targetsWith(c.metric))
		}
	}
	value := func(l Line) float64 {
		if !l.SameFolds(full.Series) || c.target == scoring.MeanTarget && l.targetsWith(c.metric) < targets {
			return math.NaN()
		}
		return float64(c.metric.Better) * math.Round(l.Get(c.target, c.metric).Mean*1e4)
	}
	values := slices.DeleteFunc(lists.Map(rivals, value), math.IsNaN)
	slices.Sort(values)
	return func(l Line) bool { return len(values) > 0 && value(l) == values[len(values)-1] && value(l) > values[0] }
}

// Number prints a value, or a dash where it is undefined. What rounds to zero has no sign.
func Number(x float64, decimals int) string {
	if math.IsNaN(x) {
		return "-"
	}
	text := strconv.FormatFloat(x, 'f', decimals, 64)
	if strings.Trim(text, "-0.") == "" {
		return strings.TrimPrefix(text, "-")
	}
	return text
}

// Value prints what a check found: a count as a whole number, and anything else with three decimals.
func Value(x float64) string {
	if x == math.Trunc(x) {
		return Number(x, 0)
	}
	return Number(x, 3)
}

var initials = map[string]string{
	aggregation.Openness: "O", aggregation.Conscientiousness: "C", aggregation.Extraversion: "E", aggregation.Agreeableness: "A",
	aggregation.NegativeEmotionality: "N", aggregation.EmotionalStability: "ES",
	aggregation.Emotionality: "Emo", aggregation.HonestyHumility: "HH",
}

// Initial is the short name of a trait, for a narrow column.
func Initial(trait string) string {
	if short, ok := initials[trait]; ok {
		return short
	}
	return trait
}
