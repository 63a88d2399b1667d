// Package audit looks for leaks and label faults in a study, its folds and its predictions.
package audit

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/scoring"
	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/splits"
	"github.com/traitfold/traitfold/tabular"
)

// The checks.
const (
	ParticipantOverlap  = "participant_overlap"
	PartnerOverlap      = "partner_overlap"
	DuplicateInputs     = "duplicate_inputs"
	Coding              = "coding"
	LabelOrder          = "label_order"
	LabelLeak           = "label_leak"
	ConstantPredictions = "constant_predictions"
	PooledMetrics       = "pooled_metrics"
	ReliabilityCeiling  = "reliability_ceiling"
)

// Checks names the checks, in the order of their findings.
var Checks = []string{
	ParticipantOverlap, PartnerOverlap, DuplicateInputs, Coding, LabelOrder, LabelLeak,
	ConstantPredictions, PooledMetrics, ReliabilityCeiling,
}

// Status is a check's verdict.
type Status string

// The statuses.
const (
	Skip Status = "skip" // there is nothing to check
	Pass Status = "pass"
	Warn Status = "warn"
	Fail Status = "fail"
)

func (s Status) worseThan(other Status) bool {
	order := []Status{Skip, Pass, Warn, Fail}
	return slices.Index(order, s) > slices.Index(order, other)
}

// Finding is what one check found.
type Finding struct {
	Check  string
	Status Status
	Value  float64 // NaN where there is none
	Found  string  // what was found, in plain words; it holds no path
	Detail string  // that, and the way out of a warning or a failure
}

// Subject is what is audited.
type Subject struct {
	File   *spec.Experiment // which says what is accepted; may be nil
	Study  *datasets.Study
	Folds  []splits.Fold
	Digest func(path string) (string, error) // a hash of a recording's content
	Labels *Labels                           // those that another pipeline used; may be nil
	Series []*scoring.Series                 // the baseline and the controls are passed over
	Alias  func(participant string) string   // what details call a person; nil for the id

	Cleared bool // whether Before is known to find no failure, so that Caveats need not ask again
}

// Before runs the checks that need no predictions. Its time is linear in the study.
func Before(s Subject) []Finding {
	d := splits.Describe(nil, s.Study.SplitSamples(), s.Folds)
	verdicts := s.judgeLabels()
	return []Finding{
		s.participantOverlap(d), s.partnerOverlap(d), s.duplicateInputs(),
		s.coding(verdicts), s.labelOrder(verdicts), s.labelLeak(),
	}
}

// All runs every check, and returns a finding for each.
func All(s Subject) []Finding {
	findings := append(Before(s), s.constantPredictions(), s.pooledMetrics(), s.reliabilityCeiling())
	for i, f := range findings {
		if f.Status == Fail && s.accepts(f.Check) {
			findings[i] = f.then("The experiment file accepts this, so 'traitfold run' goes on.")
		}
	}
	return findings
}

func finding(check string, status Status, value float64, format string, args ...any) Finding {
	found := fmt.Sprintf(format, args...)
	return Finding{Check: check, Status: status, Value: value, Found: found, Detail: found}
}

// then adds what follows from a finding, and what to do about it.
func (f Finding) then(advice string) Finding {
	f.Detail += " " + advice
	return f
}

func skipped(check, why string) Finding { return finding(check, Skip, math.NaN(), "%s", why) }

func (s Subject) name(participant string) string {
	if s.Alias != nil {
		return s.Alias(participant)
	}
	return tabular.Shorten(participant)
}

// some joins the first few clauses, and counts the rest.
func some(clauses []string) string {
	const shown = 5
	if len(clauses) > shown {
		return fmt.Sprintf("%s; and %d more", strings.Join(clauses[:shown], "; "), len(clauses)-shown)
	}
	return strings.Join(clauses, "; ")
}

func percent(part, whole int) string {
	if share := 100 * float64(part) / float64(whole); share >= 0.05 {
		return fmt.Sprintf("%.1f%%", share)
	}
	return "under 0.1%"
}

// spread returns at most n of the items, evenly spaced.
func spread[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	picked := make([]T, n)
	for i := range picked {
		picked[i] = items[i*len(items)/n]
	}
	return picked
}

// column returns one value of each row.
func column(rows [][]float64, j int) []float64 {
	values := make([]float64, len(rows))
	for i, row := range rows {
		values[i] = row[j]
	}
	return values
}
