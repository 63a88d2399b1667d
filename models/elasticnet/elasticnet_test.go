package elasticnet

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/traitfold/traitfold/job"
	"github.com/traitfold/traitfold/models/inputs"
	"github.com/traitfold/traitfold/models/linear"
	"github.com/traitfold/traitfold/spec"
)

// At the minimum, a slope is its weight's penalty, or within the L1 penalty where the weight is zero. The features are
// like n-grams: far more than the rows, mostly zero, and some of them twice.
func TestAWideFitMeetsTheConditionsOfTheMinimum(t *testing.T) {
	const n, width = 120, 900
	random, x := rand.New(rand.NewPCG(1, 2)), linear.NewMatrix(n, width)
	d := &job.Data{Features: &job.Table{Values: x}, Train: job.Table{Columns: []string{"y"}}}
	for j := range width {
		d.Features.Columns = append(d.Features.Columns, fmt.Sprint("x", j))
	}
	for i, row := range x {
		for j := range row {
			row[j] = max(0, random.NormFloat64()-1)
		}
		copy(row[width-200:], row)
		d.Train.Samples = append(d.Train.Samples, fmt.Sprint("s", i))
		d.Train.Values = append(d.Train.Values, []float64{row[0] + random.NormFloat64()})
	}
	d.Features.Samples, d.Test = d.Train.Samples, d.Train.Samples
	scaler, raw, err := inputs.FitAll(d, d.Train.Samples)
	if err != nil {
		t.Fatal(err)
	}
	columns, model := linear.Matrix(scaler.Dense(raw)).T(), New(d)
	for _, p := range [][2]float64{{0.003, 0.05}, {0.003, 1}, {0.03, 0.5}, {0.3, 0.05}} {
		alpha, ratio, out := p[0], p[1], t.TempDir()
		fitted, err := model.Fit(t.Context(), job.Spec{Params: spec.Params{"alpha": alpha, "l1_ratio": ratio}}, out)
		if err != nil {
			t.Fatal(err)
		}
		terms, err := model.Terms(job.Spec{State: out})
		if err != nil {
			t.Fatal(err)
		}
		residuals := linear.Matrix(d.Train.Values).T()[0]
		floats.Sub(residuals, linear.Matrix(fitted.Values).T()[0])
		for j, w := range terms.Weights[0] {
			slope := floats.Dot(columns[j], residuals)/n - alpha*(1-ratio)*w
			miss := math.Abs(slope) - alpha*ratio
			if w != 0 {
				miss = math.Abs(slope - math.Copysign(alpha*ratio, w))
			}
			if !(miss < 1e-8) {
				t.Fatalf("%v: feature %d has the weight %g and the slope %g", p, j, w, slope)
			}
		}
	}
}
