package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// row is one comparison. prepare writes its inputs into the bench's folder.
type row struct {
	work, input string
	cores       int
	goal        float64 // the least ratio; for a race without a peer, the most seconds of CPU time
	prepare     func(*bench) race
}

// race is two commands that do the same work, and the files to remove before each.
type race struct {
	ours, peer, fresh []string
	flops             float64 // that the work needs, two for a multiply-add and none for padding; 0 if not counted
}

func rows() []row {
	return []row{
		{"`score`", "500 rows", 2, 2, score(500)},
		{"`score`", "100,000 rows", 2, 2, score(100_000)},
		{"Spectral maps", "4 recordings of 5 minutes", 2, 3, spectral(4)},
		{"Spectral maps", "48 recordings of 5 minutes", 2, 3, spectral(48)},
		{"`ridge`, to the table", "Riverside, 200 trials", 2, 10, twins("ridge", "", 10)},
		{"`ridge`, to the table", "Riverside, 600 trials", 2, 10, twins("ridge", "", 30)},
		{"`elasticnet`, to the table", "Riverside, 200 trials", 2, 2, twins("elasticnet", "", 10)},
		{"`forest`, to the table", "Riverside, 20 forests", 2, 2, twins("forest", ", search: {}", 1)},
		{"`auto`, to the table", "Riverside", 2, 5, auto("riverside")},
		{"`auto`, to the table", "Hazumi", 2, 5, auto("hazumi")},
		{"`auto` on text, given the folds", "Persuasion", 2, 5, autoOnText(persuasion)},
		{"`auto` on text, given the folds", "First Impressions", 2, 5, autoOnText(impressions)},
		{"`elasticnet` on text", "First Impressions, 2 folds", 2, 2, twinsOnText(impressions, "elasticnet", "", 10)},
		{"`forest` on text", "Persuasion, 2 folds", 2, 2, twinsOnText(persuasion, "forest", ", search: {}", 1)},
		{"`ridge` with blanks, against none", "Riverside", 2, 0.5, blanks(riverside, "ridge")},
		{"`ridge` with blanks, against none", "2,000 people, 2 folds", 2, 0.5, blanks(answers, "ridge")},
		{"`auto` with blanks, against none", "Riverside", 2, 0.5, blanks(riverside, "auto")},
		{"`auto` with blanks, against none", "2,000 people, 2 folds", 2, 0.5, blanks(answers, "auto")},
		{"`elasticnet` with blanks, against none", "Riverside", 2, 0.5, blanks(riverside, "elasticnet")},
		{"`elasticnet` with blanks, against none", "2,000 people, 2 folds", 2, 0.5, blanks(answers, "elasticnet")},
		{"`explain`, of `ridge`", "Riverside", 2, 5, explain(realTable("riverside"), "ridge", "")},
		{"`explain`, of `ridge`", "2,000 people, 300 features", 2, 5, explain(syntheticTable(2000, 300), "ridge", "")},
		{"`explain`, of `forest`", "Riverside", 2, 5, explain(realTable("riverside"), "forest", ", search: {}")},
		{"`fit`, of `ridge`", "Riverside", 2, 5, finalFit(realTable("riverside"))},
		{"`fit`, of `ridge`", "2,000 people, 300 features", 2, 5, finalFit(syntheticTable(2000, 300))},
		{"Repeats of `auto`", "Riverside, 3 repeats", 2, 5, repeats(realTable("riverside"), 3)},
		{"Repeats of `auto`", "Hazumi, 5 repeats", 2, 5, repeats(realTable("hazumi"), 5)},
		{"`compare`", "Riverside, 50 models", 2, 2, manyModels("compare", ".")},
		{"`report`", "Riverside, 50 models", 2, 2, manyModels("report", ".", "-o", "report.html")},
		{"`mult` epoch, batch 16", "32 samples", 1, 2.5, multEpoch(32, 16)},
		{"`mult` epoch, batch 16", "128 samples", 1, 2.5, multEpoch(128, 16)},
		{"`mult` epoch, batch 32", "32 samples", 1, 2.5, multEpoch(32, 32)},
		{"`mult` epoch, batch 32", "128 samples", 1, 2.5, multEpoch(128, 32)},
		{"Two `mult` searches", "16 samples", 2, 2, multSearches(16)},
		{"Two `mult` searches", "32 samples", 2, 2, multSearches(32)},
		{"`mflf` epoch", "160 clips", 1, 2.3, mflfEpoch(200)},
		{"`mflf` epoch", "1,600 clips", 1, 2.3, mflfEpoch(2000)},
		{"`mflf` with fine-tuning", "8 clips", 1, 1.5, mflfTuning(10)},
		{"`mflf` with fine-tuning", "24 clips", 1, 1.5, mflfTuning(30)},
		{"Video to `mflf` features", "1 clip", 2, 2, clipFeatures(1)},
		{"Video to `mflf` features", "3 clips", 2, 2, clipFeatures(3)},
		{"`movement`", "3 clips, 735 frames", 2, 1.25, movement(1)},
		{"`movement`", "18 clips, 4,410 frames", 2, 1.25, movement(6)},
		{"`text`", "100 transcripts", 2, 1.25, encoded("text", 100)},
		{"`text`", "2,000 transcripts", 2, 1.25, encoded("text", 2000)},
		{"`speech`", "2 recordings of 15 s", 2, 1.25, encoded("speech", 2)},
		{"`speech`", "16 recordings of 15 s", 2, 1.25, encoded("speech", 16)},
		{"`transcript`", "2 recordings of 15 s", 2, 1.25, encoded("transcript", 2)},
		{"`transcript`", "12 recordings of 15 s", 2, 1.25, encoded("transcript", 12)},
		{"`frames`", "2 videos of 15 s", 2, 1.25, encoded("frames", 2)},
		{"`frames`", "6 videos of 15 s", 2, 1.25, encoded("frames", 6)},
		{"A folder of videos, to the table", "4 videos of 15 s", 2, 1.25, folder(4)},
		{"A folder of videos, to the table", "8 videos of 15 s", 2, 1.25, folder(8)},
	}
}

func score(rows int) func(*bench) race {
	return func(b *bench) race {
		b.run(b.peer("score_inputs.py", "answers.csv", rows, b.seed))
		return race{ours: b.ours("score", "answers.csv", "--format", "csv"), peer: b.peer("score.py", "answers.csv")}
	}
}

func spectral(recordings int) func(*bench) race {
	return func(b *bench) race {
		b.run(b.peer("spectral_inputs.py", ".", "--samples", recordings, "--seed", b.seed))
		return race{
			ours:  b.ours("features", "experiment.yaml", "--format", "csv"),
			peer:  b.peer("spectral.py", "samples.csv", "maps", "--workers", 2),
			fresh: []string{"runs", "maps"},
		}
	}
}

// twins races a kind against the same learner of scikit-learn.
func twins(kind, settings string, trials int) func(*bench) race {
	return func(b *bench) race {
		check(os.CopyFS(b.dir, os.DirFS(filepath.Join(b.data, "data", "riverside"))))
		b.write("experiment.yaml", fmt.Sprintf(`{seed: %d, sweep: {trials: %d}, models: [{kind: %s%s}],
  data: {participants: participants.csv, samples: samples.csv, features: features.csv, inventory: bfi44}}`,
			b.seed, trials, kind, settings))
		return race{
			ours:  b.ours("run", "experiment.yaml"),
			peer:  b.peer("ridge.py", ".", "out", "--model", kind, "--trials", trials, "--seed", b.seed),
			fresh: []string{"runs", "out"},
		}
	}
}

// auto races against the peers of docs/studies.md, at trait level. They get the folds and the scores ready made.
func auto(study string) func(*bench) race {
	return func(b *bench) race {
		check(os.CopyFS(b.dir, os.DirFS(filepath.Join(b.data, "data", study))))
		b.write("experiment.yaml", fmt.Sprintf(`{seed: %d, levels: [trait], models: [{kind: auto}],
  data: {participants: participants.csv, samples: samples.csv, features: features.csv}}`, b.seed))
		b.write("folds.csv", b.run(b.ours("split", "experiment.yaml", "--format", "csv")))
		b.write("traits.csv", b.run(b.ours("score", "participants.csv", "--format", "csv")))
		return race{
			ours:  b.ours("run", "experiment.yaml"),
			peer:  b.peer("learners.py", "folds.csv", "traits.csv", "peers.csv", "features.csv"),
			fresh: []string{"runs"},
		}
	}
}

func multEpoch(samples, batch int) func(*bench) race {
	return func(b *bench) race {
		model := fmt.Sprintf("params: {epochs: 1, lr: 0.001, batch: %d}, search: {}", batch)
		return mult(b, samples, model, []any{"--fold", "1"}, []any{"--batch", batch})
	}
}

func multSearches(samples int) func(*bench) race {
	return func(b *bench) race {
		return mult(b, samples, "params: {epochs: 1}", []any{"--fold", "1,2"}, []any{"--fold", 1, 2, "--trials", 10})
	}
}

// mult cuts two folds of the demo study down to so many training samples, and an eighth as many to validate and to
// test. Both sides get their spectral maps ready made.
func mult(b *bench, samples int, model string, ours, peer []any) race {
	b.run(b.ours("demo", ".", "--no-run", "--seed", b.seed))
	kept, seen := "fold,part,sample,participant\n", map[string]int{}
	for line := range strings.Lines(b.run(b.ours("split", "experiment.yaml", "--format", "csv"))) {
		cells := strings.Split(line, ",")
		limit := map[string]int{"train": samples, "validation": samples / 8, "test": samples / 8}[cells[1]]
		if seen[cells[0]+cells[1]]++; seen[cells[0]+cells[1]] <= limit && slices.Contains([]string{"1", "2"}, cells[0]) {
			kept += line
		}
	}
	b.write("folds.csv", kept)
	b.write("scores.csv", b.run(b.ours("score", "participants.csv", "--format", "csv")))
	b.write("paper.yaml", fmt.Sprintf(`{seed: %d, levels: [trait], split: {file: folds.csv}, models: [{kind: mult, %s}],
  data: {participants: participants.csv, samples: samples.csv, synthetic: true}}`, b.seed, model))
	b.run(b.ours("features", "paper.yaml"))
	b.run(b.peer("spectral.py", "samples.csv", "maps"))
	return race{
		ours:  b.ours(append([]any{"run", "paper.yaml", "--device", "cpu"}, ours...)...),
		peer:  b.peer("mult.py", append([]any{"samples.csv", "folds.csv", "scores.csv", "maps", "out", "--seed", b.seed}, peer...)...),
		fresh: []string{"runs/paper", "out"},
	}
}
