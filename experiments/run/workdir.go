package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/traitfold/traitfold/experiments"
	"github.com/traitfold/traitfold/experiments/state"
	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/results"
	"github.com/traitfold/traitfold/runners"
	"github.com/traitfold/traitfold/search"
)

// folder is where one search works.
type folder struct {
	search *experiments.Search
	state  state.Folder
	dir    string // absolute
	home   string // the experiment file's folder, absolute
	entry  results.Entry
	data   *job.Data    // all that the model is handed
	fit    features.Fit // what its inputs learned from the training part

	inProcess bool // whether the model trains in this process, and so gets its data without their being written
}

// newFolder gathers a search's data. Its inputs must have been made.
func newFolder(e *experiments.Experiment, s *experiments.Search) (f *folder, err error) {
	f = &folder{search: s, state: e.State, data: e.Dealer().Of(s)}
	f.entry = results.Entry{Place: s.Place(), ID: s.ID, Origin: s.Origin(f.data), Version: s.Version, ImageID: s.Environment.ImageID}
	if f.dir, err = filepath.Abs(e.State.Work(s.ID)); err != nil {
		return nil, err
	}
	if f.home, err = filepath.Abs(e.Spec.Dir()); err != nil {
		return nil, err
	}
	if f.fit, err = s.Model.Feed.Fit(f.data.Train.Samples); err != nil {
		return nil, err
	}
	return f, s.Model.Feed.FillSparse(f.data, f.fit)
}

// setUp writes the folder. A Slurm job of an earlier run may be at work in one that has a plan, so there each file is
// replaced whole, and trials are left alone.
func (f *folder) setUp(again int) error {
	s, d, dir, data := f.search, f.data, f.dir, filepath.Join(f.dir, search.DataDir)
	if err := os.MkdirAll(data, 0o777); err != nil {
		return err
	}
	if err := linkTensors(d, data); err != nil {
		return err
	}
	plan := search.Plan{
		Model: s.Model.Model, Task: s.Task, Level: string(s.Trained), Fold: s.Fold, Unit: d.Unit, Seed: s.Seed,
		Trials: s.Model.Budget, Device: s.Environment.Device, ImageID: s.Environment.ImageID, Home: f.home, Earlier: s.Trials,
		Again: again, Blocks: d.Blocks, Recordings: s.Model.Feed.Recordings(),
	}
	if _, err := os.Stat(filepath.Join(dir, search.PlanFile)); errors.Is(err, fs.ErrNotExist) {
		return errors.Join(f.writeData(data), plan.Write(dir))
	}
	fresh := filepath.Join(dir, "data.new")
	if err := errors.Join(os.MkdirAll(fresh, 0o777), f.writeData(fresh)); err != nil {
		return err
	}
	files, err := os.ReadDir(fresh)
	for _, file := range files {
		err = errors.Join(err, os.Rename(filepath.Join(fresh, file.Name()), filepath.Join(data, file.Name())))
	}
	if err := errors.Join(err, plan.Write(fresh)); err != nil {
		return err
	}
	err = os.Rename(filepath.Join(fresh, search.PlanFile), filepath.Join(dir, search.PlanFile))
	return errors.Join(err, os.RemoveAll(fresh))
}

func (f *folder) writeData(dir string) error {
	if f.inProcess {
		return nil
	}
	return f.data.Write(dir)
}

// run has a runner work through the folder.
func (f *folder) run(ctx context.Context, runner runners.Runner) error {
	if f.inProcess {
		return runner.Tune(ctx, f.dir, f.data)
	}
	return runner.Run(ctx, f.dir)
}

// linkTensors puts a job's tensors in its own folder, so that a container can be shown those and no others.
func linkTensors(d *job.Data, dir string) error {
	linked := map[string]string{}
	for i, in := range d.Inputs {
		for j, cached := range in.Paths {
			if cached != "" && linked[cached] == "" {
				linked[cached] = filepath.Join(dir, fmt.Sprintf("%d-%s.npy", i+1, d.Modalities[j]))
				if err := link(cached, linked[cached]); err != nil {
					return err
				}
			}
			in.Paths[j] = linked[cached]
		}
	}
	return nil
}

// link makes a hard link, or a copy on a file system that has none. It replaces what an earlier run left there, which
// may be of an entry that was damaged.
func link(from, to string) error {
	if os.Link(from, to) == nil {
		return nil
	}
	if err := os.RemoveAll(to + ".new"); err != nil {
		return err
	}
	if os.Link(from, to+".new") == nil {
		return os.Rename(to+".new", to)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	partial, err := os.Create(to + ".new")
	if err != nil {
		return err
	}
	_, err = io.Copy(partial, source)
	if err := errors.Join(err, partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), to)
}
