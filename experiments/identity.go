package experiments

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/runners"
)

// identify sets the ids of some searches, in their environments. Those that are handed the same labels share the work,
// and visit, which may be nil, is shown the first of them with those labels.
func (e *Experiment) identify(searches []*Search, visit func(*Search, *job.Data) error) error {
	var firsts []*Search
	alike := map[deal][]*Search{}
	for _, s := range searches {
		if alike[dealOf(s)] == nil {
			firsts = append(firsts, s)
		}
		alike[dealOf(s)] = append(alike[dealOf(s)], s)
	}
	return InParallel(firsts, func(first *Search) error {
		h := newHanded(e.Dealer().Of(first))
		for _, s := range alike[dealOf(first)] {
			s.Version, s.ID = s.Model.kind.Version, s.hash(h, false)
		}
		if visit == nil {
			return nil
		}
		return visit(first, h.Data)
	})
}

// Origin is the id that the search would have under version 1 of its model and extractors. No upgrade changes it, so
// it finds what an earlier version trained on the same data. It is made from the search's Labels.
func (s *Search) Origin(labels *job.Data) string { return s.hash(newHanded(labels), true) }

// handed is a job's samples and labels, with the bytes that stand for them in an id.
type handed struct {
	*job.Data
	labels  []byte
	samples []byte // as feed makes them
	feed    *features.Feed
}

func newHanded(d *job.Data) *handed {
	labels := make([]byte, 0, 8*len(d.Targets())*(len(d.Train.Samples)+len(d.Validation.Samples)))
	for _, row := range slices.Concat(d.Train.Values, d.Validation.Values) {
		labels = job.AppendRow(labels, row)
	}
	return &handed{Data: d, labels: labels}
}

// through sets samples. One handed serves either ids or origins.
func (h *handed) through(feed *features.Feed, origin bool) {
	if h.feed == feed {
		return
	}
	h.feed, h.samples = feed, h.samples[:0]
	for _, in := range h.Inputs {
		for _, id := range []string{in.Sample, in.Participant, in.PartnerSample} {
			h.samples = append(append(h.samples, id...), 0)
		}
		if digests := feed.Digests(in.Sample); origin {
			h.samples = append(h.samples, digests.Origin...)
		} else {
			h.samples = append(h.samples, digests.Whole...)
		}
	}
}

// hash covers what the model is handed and nothing else: not the test labels, other folds, the budget, a path or the
// version of traitfold. Stored results are filed under it, so what it gives for a version must never change.
func (s *Search) hash(d *handed, origin bool) string {
	m := s.Model
	version := func(now int) int {
		if origin {
			return min(now, 1)
		}
		return now
	}
	header := []any{
		job.Version, m.Name, m.Kind, version(m.kind.Version), m.Command, codeHashes(m.code), m.Params.With(nil), m.Search.Names(),
		s.Environment.Device, s.Environment.ImageID, m.seed, s.Task, s.Trained, s.Fold, d.Unit, d.Targets(),
		len(d.Train.Samples), len(d.Validation.Samples), len(d.Test),
	}
	for _, name := range m.Search.Names() {
		header = append(header, m.Search[name])
	}
	header = append(header, m.Feed.Shape()...)
	if m.ownInputs {
		for _, in := range m.Feed.Inputs {
			header = append(header, in.Spec.Name, in.Spec.Kind, version(in.Kind.Version), in.Spec.Params)
		}
	}
	h := sha256.New()
	_ = json.NewEncoder(h).Encode(header) // spec has checked that the parameters are JSON's
	d.through(m.Feed, origin)
	h.Write(d.samples)
	h.Write(d.labels)
	return fmt.Sprintf("%x", h.Sum(nil)[:12])
}

// codeHashes lists the name and hash of each file.
func codeHashes(files []runners.File) []string {
	var words []string
	for _, file := range files {
		words = append(words, file.Path, file.Hash)
	}
	return words
}
