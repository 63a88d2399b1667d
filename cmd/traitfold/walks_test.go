package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/traitfold/traitfold/datasets/demo"
	"github.com/traitfold/traitfold/internal/testenv"
	"github.com/traitfold/traitfold/internal/udivatree"
	"github.com/traitfold/traitfold/runners"
)

// newUser is a lab whose folder holds only the settings.
func newUser(t *testing.T, runner string) lab {
	l := newLab(t, runner)
	for _, name := range []string{"participants.csv", "features.csv", "model.sh"} {
		l.check(os.Remove(l.path(name)))
	}
	return l
}

// edit replaces texts in a file, each of which must be there.
func (l lab) edit(name string, oldNew ...string) {
	l.Helper()
	text := l.read(l.path(name))
	for pair := range slices.Chunk(oldNew, 2) {
		l.contains(text, pair[0])
	}
	l.write(name, strings.NewReplacer(oldNew...).Replace(text))
}

// say runs a command that must succeed, and returns its results as one line, however they were wrapped.
func (l lab) say(args ...string) string {
	l.Helper()
	stdout, _ := l.run(0, args...)
	l.readsWell(stdout)
	return strings.Join(strings.Fields(stdout), " ")
}

// qualtricsHeader is the three rows with which Qualtrics starts an export.
func qualtricsHeader(names []string, questions string) string {
	ids := `"{""ImportId"":""` + strings.Join(names, `""}","{""ImportId"":""`) + `""}"`
	return strings.Join(names, ",") + "\n" + questions + "\n" + ids + "\n"
}

// writeSurvey writes a synthetic Qualtrics export, and a table of features that follow the traits, into a folder.
func (l lab) writeSurvey(dir string) {
	random := rand.New(rand.NewPCG(3, 4))
	names, features := []string{"StartDate", "Progress", "ResponseId"}, "ResponseId"
	for item := range 60 {
		names = append(names, fmt.Sprint("Q3_", item+1))
	}
	for column := range 12 {
		features += fmt.Sprint(",f", column) // f1 to f10 look like the items of a short inventory
	}
	survey := qualtricsHeader(names, "Start Date,Progress,Response ID"+strings.Repeat(",I am someone who", 60))
	for i := range 120 {
		person := demo.NewPerson(random)
		survey += fmt.Sprintf("2026-05-04 10:00,100,R_%d,%s\n", i, strings.Join(person.Answers, ","))
		features += fmt.Sprint("\nR_", i)
		for column := range 12 {
			features += fmt.Sprintf(",%.3f", person.Traits[column%5]+random.NormFloat64())
		}
	}
	l.write(filepath.Join(dir, "Survey_May 4, 2026.csv"), survey)
	l.write(filepath.Join(dir, "speech.csv"), features+"\n")
}

func TestWalkOfAStudent(t *testing.T) {
	t.Parallel()
	l := newUser(t, runners.Local)
	l.writeSurvey(".")
	stdout, said := l.run(0, "init")
	l.contains(stdout+said, "120 participants", "12 features", "speech.csv is taken as the features")
	l.contains(l.read(l.path("experiment.yaml")), "\n    kind: mlp\n")
	_, said = l.run(2, "run")
	l.contains(said, "EXPERIMENT is missing")

	l.edit("experiment.yaml", "folds: 10", "folds: 5", "trials: 10", "trials: 2")
	l.contains(l.say("run", ".", "--fold", "1,2"), "mlp nuance", "2/5")
	l.contains(l.say("run", "."), "mlp trait", "mlp facet", "mlp nuance")
	l.contains(l.say("predict", ".", "speech.csv"), "speech.csv: R_7 openness")
	verdict := l.say("compare", ".")
	l.contains(verdict, "mlp/nuance mlp/trait", "go by mlp", "mlp: ")
	for _, row := range l.rows("compare", "") {
		difference, _ := strconv.ParseFloat(row["difference"], 64)
		if row["level"] == "trait" && strings.HasPrefix(row["b"], "baseline/") && difference >= 0 {
			l.Errorf("%s has not found the planted signal: %s", row["a"], verdict)
		}
	}
}

func TestWalkOfAReviewer(t *testing.T) {
	t.Parallel()
	author, l := newUser(t, runners.Local), newUser(t, runners.Local)
	author.writeSurvey(".")
	author.run(0, "init")
	author.edit("experiment.yaml", "folds: 10", "folds: 4", "trials: 10", "trials: 2", "# levels: [trait, facet, nuance]", "levels: [trait]")
	author.run(0, "run", ".")
	author.run(0, "export", ".", l.path("paper.zip"))

	_, said := l.run(2, "table", "paper.zip")
	l.contains(said, "holds no labels", "--data")
	l.contains(l.say("verify", "paper.zip"), "hashes pass", "tables skip")
	l.writeSurvey("data")
	l.contains(l.say("verify", "paper.zip", "--data", "data", "--rerun", "--fold", "3"), "tables pass", "rerun pass", "identical")
	theirs, _ := author.run(0, "compare", ".")
	ours, _ := l.run(0, "compare", "paper.zip", "--data", "data")
	l.equal("the p-values from the bundle", ours, theirs)

	// The other paper's first fold trains on one of the people whom it tests.
	folds, _ := author.run(0, "split", ".", "--format", "csv")
	predictions, _ := author.run(0, "predictions", ".", "--format", "csv")
	tested := regexp.MustCompile(`(?m)^1,test,([^,]+),`).FindStringSubmatch(folds)[1]
	l.write("folds.csv", folds)
	l.write("leaky.csv", folds+fmt.Sprintf("1,train,%s,%[1]s\n", tested))
	l.write("predictions.csv", predictions)
	l.run(0, "init", "data")
	l.contains(l.say("audit", "data", "--folds", "folds.csv", "--predictions", "predictions.csv"), "participant_overlap pass", "constant_predictions pass")
	findings, _ := l.run(3, "audit", "data", "--folds", "leaky.csv", "--predictions", "predictions.csv", "--format", "csv")
	l.contains(findings, "participant_overlap,fail", "1 of 120 test samples", tested)

	// Others have no validation part, or validate on their test part.
	want, _ := author.run(0, "table", ".", "--format", "csv")
	folds = regexp.MustCompile(`(?m)^\d+,validation,.*\n`).ReplaceAllString(folds, "")
	l.write("two-parts.csv", folds)
	l.write("peeking.csv", regexp.MustCompile(`(?m)^(\d+),test,(.*\n)`).ReplaceAllString(folds, "$0$1,validation,$2"))
	for file, leaks := range map[string]bool{"two-parts.csv": false, "peeking.csv": true} {
		got, said := l.run(0, "evaluate", "data", "predictions.csv", "--folds", file, "--format", "csv")
		l.equal("the scores on "+file, got, want)
		if strings.Contains(said, "participant_overlap fails") != leaks {
			l.Errorf("%s: %s", file, said)
		}
	}
	l.write("untrained.csv", regexp.MustCompile(`(?m)^2,train,.*\n`).ReplaceAllString(folds, ""))
	_, said = l.run(1, "evaluate", "data", "predictions.csv", "--folds", "untrained.csv")
	l.contains(said, "fold 2 has no train sample")
	if _, err := os.Stat(l.path("data/runs")); err == nil {
		l.Error("the review has written into the study's folder")
	}
}

// standInForOpenFace copies the table that a generated release has for a video.
const standInForOpenFace = `#!/bin/sh
session=${5%/*} name=${5##*/}
cp "$FACES/${session##*/}/${name%.mp4}.csv" "$7/video.csv"
`

func TestWalkOfALab(t *testing.T) {
	t.Parallel()
	python, release := testenv.Interpreter(t), udivatree.New(t, 8, 1, 1).Write(t)
	testenv.Program(t, "python3")
	l := newUser(t, runners.Slurm)
	faces := filepath.Join(t.TempDir(), "faces") // where the import does not find them
	l.check(os.Rename(filepath.Join(release, "faces"), faces))
	l.write("bin/FeatureExtraction", standInForOpenFace)
	l.check(os.Chmod(l.path("bin/FeatureExtraction"), 0o755))
	l.env = append(l.env, "PATH="+l.path("bin")+":"+os.Getenv("PATH"), "FACES="+faces)
	l.run(0, "import", "udiva", release, ".", "--answers", filepath.Join(release, "answers.csv"))
	l.edit("experiment.yaml", "models:\n  - name: mult\n    kind: mult\n", l.tutorial("A paper's grid", "yaml"))
	l.contains(l.say("run", ".", "--dry-run"), "1200 trainings left", "try --fold 1 first", "input face is to be made")

	l.edit("experiment.yaml", "preset: paper", "preset: small, epochs: 1", "trials: 10", "trials: 2",
		"audio: waveform", "audio: envelope", "tasks: [talk, ghost, lego, animals]", "tasks: [talk]")
	grid := l.start("traitfold", "run", ".")
	var first map[string]string
	l.await("a trial to be stored", func() bool {
		time.Sleep(time.Second)
		trials := l.rows("trials", "mult")
		if len(trials) > 0 && trials[0]["status"] == "done" {
			first = trials[0]
		}
		return first != nil
	})
	l.check(grid.Process.Signal(os.Interrupt))
	_, said := l.finish(grid, exitInterrupted)
	l.contains(said, "the same command does the rest")
	l.nothingIsLeft()
	l.contains(l.say("run", ".", "--dry-run"), " to go")

	part := []string{"run", ".", "--task", "talk", "--fold", first["fold"], "--level", first["trained"]}
	l.run(0, part...)
	// Its seconds, to the nanosecond, show that the trial from before the interruption was kept.
	l.contains(l.columns("trials", "mult", "trained", "fold", "trial", "seconds"),
		strings.Join([]string{first["trained"], first["fold"], first["trial"], first["seconds"], "\n"}, " "))
	l.contains(l.say("table", "."), "mult read what the extractor face made", "spectral maps of the sound")
	trained := l.columns("trials", "mult", "fold", "trial", "status", "loss", "seconds")

	l.write("train.py", l.read("../../examples/pytorch/train.py"))
	l.edit("experiment.yaml", "models:\n", fmt.Sprintf("models:\n  - {name: mine, kind: command, command: [%q, train.py], params: {epochs: 2}}\n", python))
	_, said = l.run(0, append(part, "--runner", "local")...)
	l.contains(said, "trained 1 trial ")
	l.equal("mult's trials", l.columns("trials", "mult", "fold", "trial", "status", "loss", "seconds"), trained)

	latex, _ := l.run(0, "table", ".", "--reference", "--format", "latex")
	l.contains(latex, "\nmine & "+first["trained"]+" & ", "& ours & published &", "& 0.0492 &", "No difference is given where ours lacks folds")
}
