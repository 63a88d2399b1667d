package audit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/metrics"
	"github.com/traitfold/traitfold/scoring"
	"github.com/traitfold/traitfold/tabular"
)

// models returns the series of real models: the baseline and the controls are meant to be constant, or to leak.
func (s Subject) models() []*scoring.Series {
	return slices.DeleteFunc(slices.Clone(s.Series), func(series *scoring.Series) bool { return !series.Real() })
}

func (s Subject) describe(series *scoring.Series) string {
	name := fmt.Sprintf("%s/%s", tabular.Shorten(series.Model), series.Trained)
	if len(s.Study.Tasks) > 1 {
		name += " in " + tabular.Shorten(series.Task)
	}
	return name
}

// constantWarns is the variation below which a model makes little use of its input.
const constantWarns = 3 * scoring.Flat

const noPredictions = "There are no predictions of a model; run the experiment, or pass --predictions."

func (s Subject) constantPredictions() Finding {
	type flat struct {
		name      string
		variation float64
		folds, of int // that are constant
	}
	var all []flat
	for _, series := range s.models() {
		if series.Level != series.Trained {
			continue
		}
		f := flat{name: s.describe(series), variation: series.Variation(), of: len(series.Folds)}
		if math.IsNaN(f.variation) {
			continue
		}
		for fold := range slices.Chunk(series.Folds, 1) {
			one := scoring.Series{Targets: series.Targets, Folds: fold}
			if f.variation == 0 || one.Variation() < 1e-6 {
				f.folds++
			}
		}
		all = append(all, f)
	}
	if len(all) == 0 {
		return skipped(ConstantPredictions, noPredictions)
	}
	slices.SortStableFunc(all, func(a, b flat) int { return cmp.Compare(a.variation, b.variation) })
	least := all[0]
	var clauses []string
	for _, f := range all {
		if 2*f.folds >= f.of {
			clauses = append(clauses, fmt.Sprintf("%s predicts the same for everyone in %d of %d folds", f.name, f.folds, f.of))
		} else if f.variation < constantWarns {
			clauses = append(clauses, fmt.Sprintf("the predictions of %s vary by %.2g%% of the labels' SD", f.name, 100*f.variation))
		}
	}
	const way = "It may have found no signal. If you expect one, check that its inputs differ between people, " +
		"and that it trains for long enough."
	switch {
	case least.variation < scoring.Flat:
		return finding(ConstantPredictions, Fail, least.variation, "A model ignores its input: %s.", some(clauses)).then(way)
	case len(clauses) > 0:
		return finding(ConstantPredictions, Warn, least.variation,
			"A model makes little use of its input: %s.", some(clauses)).then(way)
	}
	return finding(ConstantPredictions, Pass, least.variation, "Every model's predictions vary between people; those of %s least, by %.0f%% of the labels' SD.",
		least.name, 100*least.variation)
}

var overAllFolds = scoring.Method{Pooled: true}

// flattery sets metrics pooled over people and targets beside their means over targets.
type flattery struct{ pooledPCC, pooledR2, pcc, r2 float64 }

// flatteryOf counts the PCC of a target that is predicted by a constant as 0.
func flatteryOf(series *scoring.Series) flattery {
	var truth, predicted []float64
	for _, t := range series.Folds {
		truth = append(truth, slices.Concat(t.Truth...)...)
		predicted = append(predicted, slices.Concat(t.Predicted...)...)
	}
	mean := len(series.Targets)
	f := flattery{
		pooledPCC: metrics.PCC(truth, predicted), pcc: series.Score(scoring.PCC, overAllFolds)[mean].Mean,
		pooledR2: metrics.R2(truth, predicted), r2: series.Score(scoring.R2, overAllFolds)[mean].Mean,
	}
	if !isKnown(f.pcc) {
		f.pcc = 0
	}
	return f
}

// constantFlattery is that of predicting each target's mean for everyone.
func (s Subject) constantFlattery(level aggregation.Level) flattery {
	var t scoring.Tested
	for _, p := range spread(s.Study.Participants, 20_000) {
		if p.Labels != nil {
			t.Truth = append(t.Truth, p.Labels[level])
		}
	}
	if t.Truth == nil {
		return flattery{pooledPCC: math.NaN()}
	}
	t.Baseline = aggregation.Collapse(aggregation.Mean, t.Truth)
	t.Predicted = slices.Repeat([][]float64{t.Baseline}, len(t.Truth))
	return flatteryOf(&scoring.Series{Targets: s.Study.Targets(level), Folds: []scoring.Tested{t}})
}

func (s Subject) pooledMetrics() Finding {
	top := s.Study.Levels[0]
	value := s.constantFlattery(top).pooledPCC
	if math.IsNaN(value) {
		return skipped(PooledMetrics, "The targets have one mean, so pooling them flatters nothing.")
	}
	var constants, hollow []string
	for _, level := range s.Study.Levels {
		f := s.constantFlattery(level)
		constants = append(constants, fmt.Sprintf("PCC %.2f and R² %.2f at %s level", f.pooledPCC, f.pooledR2, level))
	}
	detail := "Pooled over targets, a constant with no input scores " + strings.Join(constants, ", ") + "."
	most, mostText := math.Inf(-1), ""
	for _, series := range s.models() {
		if series.Level != top {
			continue
		}
		f := flatteryOf(series)
		text := fmt.Sprintf("%s has a pooled PCC of %.2f and R² of %.2f, but %.2f and %.2f within each %s",
			s.describe(series), f.pooledPCC, f.pooledR2, f.pcc, f.r2, top)
		if f.pooledPCC-f.pcc > most {
			most, mostText = f.pooledPCC-f.pcc, " "+text+"."
		}
		if f.pcc < 0.1 && f.pooledPCC > 0.2 {
			hollow = append(hollow, text)
		}
	}
	if len(hollow) > 0 {
		return finding(PooledMetrics, Warn, max(value, most), "Pooling would show skill where there is next to none: %s. %s "+
			"Report each target's metrics, as traitfold's tables do.", some(hollow), detail)
	}
	return finding(PooledMetrics, Pass, max(value, most), "%s%s traitfold's tables do not pool.", detail, mostText)
}

func (s Subject) reliabilityCeiling() Finding {
	ceilings := map[string]float64{}
	for _, alpha := range s.Study.Coding.Alphas {
		if alpha.Value > 0 {
			ceilings[alpha.Scale] = math.Sqrt(alpha.Value)
		}
	}
	switch {
	case len(ceilings) == 0 || s.Study.Coding.Contradicted() || s.Study.Coding.Mixed != "":
		return skipped(ReliabilityCeiling, "The labels' reliability is not known without rightly coded item answers.")
	case len(s.models()) == 0:
		return skipped(ReliabilityCeiling, noPredictions)
	}
	type reach struct {
		r, over float64 // over: by how much the interval's lower end is above the ceiling
		text    string
	}
	var all []reach
	for _, series := range s.models() {
		if series.Level == aggregation.Nuance {
			continue
		}
		people := scoring.People(series.Folds...)
		for j, score := range series.Score(scoring.PCC, overAllFolds) {
			r := score.Mean
			ceiling, known := ceilings[score.Target]
			if !known || !isKnown(r) || j == len(series.Targets) {
				continue
			}
			truth, predicted, _ := scoring.Column(j, series.Folds...)
			_, places := pcc(truth, predicted)
			low, high := metrics.PCCInterval(r, min(len(places), people), scoring.Significance)
			text := fmt.Sprintf("%s correlates with %s at %.2f over all folds (by Fisher's z alone, %.2f to %.2f), "+
				"against a ceiling of %.2f",
				s.describe(series), score.Target, r, low, high, ceiling)
			all = append(all, reach{r, low - ceiling, text})
		}
	}
	if len(all) == 0 {
		return skipped(ReliabilityCeiling, "No model's predictions vary, so none has a correlation.")
	}
	slices.SortStableFunc(all, func(a, b reach) int { return cmp.Compare(b.over, a.over) })
	var clauses []string
	for _, r := range all {
		if r.over > 0 {
			clauses = append(clauses, r.text)
		}
	}
	if len(clauses) == 0 {
		return finding(ReliabilityCeiling, Pass, all[0].r, "No correlation is clearly above the root of its scale's alpha. The nearest: %s.", all[0].text)
	}
	return finding(ReliabilityCeiling, Warn, all[0].r, "A model predicts labels better than their reliability allows: %s. "+
		"It would have to predict the noise in the answers; look for a way by which labels reach it.", some(clauses))
}
