package main

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// recordedLab has run a model of a table and one of recordings.
func recordedLab(t *testing.T) lab {
	l := firstReleaseLab(t)
	l.check(os.RemoveAll(l.path("runs")))
	l.recordedExperiment("experiment.yaml", "lab", "{kind: ridge}, {name: voice, kind: ridge, inputs: [spectral]}")
	l.run(0, "run", ".")
	return l
}

func (l lab) recordedExperiment(file, name, models string) {
	l.write(file, fmt.Sprintf(`name: %s
data: {participants: participants.csv, samples: samples.csv, features: features.csv, synthetic: true}
split: {folds: 3}
sweep: {trials: 2}
models: [%s]
`, name, models))
}

// stored lists the files under runs/ that hold anything. It leaves out the cache's memo of digests, which any command
// starts once a recording is three seconds old.
func (l lab) stored(folder string) (paths []string) {
	l.check(filepath.WalkDir(l.path(folder), func(path string, entry fs.DirEntry, err error) error {
		if info, _ := os.Stat(path); err == nil && !entry.IsDir() && info.Size() > 0 && entry.Name() != "digests.txt" {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func (l lab) correctAnAnswer() {
	text := l.read(l.path("participants.csv"))
	end := strings.Index(text, "\np01,") - 4
	l.write("participants.csv", text[:end]+fmt.Sprint((text[end]-'0'+1)%10)+text[end+1:])
}

func TestTablesOutliveTheRecordings(t *testing.T) {
	l := recordedLab(t)
	table, _ := l.run(0, "table", ".")
	l.contains(strings.Join(strings.Fields(table), " "), "voice read spectral maps of the sound's envelope (nothing missing)", "had no maps of au, gaze and pose")
	predicted, _ := l.run(0, "predict", ".", "voice.wav", "--model", "voice")
	unchanged := func(when string) {
		t.Helper()
		now, _ := l.run(0, "table", ".")
		l.equal("the table "+when, now, table)
		now, _ = l.run(0, "predict", ".", "voice.wav", "--model", "voice")
		l.equal("the estimate "+when, now, predicted)
		l.run(0, "report", ".", "-o", "report.html")
		l.check(os.RemoveAll(l.path("paper.zip")))
		_, said := l.run(0, "export", ".", "paper.zip")
		l.contains(said, "9 searches")
	}

	first := l.read(l.path("audio/p00.wav"))
	l.write("audio/p00.wav", l.read(l.path("voice.wav")))
	_, said := l.run(0, "status", ".")
	l.contains(said, "voice: 3 searches out of date")
	l.write("audio/p00.wav", first)

	l.check(os.RemoveAll(l.path("audio")))
	unchanged("without the recordings")

	// The cache still trains another model, and is kept though it cannot be made again.
	l.recordedExperiment("experiment.yaml", "lab", "{kind: ridge}, {name: voice, kind: ridge, inputs: [spectral]}, {kind: mlp, inputs: [spectral]}")
	l.run(0, "run", ".", "--model", "mlp", "--fold", "1")
	l.recordedExperiment("experiment.yaml", "lab", "{kind: ridge}")
	before := l.stored("runs")
	_, said = l.run(0, "clean", ".")
	l.contains(said, "kept 4 searches", "freed 0B")
	l.equal("the files after clean", fmt.Sprint(l.stored("runs")), fmt.Sprint(before))

	l.recordedExperiment("experiment.yaml", "lab", "{kind: ridge}, {name: voice, kind: ridge, inputs: [spectral]}")
	l.check(os.RemoveAll(l.path("runs/.cache")))
	moved := l.dir + " moved"
	l.check(os.Rename(l.dir, moved))
	l.dir, l.env = moved, nil
	unchanged("without the cache, in another folder")
	_, said = l.run(0, "run", ".")
	l.contains(said, "nothing left to train")

	l.correctAnAnswer()
	_, said = l.run(3, "run", ".")
	l.contains(said, "p00.wav is gone, and input spectral cannot be made without it")
	if l.columns("table", "ridge", "metric") == "" {
		t.Error("the model of the table was held up")
	}
}

func TestCleanFreesWhatNoExperimentUses(t *testing.T) {
	l := recordedLab(t)
	count := func(folder string) int { return len(l.stored(folder)) }
	weights, cached := count("runs/lab/weights"), len(l.find("records.json"))
	_, said := l.run(0, "status", ".")
	l.contains(said, "nothing is stale")

	// A neighbour reads other maps, and a twin keeps another model in the same results.
	l.recordedExperiment("other.yaml", "other", "{kind: ridge, inputs: [spectral]}")
	l.write("other.yaml", l.read(l.path("other.yaml"))+"spectral: {audio: waveform}\n")
	l.correctAnAnswer()
	l.write("audio/p00.wav", l.read(l.path("voice.wav")))
	l.recordedExperiment("twin.yaml", "lab", "{name: twin, kind: ridge}")
	tables := map[string]string{}
	for _, file := range []string{"experiment.yaml", "other.yaml", "twin.yaml"} {
		tables[file], _ = l.run(0, "run", file)
	}
	_, said = l.run(0, "status", ".")
	l.contains(said, "is stale, and 'traitfold clean")

	before := l.stored("runs")
	stale, _ := l.run(0, "clean", ".", "--dry-run", "--format", "csv")
	l.contains(stale, "searches' trials,7,", "searches' weights,7,", "cache entries,1,") // p00 is tested in one fold of three
	l.equal("the files after a dry run", fmt.Sprint(l.stored("runs")), fmt.Sprint(before))

	l.write("broken.yaml", "data: {participants: absent.csv}\n")
	_, said = l.run(0, "clean", ".")
	l.contains(said, "kept the whole cache")
	l.check(os.Remove(l.path("broken.yaml")))
	stale, _ = l.run(0, "clean", ".", "--format", "csv")
	l.contains(stale, "searches' trials,0,", "cache entries,1,")

	if now, entries := count("runs/lab/weights"), len(l.find("records.json")); now != weights*4/3 || entries != 2*cached {
		t.Errorf("%d files of weights and %d cache entries are left, want %d and %d", now, entries, weights*4/3, 2*cached)
	}
	for file, want := range tables {
		got, said := l.run(0, "run", file)
		l.contains(said, "nothing left to train")
		l.equal(file, got, want)
	}
}

// damage zeroes, flips, overwrites, cuts or removes part of a file, and says which.
func damage(random *rand.Rand, path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	at := random.IntN(len(content))
	span := content[at:min(len(content), at+1024)]
	how := []string{"zeroed", "flipped", "overwritten", "cut", "removed"}[random.IntN(5)]
	switch how {
	case "zeroed":
		clear(span)
	case "flipped":
		span[0] ^= 1 << random.IntN(8)
	case "overwritten":
		for i := range span[:min(len(span), 16)] {
			span[i] = byte(random.Uint32())
		}
	case "cut":
		content = content[:at]
	case "removed":
		return how, os.Remove(path)
	}
	if err := os.Chmod(path, 0o666); err != nil {
		return "", err
	}
	return fmt.Sprint(how, " at ", at), os.WriteFile(path, content, 0o666)
}

func TestAnyDamageGivesTheRightNumbersOrAnErrorAndRunMendsIt(t *testing.T) {
	l := recordedLab(t)
	commands := [][]string{
		{"table", l.dir, "--format", "csv"},
		{"predictions", l.dir, "--format", "csv"},
		{"compare", l.dir, "--format", "csv"},
		{"predict", l.dir, l.path("voice.wav"), "--model", "voice", "--format", "csv"},
		{"predict", l.dir, l.path("new.csv"), "--model", "ridge", "--format", "csv"},
		{"split", l.dir, "--format", "csv"},
	}
	run := []string{"run", l.dir, "--format", "csv", "--runner", "local", "--device", "cpu"}
	var right []string
	for _, command := range commands {
		stdout, _ := l.run(0, command...)
		right = append(right, stdout)
	}
	table, _ := l.run(0, run...)
	gives := func(want, what string, code int, stdout, said string) {
		t.Helper()
		l.equal(what+"\n"+said, fmt.Sprint("exit code ", code, "\n", stdout), "exit code 0\n"+want)
	}
	l.check(os.CopyFS(l.path("sound"), os.DirFS(l.path("runs"))))
	// Each sort of file is drawn as often as any other, and the database twice as often.
	sorts := [][]string{
		l.find("results.db"), l.find("results.db"), append(l.find("folds.csv"), l.find("folds.json")...),
		l.stored("runs/lab/weights"), l.stored("runs/.cache"),
	}
	refused := 0
	for try := range 200 {
		l.check(os.RemoveAll(l.path("runs")))
		l.check(os.CopyFS(l.path("runs"), os.DirFS(l.path("sound"))))
		random := rand.New(rand.NewPCG(12, uint64(try)))
		paths := sorts[try%len(sorts)]
		path := paths[random.IntN(len(paths))]
		how, err := damage(random, path)
		l.check(err)
		what := fmt.Sprintf("try %d, %s %s", try, strings.TrimPrefix(path, l.dir), how)
		for i, command := range commands {
			code, stdout, said := l.call(command...)
			if code == exitError {
				refused++
			} else {
				gives(right[i], what+": "+command[0], code, stdout, said)
			}
		}
		if strings.Contains(path, ".cache") { // so that the run trains on what is cached
			l.check(os.Remove(l.path("runs/lab/results.db")))
		}
		code, stdout, said := l.call(run...)
		if code != 0 && filepath.Base(path) == "folds.csv" { // it cannot be told from an edit, so the user decides
			l.contains(said, "folds.csv", "delete it")
			l.check(os.Remove(path))
			code, stdout, said = l.call(run...)
		}
		gives(table, what+": run", code, stdout, said)
		for _, i := range []int{3, 4} {
			code, stdout, said := l.call(commands[i]...)
			gives(right[i], what+": predict after run", code, stdout, said)
		}
	}
	if t.Logf("%d commands were refused", refused); refused < 200 {
		t.Error("the damage is seldom seen")
	}
}
