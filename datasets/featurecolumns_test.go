package datasets

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/traitfold/traitfold/datasets/internal/gridtest"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/spec"
)

func TestPartsOfALabelAreNoFeatures(t *testing.T) {
	traits := aggregation.Traits[:5]
	facets := aggregation.Ready(traits, true).Targets(aggregation.Facet)
	table := func(columns ...[]string) string {
		g, random := Grid{append([]string{"participant"}, slices.Concat(columns...)...)}, rand.New(rand.NewPCG(1, 2))
		for _, id := range Numbered("p%d", 30) {
			row := []string{id}
			for range g[0][1:] {
				row = append(row, fmt.Sprint(1+random.IntN(5)))
			}
			g = append(g, row)
		}
		return g.String()
	}
	own := []string{"loudness", "pauses"}
	for name, c := range map[string]struct {
		inventory      string
		people, beside []string
		want           []string
	}{
		"some facets":                  {"", facets[:14], facets[:14], own},
		"facets that are not used":     {"", facets, facets, own},
		"items that are not read":      {aggregation.Scores, Numbered("bfi%d", 60), Numbered("bfi%d", 60), own},
		"items among features alone":   {"", nil, Numbered("BFI_%d", 44), own},
		"facets of a stated inventory": {"ipip-neo-120", nil, []string{"morality", "orderliness"}, own},
		"word counts":                  {"", nil, []string{"anxiety", "trust"}, []string{"anxiety", "loudness", "pauses", "trust"}},
		"numbered features":            {aggregation.Scores, Numbered("x%d", 60), Numbered("x%d", 60), slices.Concat(own, Numbered("x%d", 60))},
	} {
		study, err := files{"participants.csv": table(traits, c.people), "features.csv": table(own, c.beside)}.load(t, func(e *spec.Experiment) {
			e.Data.Inventory = c.inventory
		})
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if !slices.Equal(study.Features.Columns, c.want) {
			t.Errorf("%s: the features are %v, want %v", name, study.Features.Columns, c.want)
		}
	}
}

func TestLabelsBesideFeaturesAreNotFeatures(t *testing.T) {
	audio := Real(t, "first-impressions/audio_validation.csv")[:50]
	people, samples := "participant\n", "sample,participant,extraversion,agreeableness,conscientiousness,emotional_stability,openness\n"
	for _, row := range audio[1:] {
		people += "p" + row[0] + "\n"
		samples += row[0] + ",p" + row[0] + "," + strings.Join(row[27:], ",") + "\n"
	}
	s, err := files{"participants.csv": people, "samples.csv": samples, "features.csv": audio.String()}.load(t)
	if err != nil || len(s.Features.Columns) != 26 || s.Scale != "0-1" {
		t.Fatal(s, err)
	}
	Mentions(t, s.Notes, "ValueNeurotisicm, ValueOpenness")
}
