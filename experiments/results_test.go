package experiments

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/results"
	"github.com/traitfold/traitfold/search"
	"github.com/traitfold/traitfold/spec"
)

const quickMLP = "levels: [trait]\nsplit: {folds: 3}\nmodels: [{kind: mlp, params: {epochs: 1, hidden: 2}}]\n"

// smallLab has a synthetic study of twelve people, and one more, first in order, who has no sample.
func smallLab(t *testing.T) lab {
	l := lab{t, t.TempDir(), "{participants: p.csv, samples: s.csv, features: s.csv, synthetic: true}"}
	people, samples := "participant,"+strings.Join(aggregation.Traits[:5], ",")+"\na,3,3,3,3,3\n", "sample,participant,task,f\n"
	for i := range 12 {
		people += fmt.Sprintf("p%02d%s\n", i, strings.Repeat(fmt.Sprint(",", 1+i%5), 5))
		samples += fmt.Sprintf("s%02d,p%02[1]d,free talk,%d\n", i, i%4)
	}
	l.write("p.csv", people)
	l.write("s.csv", samples)
	return l
}

func TestARunBegunOnAnotherDeviceHidesNoResult(t *testing.T) {
	l, settings := smallLab(t), quickMLP+"sweep: {trials: 1}\n"
	before := l.run(settings, Selection{}, 1)
	store, err := results.Create(before.State.Database())
	l.must(err)
	l.must(errors.Join(store.SetEnvironments(map[string]results.Environment{"mlp": {Device: job.CUDA}}), store.Close()))
	after := l.read(l.open(settings))
	if after.bits(0) != before.bits(0) || len(after.Warnings) != 1 || !strings.Contains(after.Warnings[0].Text, "trained on cpu") {
		t.Errorf("%d of %d searches are shown, with the warnings %q", len(after.predictions), len(before.predictions), after.Warnings)
	}
}

func TestUnfinishedSearchesAreToldOf(t *testing.T) {
	l := smallLab(t)
	l.run(quickMLP+"sweep: {trials: 1}\n", Selection{}, 1)
	if r := l.read(l.open(quickMLP + "sweep: {trials: 2}\n")); !strings.Contains(fmt.Sprint(r.Warnings), "mlp: 3 searches unfinished") {
		t.Errorf("the warnings are %q", r.Warnings)
	}
}

func TestARunKeepsTrialsThatAreNotStoredYet(t *testing.T) {
	l, settings := smallLab(t), quickMLP+"sweep: {trials: 1}\n"
	e := l.open(settings)
	folders := []struct {
		model, device string
	}{{"mlp", job.CUDA}, {"left out for now", job.CPU}, {"mlp", job.CPU}}
	for i, f := range folders {
		dir := e.State.Path("work", fmt.Sprint(i))
		l.must(os.MkdirAll(dir, 0o777))
		l.must(os.WriteFile(filepath.Join(dir, "record-001"), nil, 0o666))
		l.must(search.Plan{Model: spec.Model{Name: f.model}, Task: "free talk", Level: "trait", Fold: 1, Device: f.device}.Write(dir))
	}
	l.run(settings, Selection{}, 1)
	for i, f := range folders {
		if _, err := os.Stat(e.State.Path("work", fmt.Sprint(i), "record-001")); err != nil {
			t.Errorf("%+v: %v", f, err)
		}
	}
}

func TestWhatAStudyAcceptsAnExperimentUses(t *testing.T) {
	l := smallLab(t)
	l.write("folds.csv", "fold,part,sample\n1,train,s00\n1,validation,s01\n1,test,s02\n")
	e := l.open("tasks: ['Free  Talk']\nsplit: {file: folds.csv}\n")
	got := fmt.Sprint(e.Tasks, " ", e.Subject().Anonymous().Alias("p00"), " ", e.Notes())
	if want := "[free talk] person 1 [folds.csv: in no fold, and so left out: s03, s04, s05, s06, s07, s08, s09, s10 and 1 more]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
