package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/internal/english"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/scoring"
	"github.com/traitfold/traitfold/spec"
)

var controlNotes = map[string]string{
	spec.Shuffled:     "labels permuted among the training people; it should not beat the baseline",
	spec.Demographics: "age and gender alone",
	spec.Duration:     "the recording's length alone",
	spec.SortedLabels: "each person's labels sorted, in training and test alike: a fault that flatters even a constant",
	spec.LeakySplit:   "samples dealt to the parts at random, so that test people are also trained on",
}

var arrows = map[scoring.Direction]string{scoring.Lower: "↓", scoring.Higher: "↑"}

// fewPeople is the size of a test part below which R² is noticeably biased low.
const fewPeople = 20

// annotate says under a table what its numbers are, and what to doubt.
func (s *Scores) annotate(t *Table, lines []Line, columns []column) {
	var shown []*scoring.Metric
	var controls []string
	for _, c := range columns {
		if !slices.Contains(shown, c.metric) {
			shown = append(shown, c.metric)
			t.Terms = append(t.Terms, c.metric.Title+": "+c.metric.Definition+".")
		}
		if initials[c.target] != "" {
			t.Terms = append(t.Terms, c.header+": "+strings.ReplaceAll(c.target, "_", " ")+".")
		}
	}
	var notes []string
	if repeats := s.Repeats(); len(repeats) > 1 {
		notes = append(notes, fmt.Sprintf("The %d folds are %d repeats of a split into %d. Counts and intervals take "+
			"each person once.", len(s.Folds), len(repeats), len(repeats[0])))
	}
	omitted, smallest := 0, fewPeople
	for _, l := range lines {
		for _, metric := range shown {
			score, targets := l.Get(scoring.MeanTarget, metric), l.targetsWith(metric)
			if score.Folds > 0 && !score.Pooled {
				omitted += score.Omitted
			}
			if score.Folds > 0 && targets < len(l.Targets) {
				notes = appendNew(notes, fmt.Sprintf("%s: its mean %s is of only %d of the %d %ss, as it is undefined for the rest.",
					joined(l.Name(), TaskName(s.Study, l.Task)), metric.Title, targets, len(l.Targets), l.Level))
			}
		}
		if !l.Small() {
			for _, fold := range l.Folds {
				smallest = min(smallest, len(fold.People))
			}
		}
		if s.IsCombined(l.Task) {
			notes = appendNew(notes, fmt.Sprintf("Task %s: the %s of each person's predictions from all of their tasks.",
				l.Task, cmp.Or(s.View.Samples, aggregation.Mean)))
		}
		if l.Control != "" {
			controls = appendNew(controls, l.Control+": "+controlNotes[l.Control]+".")
		}
	}
	if omitted > 0 {
		notes = append(notes, fmt.Sprintf("Left out of the means as undefined, such as the PCC of a constant: %s, each one target in one fold.",
			english.Count(omitted, "value", "values")))
	}
	if smallest < fewPeople && !s.View.Pooled && slices.Contains(shown, scoring.R2) {
		notes = append(notes, fmt.Sprintf("With as few as %d tested in a fold, R² is biased low; --pooled takes it over all folds at once.", smallest))
	}
	t.Notes = slices.Concat(t.Notes, notes, s.Pooling(lines, shown), controls)
	t.Caveats = s.Caveats(lines)
}

// Pooling says which of some metrics were taken over all folds at once, unasked, for any of the lines.
func (s *Scores) Pooling(lines []Line, shown []*scoring.Metric) []string {
	var notes []string
	for _, l := range lines {
		var pooled []*scoring.Metric
		for _, m := range shown {
			if l.Get(scoring.MeanTarget, m).Pooled && (!s.View.Pooled || l.Small() && m.Recentred()) {
				pooled = append(pooled, m)
			}
		}
		notes = appendNew(notes, scoring.Pooling(pooled...)...)
	}
	return notes
}

// appendNew adds the notes that are not there yet.
func appendNew(notes []string, more ...string) []string {
	for _, note := range more {
		if !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}

// Caveats are what a reader must know of some lines, in any format.
func (s *Scores) Caveats(lines []Line) []string {
	var caveats []string
	if slices.ContainsFunc(lines, s.partial) {
		least := slices.MinFunc(lines, func(a, b Line) int { return len(a.Folds) - len(b.Folds) })
		caveats = append(caveats, fmt.Sprintf("Incomplete: some results rest on only %d of %d folds.", len(least.Folds), len(s.Folds)))
	}
	if s.Study.Synthetic {
		caveats = append(caveats, "The data are synthetic: these numbers say nothing about real people.")
	}
	return append(caveats, s.Warnings.Lines()...)
}

func (s *Scores) method(lines []Line, columns []column) string {
	how := s.View.Method
	text := fmt.Sprintf("Scored across test people, on the %s of each one's samples", cmp.Or(how.Samples, aggregation.Mean))
	if s.Study.Unit == job.PerSample {
		text = "Scored across test clips"
	}
	if how.Parts == aggregation.Median {
		text += ", with a scale predicted as the median of its parts"
	}
	if how.PeopleFirst {
		text += ", converted to the level last"
	}
	byFold := func(c column) bool {
		return slices.ContainsFunc(lines, func(l Line) bool { return !l.Get(c.target, c.metric).Pooled })
	}
	switch {
	case how.Pooled || !slices.ContainsFunc(columns, byFold):
		return text + ", for each target over all folds at once."
	case len(s.Folds) == 1:
		return text + ", for each target, in the one fold."
	}
	return text + ", for each target and fold; mean over folds, and any ± is their SD."
}
