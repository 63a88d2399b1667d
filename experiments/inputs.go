package experiments

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/features/weights"
	"github.com/traitfold/traitfold/internal/english"
	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/models"
	"github.com/traitfold/traitfold/runners"
	"github.com/traitfold/traitfold/spec"
)

// Inputs opens an experiment's inputs, each once however many models read it.
type Inputs struct {
	Source *features.Source

	file   *spec.Experiment
	opened map[string]*features.Input // by their declarations, as JSON
	feeds  []madeFeed
	facts  func() map[string]string // that earlier runs recorded
}

func newInputs(file *spec.Experiment, study *datasets.Study, options Options, facts func() map[string]string) *Inputs {
	all := &Inputs{file: file, opened: map[string]*features.Input{}, facts: facts}
	all.Source = &features.Source{
		Samples: study.Samples, People: study.Participants, Table: study.Features, Spectral: file.Spectral, Home: file.Dir(),
		Cache:    features.OpenCache(file.CacheDir()),
		Weights:  weights.Resolver{Folder: options.Weights, Note: options.Note},
		Download: options.Recordings && !options.DryRun,
		Recall:   func(name string) string { return all.facts()[name] },
		Program: func(ctx context.Context, in spec.Input) (string, error) {
			return all.programID(ctx, in, options.Recordings)
		},
	}
	return all
}

// checkInputs applies the rules on the file's inputs that need the kinds, and not the study.
func checkInputs(file *spec.Experiment) error {
	var problems []error
	for _, name := range file.InputNames() {
		in, at := file.Inputs[name], spec.At{"inputs", name}
		kind := features.Lookup(in.Kind)
		switch {
		case kind == nil:
			problems = append(problems, file.Errorf(append(at, "kind"), "input %s: unknown kind %q; use one of %s",
				name, in.Kind, join(features.KindNames())))
			continue
		case name != in.Kind && features.Lookup(name) != nil:
			problems = append(problems, file.Errorf(at, "%s is the name of another kind of input; give this one another", name))
		}
		for _, param := range sortedKeys(in.Params) {
			if err := kind.CheckParam(param, in.Params[param]); err != nil {
				problems = append(problems, file.Errorf(append(at, param), "input %s: %w", name, err))
			}
		}
	}
	return errors.Join(problems...)
}

// checkReads refuses inputs that a model names, and that do not exist or that it cannot read.
func checkReads(file *spec.Experiment, m *Model) error {
	var problems []error
	for i, name := range m.Inputs {
		at := slices.Concat(m.at, spec.At{"inputs", i})
		_, declared := file.Inputs[name]
		kind := features.Lookup(file.Input(name).Kind)
		switch {
		case !declared && (kind == nil || name == spec.Command):
			problems = append(problems, file.Errorf(at, "model %s: %w", m.Name, noSuchInput(file, name)))
		case kind == nil: // checkInputs says so
		case m.makesOwnInputs() && kind.Form == features.Text:
		case m.makesOwnInputs():
			return file.Errorf(at, "model %s makes its own inputs; choose them under params, with branches", m.Name)
		default:
			if _, ok := kind.Form.As(m.kind.Reads); !ok {
				problems = append(problems, file.Errorf(at, "model %s cannot read %s, which gives %s: it reads %s",
					m.Name, name, kind.Form, english.And(m.kind.Reads)))
			}
		}
	}
	return errors.Join(problems...)
}

func (m *Model) makesOwnInputs() bool {
	return slices.Equal(m.kind.Reads, []features.Form{features.Clips})
}

func noSuchInput(file *spec.Experiment, name string) error {
	known := slices.DeleteFunc(features.KindNames(), func(kind string) bool { return kind == spec.Command })
	known = slices.Compact(slices.Sorted(slices.Values(append(known, file.InputNames()...))))
	return fmt.Errorf("there is no input %q; declare it under inputs, or use one of %s", name, join(known))
}

// Named opens the input of a name, as a model's inputs would give it.
func (all *Inputs) Named(ctx context.Context, name string) (*features.Input, error) {
	in := all.file.Input(name)
	if features.Lookup(in.Kind) == nil || in.Kind == spec.Command && in.Command == nil {
		return nil, noSuchInput(all.file, name)
	}
	if !features.Transcribes(in) {
		in = all.heard([]spec.Input{in})[0]
	}
	if lacks := all.Source.Lacks(in); lacks != "" {
		return nil, fmt.Errorf("input %s needs %s", name, lacks)
	}
	return all.open(ctx, in)
}

func (all *Inputs) open(ctx context.Context, declared spec.Input) (*features.Input, error) {
	text, err := json.Marshal(declared)
	if err != nil || all.opened[string(text)] != nil {
		return all.opened[string(text)], err
	}
	in, err := features.Open(ctx, all.Source, declared)
	if err == nil {
		all.opened[string(text)] = in
	}
	return in, err
}

// of returns what a model reads.
func (all *Inputs) of(m *Model) []spec.Input {
	if !m.makesOwnInputs() || m.Inputs == nil {
		return all.heard(all.listed(m))
	}
	transcriber := all.file.Input(m.Inputs[0]) // which is all that such a model can name
	return features.Heard(m.kind.Inputs(all.Source, m.Params), &transcriber, spec.Input{})
}

// heard gives some inputs the experiment's transcriber, unless they list another.
func (all *Inputs) heard(listed []spec.Input) []spec.Input {
	return features.Heard(listed, all.transcriber(), all.file.Input(features.TextEncoder))
}

// transcriber returns the one that the file declares or a model lists, or nil. Of several, the kind's own name counts.
func (all *Inputs) transcriber() (found *spec.Input) {
	names := all.file.InputNames()
	for _, m := range all.file.Models {
		names = append(names, m.Inputs...)
	}
	for _, name := range names {
		if in := all.file.Input(name); features.Transcribes(in) && (found == nil || in.Name == in.Kind) {
			found = &in
		}
	}
	return found
}

// listed returns the inputs that a model names, or else its kind's default.
func (all *Inputs) listed(m *Model) []spec.Input {
	var inputs []spec.Input
	for _, name := range m.Inputs {
		inputs = append(inputs, all.file.Input(name))
	}
	if inputs == nil && m.kind.ReadsDefaults {
		inputs = all.defaults(m.kind.Reads)
	}
	if inputs == nil && m.kind.Inputs != nil {
		return m.kind.Inputs(all.Source, m.Params)
	}
	return inputs
}

// defaults returns the default inputs that come in some forms.
func (all *Inputs) defaults(reads []features.Form) (inputs []spec.Input) {
	for _, in := range features.Defaults(all.Source, lists.Map(all.file.InputNames(), all.file.Input)) {
		if _, readable := features.Lookup(in.Kind).Form.As(reads); readable {
			inputs = append(inputs, in)
		}
	}
	return inputs
}

// Prepare sets a model's Feed, and hashes its code. It extracts nothing.
func (all *Inputs) Prepare(ctx context.Context, m *Model) error {
	if m.Feed != nil {
		return nil
	}
	if m.Kind == spec.Command {
		code, err := runners.ReadCode(all.file, m.Model)
		if err != nil {
			return err
		}
		m.code = code.Files
	}
	var inputs []*features.Input
	for _, declared := range all.of(m) {
		if err := all.suits(m, declared); err != nil {
			return err
		}
		in, err := all.open(ctx, declared)
		if err != nil {
			return err
		}
		inputs = append(inputs, in)
	}
	m.Feed = all.feed(inputs, m.kind.Reads)
	usual := &Model{kind: m.kind, Model: spec.Model{Params: m.Params}}
	m.ownInputs = m.kind.ReadsDefaults || m.Inputs != nil && !m.StandsAlone() && !sameInputs(all.of(m), all.of(usual))
	return nil
}

// feed returns one feed for all the models that read the same, so that its samples are hashed once.
func (all *Inputs) feed(inputs []*features.Input, reads []features.Form) *features.Feed {
	for _, made := range all.feeds {
		if slices.Equal(made.Inputs, inputs) && slices.Equal(made.reads, reads) {
			return made.Feed
		}
	}
	made := madeFeed{features.NewFeed(inputs, reads), reads}
	all.feeds = append(all.feeds, made)
	return made.Feed
}

type madeFeed struct {
	*features.Feed
	reads []features.Form
}

func sameInputs(a, b []spec.Input) bool {
	same := func(a, b spec.Input) bool { return a.Name == b.Name && len(a.Params)+len(b.Params) == 0 }
	return slices.EqualFunc(a, b, same)
}

// suits refuses an input that the study cannot feed, or whose settings a model would tune.
func (all *Inputs) suits(m *Model, in spec.Input) error {
	for _, name := range m.Search.Names() {
		if _, decides := in.Params[name]; decides && !slices.Contains(m.Inputs, in.Name) {
			return all.file.Errorf(append(m.at, "search", name),
				"model %s: %s decides the features, so it cannot be tuned; add a model for each value, and set it under params", m.Name, name)
		}
	}
	lacks := all.Source.Lacks(in)
	switch {
	case lacks == "":
		return nil
	case m.Inputs != nil && !m.StandsAlone():
		return all.file.Errorf(append(m.at, "inputs"), "model %s reads %s, which needs %s", m.Name, in.Name, lacks)
	}
	return all.file.Errorf(m.at, "model %s needs %s", m.Name, lacks)
}

// Used opens all that some models read and all that the file declares, and returns those that are no tables.
func (all *Inputs) Used(ctx context.Context, of []*Model) ([]*features.Input, error) {
	var problems []error
	for _, m := range of {
		problems = append(problems, all.Prepare(ctx, m))
	}
	inputs := InputsOf(of)
	for _, name := range all.file.InputNames() {
		in, err := all.Named(ctx, name)
		problems = append(problems, err)
		if err == nil {
			inputs = features.WithTranscribers(append(inputs, in))
		}
	}
	return slices.DeleteFunc(inputs, func(in *features.Input) bool { return in.Table != nil }), JoinDistinct(problems)
}

// Wanted is Used, or if that is nothing, what a user's own model would get: so a study's files can be checked before
// any model is chosen.
func (all *Inputs) Wanted(ctx context.Context, of []*Model) ([]*features.Input, error) {
	inputs, err := all.Used(ctx, of)
	if err != nil || len(inputs) > 0 {
		return inputs, err
	}
	return all.Used(ctx, []*Model{{kind: models.Command}})
}

// InputsOf lists the inputs of those models that have been prepared, each once, in an order that they can be made in.
func InputsOf(of []*Model) []*features.Input {
	var inputs []*features.Input
	for _, m := range of {
		if m.Feed != nil {
			inputs = append(inputs, m.Feed.Inputs...)
		}
	}
	return features.WithTranscribers(inputs)
}

// previewed is how many samples a preview draws, unless the user names some.
const previewed = 12

// Preview draws what an input finds in the named samples' videos, or else in a few from across the study. The input is
// the first of the models' that can draw. It returns the pictures' paths, even if some failed.
func (all *Inputs) Preview(ctx context.Context, of []*Model, ids []string, dir string) ([]string, error) {
	filmed := slices.DeleteFunc(slices.Clone(all.Source.Samples), func(s datasets.Sample) bool { return s.Video == "" })
	var chosen []datasets.Sample
	var problems []error
	for _, id := range ids {
		if i := slices.IndexFunc(filmed, func(s datasets.Sample) bool { return s.ID == id }); i >= 0 {
			chosen = append(chosen, filmed[i])
		} else {
			problems = append(problems, fmt.Errorf("the study has no sample %q with a video", id))
		}
	}
	for i, n := 0, min(previewed, len(filmed)); i < n && len(ids) == 0; i++ {
		chosen = append(chosen, filmed[i*len(filmed)/n])
	}
	if len(filmed)+len(ids) == 0 {
		problems = append(problems, errors.New("there is nothing to preview: the samples file has no video column"))
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	var candidates []spec.Input
	for _, m := range of {
		candidates = append(candidates, all.of(m)...)
	}
	for _, name := range features.KindNames() {
		candidates = append(candidates, all.file.Input(name))
	}
	draws := func(in spec.Input) bool { return features.Lookup(in.Kind).Preview != nil }
	in := candidates[slices.IndexFunc(candidates, draws)]
	return features.Lookup(in.Kind).Preview(ctx, all.Source, in, chosen, dir)
}
