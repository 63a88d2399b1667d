package runners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/traitfold/traitfold/containers"
	"github.com/traitfold/traitfold/device"
	"github.com/traitfold/traitfold/internal/process"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/search"
)

// Work runs, one after another, tasks that a controller has prepared. It is all that a worker does, whether in a
// container or a Slurm job.
func Work(ctx context.Context, dirs []string) error {
	var errs []error
	for _, dir := range dirs {
		o, err := readOrder(dir)
		if err == nil {
			err = workAlone(ctx, dir, o)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		word := end{SlurmJob: o.SlurmJob, UnusableGPU: errors.As(err, new(UnusableGPU))}
		if err != nil {
			word.Error = err.Error()
		}
		if o.SlurmJob != "" {
			markProgress(o.SlurmJob)
		}
		errs = append(errs, err, writeWhole(dir, endFile, word))
	}
	return errors.Join(errs...)
}

// workAlone runs a task with what this process can find for itself.
func workAlone(ctx context.Context, dir string, o order) error {
	t, err := readTask(dir)
	if err != nil {
		return err
	}
	if t.device == job.CUDA && o.GPU == "" {
		if err := o.claimGPUs(ctx, t.program); err != nil {
			node, _ := os.Hostname()
			return UnusableGPU(fmt.Sprintf("%s, on node %s: %v", t.program, node, err))
		}
	}
	var engine containers.Engine
	if o.Image != "" {
		if engine, err = containers.FindApptainer(); err != nil {
			return err
		}
	}
	return work(ctx, t, o, engine)
}

// work runs a task in this process.
func work(ctx context.Context, t task, o order, engine containers.Engine) error {
	// A worker of a killed run may still be at it. Where the file system has no locks, the attempt folders keep the
	// two apart all the same.
	lock := process.NewLock(filepath.Join(t.dir, lockFile))
	if locked, _ := lock.TryLockContext(ctx, 200*time.Millisecond); locked {
		defer lock.Close()
	}
	if t.batch != nil {
		return extract(ctx, t, o, engine)
	}
	if t.data == nil {
		var err error
		if t.data, err = t.plan.ReadData(t.dir); err != nil {
			return err
		}
	}
	return tune(ctx, t, o, engine)
}

// tune runs a search's loop.
func tune(ctx context.Context, t task, o order, engine containers.Engine) error {
	ctx, halt := context.WithCancelCause(ctx)
	defer halt(nil)
	loop := trainer{task: t, order: o, halt: halt}
	if t.program.isCommand() {
		c := command{program: t.program, home: t.home, order: o, engine: engine}
		mirrors := filepath.Join(t.dir, mirrorsDir)
		defer os.RemoveAll(mirrors)
		if err := c.show(t.plan.Recordings, mirrors); err != nil {
			return err
		}
		loop.fit = func(ctx context.Context, a search.Attempt) (search.Outcome, error) {
			return c.fit(ctx, a, filepath.Join(t.dir, search.DataDir))
		}
	} else {
		model := &builtIn{kind: t.program.Kind}
		defer model.close()
		loop.fit = model.fit
	}
	if err := search.Run(ctx, t.dir, t.plan, t.data, loop); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

// trainer adds to a model's fit what holds for every trial.
type trainer struct {
	task  task
	order order
	fit   func(context.Context, search.Attempt) (search.Outcome, error)
	halt  func(error) // ends the search and leaves no record of this trial, for a fault that is not the model's
}

func (t trainer) Train(ctx context.Context, a search.Attempt) (search.Outcome, error) {
	if limit := t.order.TimeLimit; limit > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("was stopped at the time limit of %s; if it needs longer, raise --time-limit", limit))
		defer cancel()
	}
	if err := t.sound(); err != nil {
		return search.Outcome{}, err
	}
	outcome, err := t.fit(ctx, a)
	outcome.Device, outcome.ImageID = t.task.device, t.order.ImageID
	if t.order.GPUName != "" {
		outcome.Device += " (" + t.order.GPUName + ")"
	}
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
		err = fmt.Errorf("the model %w", context.Cause(ctx))
	}
	if errors.Is(err, device.ErrWrongNumbers) {
		t.halt(err)
	}
	err = cmp.Or(t.sound(), err)
	if err == nil && t.order.SlurmJob != "" {
		markProgress(t.order.SlurmJob)
	}
	return outcome, err
}

// minFreeBytes is the room below which a disk counts as full.
const minFreeBytes = 256 << 10

// sound halts the search if a trial's outcome could not be trusted.
func (t trainer) sound() error {
	err := t.order.sound(t.task)
	if err != nil {
		t.halt(err)
	}
	return err
}

// sound says why what a program writes could not be trusted. On a full disk, a careless one may even succeed, with its
// last number cut short.
func (o order) sound(t task) error {
	var disk syscall.Statfs_t
	if syscall.Statfs(t.dir, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < minFreeBytes {
		return fmt.Errorf("%s: %w; free some, and run again to carry on", t.dir, syscall.ENOSPC)
	}
	return o.Code.unchanged(t.home)
}

// markProgress leaves word that a Slurm job got something done, so that another is worth submitting if it is cut off.
func markProgress(slurmJob string) {
	_ = os.WriteFile(filepath.Join(slurmJob, progressFile), nil, 0o666)
}
