package experiments

import (
	"errors"
	"fmt"
	"slices"

	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/experiments/folds"
	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/splits"
)

// Dealer hands out the labels of the experiment's folds.
func (e *Experiment) Dealer() Dealer { return Dealer{e.Study, e.Folds, e.Spec.Seed, e.samples} }

// Repeats returns the folds, as a set for each repeat.
func (e *Experiment) Repeats() [][]splits.Fold {
	split := e.Spec.Split
	if split.Supplied() || len(e.Folds) != split.Folds*split.Repeats { // such as someone's folds, to score on
		return [][]splits.Fold{e.Folds}
	}
	return slices.Collect(slices.Chunk(e.Folds, split.Folds))
}

// FoldsCSV is the text of the folds file.
func (e *Experiment) FoldsCSV() []byte { return folds.CSV(e.Study, e.Folds) }

// UseFolds sets the folds, and refuses them if a task has nobody in one of their parts.
func (e *Experiment) UseFolds(all []splits.Fold) error {
	e.Folds, e.cleared = all, false
	var problems []error
	for _, task := range e.Tasks {
		for fold := 1; fold <= len(all); fold++ {
			p := e.Dealer().parts("", task, fold)
			if i := slices.IndexFunc(p[:], isEmpty); i >= 0 {
				way := "use fewer folds, or leave the task out of tasks"
				if e.Spec.Split.Supplied() {
					way = "every fold needs train, validation and test samples"
				}
				problems = append(problems, e.Spec.Errorf(spec.At{"split"}, "fold %d has no %s sample%s; %s",
					fold, splits.PartNames[i], datasets.InTask(" in ", task), way))
				break
			}
		}
	}
	return errors.Join(problems...)
}

// ScoreOnFolds sets someone's folds, to score their predictions on. These need no validation part.
func (e *Experiment) ScoreOnFolds(path string) (err error) {
	e.cleared = false
	if e.Folds, err = folds.ReadToAudit(e.Study, path); err != nil {
		return err
	}
	for _, task := range e.Tasks {
		for fold := 1; fold <= len(e.Folds); fold++ {
			for i, part := range e.Dealer().parts("", task, fold) {
				if isEmpty(part) && i != validation {
					return fmt.Errorf("%s: fold %d has no %s sample%s; add them, or leave the task out of tasks",
						path, fold, splits.PartNames[i], datasets.InTask(" in ", task))
				}
			}
		}
	}
	return nil
}

func isEmpty[S ~[]E, E any](s S) bool { return len(s) == 0 }
