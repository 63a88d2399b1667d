package experiments

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/results"
	"github.com/traitfold/traitfold/runners"
	"github.com/traitfold/traitfold/spec"
)

// Plan returns the picked searches as a run would find them. It trains and stores nothing.
func (e *Experiment) Plan(ctx context.Context, pick Selection, settings runners.Settings, note func(string)) ([]*Search, error) {
	searches, err := e.Identify(ctx, pick, settings, note)
	if err != nil {
		return nil, err
	}
	store, err := results.OpenSound(e.State.Database())
	if err != nil {
		return nil, err
	}
	defer store.Close()
	return searches, InParallel(searches, func(s *Search) error { return s.Load(store) })
}

// Identify is Plan without the stored trials.
func (e *Experiment) Identify(ctx context.Context, pick Selection, settings runners.Settings, note func(string)) (
	[]*Search, error,
) {
	cleared, err := e.Subject().Gate(note)
	if err != nil {
		return nil, err
	}
	e.cleared = cleared
	searches := e.Picked(pick)
	environments := map[*Model]results.Environment{}
	var problems []error
	for _, m := range ModelsOf(searches) {
		device, image, err := runners.Resolve(ctx, settings, e.Spec, m.Model)
		environments[m] = results.Environment{Device: device, ImageID: image}
		problems = append(problems, err, e.Inputs.Prepare(ctx, m))
	}
	if err := JoinDistinct(problems); err != nil {
		return nil, err
	}
	for _, s := range searches {
		s.Environment = environments[s.Model]
	}
	return searches, e.identify(searches, func(s *Search, labels *job.Data) error { return checkLabels(e.Spec, s, labels) })
}

// checkLabels refuses a search that would have nothing to learn a target from.
func checkLabels(file *spec.Experiment, s *Search, d *job.Data) error {
	for j, target := range d.Targets() {
		if !slices.ContainsFunc(d.Train.Values, func(row []float64) bool { return !math.IsNaN(row[j]) }) {
			return file.Errorf(spec.At{"levels"}, "nobody in a fold's training part has a label for %s%s; "+
				"supply the missing answers, or leave the %s level out of levels",
				target, datasets.InTask(" in ", s.Task), s.Trained)
		}
	}
	return nil
}

// Provenance describes the experiment file, the folds and the study's tables as they now are.
func (e *Experiment) Provenance() (results.Run, error) {
	run := results.Run{Experiment: string(e.Spec.Source), FoldsHash: fmt.Sprintf("%x", sha256.Sum256(e.FoldsCSV()))}
	for _, file := range e.Study.Files {
		hash, err := e.Inputs.Source.Digest(file.Path)
		if err != nil {
			return run, err
		}
		run.Inputs = append(run.Inputs, results.Input{Role: file.Role, Path: filepath.Base(file.Path), Hash: hash})
	}
	return run, nil
}

// JoinDistinct joins errors, and says each only once.
func JoinDistinct(problems []error) error { return errors.Join(lists.DistinctErrors(problems)...) }
