// Package run does what is left of an experiment: it makes the inputs, hands searches to a runner, and stores their
// trials. Whatever it finds damaged or gone, it makes again.
package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/traitfold/traitfold/experiments"
	"github.com/traitfold/traitfold/experiments/state"
	"github.com/traitfold/traitfold/internal/seal"
	"github.com/traitfold/traitfold/models"
	"github.com/traitfold/traitfold/results"
	"github.com/traitfold/traitfold/runners"
)

// Options say what to run, where, and whom to tell.
type Options struct {
	Pick     experiments.Selection
	Settings runners.Settings
	Version  string // of the binary, for the record
	Note     func(string)
	Progress func(Progress)
}

// Summary is how a run went.
type Summary struct {
	Trained  int      // trials
	Failures []string // one for each search that failed or had a trial fail, and for each model that was stopped
}

// Run does what is left of the picked searches. Whatever it refuses, it refuses before it stores anything.
func Run(ctx context.Context, e *experiments.Experiment, o Options) (Summary, error) {
	searches, err := e.Identify(ctx, o.Pick, o.Settings, o.Note)
	if err != nil {
		return Summary{}, err
	}
	unlock, err := e.State.Lock(ctx)
	if err != nil {
		return Summary{}, err
	}
	defer unlock()
	if err := load(e.State, searches, o.Note); err != nil {
		return Summary{}, err
	}
	runner, err := runners.Open(ctx, o.Settings, e.Spec, o.Note)
	if err != nil {
		return Summary{}, err
	}
	c := &scheduler{experiment: e, options: o, runner: runner, problems: map[*experiments.Search]error{}}
	err = c.run(ctx, searches)
	return c.summary, errors.Join(err, runner.Close())
}

// load mends the database, and reads the searches' trials. It needs the lock.
func load(stored state.Folder, searches []*experiments.Search, note func(string)) error {
	store, kept, err := results.OpenMended(stored.Database())
	if err != nil {
		return err
	}
	defer store.Close()
	if kept != "" {
		note(fmt.Sprintf("%s was damaged; what was sound is kept, and the old file is now %s", stored.Database(), kept))
	}
	return experiments.InParallel(searches, func(s *experiments.Search) error { return s.Load(store) })
}

func (c *scheduler) run(ctx context.Context, all []*experiments.Search) (err error) {
	e := c.experiment
	if c.again, err = lostWeights(e.State, all, seal.Write); err != nil {
		return err
	}
	if len(c.again) > 0 {
		c.options.Note("the weights of " + countSearches(len(c.again)) + " are damaged or gone, and are trained again")
	}
	pending := slices.DeleteFunc(slices.Clone(all), func(s *experiments.Search) bool {
		_, err := os.Stat(e.State.Work(s.ID)) // a folder that is still there holds weights to keep
		return s.Left() == 0 && err != nil && c.again[s] == 0
	})
	if err := errors.Join(ready(ctx, c.runner, pending), ctx.Err()); err != nil {
		return err
	}
	if pending, err = c.supply(ctx, all, pending); err != nil {
		return err
	}
	network := func(s *experiments.Search) bool { return s.Model.Type().Network }
	if !models.SIMD() && slices.ContainsFunc(pending, network) {
		c.options.Note("this binary was built without SIMD, so the networks train several times slower; " +
			"build it with 'make build'")
	}
	if err := e.Keeper.Store(e.Folds); err != nil {
		return err
	}
	if c.store, err = results.Create(e.State.Database()); err != nil {
		return err
	}
	defer c.store.Close()
	if err := c.record(all, pending); err != nil {
		return err
	}
	return c.schedule(ctx, all, pending)
}

// ready has the runner prepare each model that is to train, in the environment that its ids were made for.
func ready(ctx context.Context, runner runners.Runner, pending []*experiments.Search) error {
	for i, s := range pending {
		if i > 0 && pending[i-1].Model == s.Model {
			continue
		}
		device, image, err := runner.Resolve(ctx, s.Model.Model)
		if err != nil {
			return err
		}
		if s.Environment != (results.Environment{Device: device, ImageID: image}) {
			return fmt.Errorf("model %s: its device or image changed as the run began; run again", s.Model.Name)
		}
	}
	return nil
}

// record stores where each model runs, the run's provenance, and what tables will need once the recordings are gone.
func (c *scheduler) record(all, pending []*experiments.Search) error {
	environments := map[string]results.Environment{}
	for _, s := range all {
		environments[s.Model.Name] = s.Environment
	}
	if err := c.store.SetEnvironments(environments); err != nil {
		return err
	}
	runs, err := c.store.Runs()
	if err == nil && (len(pending) > 0 || len(runs) == 0) {
		err = c.addRun(all)
	}
	if err != nil {
		return err
	}
	for _, in := range experiments.InputsOf(experiments.ModelsOf(all)) {
		in.Missing() // which makes it a fact
	}
	if err := c.experiment.State.KeepRecordings(c.experiment.Study.Listed); err != nil {
		return err
	}
	known, err := c.store.Facts()
	if err != nil {
		return err
	}
	facts := c.experiment.Inputs.Source.Facts()
	maps.DeleteFunc(facts, func(name, value string) bool { return value == "" || known[name] == value })
	return c.store.SetFacts(facts)
}

func (c *scheduler) addRun(searches []*experiments.Search) error {
	run, err := c.experiment.Provenance()
	if err != nil {
		return err
	}
	run.Started, run.Version = time.Now(), c.options.Version
	run.Machine = fmt.Sprintf("%s/%s, runner %s", runtime.GOOS, runtime.GOARCH, c.options.Settings.Runner)
	for _, in := range experiments.InputsOf(experiments.ModelsOf(searches)) {
		files, err := in.WeightsFiles()
		if err != nil {
			return err
		}
		for _, file := range files {
			read := results.Input{Role: results.Weights, Path: file.Model + ": " + file.Name, Hash: file.SHA256}
			if file.SHA256 != "" && !slices.Contains(run.Inputs, read) {
				run.Inputs = append(run.Inputs, read)
			}
		}
	}
	c.runID, err = c.store.AddRun(run, c.experiment.FoldsCSV())
	return err
}
