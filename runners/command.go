package runners

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/traitfold/traitfold/containers"
	"github.com/traitfold/traitfold/internal/process"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/search"
)

// commandEnv is the same under every runner, since the number of threads and Python's hash seed change results.
var commandEnv = []string{
	"OMP_NUM_THREADS=1", "MKL_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1",
	"PYTHONHASHSEED=0", "PYTHONUNBUFFERED=1", "PYTHONDONTWRITEBYTECODE=1",
}

// workingFolder returns a container's working folder, deep enough for paths such as "../lib" to mean the same
// inside as out. It is not the experiment's own path, where the job folder would show in it.
func workingFolder(named []string) string {
	depth := 0
	for _, path := range named {
		depth = max(depth, strings.Count(path, ".."))
	}
	return strings.Repeat("/traitfold", depth+1) + "/work"
}

// command starts a user's program: once a trial, or once a batch.
type command struct {
	program    program
	home       string
	order      order
	engine     containers.Engine // nil: on this machine
	inputs     []string          // what a container sees beside its job folder, its code and the recordings
	recordings containers.View
}

// mirrorsDir is where a job's recordings are linked to, if they lie among other files.
const mirrorsDir = "recordings"

// show lets the command read some recordings. The caller removes mirrors; if that is "", none are made.
func (c *command) show(recordings []string, mirrors string) (err error) {
	if c.engine == nil {
		return nil
	}
	if err := os.RemoveAll(mirrors); err != nil {
		return err
	}
	c.recordings, err = containers.Show(recordings, mirrors)
	return err
}

// What a command's attempt has in its folder.
const (
	jobDir  = "job"
	logFile = "log.txt"
)

// maxEpochsBytes limits the history.jsonl that is kept with a trial.
const maxEpochsBytes = 4 << 20

// layOut makes an attempt's job folder, with job.json and an empty out, and has fill add the data.
func layOut(a search.Attempt, fill func(dir string) error) error {
	dir := filepath.Join(a.Dir, jobDir)
	if err := os.MkdirAll(filepath.Join(dir, job.OutDir), 0o777); err != nil {
		return err
	}
	return errors.Join(a.Spec.Write(dir), fill(dir))
}

// fit runs a trial on the data in a search's data folder.
func (c command) fit(ctx context.Context, a search.Attempt, data string) (search.Outcome, error) {
	// Copies, so that a model which edits its inputs cannot reach the next trial.
	err := layOut(a, func(dir string) error {
		for _, name := range []string{job.InputsFile, job.FeaturesFile, job.TrainFile, job.ValidationFile, job.TestFile} {
			err := copyFile(filepath.Join(data, name), filepath.Join(dir, name), 0o666)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return search.Outcome{}, err
	}
	c.inputs = []string{data}
	predicted, err := c.predictions(ctx, a)
	dir := filepath.Join(a.Dir, jobDir)
	epochs, _ := job.ReadOutput(dir, job.HistoryFile, maxEpochsBytes) // a model need write none
	return search.Outcome{Predictions: predicted, Out: filepath.Join(dir, job.OutDir), Epochs: string(epochs)}, err
}

// predictions runs a model on an attempt that is laid out, and reads what it predicts.
func (c command) predictions(ctx context.Context, a search.Attempt) (predicted job.Table, err error) {
	dir := filepath.Join(a.Dir, jobDir)
	err = c.run(ctx, dir, func() (err error) {
		predicted, err = job.ReadPredictions(dir, a.Data.Wanted(), a.Data.Targets())
		return err
	})
	return predicted, err
}

// run runs the command on a job folder, and if it succeeds, calls read. An error of either ends with the command's log.
func (c command) run(ctx context.Context, dir string, read func() error) error {
	file, err := os.Create(filepath.Join(filepath.Dir(dir), logFile))
	if err != nil {
		return err
	}
	defer file.Close()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	log := &boundedLog{file: file, overrun: stop}
	defer log.finish()

	if err = c.start(ctx, dir, log); err == nil {
		err = read()
	} else {
		err = c.explain(ctx, err)
	}
	if err != nil {
		return withLog(err, log.tail)
	}
	return nil
}

// start runs the command to its end.
func (c command) start(ctx context.Context, dir string, log io.Writer) error {
	args := append(slices.Clone(c.program.Command), dir)
	if c.engine == nil {
		env := append([]string{"CUDA_VISIBLE_DEVICES=" + c.order.GPU}, commandEnv...)
		return process.Run(ctx, process.Command{Args: args, Dir: c.home, Env: env, Output: log})
	}
	work := workingFolder(c.order.Code.Named)
	mounts := []containers.Mount{{Source: dir, Target: dir, Writable: true}}
	for _, path := range c.inputs {
		mounts = append(mounts, containers.Mount{Source: path, Target: path})
	}
	for _, path := range c.order.Code.Named {
		mounts = append(mounts, containers.Mount{Source: under(c.home, path), Target: under(work, path)})
	}
	mounts, err := c.recordings.With(mounts)
	container := containers.Container{
		Image: c.order.Image, Args: args, Dir: work, Env: commandEnv, Mounts: mounts, Output: log,
		Scratch: filepath.Join(filepath.Dir(dir), "scratch"), Memory: c.order.Memory, GPU: c.order.GPU,
	}
	if err := errors.Join(err, c.order.keepKernels(&container)); err != nil {
		return err
	}
	return c.engine.Run(ctx, container)
}

// explain turns the way that the command ended into a message with a way out.
func (c command) explain(ctx context.Context, err error) error {
	var exit process.Exit
	program, it := c.program.Command[0], c.program.word("the model", "the extractor")
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("%s %w", it, context.Cause(ctx))
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("%s is not on PATH; install it, or if it is beside the experiment file write ./%[1]s", program)
	case c.engine == nil && (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOEXEC)):
		return fmt.Errorf("%s is not executable; name its interpreter first, such as command: [python3, %[1]s]", program)
	case !errors.As(err, &exit):
		return fmt.Errorf("%s could not run: %w", it, err)
	case exit.Signal == syscall.SIGTERM || exit.Signal == syscall.SIGINT || exit.Signal == syscall.SIGHUP:
		// Slurm and a shutdown signal every process at once. If our own signal is on its way, this is no failure.
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	case exit.Code == 127 && c.engine != nil && c.program.Image == "":
		return fmt.Errorf("the worker image has no %s; name an image that has it under %s's image key", program, it)
	}
	return fmt.Errorf("%s %w%s", it, exit, memoryHint(exit, c.order.Memory))
}

// memoryHint says what to do about a program that was, or may have been, killed for lack of memory.
func memoryHint(exit process.Exit, limit int64) string {
	hint := ""
	if exit.Signal != syscall.SIGKILL {
		return hint
	} else if !exit.OutOfMemory {
		hint = ", most often because it ran out of memory"
	}
	if limit > 0 {
		return hint + "; raise --memory"
	}
	return hint + "; use fewer --workers"
}

func copyFile(from, to string, mode fs.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
