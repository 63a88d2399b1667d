package predict

import (
	"fmt"
	"math"
	"slices"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/experiments"
	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/metrics"
	"github.com/traitfold/traitfold/scoring"
	"github.com/traitfold/traitfold/splits"
)

// How far labels of no known scale may be from the training study's, and still count as on the same one. A scale from
// 0 to 4 lies over one SD from one from 1 to 5, and one from 1 to 7 has 1.5 times the SD.
const (
	mostShift   = 0.75 // of the traits' means, in SDs
	mostStretch = 1.4  // of their SD
)

// match says how far another study's labels are those that a model predicts.
type match struct {
	key       *aggregation.Key // of the targets that both have
	levels    []aggregation.Level
	sameScale bool
	warnings  scoring.Warnings
}

func (m *match) warn(format string, args ...any) {
	m.warnings = append(m.warnings, scoring.Warning{Text: fmt.Sprintf(format, args...)})
}

// otherFacets reports whether both keys have facets, and not the same ones.
func otherFacets(a, b *aggregation.Key) bool {
	ours, theirs := a.Targets(aggregation.Facet), b.Targets(aggregation.Facet)
	return ours != nil && theirs != nil && !slices.Equal(ours, theirs)
}

func (f *File) match(e *experiments.Experiment) (m match, err error) {
	ours, theirs := f.Study.Inventory, inventoryOf(e.Study.Key)
	predicted, labelled := f.predictor.key.Targets(aggregation.Trait), e.Study.Targets(aggregation.Trait)
	unpredicted := func(trait string) bool { return !slices.Contains(predicted, trait) }
	shared := slices.DeleteFunc(slices.Clone(labelled), unpredicted)
	if len(shared) == 0 {
		return m, fmt.Errorf("%s predicts %s, and %s has %s: no trait is in both", f.Path, spaced(predicted), e.Spec.Path, spaced(labelled))
	}
	m.key, m.levels = aggregation.Ready(shared, false), []aggregation.Level{aggregation.Trait}
	sameScales := slices.Equal(ours.Traits, theirs.Traits) && !otherFacets(f.predictor.key, e.Study.Key)
	if ours.Name == theirs.Name && slices.Equal(ours.Items, theirs.Items) && sameScales {
		m.key = e.Study.Key
		unlearned := func(level aggregation.Level) bool { return f.means(level) == nil }
		m.levels = slices.DeleteFunc(slices.Clone(e.Study.Levels), unlearned)
	} else {
		m.warn("The inventories differ: the model learned from %s, and this study has %s. Only traits of the same name are scored, "+
			"and part of their error is the difference between the two.", ours.Title, theirs.Title)
	}
	if len(shared) < max(len(predicted), len(labelled)) {
		isShared := func(trait string) bool { return slices.Contains(shared, trait) }
		apart := slices.DeleteFunc(slices.Concat(predicted, labelled), isShared)
		m.warn("Left out, as only one of the two studies has them: %s.", spaced(apart))
	}
	f.matchScales(e, shared, &m)
	if e.Study.Unit != f.Study.Unit {
		m.warn("The model learned a label for each %s, and this study has one for each %s.", f.Study.Unit, e.Study.Unit)
	}
	if task := datasets.InTask("", f.Study.Task); task != "" && !slices.Equal(e.Tasks, []string{f.Study.Task}) {
		m.warn("The model learned from %s.", task)
	}
	if f.Study.Synthetic {
		m.warn("The model learned from synthetic data: these numbers say nothing about real people.")
	}
	return m, nil
}

// matchScales believes two answer scales. Ready scores only hint at theirs, so they must also lie alike.
func (f *File) matchScales(e *experiments.Experiment, shared []string, m *match) {
	dealer := e.Dealer()
	dealer.Folds = []splits.Fold{{Train: labelled(e)}}
	trainedMeans := pick(f.means(aggregation.Trait), f.predictor.key.Targets(aggregation.Trait), shared)
	var shift, stretch float64
	for _, task := range e.Tasks {
		d := dealer.Labels("", task, aggregation.Trait, 1)
		var gaps []float64
		for j, mean := range pick(d.TrainingMean(), d.Targets(), shared) {
			gaps = append(gaps, math.Abs(mean-trainedMeans[j])/f.Study.Spread)
		}
		gap, _, _ := metrics.MeanSD(gaps)
		if gap < 1e-9 && len(d.Train.Samples) == f.Study.Samples {
			m.warn("These are the people that the model was trained on, so the scores are far too good; " +
				"'traitfold table' has the real ones.")
		}
		shift += gap / float64(len(e.Tasks))
		stretch += math.Log(spread(d)/f.Study.Spread) / float64(len(e.Tasks))
	}
	ours, theirs := f.Study.Scale, e.Study.Scale
	stated := f.Study.Inventory.Items != nil && e.Study.Key.Items != nil
	alike := shift <= mostShift && math.Abs(stretch) <= math.Log(mostStretch)
	const only = "An error across two scales means nothing, so only the correlation is shown."
	switch {
	case ours != theirs && ours != "" && theirs != "":
		m.warn("The scales differ: the model predicts on %s, and these labels are on %s. %s", ours, theirs, only)
	case stated:
		m.sameScale = true
	case !alike:
		m.warn("The scales seem to differ: these labels lie %.1f SD from the training study's, with %.1f times the SD. %s",
			shift, math.Exp(stretch), only)
	default:
		m.sameScale = true
		m.warn("Ready scores do not state their scale or inventory. These lie like the training study's, and are taken to be on its scale.")
	}
}

// spread is the SD of a job's training labels over its units, averaged over the targets.
func spread(d *job.Data) float64 {
	units := d.Units(d.Train)
	var sds []float64
	for j := range d.Targets() {
		_, sd, _ := metrics.MeanSD(lists.Map(units, func(rows []int) float64 { return d.Train.Values[rows[0]][j] }))
		sds = append(sds, sd)
	}
	mean, _, _ := metrics.MeanSD(sds)
	return mean
}
