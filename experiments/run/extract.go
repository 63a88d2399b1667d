package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/docker/go-units"

	"github.com/traitfold/traitfold/experiments"
	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/internal/english"
	"github.com/traitfold/traitfold/runners"
	"github.com/traitfold/traitfold/spec"
)

// supply makes the inputs of the pending searches, and mends those of the others. It returns the searches that can go
// on: one whose input cannot be made, as a recording is gone, holds up no other.
func (c *scheduler) supply(ctx context.Context, all, pending []*experiments.Search) ([]*experiments.Search, error) {
	var wanted []*features.Input
	lacking := map[*features.Input]error{}
	needed := experiments.InputsOf(experiments.ModelsOf(pending))
	for _, in := range experiments.InputsOf(experiments.ModelsOf(all)) {
		damaged, err := check(ctx, in, c.options)
		if err != nil {
			return nil, err
		}
		lacking[in] = in.Obtainable()
		if lacking[in] == nil && (damaged || slices.Contains(needed, in)) {
			wanted = append(wanted, in)
		}
	}
	pending = slices.DeleteFunc(pending, func(s *experiments.Search) bool {
		for _, in := range s.Model.Feed.Inputs {
			if lacking[in] != nil {
				c.problems[s] = lacking[in]
			}
		}
		return c.problems[s] != nil
	})
	return pending, ofExperiment(c.experiment, c.runner, c.options).run(ctx, wanted)
}

// Extract fills an experiment's cache with what some inputs lack there, or hold damaged. Only then does it need the
// experiment's lock, and the runner.
func Extract(ctx context.Context, e *experiments.Experiment, inputs []*features.Input, o Options) error {
	inputs = features.WithTranscribers(inputs)
	if err := checkAll(ctx, inputs, o); err != nil {
		return err
	}
	if !slices.ContainsFunc(inputs, func(in *features.Input) bool { return in.Backlog().Samples > 0 }) {
		sayNotes(inputs, o.Note)
		return nil
	}
	unlock, err := e.State.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	runner, err := runners.Open(ctx, o.Settings, e.Spec, o.Note)
	if err != nil {
		return err
	}
	return errors.Join(ofExperiment(e, runner, o).run(ctx, inputs), runner.Close())
}

// ExtractHere makes the inputs of new samples on this machine's CPU, in a cache that nothing else uses.
func ExtractHere(ctx context.Context, file *spec.Experiment, cache string, inputs []*features.Input, o Options) error {
	inputs = features.WithTranscribers(inputs)
	if err := checkAll(ctx, inputs, o); err != nil {
		return err
	}
	runner := runners.Here(file, o.Settings.Workers, o.Note)
	return extraction{runner: runner, options: o, cache: cache, dir: filepath.Join(cache, batchesDir)}.run(ctx, inputs)
}

func checkAll(ctx context.Context, inputs []*features.Input, o Options) error {
	for _, in := range inputs {
		if _, err := check(ctx, in, o); err != nil {
			return err
		}
		if err := in.Obtainable(); err != nil {
			return err
		}
	}
	return nil
}

func check(ctx context.Context, in *features.Input, o Options) (damaged bool, err error) {
	n, err := in.Check(ctx)
	if n > 0 {
		o.Note(fmt.Sprintf("input %s: %s of the feature cache damaged, and will not be used",
			in.Spec.Name, english.Count(n, "entry", "entries")))
	}
	return n > 0, err
}

// batchesDir holds a folder for each batch that is under way.
const batchesDir = "batches"

// extraction makes inputs through a runner.
type extraction struct {
	runner  runners.Runner
	options Options
	cache   string
	dir     string           // of the batches' folders
	going   []features.Batch // in Slurm jobs of an earlier run
}

func ofExperiment(e *experiments.Experiment, runner runners.Runner, o Options) extraction {
	return extraction{runner: runner, options: o, cache: e.Spec.CacheDir(), dir: e.State.Path(batchesDir)}
}

func (x extraction) run(ctx context.Context, inputs []*features.Input) error {
	x.going = x.sweep()
	if err := CheckDecoder(ctx, inputs, x.options.Settings); err != nil {
		return err
	}
	if err := checkRoom(x.cache, features.Disk(inputs)); err != nil {
		return err
	}
	for _, in := range inputs {
		if err := x.make(ctx, in); err != nil {
			return err
		}
	}
	_ = os.Remove(x.dir) // if it is empty
	sayNotes(inputs, x.options.Note)
	return nil
}

func (x extraction) make(ctx context.Context, in *features.Input) (err error) {
	in.Collect() // an earlier input may have made entries that they share
	samples := in.Backlog().Samples
	if samples == 0 {
		return nil
	}
	share, err := x.runner.ResolveInput(ctx, in)
	if err != nil {
		return err
	}
	hashed := in.HashWeights()
	defer func() { err = cmp.Or(err, hashed()) }()
	if !share.Here {
		return x.inBatches(ctx, in, share)
	}
	weights, err := in.Fetch(ctx)
	if err != nil {
		return err
	}
	count := newCounter(in, samples, x.options.Progress)
	return in.Extract(ctx, features.Tools{
		Workers: share.Threads, Device: share.Device, Weights: weights, Progress: count.add, Reached: count.reach,
	})
}

func sayNotes(inputs []*features.Input, say func(string)) {
	said := map[string]bool{}
	for _, in := range inputs {
		for _, note := range in.AllNotes() {
			if !said[note] {
				said[note] = true
				say(note)
			}
		}
	}
}

// counter shows how many of an input's samples are done, and the time left for the rest.
type counter struct {
	Progress
	show    func(Progress)
	start   time.Time
	reached float64 // samples, with the parts of those in hand
}

func newCounter(in *features.Input, total int, show func(Progress)) *counter {
	c := &counter{show: show, start: time.Now()}
	c.Of, c.Total = "samples of input "+in.Spec.Name, total
	show(c.Progress)
	return c
}

func (c *counter) add(samples int) {
	c.Done += samples
	c.reach(max(c.reached, float64(c.Done)))
}

func (c *counter) reach(samples float64) {
	c.reached = samples
	if samples == 0 { // what came before, such as loading a network, will not come again
		c.start = time.Now()
	} else if spent := time.Since(c.start); spent > time.Second { // the first samples are slow
		c.Left = time.Duration(float64(spent) * max(0, float64(c.Total)-samples) / samples)
	}
	c.show(c.Progress)
}

// CheckDecoder refuses to begin an extraction here that would stop for want of ffmpeg. A container or a node of a
// cluster may have its own.
func CheckDecoder(ctx context.Context, inputs []*features.Input, settings runners.Settings) error {
	if settings.Runner == runners.Docker || settings.Runner == runners.Slurm {
		return nil
	}
	for _, in := range inputs {
		if err := in.CheckDecoder(ctx); err != nil {
			return err
		}
	}
	return nil
}

// checkRoom refuses to begin an extraction that would fill the disk.
func checkRoom(dir string, need int64) error {
	existing, _ := filepath.Abs(dir)
	for existing != filepath.Dir(existing) {
		if _, err := os.Stat(existing); err == nil {
			break
		}
		existing = filepath.Dir(existing)
	}
	var disk syscall.Statfs_t
	if need == 0 || syscall.Statfs(existing, &disk) != nil || disk.Blocks == 0 { // some network file systems do not say
		return nil
	}
	if free := int64(disk.Bavail) * disk.Bsize; free < need {
		return fmt.Errorf("the features need about %s in %s, and %s is free; make room, or see 'traitfold clean'",
			Size(need), dir, Size(free))
	}
	return nil
}

// Size words a count of bytes.
func Size(bytes int64) string { return units.HumanSizeWithPrecision(float64(bytes), 3) }
