package search

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/search/bayes"
)

// Trainer runs the trials of one search.
type Trainer interface {
	// Train runs a trial. An error makes the trial a failed one, unless ctx has ended.
	Train(ctx context.Context, a Attempt) (Outcome, error)
}

// Attempt is one try at a trial.
type Attempt struct {
	Spec job.Spec
	Data *job.Data // the same for every trial of the search
	Dir  string    // a fresh, empty folder
}

// Outcome is what a trial made.
type Outcome struct {
	Predictions job.Table // for Data.Wanted() and Data.Targets(), in their order
	Out         string    // the folder that the model wrote into: the attempt's own, or one within it
	Epochs      string    // the model's history.jsonl
	Device      string    // the one really used
	ImageID     string    // of the container, if any
}

// Run works through the search in dir until its budget is spent. It passes over trials that are stored or already
// in the folder, except failed ones. An error means that the search could not go on, not that a trial failed.
func Run(ctx context.Context, dir string, plan Plan, data *job.Data, trainer Trainer) error {
	known, err := resume(dir)
	if err != nil {
		return err
	}
	known = append(known, plan.Earlier...)

	if err := trainAgain(ctx, dir, plan, data, trainer); err != nil {
		return err
	}
	history := History{}.extend(known, plan.Trials)
	for !history.Ended(plan.Trials) {
		next := Trial{Number: len(history) + 1, Basis: history.basis()}
		next.Params = plan.Model.Params.With(bayes.Propose(plan.Model.Search, observations(history), uint64(plan.Seed)))
		next.Seed = Seed(plan.Seed, next.Number)
		tried, err := attempt(ctx, dir, plan, data, next, trainer)
		if err != nil {
			return err
		}
		before, _ := history.Best()
		history = append(history, tried.Trial)
		kept := history.Contenders()
		if err := commit(dir, tried, kept.Has(tried.Number)); err != nil {
			return err
		}
		if kept.Has(tried.Number) && !kept.Has(before.Number) {
			if err := os.RemoveAll(OutDir(dir, before.Number)); err != nil {
				return err
			}
		}
		history = history.extend(known, plan.Trials)
	}
	return nil
}

// trainAgain makes the weights of a stored trial once more. What the trial predicted stays as it was stored.
func trainAgain(ctx context.Context, dir string, plan Plan, data *job.Data, trainer Trainer) error {
	if !lacksWeights(dir, plan) {
		return nil
	}
	tried, err := attempt(ctx, dir, plan, data, plan.Earlier[plan.Again-1], trainer)
	if err != nil {
		return err
	}
	if tried.Status != Done {
		return fmt.Errorf("trial %d was trained again for its weights, and %s: %s", plan.Again, tried.Status, tried.Message)
	}
	return os.Rename(tried.out, OutDir(dir, plan.Again))
}

func lacksWeights(dir string, plan Plan) bool {
	if plan.Again == 0 {
		return false
	}
	_, err := os.Stat(OutDir(dir, plan.Again))
	return err != nil
}

// Complete reports whether Run would find nothing to do in dir.
func Complete(dir string, plan Plan) bool {
	known, err := finished(dir)
	history := History{}.extend(append(known, plan.Earlier...), plan.Trials)
	return err == nil && !lacksWeights(dir, plan) && history.Ended(plan.Trials)
}

// extend adds the known trials that come next, up to the budget. A failed one is left to be tried again.
func (h History) extend(known []Trial, budget int) History {
	for !h.Ended(budget) {
		i := slices.IndexFunc(known, func(t Trial) bool { return t.Status != Failed && h.follows(t) })
		if i < 0 {
			break
		}
		h = append(h, known[i])
	}
	return h
}

// resume clears what an interrupted search left half done, and returns the trials that it finished.
func resume(dir string) ([]Trial, error) {
	attempts, err := list(dir, attemptPrefix)
	if err != nil {
		return nil, err
	}
	for _, path := range attempts {
		_ = os.RemoveAll(path) // a dying model may still be writing there; no later attempt shares the folder
	}
	return finished(dir)
}

func finished(dir string) ([]Trial, error) {
	records, err := (&Reader{Dir: dir}).Next()
	var trials []Trial
	for _, record := range records {
		trials = append(trials, record.Trial)
	}
	return trials, err
}

// attempted is a trial that has run, and is not yet committed.
type attempted struct {
	Record
	folder, out string
}

// attempt runs a trial, of which the number, basis, parameters and seed are set, in a fresh folder within dir.
func attempt(ctx context.Context, dir string, plan Plan, data *job.Data, t Trial, trainer Trainer) (attempted, error) {
	if err := ctx.Err(); err != nil {
		return attempted{}, err
	}
	t = Trial{Number: t.Number, Basis: t.Basis, Status: Running, Params: t.Params, Seed: t.Seed, Device: plan.Device}
	folder, err := newAttempt(dir, t)
	if err != nil {
		return attempted{}, err
	}
	order := job.Spec{
		Version: job.Version, Mode: job.Fit, Task: plan.Task, Level: plan.Level, Fold: plan.Fold, Trial: t.Number,
		Seed: t.Seed, Device: plan.Device, Params: t.Params, Targets: data.Targets(), Unit: plan.Unit,
		SearchSeed: plan.Seed,
	}
	start := time.Now()
	outcome, err := trainer.Train(ctx, Attempt{Spec: order, Data: data, Dir: folder})
	if err != nil && ctx.Err() != nil {
		_ = os.RemoveAll(folder) // or else the next run does
		return attempted{}, ctx.Err()
	}
	t.Seconds, t.Device, t.ImageID = time.Since(start).Seconds(), outcome.Device, outcome.ImageID
	record := Record{Trial: t, Epochs: outcome.Epochs}
	record.judge(data, outcome.Predictions, err)
	return attempted{record, folder, outcome.Out}, nil
}

// judge sets the status, and takes the loss from the predictions: no model reports its own.
func (r *Record) judge(data *job.Data, predicted job.Table, err error) {
	asked := slices.Equal(predicted.Samples, data.Wanted()) && slices.Equal(predicted.Columns, data.Targets())
	if err == nil && !asked {
		err = errors.New("the model predicted other samples or targets than it was asked for")
	}
	if err != nil {
		r.Status, r.Message = Failed, err.Error()
		return
	}
	loss := data.Loss(predicted.Values)
	diverged := func(row []float64) bool { return slices.ContainsFunc(row, notFinite) }
	if notFinite(loss) || slices.ContainsFunc(predicted.Values, diverged) {
		r.Status, r.Message = Diverged, "its predictions are not all finite"
		return
	}
	r.Status, r.Loss, r.Predictions = Done, loss, Pack(predicted.Values)
}

func notFinite(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }

func observations(history History) []bayes.Observation {
	outcomes := map[Status]bayes.Outcome{Done: bayes.Done, Diverged: bayes.Diverged, Failed: bayes.Failed}
	seen := make([]bayes.Observation, len(history))
	for i, t := range history {
		seen[i] = bayes.Observation{Params: t.Params, Loss: t.Loss, Outcome: outcomes[t.Status]}
	}
	return seen
}
