package runners

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/search"
	"github.com/traitfold/traitfold/spec"
)

// Predict applies the fit in s.State of a command model to the Test samples of data. The command runs on this
// machine's CPU, in its image if it has one.
func Predict(ctx context.Context, exp *spec.Experiment, model spec.Model, s job.Spec, data *job.Data) (job.Table, error) {
	folder, err := os.MkdirTemp("", "traitfold-predict")
	if err != nil {
		return job.Table{}, err
	}
	defer os.RemoveAll(folder)
	s.Mode, s.State = job.Predict, realPath(s.State)
	return once(ctx, exp, model, s, data, folder)
}

// Fit trains a command model once, as Predict runs it, and moves what it wrote to out.
func Fit(ctx context.Context, exp *spec.Experiment, model spec.Model, s job.Spec, data *job.Data, out string) (job.Table, error) {
	folder, err := os.MkdirTemp(filepath.Dir(out), "fit")
	if err != nil {
		return job.Table{}, err
	}
	defer os.RemoveAll(folder)
	s.Mode = job.Fit
	predicted, err := once(ctx, exp, model, s, data, folder)
	if err != nil {
		return job.Table{}, err
	}
	return predicted, os.Rename(filepath.Join(folder, jobDir, job.OutDir), out)
}

func once(ctx context.Context, exp *spec.Experiment, model spec.Model, s job.Spec, data *job.Data, folder string) (job.Table, error) {
	m := &machine{exp: exp}
	o, err := m.order(ctx, modelProgram(model))
	if err != nil {
		return job.Table{}, err
	}
	engine, errEngine := m.engine(o)
	home, errHome := filepath.Abs(exp.Dir())
	if err := errors.Join(errEngine, errHome); err != nil {
		return job.Table{}, err
	}
	s.Version, s.Device = job.Version, job.CPU
	a := search.Attempt{Spec: s, Data: data, Dir: folder}
	if err := layOut(a, data.Write); err != nil {
		return job.Table{}, err
	}
	c := command{program: modelProgram(model), home: home, order: o, engine: engine}
	if s.State != "" {
		c.inputs = []string{s.State}
	}
	seen := map[string]bool{"": true}
	for _, in := range data.Inputs {
		for _, path := range in.Paths {
			if !seen[path] {
				seen[path], c.inputs = true, append(c.inputs, path)
			}
		}
	}
	if err := c.show(data.Recordings(), filepath.Join(folder, mirrorsDir)); err != nil {
		return job.Table{}, err
	}
	return c.predictions(ctx, a)
}
