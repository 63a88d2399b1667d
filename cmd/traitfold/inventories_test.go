package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/runners"
)

// writeHEXACO writes a synthetic study whose labels are of some levels, with a feature that follows each trait.
func (l lab) writeHEXACO(levels ...aggregation.Level) {
	key, _ := aggregation.Builtin("hexaco60")
	random, traits := rand.New(rand.NewPCG(5, 6)), key.Targets(aggregation.Trait)
	people, features := "participant", "sample,f1,f2,f3,f4,f5,f6"
	for _, level := range levels {
		people += "," + strings.ReplaceAll(strings.Join(key.Targets(level), ","), "item", "hexaco")
	}
	for person := range 60 {
		people += fmt.Sprint("\np", person)
		features += fmt.Sprint("\np", person)
		var latent, answers []float64
		for range traits {
			x := random.NormFloat64()
			latent = append(latent, x)
			features += fmt.Sprintf(",%.3f", x+0.5*random.NormFloat64())
		}
		for _, item := range key.Items {
			x := 3.8 + 0.8*latent[slices.Index(traits, item.Trait)] + 0.6*random.NormFloat64()
			answers = append(answers, float64(min(5, max(1, int(x)))))
		}
		key.Reverse(answers)
		for _, level := range levels {
			for _, x := range key.Convert(answers, aggregation.Nuance, level) {
				people += fmt.Sprint(",", x)
			}
		}
	}
	l.write("participants.csv", people+"\n")
	l.write("features.csv", features+"\n")
}

func TestSixTraitsFromInitToTheReport(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		given   []aggregation.Level
		init    string
		trained string
	}{
		"items":        {[]aggregation.Level{aggregation.Nuance}, "init", "facet"},
		"ready traits": {[]aggregation.Level{aggregation.Trait}, "init --inventory hexaco60", "trait"},
		"ready facets": {[]aggregation.Level{aggregation.Trait, aggregation.Facet}, "init --inventory hexaco60", "facet"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newUser(t, runners.Local)
			l.writeHEXACO(c.given...)
			l.run(0, strings.Fields(c.init)...)
			data, _, _ := strings.Cut(l.read(l.path("experiment.yaml")), "\nsplit:")
			l.write("experiment.yaml", data+"\nsplit: {folds: 4}\nlevels: ["+c.trained+"]\nmodels: [{kind: ridge}]\nsweep: {trials: 4}\n")
			stdout, _ := l.run(0, "run", ".")
			l.contains(strings.Join(strings.Fields(stdout), " "), "O C E A Emo HH mean")
			l.readsWell(stdout)

			var learned []string
			for _, row := range l.rows("table", "ridge") {
				pcc, _ := strconv.ParseFloat(row["mean"], 64)
				if row["level"] == "trait" && row["metric"] == "pcc" && pcc > 0.5 {
					learned = append(learned, row["target"])
				}
			}
			l.equal("the targets learned", strings.Join(learned, " "),
				"openness conscientiousness extraversion agreeableness emotionality honesty_humility mean")

			page, _ := l.run(0, "report", ".", "-o", "-")
			l.contains(page, "HH: honesty", "Emo: emotionality")
			l.run(0, "fit", ".", "--model", "ridge", "-o", "ridge.traitfold")
			l.contains(l.say("predict", "ridge.traitfold", "features.csv"), "honesty")
			l.run(0, "export", ".", "paper.zip")
			l.contains(l.say("verify", "paper.zip", "--data", "."), "tables pass")
		})
	}
}
