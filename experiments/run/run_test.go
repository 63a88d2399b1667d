package run_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"sync"
	"testing"

	"github.com/traitfold/traitfold/experiments"
	"github.com/traitfold/traitfold/experiments/run"
	"github.com/traitfold/traitfold/internal/studytest"
)

const grid = "split: {folds: 4}\nsweep: {trials: 3}\nmodels: [{kind: ridge}]\ncontrols: [shuffled]\n"

func open(t *testing.T, path string) *experiments.Experiment {
	e, err := experiments.Open(path, experiments.Options{Recordings: true})
	studytest.Must(t, err)
	return e
}

func TestManyWorkersAnInterruptionAndReadersChangeNothing(t *testing.T) {
	study := studytest.Study{People: 40, Tasks: []string{"a", "b"}, Rest: grid}
	_, want := studytest.Run(t, study.Write(t), experiments.Selection{})

	path := study.Write(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	options := studytest.Quietly(experiments.Selection{})
	options.Settings.Workers = 6
	options.Progress = func(p run.Progress) {
		if p.Done > p.Total/3 {
			interrupt()
		}
	}
	if _, err := run.Run(ctx, open(t, path), options); !errors.Is(err, context.Canceled) {
		t.Fatalf("the interrupted run gave %v", err)
	}

	var readers sync.WaitGroup
	options.Progress = func(p run.Progress) {
		if p.Done%8 == 0 {
			readers.Go(func() { studytest.Results(t, path) })
		}
	}
	_, err := run.Run(t.Context(), open(t, path), options)
	readers.Wait()
	studytest.Must(t, err)
	if _, got := studytest.Results(t, path); fmt.Sprint(got) != fmt.Sprint(want) {
		t.Error("the predictions differ from those of one unbroken run")
	}
}

func TestLostWeightsCostOneTrialEach(t *testing.T) {
	path := studytest.Study{People: 40, Rest: grid}.Write(t)
	r, want := studytest.Run(t, path, experiments.Selection{})
	studytest.Must(t, os.RemoveAll(r.State.Path("weights")))
	plan, err := run.Replacements(t.Context(), r.Experiment, r.Searches)
	if err != nil || fmt.Sprint(plan) != "[it would make the weights of 4 searches again, as they are damaged or gone]" {
		t.Fatalf("the plan is %q: %v", plan, err)
	}
	r, got := studytest.Run(t, path, experiments.Selection{})
	plan, err = run.Replacements(t.Context(), r.Experiment, r.Searches)
	if err != nil || plan != nil || fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("the plan is still %q, or the predictions have changed: %v", plan, err)
	}
}

// In this process, models are handed the study's own rows.
func TestNoModelChangesItsData(t *testing.T) {
	const rest = "split: {folds: 3}\nsweep: {trials: 1}\nlevels: [trait]\nmodels: [{kind: ridge}, {kind: elasticnet}, " +
		"{kind: forest}, {kind: auto}, {kind: mlp, params: {epochs: 1}}]\n"
	e := open(t, studytest.Study{People: 40, Rest: rest}.Write(t))
	e.Study.Features.Values[0][0] = math.NaN()
	numbers := func() string { return fmt.Sprint(e.Study.Features, e.Study.Samples) }
	before := numbers()
	summary, err := run.Run(t.Context(), e, studytest.Quietly(experiments.Selection{}))
	if err != nil || summary.Trained != 18 || summary.Failures != nil {
		t.Fatal(summary, err)
	}
	if numbers() != before {
		t.Error("the study's labels or features have changed")
	}
}
