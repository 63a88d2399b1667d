// Package folds makes, reads and stores an experiment's folds.
package folds

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/audit"
	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/search"
	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/splits"
	"github.com/traitfold/traitfold/tabular"
)

// Keeper gives an experiment its folds, and stores them.
type Keeper struct {
	Spec   *spec.Experiment
	Study  *datasets.Study
	Tasks  []string
	Digest func(path string) (string, error) // of a recording, to keep copies of one together
	Renew  bool                              // make new folds, whatever is stored
	Mend   bool                              // go on with the first folds where their files are damaged, as they are to be stored
	Notes  []string                          // for the user
}

// Load returns the supplied folds, or the stored ones, or else new ones. It stores nothing.
func (k *Keeper) Load() ([]splits.Fold, error) {
	switch {
	case k.Spec.Split.File != "":
		folds, err := Read(k.Study, k.Spec.Resolve(k.Spec.Split.File))
		k.noteUnplaced(folds)
		return folds, err
	case k.Spec.Split.Given:
		return k.givenFold()
	case k.Renew:
		return k.makeFolds()
	}
	return k.storedFolds()
}

func (k *Keeper) makeFolds() ([]splits.Fold, error) { return k.repeat(nil, k.Spec.Seed) }

// repeat cuts or continues some sets of folds to the experiment's number of repeats. Each set has its own random
// source, so it does not depend on how many there are.
func (k *Keeper) repeat(folds []splits.Fold, seed int64) ([]splits.Fold, error) {
	size, repeats := k.Spec.Split.Folds, k.Spec.Split.Repeats
	if len(folds) >= size*repeats {
		return folds[:size*repeats], nil
	}
	if err := k.CheckHeadcount(); err != nil {
		return nil, err
	}
	together, err := audit.Duplicates(k.Study, k.Digest)
	if err != nil {
		return nil, err
	}
	options := k.splitOptions()
	options.Together = together
	people, samples, made := People(k.Study), k.Study.SplitSamples(), len(folds)/size
	more, errs := make([][]splits.Fold, repeats-made), make([]error, repeats-made)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range more {
		random := search.Random(seed, "folds")
		if number := made + i + 1; number > 1 {
			random = search.Random(seed, "folds", number)
		}
		group.Go(func() error {
			more[i], errs[i] = splits.Make(people, samples, options, random)
			return errs[i]
		})
	}
	if group.Wait() != nil {
		return nil, k.Spec.Errorf(spec.At{"split"}, "%w", cmp.Or(errs...))
	}
	return slices.Concat(folds, slices.Concat(more...)), nil
}

func (k *Keeper) splitOptions() splits.Options {
	return splits.Options{Folds: k.Spec.Split.Folds, Strict: k.Spec.Split.Partners == spec.Strict}
}

// CheckHeadcount refuses more folds than the study has people for.
func (k *Keeper) CheckHeadcount() error {
	if k.Spec.Split.Supplied() {
		return nil
	}
	people := map[string]bool{}
	for _, s := range k.Study.SplitSamples() {
		people[s.Participant] = true
	}
	if len(people) >= k.Spec.Split.Folds {
		return nil
	}
	return k.Spec.Errorf(spec.At{"split", "folds"}, "the study has %d people with labels, fewer than its %d folds; lower split.folds",
		len(people), k.Spec.Split.Folds)
}

func (k *Keeper) givenFold() ([]splits.Fold, error) {
	var fold splits.Fold
	unplaced := 0
	for _, s := range k.Study.Samples {
		if i := slices.Index(splits.PartNames[:], s.Split); s.Labels != nil && i >= 0 {
			*fold.Parts()[i] = append(*fold.Parts()[i], s.ID)
		} else if s.Labels != nil {
			unplaced++
		}
	}
	if len(fold.Train)+len(fold.Validation)+len(fold.Test) == 0 {
		return nil, k.Spec.Errorf(spec.At{"split", "given"}, "split.given needs a split column in the samples file, with train, validation or test")
	}
	if unplaced > 0 {
		k.Notes = append(k.Notes, fmt.Sprintf("%d samples have nothing in the split column, and are left out", unplaced))
	}
	return []splits.Fold{fold}, nil
}

// noteUnplaced names the labelled samples that supplied folds leave out altogether, as a file that was cut short does.
func (k *Keeper) noteUnplaced(folds []splits.Fold) {
	placed := map[string]bool{}
	for _, f := range folds {
		for _, id := range slices.Concat(f.Train, f.Validation, f.Test) {
			placed[id] = true
		}
	}
	var unplaced []string
	for _, s := range k.Study.SplitSamples() {
		if !placed[s.ID] && slices.Contains(k.Tasks, s.Task) {
			unplaced = append(unplaced, s.ID)
		}
	}
	if unplaced != nil {
		k.Notes = append(k.Notes, fmt.Sprintf("%s: in no fold, and so left out: %s", k.Spec.Split.File, tabular.List(unplaced)))
	}
}

// People returns the study's people, as package splits takes them. Where labels belong to clips, a person's
// traits are the mean of their clips'.
func People(study *datasets.Study) []splits.Person {
	traits := map[string][][]float64{}
	for _, s := range study.Samples {
		if s.Labels != nil && (study.Unit == job.PerSample || traits[s.Participant] == nil) {
			traits[s.Participant] = append(traits[s.Participant], s.Labels[aggregation.Trait])
		}
	}
	people := make([]splits.Person, len(study.Participants))
	for i, p := range study.Participants {
		people[i] = splits.Person{ID: p.ID, Age: p.Age, Gender: p.Gender, Target: traits[p.ID] != nil}
		if people[i].Target {
			people[i].Traits = aggregation.Collapse(aggregation.Mean, traits[p.ID])
		}
	}
	return people
}
