package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/traitfold/traitfold/aggregation"
	"github.com/traitfold/traitfold/bench/subsets"
)

// textStudy is one of the studies with text of docs/studies.md.
type textStudy struct {
	write        func(*bench) error
	data, labels string
	features     []any // the peer's files of numbers
}

var (
	persuasion = textStudy{
		write: func(b *bench) error { return subsets.Persuasion(filepath.Join(b.data, "data"), b.dir) },
		data:  "participants: participants.csv, samples: samples.csv", labels: "participants.csv",
		features: []any{"text.csv"},
	}
	impressions = textStudy{
		write: func(b *bench) error { return subsets.Impressions(b.traitfold, filepath.Join(b.data, "data"), b.dir) },
		data:  tableFiles, labels: "samples.csv",
		features: []any{"features.csv", "text.csv"},
	}
)

// prepare gives both sides the same folds and the encoder's vectors, and returns the arguments that the peers share.
// The vectors take a minute, so they are kept for the next row and the next time.
func (s textStudy) prepare(b *bench, model string) []any {
	check(s.write(b))
	cache := must(filepath.Abs("runs/bench-cache"))
	check(os.MkdirAll(cache, 0o777))
	check(os.Mkdir(filepath.Join(b.dir, "runs"), 0o777))
	check(os.Symlink(cache, filepath.Join(b.dir, "runs", ".cache")))
	b.onFolds("experiment.yaml", fmt.Sprintf("levels: [trait], models: [{kind: %s}], data: {%s}, %s",
		model, s.data, subsets.Encoder))
	b.write("text.csv", b.run(b.ours("features", "experiment.yaml", "--show", "text", "--format", "csv")))
	return slices.Concat([]any{"folds.csv", s.labels, "out"}, s.features, []any{"--texts", "samples.csv"})
}

// onFolds writes an experiment that reads folds.csv, and makes that if there is none.
func (b *bench) onFolds(name, settings string) {
	if _, err := os.Stat(filepath.Join(b.dir, "folds.csv")); err != nil {
		b.write("split.yaml", fmt.Sprintf("{seed: %d, %s}", b.seed, settings))
		b.write("folds.csv", b.run(b.ours("split", "split.yaml", "--format", "csv")))
	}
	b.write(name, fmt.Sprintf("{seed: %d, split: {file: folds.csv}, %s}", b.seed, settings))
}

// autoOnText races auto against the peers of docs/studies.md. Both sides count their own n-grams.
func autoOnText(study textStudy) func(*bench) race {
	return func(b *bench) race {
		return race{
			ours:  b.ours("run", "experiment.yaml"),
			peer:  b.peer("learners.py", study.prepare(b, "auto")...),
			fresh: []string{"runs/experiment", "out"},
		}
	}
}

// twinsOnText races a kind against the same learner of scikit-learn, on two folds.
func twinsOnText(study textStudy, kind, settings string, trials int) func(*bench) race {
	return func(b *bench) race {
		args := append(study.prepare(b, kind+settings), "--model", kind, "--trials", trials, "--seed", b.seed)
		return race{
			ours:  b.ours("run", "experiment.yaml", "--fold", "1,2"),
			peer:  b.peer("learners_text.py", append(args, "--fold", 1, 2)...),
			fresh: []string{"runs/experiment", "out"},
		}
	}
}

// questionnaire is a study with a features table, whose participants.csv ends in the answers to the BFI-44.
type questionnaire struct {
	write     func(*bench)
	synthetic bool
	flags     []any
}

var (
	riverside = questionnaire{write: func(b *bench) { realTable("riverside")(b) }}
	answers   = questionnaire{write: syntheticAnswers, synthetic: true, flags: []any{"--fold", "1,2"}}
)

// syntheticAnswers writes 2,000 people with 300 features, and has them answer as their traits would have it.
func syntheticAnswers(b *bench) {
	syntheticTable(2000, 300)(b)
	key, _ := aggregation.Builtin("bfi44")
	random, traits := rand.New(rand.NewPCG(uint64(b.seed), 3)), key.Targets(aggregation.Trait)
	people := b.readCSV("participants.csv")
	rows := [][]string{slices.Concat(people[0][:1], key.Targets(aggregation.Nuance))}
	for _, person := range people[1:] {
		row := []string{person[0]}
		for _, item := range key.Items {
			var trait float64
			must(fmt.Sscan(person[1+slices.Index(traits, item.Trait)], &trait))
			answer := min(5, max(1, math.Round(trait+0.7*random.NormFloat64())))
			if item.Reversed {
				answer = 6 - answer
			}
			row = append(row, fmt.Sprint(answer))
		}
		rows = append(rows, row)
	}
	b.writeCSV("participants.csv", rows)
}

// blanks races a kind at nuance level with 0.5% of the answers blank, against itself on them all, in the same folds.
func blanks(study questionnaire, kind string) func(*bench) race {
	return func(b *bench) race {
		study.write(b)
		const items = 44
		random, rows := rand.New(rand.NewPCG(uint64(b.seed), 4)), b.readCSV("participants.csv")
		cells := items * (len(rows) - 1)
		for _, cell := range random.Perm(cells)[:cells/200] {
			row := rows[1+cell/items]
			row[len(row)-1-cell%items] = ""
		}
		b.writeCSV("blanked.csv", rows)
		command := func(participants string) []string {
			b.onFolds(participants+".yaml", fmt.Sprintf(`levels: [nuance], models: [{kind: %s}],
  data: {participants: %s.csv, samples: samples.csv, features: features.csv, inventory: bfi44, synthetic: %t}`,
				kind, participants, study.synthetic))
			return b.ours(append([]any{"run", participants + ".yaml"}, study.flags...)...)
		}
		return race{peer: command("participants"), ours: command("blanked"), fresh: []string{"runs"}}
	}
}

func (b *bench) readCSV(name string) [][]string {
	return must(csv.NewReader(bytes.NewReader(must(os.ReadFile(filepath.Join(b.dir, name))))).ReadAll())
}

func (b *bench) writeCSV(name string, rows [][]string) {
	var text bytes.Buffer
	check(csv.NewWriter(&text).WriteAll(rows))
	b.write(name, text.String())
}
