package runners

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/traitfold/traitfold/containers"
	"github.com/traitfold/traitfold/device"
	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/spec"
)

// The files of a batch's folder, beside the runners' own.
const (
	batchFile = "batch.json"
	doneFile  = "done" // a byte for each sample that is finished
)

// Share is how a runner would have an input's backlog worked off.
type Share struct {
	Device  string
	Threads int  // for one batch
	AtOnce  int  // batches
	Here    bool // whether to make no batches, and extract in this process
}

// batchPlan is what a batch's folder is to do.
type batchPlan struct {
	features.Batch
	Device  string `json:"device"`
	Threads int    `json:"threads"`
}

// WriteBatch makes a folder for Run to extract a batch in.
func WriteBatch(dir string, b features.Batch, share Share) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return writeWhole(dir, batchFile, batchPlan{b, share.Device, share.Threads})
}

// ReadBatch returns the batch of a folder.
func ReadBatch(dir string) (features.Batch, error) {
	b, err := readBatch(dir)
	return b.Batch, err
}

func readBatch(dir string) (b batchPlan, err error) {
	err = job.ReadJSON(filepath.Join(dir, batchFile), &b)
	return b, err
}

// Extracted counts the samples that a batch's folder has finished.
func Extracted(dir string) int {
	done, _ := os.ReadFile(filepath.Join(dir, doneFile)) // there is none before the first
	return len(done)
}

// ImageID returns the id of a command input's own image, or "" if it has none.
func ImageID(ctx context.Context, exp *spec.Experiment, in spec.Input) (string, error) {
	o, err := (&machine{exp: exp}).order(ctx, inputProgram(in))
	return o.ImageID, err
}

// ProgramID hashes a command input's command, its code and the id of its image.
func ProgramID(exp *spec.Experiment, in spec.Input, imageID string) (string, error) {
	code, err := readCode(exp, inputProgram(in))
	return programID(in, order{Code: code, ImageID: imageID}), err
}

func programID(in spec.Input, o order) string {
	var words []string
	for _, file := range o.Code.Files {
		if file.Path != o.Image { // an Apptainer image counts by its id, wherever it lies
			words = append(words, file.Path, file.Hash)
		}
	}
	if in.Image != "" {
		words = append(words, o.ImageID)
	}
	text, _ := json.Marshal([][]string{in.Command, words}) // strings
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// resolveInput prepares an extractor by a runner's own resolve. It must be the one that the input was planned with.
func (m *machine) resolveInput(ctx context.Context, in *features.Input, resolve resolver) (device string, err error) {
	p := inputProgram(in.Spec)
	p.usesDevice = in.UsesDevice()
	if device, _, err = resolve(ctx, p); err != nil {
		return "", err
	}
	if p.isCommand() && programID(in.Spec, m.orders[p.String()]) != in.ProgramID() {
		return "", fmt.Errorf("%s: its code or image is no longer what the results are for; "+
			"put that back, or run 'traitfold run %s'", p, m.exp.Path)
	}
	return device, nil
}

// ResolveInput gives a built-in extractor all the cores, so that its networks are in memory once for each device.
func (m *machine) ResolveInput(ctx context.Context, in *features.Input) (Share, error) {
	device, err := m.resolveInput(ctx, in, m.resolve)
	p := inputProgram(in.Spec)
	if p.isCommand() {
		return Share{Device: device, Threads: 1, AtOnce: m.Slots()}, err
	}
	cores := min(m.Slots(), runtime.GOMAXPROCS(0))
	atOnce := max(1, min(len(m.allowed[p.String()]), m.Slots()))
	here := m.Runner != Docker && device == job.CPU
	return Share{Device: device, Threads: max(1, cores/atOnce), AtOnce: atOnce, Here: here}, err
}

func (s *slurm) ResolveInput(ctx context.Context, in *features.Input) (Share, error) {
	device, err := s.resolveInput(ctx, in, s.resolve)
	return Share{Device: device, Threads: cmp.Or(s.Slurm.CPUs, 1), AtOnce: cap(s.places)}, err
}

// mounts shows a built-in worker the batch's recordings and weights, and the cache.
func (b *batchPlan) mounts(own []containers.Mount) ([]containers.Mount, error) {
	view, err := containers.Show(b.Files(), "")
	if err := errors.Join(err, os.MkdirAll(b.Cache, 0o777)); err != nil {
		return nil, err
	}
	return view.With(append(own, containers.Mount{Source: b.Cache, Target: b.Cache, Writable: true}))
}

// extract works through a batch in this process.
func extract(ctx context.Context, t task, o order, engine containers.Engine) error {
	done, err := os.OpenFile(filepath.Join(t.dir, doneFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer done.Close()
	err = t.batch.Extract(ctx, features.Tools{
		Workers: t.batch.Threads, Device: t.device,
		Progress: func(samples int) {
			_, _ = done.Write(make([]byte, samples)) // it only feeds the progress bar
			if o.SlurmJob != "" && ctx.Err() == nil {
				markProgress(o.SlurmJob)
			}
		},
		Program: func(ctx context.Context, fill func(dir string) error) (string, error) {
			return command{program: t.program, home: t.home, order: o, engine: engine}.extract(ctx, t, fill)
		},
	})
	if errors.Is(err, device.ErrWrongNumbers) {
		return UnusableGPU(fmt.Sprintf("%s: %v", t.program, err))
	}
	return err
}

// extract runs a command input in a fresh job folder, so that nothing is there of an attempt that was cut off.
// Its container sees that folder, its code and the batch's recordings, and not the cache.
func (c command) extract(ctx context.Context, t task, fill func(string) error) (string, error) {
	attempt, err := os.MkdirTemp(t.dir, "attempt-")
	if err != nil {
		return "", err
	}
	dir := filepath.Join(attempt, jobDir)
	if err := errors.Join(os.Mkdir(dir, 0o777), fill(dir), c.order.sound(t)); err != nil {
		return "", err
	}
	if err := c.show(t.batch.Recordings, ""); err != nil {
		return "", err
	}
	err = c.run(ctx, dir, func() error { return nil })
	return dir, cmp.Or(c.order.sound(t), err)
}
