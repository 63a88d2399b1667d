package models_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/traitfold/traitfold/internal/testenv"
	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/metrics"
	"github.com/traitfold/traitfold/models"
	"github.com/traitfold/traitfold/models/inputs"
	"github.com/traitfold/traitfold/spec"
)

// correlated returns a synthetic job whose features share a factor, with a share of blank labels. Each target has a
// cue of its own, and the last feature is constant. It also returns the test samples' labels.
func correlated(train, test, features, targets int, blank float64) (*job.Data, []float64) {
	random := rand.New(rand.NewPCG(9, 10))
	data := &job.Data{Unit: job.PerSample, Features: &job.Table{}}
	for j := range features {
		data.Features.Columns = append(data.Features.Columns, fmt.Sprint("x", j))
	}
	data.Train.Columns = data.Features.Columns[:targets]
	var truth []float64
	for i := range train + test {
		name, shared, x, y := fmt.Sprint("s", i), random.NormFloat64(), make([]float64, features), make([]float64, targets)
		for j := range features - 1 {
			x[j] = shared + random.NormFloat64()
		}
		for j := range y {
			y[j] = 3 + x[j]/2 + math.Abs(shared)/2 + random.NormFloat64()
			if random.Float64() < blank && i < train {
				y[j] = math.NaN()
			}
		}
		data.Features.Samples, data.Features.Values = append(data.Features.Samples, name), append(data.Features.Values, x)
		data.Inputs = append(data.Inputs, job.Input{Sample: name, Participant: name})
		if i < train {
			data.Train.Samples, data.Train.Values = append(data.Train.Samples, name), append(data.Train.Values, y)
		} else {
			data.Test, truth = append(data.Test, name), append(truth, y...)
		}
	}
	return data, truth
}

// twin is a fit for scikit-learn to repeat.
type twin struct {
	X, New [][]float64
	Y      [][]any
	Params spec.Params
}

func twinOf(t *testing.T, data *job.Data, params spec.Params) twin {
	scaler, raw, err := inputs.FitAll(data, data.Train.Samples)
	if err != nil {
		t.Fatal(err)
	}
	x := scaler.Dense(raw)
	fit := twin{X: x, New: must(scaler.Of(data, data.Test)), Params: params}
	for _, labels := range data.Train.Values {
		row := make([]any, len(labels))
		for j, y := range labels {
			if !math.IsNaN(y) {
				row[j] = y
			}
		}
		fit.Y = append(fit.Y, row)
	}
	return fit
}

func TestElasticnetAndForestMatchScikitLearn(t *testing.T) {
	var twins []twin
	var got [][]float64
	add := func(kind string, data *job.Data, params spec.Params) {
		table, _ := open(t, kind, data).fit(1, params)
		twins, got = append(twins, twinOf(t, data, params)), append(got, slices.Concat(table.Values...))
	}
	for _, size := range [][2]int{{200, 20}, {40, 150}, {50, 50}} {
		data, _ := correlated(size[0], 5, size[1], 3, 0.1)
		for _, p := range [][2]float64{{0.003, 0.5}, {0.03, 1}, {0.3, 0.05}, {0.1, 0.5}, {100, 1}} {
			add("elasticnet", data, spec.Params{"alpha": p[0], "l1_ratio": p[1]})
		}
	}
	nets := len(twins)
	data, truth := correlated(300, 1000, 15, 3, 0)
	for _, leaf := range []int{1, 5, 25} {
		add("forest", data, spec.Params{"trees": 200, "leaf": leaf, "features": 0.33})
	}

	var want [][][]float64
	if err := json.Unmarshal(testenv.Python(t, must(json.Marshal(twins)), "testdata/twins.py"), &want); err != nil {
		t.Fatal(err)
	}
	baseline := slices.Repeat(data.TrainingMean(), len(data.Test))
	for i, fit := range twins {
		theirs := slices.Concat(want[i]...)
		distance, limit := floats.Distance(got[i], theirs, math.Inf(1)), 1e-6
		if i >= nets {
			distance, limit = metrics.Skill(truth, got[i], baseline)-metrics.Skill(truth, theirs, baseline), 0.01
		}
		t.Logf("%d by %d, %v: %.2g", len(fit.X), len(fit.X[0]), fit.Params, distance)
		if !(math.Abs(distance) < limit) {
			t.Errorf("that is over %g", limit)
		}
	}
}

func TestAForestLeavesOutBlankLabels(t *testing.T) {
	skill := func(blank float64) float64 {
		data, truth := correlated(400, 500, 6, 3, blank)
		got, _ := open(t, "forest", data).fit(1, spec.Params{"leaf": 15})
		return metrics.Skill(truth, slices.Concat(got.Values...), slices.Repeat(data.TrainingMean(), len(data.Test)))
	}
	if whole, holed := skill(0), skill(0.3); !(whole > 0.2 && holed > whole-0.04) {
		t.Errorf("the skill is %.3f, and %.3f with blanks", whole, holed)
	}
}

// A few blank answers must cost little: compare each kind's two lines.
func BenchmarkBlankAnswers(b *testing.B) {
	trials := map[string][]spec.Params{"auto": {nil}}
	for alpha := 0.02; alpha < 1; alpha *= 1.5 {
		trials["ridge"] = append(trials["ridge"], spec.Params{"alpha": alpha * 1000})
		trials["elasticnet"] = append(trials["elasticnet"], spec.Params{"alpha": alpha, "l1_ratio": 0.5})
	}
	for _, size := range [][2]int{{650, 67}, {2000, 500}, {100, 600}} {
		for _, name := range []string{"ridge", "auto", "elasticnet"} {
			for _, blank := range []float64{0, 0.005} {
				b.Run(fmt.Sprint(name, "/", size[0], "x", size[1], "/", blank), func(b *testing.B) {
					data, _ := correlated(size[0], 50, size[1], 60, blank)
					kind, _ := models.Lookup(name)
					start := cpuTime()
					for b.Loop() {
						model := must(kind.Open(data))
						for _, params := range trials[name] {
							must(model.Fit(b.Context(), job.Spec{Params: params}, b.TempDir()))
						}
					}
					b.ReportMetric((cpuTime()-start).Seconds()/float64(b.N), "cpu-s/search")
				})
			}
		}
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // which cannot fail
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
