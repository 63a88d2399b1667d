package experiments

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/results"
	"github.com/traitfold/traitfold/runners"
)

// identify sets a search's id in an environment.
func (s *Search) identify(labels *job.Data, env results.Environment) {
	s.Environment, s.Version = env, s.Model.kind.Version
	s.ID = s.hash(labels, false)
}

// Origin is the id that the search would have under version 1 of its model and extractors. No upgrade changes it, so
// it finds what an earlier version trained on the same data. It is made from the search's Labels.
func (s *Search) Origin(labels *job.Data) string { return s.hash(labels, true) }

// hash covers what the model is handed and nothing else: not the test labels, other folds, the budget, a path or the
// version of traitfold. Stored results are filed under it, so what it gives for a version must never change.
func (s *Search) hash(d *job.Data, origin bool) string {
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
	var text []byte
	for _, in := range d.Inputs {
		text = append(text[:0], in.Sample+"\x00"+in.Participant+"\x00"+in.PartnerSample+"\x00"...)
		if digests := m.Feed.Digests(in.Sample); origin {
			text = append(text, digests.Origin...)
		} else {
			text = append(text, digests.Whole...)
		}
		h.Write(text)
	}
	for _, labels := range []job.Table{d.Train, d.Validation} {
		for _, row := range labels.Values {
			text = job.AppendRow(text[:0], row)
			h.Write(text)
		}
	}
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
