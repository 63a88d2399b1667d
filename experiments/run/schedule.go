package run

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/traitfold/traitfold/experiments"
	"github.com/traitfold/traitfold/results"
	"github.com/traitfold/traitfold/runners"
	"github.com/traitfold/traitfold/search"
)

// scheduler hands searches to a runner, and stores their trials as they finish.
type scheduler struct {
	experiment *experiments.Experiment
	options    Options
	runner     runners.Runner
	store      *results.Store
	runID      int64
	again      trialNumbers // the trial whose weights are to be made again

	mu       sync.Mutex // guards what follows
	summary  Summary
	problems map[*experiments.Search]error // why each could not go on
	meter    meter
	tally    trackRecord
	failed   chan struct{} // closed, and replaced, when a search ends with nothing but failures
}

func (c *scheduler) schedule(ctx context.Context, all, pending []*experiments.Search) error {
	c.meter, c.tally = newMeter(all, pending, c.runner.Slots()), newRecord(all)
	c.failed = make(chan struct{})
	if len(pending) > 0 {
		c.options.Progress(c.meter.progress())
	}
	group, ctx := errgroup.WithContext(ctx)
	slots := make(chan struct{}, c.runner.Slots())
	for _, s := range pending {
		slots <- struct{}{}
		free := sync.OnceFunc(func() { <-slots })
		group.Go(func() error {
			defer free()
			problem, err := errSkipped, ctx.Err()
			if err == nil && !c.hopeless(s) {
				problem, err = c.runSearch(ctx, s, free)
			}
			if err != nil {
				return err
			}
			c.mu.Lock()
			defer c.mu.Unlock()
			c.problems[s] = problem
			c.tally.add(s, problem)
			if !works(s) && !errors.Is(problem, errSkipped) {
				close(c.failed)
				c.failed = make(chan struct{})
			}
			c.meter.end(s)
			c.options.Progress(c.meter.progress())
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	c.summary.Failures = Failures(all, c.problems)
	return nil
}

func (c *scheduler) hopeless(s *experiments.Search) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return !works(s) && c.tally.hopeless(s)
}

// proven reports whether the model has worked in the search's task and level, so that no later search there hangs
// on how this one ended.
func (c *scheduler) proven(s *experiments.Search) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tally[scope{s.Model, s.Task, s.Trained}].worked
}

func (c *scheduler) nextFailure() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.failed
}

// runSearch returns a problem where this search could not go on, and an error where the whole run cannot.
// It may free its slot early, so that the next search trains while this one waits for the disk.
func (c *scheduler) runSearch(ctx context.Context, s *experiments.Search, free func()) (problem, err error) {
	f, problem := newFolder(c.experiment, s)
	if problem != nil {
		return problem, nil
	}
	f.inProcess = c.runner.InProcess(s.Model.Model, s.Environment.Device)
	if err := f.setUp(c.again[s]); err != nil {
		return nil, err
	}
	searching, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	ended := make(chan error, 1)
	go func() { ended <- f.run(searching, c.runner) }()

	reader := &search.Reader{Dir: f.dir}
	// With hundreds of searches on a cluster's file system, each is looked at less often.
	tick := time.NewTicker(time.Duration(max(8, c.runner.Slots())) * 30 * time.Millisecond)
	defer tick.Stop()
	for running := true; running; {
		failure := c.nextFailure()
		if c.hopeless(s) { // on a cluster, all of a model's searches are under way before one has failed
			cancel(runners.ErrAbandoned)
		}
		select {
		case problem = <-ended:
			running = false
			if problem == nil && c.proven(s) {
				free()
			}
		case <-tick.C:
		case <-failure:
		}
		if err = c.collect(f, reader); err != nil {
			cancel(err)
			if running {
				problem = <-ended
			}
			return problem, err
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if errors.Is(problem, syscall.ENOSPC) || errors.As(problem, new(runners.UnusableGPU)) {
		return nil, problem
	}
	if problem != nil && searching.Err() != nil {
		return errSkipped, nil
	}
	if problem == nil && !s.Trials.Ended(s.Model.Budget) {
		problem = fmt.Errorf("it ended after %d of %d trials", len(s.Trials), s.Model.Budget)
	}
	if problem != nil {
		return problem, nil // the folder stays, for the next run to go on in
	}
	return nil, f.tearDown()
}

// collect stores the trials that have appeared in a search's folder.
func (c *scheduler) collect(f *folder, reader *search.Reader) error {
	s := f.search
	records, err := reader.Next()
	if err != nil || len(records) == 0 {
		return err
	}
	if err := c.store.Import(c.runID, f.entry, f.data, records); err != nil {
		return err
	}
	before := s.Trials
	if err := s.Load(c.store); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range records {
		if n := r.Number; n > len(before) || before[n-1].Seconds != r.Seconds { // not one that an earlier run stored
			c.summary.Trained++
			c.meter.add(s, r.Trial)
		}
	}
	c.options.Progress(c.meter.progress())
	return nil
}
