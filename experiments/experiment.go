// Package experiments opens an experiment, plans its searches, and finds what is stored of them.
package experiments

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/audit"
	"github.com/traitfold/traitfold/datasets"
	"github.com/traitfold/traitfold/experiments/folds"
	"github.com/traitfold/traitfold/experiments/state"
	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/models/inputs"
	"github.com/traitfold/traitfold/spec"
	"github.com/traitfold/traitfold/splits"
)

// Experiment is an experiment file joined with its study and its folds.
type Experiment struct {
	Spec   *spec.Experiment
	Study  *datasets.Study
	Tasks  []string
	Levels []aggregation.Level // those that models are trained at
	Models []*Model            // the baseline, the file's models, then the controls
	Folds  []splits.Fold       // fold k is Folds[k-1]

	State  state.Folder
	Keeper *folds.Keeper // nil without a study
	Inputs *Inputs       // nil without a study

	samples map[string]*datasets.Sample
	cleared bool // whether the study and these folds have passed the audit, with no failure to accept
}

// Options say how an experiment is opened.
type Options struct {
	Recordings bool         // refuse a study with a missing recording that no run has seen; reading results needs none
	AnyCoding  bool         // let through answers that contradict their stated coding, for the audit to report
	NoFolds    bool         // leave the folds out
	Renew      bool         // make new folds, whatever is stored
	Weights    string       // the folder of pretrained files
	DryRun     bool         // download nothing
	Note       func(string) // told of downloads and licences; may be nil
}

// Open reads and checks an experiment file, its study and its folds, and reports every problem at once. Folds that
// are not stored yet are made in memory: only the Keeper writes them.
func Open(path string, options Options) (*Experiment, error) {
	file, err := spec.Load(path)
	if file == nil {
		return nil, err
	}
	problems := []error{err}
	var study *datasets.Study
	facts := sync.OnceValue(state.Of(file).Facts)
	if file.Data.Participants != "" {
		accepted := file.Data.Coding != "" && slices.Contains(file.Accept, audit.Coding)
		allow := datasets.Allow{NoRecordings: !options.Recordings, AnyCoding: options.AnyCoding || accepted}
		allow.Remembered = state.Of(file).Recordings()
		allow.Gone = func(sample, path string) bool { return facts()[features.FileFact(sample, path)] != "" }
		if study, err = datasets.LoadWith(file, allow); err != nil {
			study, problems = nil, append(problems, err)
		}
	}
	e, err := assemble(file, study, options, facts)
	if err := errors.Join(append(problems, err)...); err != nil {
		if e.Keeper != nil && !options.NoFolds {
			err = errors.Join(err, e.Keeper.CheckHeadcount())
		}
		return nil, err
	}
	if options.NoFolds {
		return e, nil
	}
	loaded, err := e.Keeper.Load()
	if err == nil {
		err = e.UseFolds(loaded)
	}
	if err != nil {
		return nil, err
	}
	return e, nil
}

// New joins an experiment file with its study, and leaves the folds to the caller: see UseFolds. Without a study
// it checks the models alone.
func New(file *spec.Experiment, study *datasets.Study, options Options) (*Experiment, error) {
	return assemble(file, study, options, sync.OnceValue(state.Of(file).Facts))
}

// assemble is New, with what earlier runs recorded of the inputs.
func assemble(file *spec.Experiment, study *datasets.Study, options Options, facts func() map[string]string) (
	*Experiment, error,
) {
	e := &Experiment{Spec: file, Study: study, State: state.Of(file)}
	var err error
	e.Models, err = resolveModels(file)
	err = errors.Join(err, checkInputs(file), audit.CheckAccept(file))
	if study == nil {
		return e, err
	}
	e.Inputs = newInputs(file, study, options, facts)
	e.samples = make(map[string]*datasets.Sample, len(study.Samples))
	for i := range study.Samples {
		e.samples[study.Samples[i].ID] = &study.Samples[i]
	}
	for _, level := range study.Levels {
		if picks(file.Levels, string(level)) {
			e.Levels = append(e.Levels, level)
		}
	}
	for _, task := range study.Tasks {
		names := func(name string) bool { spelt, _ := study.Task(name); return spelt == task }
		if len(file.Tasks) == 0 || slices.ContainsFunc(file.Tasks, names) {
			e.Tasks = append(e.Tasks, task)
		}
	}
	e.Keeper = &folds.Keeper{
		Spec: file, Study: study, Tasks: e.Tasks, Digest: e.Inputs.Source.Digest, Renew: options.Renew, Mend: options.Recordings,
	}
	controls, errControls := controlsOf(file, e.Models)
	e.Models = append(e.Models, controls...)
	return e, errors.Join(err, errControls, checkReferences(e))
}

// Notes are for the user, beyond the study's own. They take a look at every number of the features table.
func (e *Experiment) Notes() (notes []string) {
	if e.Study.Features != nil {
		notes = inputs.FindWild(*e.Study.Features).Warnings(e.Spec.Resolve(e.Spec.Data.Features))
	}
	return append(notes, e.Keeper.Notes...)
}

func containsFold(words []string, word string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return strings.EqualFold(w, word) })
}

func join(words []string) string { return strings.Join(words, ", ") }
