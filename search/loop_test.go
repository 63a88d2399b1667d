package search

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/spec"
)

// guess predicts its parameter x for a label of 0.3, unless mishap has other plans for the trial.
type guess struct {
	mishap  func(trial int) (float64, error)
	trained []int
}

func (g *guess) Train(_ context.Context, a Attempt) (Outcome, error) {
	g.trained = append(g.trained, a.Spec.Trial)
	if running, _ := Underway(filepath.Dir(a.Dir)); running.Number != a.Spec.Trial || running.Status != Running {
		panic(fmt.Sprint("a trial must show as running: ", running))
	}
	out := a.Dir
	if left, err := os.ReadDir(out); err != nil || len(left) > 0 {
		panic(fmt.Sprint("a trial's out folder must start empty: ", left, err))
	}
	if err := os.WriteFile(filepath.Join(out, fmt.Sprint(a.Spec.Trial)), nil, 0o666); err != nil {
		panic(err)
	}
	x := a.Spec.Params.Float("x")
	if g.mishap != nil {
		add, err := g.mishap(a.Spec.Trial)
		if err != nil {
			return Outcome{}, err
		}
		x += add
	}
	table := job.Table{Columns: a.Data.Targets(), Samples: a.Data.Wanted(), Values: [][]float64{{x}, {x}}}
	return Outcome{Predictions: table, Out: out, Device: job.CPU}, nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func folder(t *testing.T, earlier ...Trial) string {
	dir := filepath.Join(t.TempDir(), "a [folder]")
	labels := func(sample string) job.Table {
		return job.Table{Columns: []string{"y"}, Samples: []string{sample}, Values: [][]float64{{0.3}}}
	}
	data := job.Data{Train: labels("a"), Validation: labels("b"), Test: []string{"c"}}
	plan := Plan{Model: spec.Model{Search: spec.Space{"x": {Max: 1}}}, Unit: job.PerSample, Seed: 7, Trials: 6, Earlier: earlier}
	must(t, os.MkdirAll(filepath.Join(dir, DataDir), 0o777))
	must(t, errors.Join(data.Write(filepath.Join(dir, DataDir)), plan.Write(dir)))
	return dir
}

func history(t *testing.T, dir string) History {
	trials, err := resume(dir)
	must(t, err)
	for i := range trials {
		trials[i].Seconds = 0
	}
	return trials
}

func run(t *testing.T, dir string, mishap func(int) (float64, error)) []int {
	g := &guess{mishap: mishap}
	must(t, runFolder(t.Context(), dir, g))
	return g.trained
}

func runFolder(ctx context.Context, dir string, trainer Trainer) error {
	plan, errPlan := ReadPlan(dir)
	data, errData := plan.ReadData(dir)
	if err := errors.Join(errPlan, errData); err != nil {
		return err
	}
	return Run(ctx, dir, plan, data, trainer)
}

func TestLossComesFromPredictionsAndOnlyTheBestKeepsItsWeights(t *testing.T) {
	dir := folder(t)
	run(t, dir, nil)
	h := history(t, dir)
	best, _ := h.Best()
	if len(Current(h, 6)) != 6 || len(Current(h, 4)) != 4 {
		t.Fatalf("got %v", h)
	}
	for _, trial := range h {
		miss := trial.Params.Float("x") - 0.3
		_, err := os.Stat(filepath.Join(OutDir(dir, trial.Number), fmt.Sprint(trial.Number)))
		if trial.Loss != miss*miss || trial.Loss < best.Loss || (err == nil) != (trial.Number == best.Number) {
			t.Errorf("trial %+v, best %d, out folder: %v", trial, best.Number, err)
		}
	}
}

func TestMishapsEndAsAnUnbrokenSearchDoes(t *testing.T) {
	whole := folder(t)
	run(t, whole, nil)
	want := history(t, whole)

	interrupted := folder(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := runFolder(ctx, interrupted, &guess{mishap: func(trial int) (float64, error) {
		if trial == 5 {
			cancel()
		}
		return 0, ctx.Err()
	}})
	if trial, running := Underway(interrupted); !errors.Is(err, context.Canceled) || running {
		t.Fatalf("error %v, trial %v", err, trial)
	}
	if trained := run(t, interrupted, nil); !slices.Equal(trained, []int{5, 6}) {
		t.Errorf("after an interruption, trained %v", trained)
	}

	failed := folder(t)
	fourth := func(trial int) (float64, error) {
		if trial == 4 {
			return 0, errors.New("out of memory")
		}
		return 0, nil
	}
	run(t, failed, fourth)
	if h := history(t, failed); h.Count(Failed) != 1 || h.Count(Done) != 5 || h.LastFailure() != "out of memory" {
		t.Errorf("got %v", h)
	}
	if trained := run(t, failed, fourth); !slices.Equal(trained, []int{4}) {
		t.Errorf("failing again, trained %v", trained)
	}
	run(t, failed, nil)

	for name, dir := range map[string]string{"interrupted": interrupted, "failed once": failed} {
		if got := history(t, dir); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s: got\n%v\nwant\n%v", name, got, want)
		}
	}
	if got := history(t, func() string { dir := folder(t, want[:4]...); run(t, dir, nil); return dir }()); fmt.Sprint(got) != fmt.Sprint(want[4:]) {
		t.Errorf("after stored trials, got\n%v\nwant\n%v", got, want[4:])
	}
}

func TestDivergedTrialsGoOnAndFailuresStop(t *testing.T) {
	dir := folder(t)
	run(t, dir, func(int) (float64, error) { return math.NaN(), nil })
	if _, ok := history(t, dir).Best(); ok || history(t, dir).Count(Diverged) != 6 {
		t.Errorf("got %v", history(t, dir))
	}
	if trained := run(t, folder(t), func(int) (float64, error) { return 0, errors.New("broken") }); len(trained) != 3 {
		t.Errorf("a model that always fails was tried %d times", len(trained))
	}
}

// Stored results depend on these values, so they may never change.
func TestSeedsAreStable(t *testing.T) {
	if got := Seed(int64(1), "ridge", "all", "trait", 1); got != 1429164771 {
		t.Errorf("got %d", got)
	}
}

func TestADamagedRecordCountsAsAnInterruptedTrial(t *testing.T) {
	dir := t.TempDir()
	record := Record{Trial: Trial{Number: 1, Status: Done, Loss: 0.25, Params: spec.Params{"lr": 1e-7}, Message: "\xff"}, Predictions: Pack([][]float64{{1}})}
	folder, err := newAttempt(dir, record.Trial)
	if err := errors.Join(err, commit(dir, attempted{record, folder, folder}, false)); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "record-001")
	if _, whole := readRecord(path); !whole {
		t.Fatal("a sound record is not read")
	}
	content, _ := os.ReadFile(path)
	if err := os.WriteFile(path, bytes.Replace(content, []byte("0.25"), []byte("0.05"), 1), 0o666); err != nil {
		t.Fatal(err)
	}
	if _, whole := readRecord(path); whole {
		t.Error("a changed loss is believed")
	}
}
