package page

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/report"
	"github.com/traitfold/traitfold/report/figures"
	"github.com/traitfold/traitfold/scoring"
)

// heatColumn is a model in a task, with its line at each level that it reaches from the one that it was trained at.
type heatColumn struct {
	label string
	lines map[aggregation.Level]report.Line
}

// mostHeatColumns is how many models, tasks and levels the heat map shows.
const mostHeatColumns = 3 * figures.MostColumns

func (b *builder) heatColumns(shown []report.Line) (columns []heatColumn) {
	for _, top := range shown {
		column := heatColumn{b.inTask(top.Name(), top.Task), map[aggregation.Level]report.Line{}}
		if len(b.Levels) == 1 {
			column.label = b.inTask(top.Model, top.Task)
		}
		for _, l := range b.scores.Lines {
			if l.Model == top.Model && l.Task == top.Task && l.Trained == top.Trained {
				column.lines[l.Level] = l
			}
		}
		columns = append(columns, column)
	}
	return columns
}

// heatRows has a trait, then each of its facets with its items.
func (b *builder) heatRows(trait aggregation.Scale, columns []heatColumn) (rows []figures.HeatRow) {
	add := func(level aggregation.Level, target, label string) {
		row, scored := figures.HeatRow{Label: label, Depth: slices.Index(aggregation.Levels, level)}, false
		for _, column := range columns {
			skill := math.NaN()
			if l, ok := column.lines[level]; ok {
				skill, scored = 100*l.Get(target, scoring.Skill).Mean, true
			}
			row.Values = append(row.Values, skill)
		}
		if scored {
			rows = append(rows, row)
		}
	}
	addItems := func(scale aggregation.Scale) {
		for _, item := range scale.Items {
			add(aggregation.Nuance, aggregation.ItemName(item), fmt.Sprint("item ", item+1))
		}
	}
	add(aggregation.Trait, trait.Name, spaced(trait.Name))
	facets := b.Study.Key.Scales(aggregation.Facet)
	for _, facet := range facets {
		if facet.Trait == trait.Name {
			add(aggregation.Facet, facet.Name, spaced(facet.Name))
			addItems(facet)
		}
	}
	if len(facets) == 0 {
		addItems(trait)
	}
	return rows
}

func (b *builder) targets() *Section {
	s := &Section{ID: "targets", Title: "Traits, facets and items"}
	shown, which := b.shown(mostHeatColumns)
	columns := b.heatColumns(shown)
	if columns == nil {
		s.Text = []string{"There is no heat map: no model has results to hold against the baseline."}
		return s
	}
	type block struct {
		title  string
		labels []string
		rows   []figures.HeatRow
	}
	var blocks []block
	largest := 0.0
	chunks := (len(columns) + figures.MostColumns - 1) / figures.MostColumns
	for some := range slices.Chunk(columns, (len(columns)+chunks-1)/chunks) {
		var labels []string
		for _, column := range some {
			labels = append(labels, column.label)
		}
		whole := block{title: "all traits", labels: labels}
		for _, trait := range b.Study.Key.Scales(aggregation.Trait) {
			rows := b.heatRows(trait, some)
			whole.rows = append(whole.rows, rows...)
			if len(rows) > 1 {
				blocks = append(blocks, block{spaced(trait.Name), labels, rows})
				whole.title = ""
				rows[0].Label = "whole trait"
			}
		}
		if whole.title != "" {
			blocks = append(blocks, whole)
		}
		for _, row := range whole.rows {
			for _, skill := range row.Values {
				if math.Abs(skill) > largest {
					largest = math.Abs(skill)
				}
			}
		}
	}
	scale := figures.ScaleFor(largest)
	var panels []figures.Panel
	for _, one := range blocks {
		panels = append(panels, figures.Heat(one.title, scale, one.labels, one.rows))
	}
	s.Figures = []*Figure{{
		Figure: figures.Figure{Key: []figures.Panel{figures.Words("skill, in % of the baseline's MSE"), scale.Key()}, Rows: [][]figures.Panel{panels}},
		Name:   "targets", Title: "Where the models beat the baseline.",
		Caption: "Skill is 1 − MSE / the baseline's MSE, over all folds at once. " +
			"Blue and positive is better than the baseline, and orange and negative is worse. " +
			"A model has scores at the level that it was trained at, and above it. Single cells are noisy." + which,
	}}
	shown, which = b.shown(mostScatterRows)
	for two := range slices.Chunk([]*scoring.Metric{scoring.Skill, scoring.PCC, scoring.MSE, scoring.R2}, 2) {
		t := b.scores.IntervalTable(shown, two, true)
		if which != "" {
			t.Notes = append(t.Notes, strings.TrimSpace(which)+" 'traitfold table --intervals' prints them all.")
		}
		s.Tables = append(s.Tables, t)
	}
	return s
}

// mostScatterRows is how many models, tasks and levels the figure of predictions shows.
const mostScatterRows = 6

func (b *builder) predicted() *Section {
	lines, which := b.shown(mostScatterRows)
	if lines == nil {
		for _, task := range b.Tasks {
			lines = append(lines, b.baseline(task)...)
		}
	}
	s := &Section{ID: "predicted", Title: "Predicted against true"}
	whose := "all folds"
	if slices.ContainsFunc(lines, func(l report.Line) bool { return len(l.FirstRepeat()) < len(l.Folds) }) {
		whose = "the first repeat"
	}
	caption := fmt.Sprintf("Test %s of %s, in %s, counted in a grid: within a panel, a dot's area follows its cell's "+
		"count. Perfect predictions would lie on the dashed line, and a flat band is a model that stays near the mean. "+
		"PCC is that of the tables.%s", b.units(), whose, b.scaleWords(), which)
	labels := make([][]float64, len(b.Study.Targets(b.top)))
	for _, l := range lines {
		for j := range labels {
			truth, _, _ := scoring.Column(j, l.FirstRepeat()...)
			labels[j] = append(labels[j], truth...)
		}
	}
	var f figures.Figure
	outside := false
	for _, l := range lines {
		var panels []figures.Panel
		for j, target := range l.Targets {
			truth, predicted, _ := scoring.Column(j, l.FirstRepeat()...)
			axis := figures.Axis{Label: "true", Span: figures.Over(labels[j]...)}
			outside = outside || slices.Min(predicted) < axis.Low || slices.Max(predicted) > axis.High
			if pcc := l.Get(target, scoring.PCC).Mean; !math.IsNaN(pcc) {
				axis.Label = "true (PCC " + report.Number(pcc, 2) + ")"
			}
			panels = append(panels, figures.Bubbles(spaced(target), axis, "predicted", truth, predicted, len(lines) > 2))
		}
		f.Rows = append(f.Rows, []figures.Panel{figures.Words(b.inTask(l.Name(), l.Task))})
		f.Rows = append(f.Rows, figures.EvenRows(panels)...)
	}
	if outside {
		caption += " Predictions beyond an axis are counted at its end."
	}
	if lines != nil {
		s.Figures = []*Figure{{Figure: f, Name: "predicted", Title: "Predicted against true scores.", Caption: caption}}
	}
	return s
}
