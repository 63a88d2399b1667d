package experiments

import (
	"cmp"
	"maps"
	"slices"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/splits"
)

// parts holds the samples of one task in one fold, each part in order of id.
type parts [3][]*datasets.Sample

// The indexes of parts.
const (
	train = iota
	validation
	test
)

// Dealer hands out the samples and labels of a task in a fold, as they are or as a control changes them.
type Dealer struct {
	Study   *datasets.Study
	Folds   []splits.Fold
	seed    int64
	samples map[string]*datasets.Sample
}

func (dealer Dealer) parts(control, task string, fold int) parts {
	var p parts
	for i, ids := range dealer.Folds[fold-1].Parts() {
		p[i] = make([]*datasets.Sample, 0, len(*ids))
		for _, id := range *ids {
			if s := dealer.samples[id]; s.Task == task {
				p[i] = append(p[i], s)
			}
		}
	}
	if control == spec.LeakySplit {
		return dealer.leak(p, task)
	}
	return p
}

// labelled returns a job's labels and the list of its samples, without any features. Test samples go in by id
// alone: this is the one place where labels enter a job.
func (dealer Dealer) labelled(control, task string, fold int, trained, level aggregation.Level) *job.Data {
	p := dealer.parts(control, task, fold)
	table := func(samples []*datasets.Sample) job.Table {
		t := job.Table{Columns: dealer.Study.Key.Targets(level), Samples: ids(samples), Values: make([][]float64, len(samples))}
		for i, s := range samples {
			t.Values[i] = dealer.labels(s, control, trained, level)
		}
		return t
	}
	d := &job.Data{Unit: dealer.Study.Unit, Train: table(p[train]), Validation: table(p[validation]), Test: ids(p[test])}
	d.Inputs = withPartners(slices.Concat(p[:]...))
	if control == spec.Shuffled {
		dealer.shuffle(d, d.Train, task, fold)
	}
	return d
}

// withPartners lists samples, then those of their partners' recordings that are not among them.
func withPartners(samples []*datasets.Sample) []job.Input {
	inputs := make([]job.Input, 0, len(samples))
	var partners []job.Input
	var listed map[string]bool
	for _, s := range samples {
		inputs = append(inputs, job.Input{Sample: s.ID, Participant: s.Participant, PartnerSample: s.PartnerSample})
		if s.PartnerSample == "" {
			continue
		}
		if listed == nil {
			listed = make(map[string]bool, len(samples))
			for _, s := range samples {
				listed[s.ID] = true
			}
		}
		if id := s.PartnerSample; !listed[id] {
			listed[id], partners = true, append(partners, job.Input{Sample: id, Participant: s.Partner})
		}
	}
	return append(inputs, partners...)
}

func ids(samples []*datasets.Sample) []string {
	list := make([]string, len(samples))
	for i, s := range samples {
		list[i] = s.ID
	}
	return list
}

func byID(a, b *datasets.Sample) int { return cmp.Compare(a.ID, b.ID) }

func sortedKeys[M ~map[K]V, K cmp.Ordered, V any](m M) []K { return slices.Sorted(maps.Keys(m)) }

// Labels returns the samples and labels that a search under a control is handed, without its features.
func (dealer Dealer) Labels(control, task string, trained aggregation.Level, fold int) *job.Data {
	return dealer.labelled(control, task, fold, trained, trained)
}

// deal is all that decides which samples and labels a search is handed.
type deal struct {
	control, task  string
	trained        aggregation.Level
	fold           int
	fitsValidation bool
}

func dealOf(s *Search) deal {
	return deal{s.Model.Control, s.Task, s.Trained, s.Fold, s.Model.kind.FitsValidation}
}

// Of is Labels for a search. Where a model fits on the validation people, a control that shuffles must shuffle them too.
func (dealer Dealer) Of(s *Search) *job.Data {
	of := dealOf(s)
	d := dealer.Labels(of.control, of.task, of.trained, of.fold)
	if of.control == spec.Shuffled && of.fitsValidation {
		dealer.shuffle(d, d.Validation, of.task, of.fold)
	}
	return d
}

// Truth returns the labels that predictions for some samples are judged on, at the level that the model learned.
func (dealer Dealer) Truth(control string, trained aggregation.Level, samples []string) [][]float64 {
	rows := make([][]float64, len(samples))
	for i, id := range samples {
		rows[i] = dealer.labels(dealer.samples[id], control, trained, trained)
	}
	return rows
}
