package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// table writes a study with a features table, and returns the name of its file of trait scores.
type table func(*bench) (labels string)

const tableFiles = "participants: participants.csv, samples: samples.csv, features: features.csv"

func realTable(study string) table {
	return func(b *bench) string {
		check(os.CopyFS(b.dir, os.DirFS(filepath.Join(b.data, "data", study))))
		b.write("traits.csv", b.run(b.ours("score", "participants.csv", "--format", "csv")))
		return "traits.csv"
	}
}

// syntheticTable gives each person one sample. Every feature follows one of twenty causes, and every trait another.
func syntheticTable(people, columns int) table {
	return func(b *bench) string {
		random := rand.New(rand.NewPCG(uint64(b.seed), 2))
		labels := []byte("participant,openness,conscientiousness,extraversion,agreeableness,negative_emotionality")
		samples, features := []byte("sample,participant"), []byte("sample")
		for j := range columns {
			features = fmt.Appendf(features, ",f%d", j)
		}
		for i := range people {
			var causes [20]float64
			for k := range causes {
				causes[k] = random.NormFloat64()
			}
			labels, samples = fmt.Appendf(labels, "\np%d", i), fmt.Appendf(samples, "\ns%d,p%[1]d", i)
			for _, cause := range causes[:5] {
				labels = fmt.Appendf(labels, ",%.2f", min(5, max(1, 3+0.3*cause+0.6*random.NormFloat64())))
			}
			features = fmt.Appendf(features, "\ns%d", i)
			for j := range columns {
				features = fmt.Appendf(features, ",%.4f", causes[j%len(causes)]+random.NormFloat64())
			}
		}
		b.write("participants.csv", string(labels)+"\n")
		b.write("samples.csv", string(samples)+"\n")
		b.write("features.csv", string(features)+"\n")
		return "participants.csv"
	}
}

// crossValidate has both sides store a model for each fold, at trait level. It returns the peer's labels.
func crossValidate(b *bench, study table, kind, settings string) string {
	labels := study(b)
	b.write("experiment.yaml", fmt.Sprintf("{seed: %d, levels: [trait], models: [{kind: %s%s}], data: {%s, synthetic: %t}}",
		b.seed, kind, settings, tableFiles, labels == "participants.csv"))
	b.run(b.ours("run", "."))
	b.write("folds.csv", b.run(b.ours("split", ".", "--format", "csv")))
	b.run(b.peer("fitted.py", "train", labels, "--model", kind))
	return labels
}

func explain(study table, kind, settings string) func(*bench) race {
	return func(b *bench) race {
		labels := crossValidate(b, study, kind, settings)
		return race{
			ours:  b.ours("explain", ".", "--format", "csv"),
			peer:  b.peer("fitted.py", "explain", labels),
			fresh: []string{"runs/experiment/explained"},
		}
	}
}

func finalFit(study table) func(*bench) race {
	return func(b *bench) race {
		labels := crossValidate(b, study, "ridge", "")
		return race{
			ours:  b.ours("fit", ".", "--model", "ridge", "-o", "final.traitfold"),
			peer:  b.peer("fitted.py", "fit", labels),
			fresh: []string{"final.traitfold", "final.joblib"},
		}
	}
}

// repeats races auto on several splits against a loop over the same folds, which the peer gets ready made.
func repeats(study table, times int) func(*bench) race {
	return func(b *bench) race {
		labels := study(b)
		b.write("experiment.yaml", fmt.Sprintf("{seed: %d, levels: [trait], split: {repeats: %d}, models: [{kind: auto}], data: {%s}}",
			b.seed, times, tableFiles))
		b.write("folds.csv", b.run(b.ours("split", ".", "--format", "csv")))
		return race{
			ours:  b.ours("run", "."),
			peer:  b.peer("learners.py", "folds.csv", labels, "peers.csv", "features.csv"),
			fresh: []string{"runs"},
		}
	}
}

// manyModels times a command on the results of fifty ridge models, each with ten trials in ten folds at two levels.
func manyModels(command ...any) func(*bench) race {
	return func(b *bench) race {
		realTable("riverside")(b)
		experiment := fmt.Sprintf("seed: %d\ndata: {%s}\nmodels:\n", b.seed, tableFiles)
		for i := range 50 {
			experiment += fmt.Sprintf("  - {name: ridge%d, kind: ridge}\n", i+1)
		}
		b.write("experiment.yaml", experiment)
		b.run(b.ours("run", "."))
		return race{ours: b.ours(command...)}
	}
}
