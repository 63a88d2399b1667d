package explain

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/traitfold/traitfold/experiments"
	"github.com/traitfold/traitfold/internal/studytest"
)

func TestTheSumOfTermsIsWhatTheModelPredicts(t *testing.T) {
	const rest = "split: {folds: 3}\nsweep: {trials: 2}\nmodels: [{kind: ridge}, {kind: elasticnet}]\n"
	r, _ := studytest.Run(t, studytest.Study{People: 60, Rest: rest}.Write(t), experiments.Selection{})
	for _, s := range slices.DeleteFunc(r.Searches, (*experiments.Search).IsBaseline) {
		f, err := openFold(r, s)
		studytest.Must(t, err)
		rows := slices.Clone(f.data.Features.Values)
		for i, row := range rows { // so that two columns move together
			rows[i] = slices.Clone(row)
			rows[i][1] += 2 * row[0]
		}
		rows[f.firstTest][0], rows[f.firstTest+1][1], rows[f.firstTest+2][0] = math.NaN(), 1e9, 5
		f.data.Features.Values = rows
		f.standardise()
		terms, err := f.trained.Terms(f.data)
		if err != nil || terms == nil {
			t.Fatalf("%s has no terms: %v", s, err)
		}
		got, want := append([]*swap{f.noSwap()}, f.swaps(f.parts, 4)...), append([]*swap{f.noSwap()}, f.swaps(f.parts, 4)...)
		studytest.Must(t, newSums(f, terms).ask(t.Context(), got))
		studytest.Must(t, (&batch{fold: f}).ask(t.Context(), want))
		if !slices.ContainsFunc(got, func(s *swap) bool { return s.slopes != nil }) {
			t.Fatal("no column moves with another")
		}
		for i := range got {
			if !floats.EqualApprox(slices.Concat(got[i].predicted...), slices.Concat(want[i].predicted...), 1e-12) {
				t.Errorf("%s: the predictions differ for %v", s, got[i].name())
			}
		}
	}
}
