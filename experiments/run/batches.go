package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/internal/english"
	"github.com/traitfold/traitfold/internal/lists"
	"github.com/traitfold/traitfold/runners"
)

// patience is how many batches may fail before any has finished a sample. It is also how many failures are shown.
const patience = 3

// sweep removes the folders of earlier runs' batches, and returns those that a Slurm job is still at work in.
func (x extraction) sweep() (going []features.Batch) {
	folders, _ := os.ReadDir(x.dir) // there is none before the first batch
	for _, folder := range folders {
		dir := filepath.Join(x.dir, folder.Name())
		if b, err := runners.ReadBatch(dir); err == nil && x.runner.Going(dir) {
			going = append(going, b)
		} else {
			_ = os.RemoveAll(dir) // nothing reads what stays, and the next run tries again
		}
	}
	return going
}

// inBatches has the runner work off an input's backlog. It adopts those of the batches still going that are of use.
func (x extraction) inBatches(ctx context.Context, in *features.Input, share runners.Share) error {
	var batches []features.Batch
	for _, b := range x.going {
		if in.Awaits(b) {
			batches = append(batches, b)
		}
	}
	fresh, err := in.Batches(ctx, share.AtOnce, share.Threads, batches)
	if err != nil {
		return err
	}
	for _, b := range fresh {
		if err := runners.WriteBatch(filepath.Join(x.dir, b.Name), b, share); err != nil {
			return err
		}
	}
	err = x.runBatches(ctx, in, append(batches, fresh...), share.AtOnce)
	in.Collect()
	if left := in.Backlog().Samples; err == nil && left > 0 {
		return fmt.Errorf("input %s: %s did not reach the feature cache; check that it is at the same path wherever "+
			"the work runs, and run again", in.Spec.Name, english.Count(left, "sample", "samples"))
	}
	return err
}

// runBatches goes on past a batch that fails, unless all do.
func (x extraction) runBatches(ctx context.Context, in *features.Input, batches []features.Batch, atOnce int) error {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	tally := newTally(in, batches, x.options.Progress)
	var mu sync.Mutex // guards tally and failures
	var failures []error
	var group errgroup.Group
	group.SetLimit(atOnce)
	for _, b := range batches {
		group.Go(func() error {
			if running.Err() != nil {
				return nil
			}
			err := x.runBatch(running, b, func(done int) {
				mu.Lock()
				defer mu.Unlock()
				tally.set(b, done)
			})
			mu.Lock()
			defer mu.Unlock()
			if err != nil && running.Err() == nil {
				failures = append(failures, err)
			}
			if errors.As(err, new(runners.UnusableGPU)) || len(failures) >= patience && tally.done == 0 {
				stop(runners.ErrAbandoned)
			}
			return nil
		})
	}
	if err := errors.Join(group.Wait(), ctx.Err()); err != nil {
		return err
	}
	failures = lists.DistinctErrors(failures)
	if more := len(failures) - patience; more > 0 {
		rest := fmt.Errorf("and %s failed", english.Count(more, "more batch", "more batches"))
		failures = append(failures[:patience], rest)
	}
	return errors.Join(failures...)
}

// runBatch reports now and then how many samples are done. A batch that fails keeps its folder until the next run.
func (x extraction) runBatch(ctx context.Context, b features.Batch, report func(done int)) error {
	dir := filepath.Join(x.dir, b.Name)
	ended := make(chan error)
	go func() { ended <- x.runner.Run(ctx, dir) }()
	for tick := time.Tick(time.Second); ; {
		select {
		case <-tick:
			report(runners.Extracted(dir))
		case err := <-ended:
			if err != nil {
				report(runners.Extracted(dir))
				return err
			}
			report(b.Size)
			_ = os.RemoveAll(dir) // as in sweep
			return nil
		}
	}
}

// tally adds up the samples that some batches have done.
type tally struct {
	done    int
	byBatch map[string]int
	count   func(samples int)
}

func newTally(in *features.Input, batches []features.Batch, show func(Progress)) *tally {
	total := 0
	for _, b := range batches {
		total += b.Size
	}
	return &tally{byBatch: map[string]int{}, count: newCounter(in, total, show).add}
}

func (t *tally) set(b features.Batch, done int) {
	if more := min(done, b.Size) - t.byBatch[b.Name]; more > 0 {
		t.byBatch[b.Name] += more
		t.done += more
		t.count(more)
	}
}
