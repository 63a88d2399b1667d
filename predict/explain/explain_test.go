package explain_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/traitfold/traitfold/experiments"
	"github.com/traitfold/traitfold/features"
	"github.com/traitfold/traitfold/internal/studytest"
	"github.com/traitfold/traitfold/models"
	"github.com/traitfold/traitfold/predict"
	"github.com/traitfold/traitfold/predict/explain"
)

// planted is a synthetic BFI-10 study. The feature cue raises item 6, and so extraversion; weak lowers item 10, and
// raises item 6 by less than cue does. Each twin is cue with a little noise. The other features are noise.
type planted struct {
	seed                 uint64
	people, noise, twins int
	rest                 string
}

func (p planted) run(t *testing.T) *experiments.Results {
	random := rand.New(rand.NewPCG(p.seed, 7))
	people, samples, table := "participant", "sample,participant\n", "sample,cue,weak"
	for i := range 10 {
		people += fmt.Sprint(",bfi", i+1)
	}
	for j := range p.twins {
		table += fmt.Sprint(",twin", j)
	}
	for j := range p.noise {
		table += fmt.Sprint(",noise", j)
	}
	for i := range p.people {
		cue, weak := random.NormFloat64(), random.NormFloat64()
		people += fmt.Sprintf("\np%03d", i)
		for item := 1; item <= 10; item++ {
			x := 3 + 0.8*random.NormFloat64() + map[int]float64{6: 0.7*cue + 0.3*weak, 10: -0.7 * weak}[item]
			people += fmt.Sprint(",", min(5, max(1, math.Round(x))))
		}
		for k := range 1 + i%2 {
			samples += fmt.Sprintf("s%03d-%d,p%03[1]d\n", i, k)
			table += fmt.Sprintf("\ns%03d-%d,%.3f,%.3f", i, k, cue+0.2*random.NormFloat64(), weak+0.2*random.NormFloat64())
			for range p.twins {
				table += fmt.Sprintf(",%.3f", cue+0.3*random.NormFloat64())
			}
			for range p.noise {
				table += fmt.Sprintf(",%.3f", random.NormFloat64())
			}
		}
	}
	dir := t.TempDir()
	for name, text := range map[string]string{
		"people.csv": people, "samples.csv": samples, "features.csv": table, "model.sh": ownModel,
		"e.yaml": "data: {participants: people.csv, samples: samples.csv, features: features.csv, synthetic: true, inventory: bfi10, coding: raw}\n" +
			"accept: [coding]\nlevels: [nuance]\n" + p.rest,
	} {
		studytest.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
	r, _ := studytest.Run(t, filepath.Join(dir, "e.yaml"), experiments.Selection{})
	return r
}

// ownModel knows item 6 from the feature cue. If it is forgetful, it knows that only while it is fitted.
const ownModel = `echo >>starts
slope=0.7; [ "$1" = forgetful ] && grep -q '"predict"' "$2/job.json" && slope=0
awk -F, -v slope=$slope 'FILENAME ~ /features.csv$/ { x[$1] = $2; next }
  FNR == 1 { if (NF > 1) print; next } { print $1 ",3,3,3,3,3," 3 + slope * x[$1] ",3,3,3,3" }' \
  "$2/features.csv" "$2/validation.csv" "$2/test.csv" >"$2/out/predictions.csv"
`

func groups(t *testing.T, r *experiments.Results) [][]*experiments.Search {
	all, err := predict.Groups(r)
	studytest.Must(t, err)
	return all
}

func measure(t *testing.T, r *experiments.Results, searches []*experiments.Search, most int) *explain.Explanation {
	x, err := explain.Measure(t.Context(), r, searches, most)
	studytest.Must(t, err)
	return x
}

// ranked returns a target's features, from the most important.
func ranked(x *explain.Explanation, target string) []explain.Row {
	return slices.DeleteFunc(slices.Clone(x.Rows), func(row explain.Row) bool { return row.Target != target || row.Feature == "" })
}

func leads(x *explain.Explanation, target, feature string, direction int) bool {
	first := ranked(x, target)[0]
	return first.Feature == feature && first.Direction == direction
}

func TestAPlantedCueComesFirstAndNoiseIsSeldomFound(t *testing.T) {
	var found, noise, flagged int
	for seed := range uint64(20) {
		r := planted{seed, 120, 20, 0, "split: {folds: 5}\nmodels: [{kind: ridge, params: {alpha: 30}}]"}.run(t)
		x := measure(t, r, groups(t, r)[0], 0)
		overall := slices.MaxFunc(slices.Concat(ranked(x, "item6"), ranked(x, "item1"), ranked(x, "item10")), func(a, b explain.Row) int {
			return int(1e9 * (onlyCue(a) - onlyCue(b)))
		})
		if leads(x, "item6", "cue", 1) && leads(x, "item10", "weak", -1) && ranked(x, "extraversion")[0].Feature == "cue" && overall.Target == "item6" {
			found++
		} else {
			t.Log(seed, ranked(x, "item6")[:2], ranked(x, "item10")[:2], ranked(x, "extraversion")[:2])
		}
		for _, row := range x.Rows {
			if strings.HasPrefix(row.Feature, "noise") {
				noise++
				if row.Low > 0 || row.High < 0 {
					flagged++
				}
			}
		}
	}
	t.Logf("found in %d of 20 seeds; %d of %d intervals of noise leave out 0", found, flagged, noise)
	if found < 19 || 100*flagged > 7*noise || noise != 20*20*15 {
		t.Fail()
	}
}

func onlyCue(row explain.Row) float64 {
	if row.Feature != "cue" {
		return -1
	}
	return row.Importance
}

// Swapped alone, each of eight near copies would get a 64th of their importance from ridge, and most none from a lasso.
func TestNoModelsCorrelatedFeaturesHideEachOther(t *testing.T) {
	declared := "split: {folds: 4}\nmodels:\n"
	for _, kind := range models.Kinds() {
		if slices.Contains(kind.Reads, features.Vector) {
			params := map[bool]string{true: "epochs: 15, lr: 0.003"}[kind.Network]
			declared += fmt.Sprintf("  - {kind: %s, params: {%s}, search: {}}\n", kind.Name, params)
		}
	}
	r := planted{1, 160, 3, 7, declared}.run(t)
	for _, searches := range groups(t, r) {
		x := measure(t, r, searches, 0)
		rows := ranked(x, "item6")
		for _, row := range rows[:8] {
			if row.Feature != "cue" && !strings.HasPrefix(row.Feature, "twin") || row.Direction != 1 || row.Importance < rows[0].Importance/2 {
				t.Errorf("%s: %+v is among the first eight, after %+v", x.Model, row, rows[0])
			}
		}
	}
}

// For a prediction of b × x, with errors that x says nothing about, a swap raises the MSE by 2 b² var x.
func TestALabsOwnModelIsExplainedInOneStartAFold(t *testing.T) {
	r := planted{2, 300, 2, 0, `split: {folds: 3}
models:
  - {name: own, kind: command, command: [sh, model.sh, good]}
  - {name: forgetful, kind: command, command: [sh, model.sh, forgetful]}`}.run(t)
	starts := r.Spec.Resolve("starts")
	studytest.Must(t, os.Remove(starts))
	own := groups(t, r)[0]
	if explain.AtOnce(t.Context(), r, own) != nil {
		t.Error("a report would start the program")
	}
	rows := ranked(measure(t, r, own, 0), "item6")
	if want := 2 * 0.7 * 0.7 * 0.9; rows[0].Feature != "cue" || rows[0].Low > want || rows[0].High < want || rows[1].Importance != 0 {
		t.Errorf("%+v, want cue alone, at about %v", rows, want)
	}
	if lines, _ := os.ReadFile(starts); len(lines) != 3 {
		t.Errorf("it was started %d times for 3 folds", len(lines))
	}
	if _, err := explain.Measure(t.Context(), r, groups(t, r)[1], 0); err == nil || !strings.Contains(err.Error(), "other predictions") {
		t.Errorf("a model that predicts otherwise than it was scored gives %v", err)
	}
}

func TestOfTooManyFeaturesThoseThatLeadAreMeasuredAndKept(t *testing.T) {
	r := planted{3, 120, 200, 0, "split: {folds: 4}\nmodels: [{kind: elasticnet, params: {alpha: 0.3}, search: {}}]"}.run(t)
	searches := groups(t, r)[0]
	x := measure(t, r, searches, 10)
	if x.Columns != 202 || x.Measured != 10 || len(ranked(x, "item6")) != 10 || !leads(x, "item6", "cue", 1) {
		t.Errorf("%d of %d were measured: %+v", x.Measured, x.Columns, ranked(x, "item6"))
	}
	studytest.Must(t, explain.Keep(r, searches, x))
	if !reflect.DeepEqual(explain.Kept(r, searches), measure(t, r, searches, 10)) {
		t.Error("what was kept is not what is measured again")
	}
	r.Study.Sample(r.Folds[0].Test[0]).Labels["nuance"][0]++
	if explain.Kept(r, searches) != nil {
		t.Error("it outlives a changed test label")
	}
}
