package datasets

import (
	"slices"
	"testing"

	. "github.com/traitfold/traitfold/datasets/internal/gridtest"

	"github.com/traitfold/traitfold/spec"
)

func TestFeatureTablesOfOtherPrograms(t *testing.T) {
	const people = "participant,openness,extraversion\n1,3,4\np2,2,5\n"
	for name, content := range map[string]string{
		"openSMILE":     "name;frameTime;f0;loud\n'p2';0.000000;3.0e+00;4\n'1';0.000000;1;2\n",
		"spaces":        "sample f0 loud\np2 3 4\n1  1 2\n",
		"unnamed index": ",f0,loud\np2,3,4\n1,1,2\n",
	} {
		study, err := files{"participants.csv": people, "features.csv": content}.load(t, func(*spec.Experiment) {})
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		f := study.Features
		if !slices.Equal(f.Columns, []string{"f0", "loud"}) || !slices.Equal(slices.Concat(f.Values...), []float64{1, 2, 3, 4}) {
			t.Errorf("%s: %+v", name, f)
		}
	}
	_, err := files{"participants.csv": people, "features.csv": ",f0,loud\n0,3,4\n1,1,2\n"}.load(t, func(*spec.Experiment) {})
	Mentions(t, err, "features.csv:1: there is no column named sample")
}
