package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/traitfold/traitfold/internal/testenv"
	"github.com/traitfold/traitfold/runners"
)

// The smallest real models. Their downloads are kept in the user's cache.
const smallEncoders = "transcript: {weights: openai/whisper-tiny}, text: {weights: sentence-transformers/all-MiniLM-L6-v2}"

const askNot = "ask not what your country can do for you"

// shown returns what 'features --show' prints, by sample, and its header under "sample".
func (l lab) shown(input string, flags ...string) map[string][]string {
	l.Helper()
	stdout, _ := l.run(0, append([]string{"features", "experiment.yaml", "--show", input, "--format", "csv"}, flags...)...)
	records, err := csv.NewReader(strings.NewReader(stdout)).ReadAll()
	l.check(err)
	rows := map[string][]string{}
	for _, record := range records {
		rows[record[0]] = record[1:]
	}
	return rows
}

// speak gives the lab's first people some rows of a samples file, and the others words of their own.
func (l lab) speak(rows ...string) {
	testenv.Named(l, "TRAITFOLD_TEST_HUB", "1, to allow downloads from Hugging Face")
	l.write("jfk.wav", l.read(testenv.File(l, "data/media/jfk.wav")))
	samples := "sample,participant,audio,video,transcript\n"
	for i := range 30 {
		row := fmt.Sprintf(",,I like %s for you", []string{"my country", "the sea", "a quiet room"}[i%3])
		if i < len(rows) {
			row = rows[i]
		}
		samples += fmt.Sprintf("p%02d,p%02[1]d,%s\n", i, row)
	}
	l.write("samples.csv", samples)
}

func TestWhispersWordsFeedEveryInputThatReadsText(t *testing.T) {
	t.Parallel()
	l := newLab(t, runners.Local)
	testenv.Program(t, "ffmpeg")
	l.finish(l.start("ffmpeg", "-f", "lavfi", "-i", "anullsrc=r=16000", "-t", "1", "silence.wav"), 0)
	l.finish(l.start("ffmpeg", "-f", "lavfi", "-i", "testsrc=d=0.2", "mute.mp4"), 0)
	l.speak("jfk.wav,,", "silence.wav,,", ",mute.mp4,", "jfk.wav,,my own words")
	const words = "{name: words, kind: ridge, inputs: [ngrams]}"

	l.declare("", words)
	l.run(0, "run", "experiment.yaml")
	before := l.results()
	if found := l.find("transcript.txt"); found != nil {
		t.Fatalf("an experiment that never asked for them has %v", found)
	}

	l.declare(smallEncoders, words, "{name: sense, kind: ridge, inputs: [transcript]}",
		"{kind: mflf, params: {epochs: 1, branches: [text], text_weights: sentence-transformers/all-MiniLM-L6-v2}, search: {}}")
	plan, _ := l.run(0, "run", "experiment.yaml", "--dry-run")
	l.contains(plan, "input transcript is to be made for 3 samples")
	table, said := l.run(0, "run", "experiment.yaml")
	l.contains(strings.Join(strings.Fields(table), " "), "(missing in 2 of 30 samples); the transcripts of 1 of 30 samples were automatic, by openai/whisper-tiny")
	l.contains(said, `sample p00: transcribed in the language "en"`, "sample p01: no speech was heard", "sample p02: no sound")

	heard := l.shown("transcript")
	l.contains(heard["p00"][0], askNot)
	l.equal("the others' words", fmt.Sprint(heard["sample"], heard["p01"], heard["p02"], heard["p03"]), "[text] [] [] [my own words]")
	vectors, grams := l.shown("text"), l.shown("ngrams")
	l.equal("the ends of the header", fmt.Sprint(vectors["sample"][0], " ", vectors["sample"][383:]), "dim1 [dim384]")
	if country := grams["p00"][slices.Index(grams["sample"], "word:country")]; country == "0" || country == "" {
		t.Errorf("ngrams gives %q for a word that was said", country)
	}

	// A new recording alone is enough, and gets what its words would.
	l.write("new.wav", l.read(l.path("jfk.wav")))
	for _, model := range []string{"sense", "mflf"} {
		predict := []string{"predict", "experiment.yaml", "new.wav", "--model", model, "--format", "csv"}
		fromSound, _ := l.run(0, predict...)
		fromWords, _ := l.run(0, append(predict, "--transcript", heard["p00"][0])...)
		l.equal(model+"'s prediction", fromSound, fromWords)
	}
	_, said = l.run(1, "predict", "experiment.yaml", "silence.wav", "--model", "words")
	l.contains(said, "it has none of what model words reads")

	// Tables outlive the cache and the recordings.
	table, _ = l.run(0, "table", "experiment.yaml")
	for _, name := range []string{"runs/.cache", "jfk.wav"} {
		l.check(os.Rename(l.path(name), l.path(filepath.Base(name)+".away")))
	}
	after, _ := l.run(0, "table", "experiment.yaml")
	l.equal("the table", after, table)

	// Put back as the study's own, the words give the same numbers, and no table calls them automatic.
	l.speak(`jfk.wav,,"`+heard["p00"][0]+`"`, ",,", ",,", "jfk.wav,,my own words")
	l.equal("the vector", fmt.Sprint(l.shown("text")["p00"]), fmt.Sprint(vectors["p00"]))
	if table, _ = l.run(0, "run", "experiment.yaml", "--model", "words"); strings.Contains(table, "automatic") {
		t.Errorf("the study's own words give:\n%s", table)
	}

	l.speak("jfk.wav,,", "silence.wav,,", ",mute.mp4,", "jfk.wav,,my own words")
	l.declare("", words)
	l.equal("the first results", l.results(), before)
}

func TestAnAutomaticTranscriptReachesInputsUnderEveryRunner(t *testing.T) {
	eachRunner(t, func(l lab) {
		l.speak("jfk.wav,,")
		l.write("count.sh", `awk -F, 'NR > 1 { print "country\n" gsub(/country/, "") >("'"$1"'/out/" $1 ".csv") }' "$1/inputs.csv"`)
		image := map[bool]string{true: ", image: " + labImage}[l.runner != runners.Local]
		l.declare(smallEncoders+", count: {kind: command, command: [sh, count.sh], reads: [transcript]"+image+"}", "{kind: ridge}")
		l.equal("the word's count", fmt.Sprint(l.shown("count")["p00"]), "[2]")
		if vector := l.shown("text")["p00"]; len(vector) != 384 || vector[0] == "" {
			l.Errorf("text gives %.40q", vector)
		}
	})
}

func TestFramesAndSpeechReadAVideo(t *testing.T) {
	t.Parallel()
	l := newLab(t, runners.Local)
	testenv.Program(t, "ffmpeg")
	l.finish(l.start("ffmpeg", "-i", testenv.File(t, "data/media/obama_speech.mp4"), "-t", "0.1", "face.mp4"), 0)
	l.finish(l.start("ffmpeg", "-f", "lavfi", "-i", "color=gray:d=0.04", "nobody.mp4"), 0)
	l.speak(",face.mp4,", ",nobody.mp4,")
	l.declare("whole: {kind: frames, crop: none}, speech: {weights: openai/whisper-tiny}", "{kind: ridge}")
	faces := l.shown("frames", "--weights", testenv.File(t, "weights"))
	whole, speech := l.shown("whole"), l.shown("speech")
	for name, rows := range map[string]map[string][]string{"frames": faces, "whole": whole, "speech": speech} {
		if len(rows["p00"]) != 384 || rows["p00"][0] == "" || (rows["p01"][0] != "") != (name == "whole") {
			t.Errorf("%s starts with %q for a face that speaks, and %q for a blank", name, rows["p00"][0], rows["p01"][0])
		}
	}
	if slices.Equal(faces["p00"], whole["p00"]) {
		t.Error("the face is the whole frame")
	}
}

func TestAnHourOfSoundTakesNoMoreMemoryThanAMinute(t *testing.T) {
	t.Parallel()
	l := newLab(t, runners.Local)
	l.speak("long.wav,,")
	l.declare(smallEncoders, "{kind: ridge}")
	var peaks []int64
	for _, seconds := range []int{60, 3600} { // silent but for a sentence at each end
		repeat := fmt.Sprintf("apad=whole_dur=%d[first];[first][1]concat=v=0:a=1", seconds-11)
		l.finish(l.start(testenv.Program(t, "ffmpeg"), "-y", "-i", "jfk.wav", "-i", "jfk.wav", "-filter_complex", repeat, "long.wav"), 0)
		p := l.start("traitfold", "features", "experiment.yaml", "--show", "transcript", "--format", "csv")
		if text, _ := l.finish(p, 0); strings.Count(text, askNot) != 2 {
			t.Errorf("%d s give %.400q", seconds, text)
		}
		peaks = append(peaks, p.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10)
	}
	t.Logf("peaks: %v MiB", peaks)
	if peaks[1] > peaks[0]+100 || peaks[1] > 1900 { // the hour's samples alone would take 220
		t.Errorf("a minute takes %d MiB, and an hour %d", peaks[0], peaks[1])
	}
}
