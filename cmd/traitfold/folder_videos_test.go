package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/traitfold/traitfold/datasets/demo"
	"github.com/traitfold/traitfold/features/weights"
	"github.com/traitfold/traitfold/internal/testenv"
	"github.com/traitfold/traitfold/runners"
)

// cutClips cuts 24 small clips from the real videos into study/videos, and one more as new.mp4.
func (l lab) cutClips() {
	l.check(os.MkdirAll(l.path("study/videos"), 0o777))
	for v, video := range []string{"WolfgangLanger_Pexels.mp4", "opendbm_subj01_timepoint01.mp4", "obama_speech.mp4"} {
		args := []string{"-v", "error", "-i", testenv.File(l, "data/media/"+video)}
		cut := func(start float64, name string) {
			if v == 1 { // nobody speaks in it, which Whisper would take a while to hear
				args = append(args, "-an")
			}
			args = append(args, "-ss", fmt.Sprint(start), "-t", "1.5", "-vf", "fps=6,scale=-2:180",
				"-preset", "ultrafast", name)
		}
		for i := range 8 {
			cut(0.45*float64(i), fmt.Sprintf("study/videos/P%02d_interview.mp4", 1+3*i+v))
		}
		if v == 2 {
			cut(6, "new.mp4")
		}
		l.finish(l.start(testenv.Program(l, "ffmpeg"), args...), 0)
	}
}

// firstLayerOf makes a folder that holds a real encoder, with only its first layer switched on.
func (l lab) firstLayerOf(m weights.Model, name string) string {
	paths, err := weights.Resolver{}.Resolve(l.Context(), m)
	l.check(err)
	layers := regexp.MustCompile(`("(num_hidden|encoder)_layers": )\d+`)
	l.write("study/"+name+"/config.json", layers.ReplaceAllString(l.read(paths[1]), "${1}1"))
	for _, path := range append(paths[2:], paths[0]) {
		l.check(os.Symlink(path, l.path("study/"+name+"/"+filepath.Base(path))))
	}
	return "./" + name
}

// handOn fits the student's model, and has a colleague apply it who has only the file, a video and the encoders.
func (l lab) handOn() {
	lines := commandLines(l.tutorial("Handing on a model", "sh"))
	l.run(0, strings.Fields(lines[0])[1:]...)

	colleague := newUser(l.T, runners.Local)
	colleague.env = append(colleague.env, "TRAITFOLD_WEIGHTS="+colleague.path("weights"))
	l.check(os.CopyFS(colleague.path("weights"), os.DirFS(testenv.File(l, "weights"))))
	for _, encoder := range []string{"eyes", "ears"} {
		l.check(os.Symlink(l.path("study/"+encoder), colleague.path("weights/"+encoder)))
	}
	for _, name := range []string{"auto.traitfold", "new.mp4"} {
		colleague.write(name, l.read(l.path(name)))
	}
	l.contains(colleague.say(strings.Fields(lines[1])[1:3]...), "24 people", "Cross-validated", "unfit for decisions")
	scores := colleague.say(strings.Fields(lines[2])[1:]...)
	if n := len(regexp.MustCompile(`new\.mp4 \w+ [1-4]\.\d\d \S+ to `).FindAllString(scores, -1)); n != 5 {
		l.Errorf("%d traits have a score and an interval: %s", n, scores)
	}
}

// The videos are real, and the survey synthetic. To be quick, the encoders are smaller than the default ones.
func TestWalkOfAStudentWithVideosAndOfAColleague(t *testing.T) {
	t.Parallel()
	testenv.Named(t, "TRAITFOLD_TEST_HUB", "1, to allow downloads from Hugging Face")
	l := newUser(t, runners.Local)
	l.env = append(l.env, "TRAITFOLD_WEIGHTS="+testenv.File(t, "weights"))
	l.cutClips()
	random := rand.New(rand.NewPCG(1, 4))
	names := []string{"ResponseId", "Q1"}
	for item := range 60 {
		names = append(names, fmt.Sprint("Q2_", item+1))
	}
	survey := qualtricsHeader(names, "Response ID,Your number"+strings.Repeat(",I am someone who", 60))
	for i := range 25 {
		survey += fmt.Sprintf("R_%d,p%d,%s\n", i, i+1, strings.Join(demo.NewPerson(random).Answers, ","))
	}
	l.write("study/synthetic survey.csv", survey)

	lines := commandLines(l.tutorial("Your own study", "sh"))
	stdout, said := l.run(0, strings.Fields(lines[0])[1:]...)
	l.contains(stdout+said, "24 videos", "Q1 is taken as the id", "videos/{participant}_interview.mp4", "having no recording (1): p25")

	const miniLM, whisper = "sentence-transformers/all-MiniLM-L6-v2", "openai/whisper-tiny"
	small := "\ninputs:" +
		"\n  frames: {weights: " + l.firstLayerOf(weights.DINOv2Small, "eyes") + "}" +
		"\n  speech: {weights: " + l.firstLayerOf(weights.WhisperEncoder.Instead(whisper, l.dir), "ears") + "}" +
		"\n  text: {weights: " + miniLM + "}" +
		"\n  transcript: {weights: " + whisper + "}"
	l.shorten("study")
	l.edit("study/experiment.yaml", "\nseed: 1", small, "\ndata:", "\ndata:\n  synthetic: true",
		"# levels: [trait, facet, nuance]", "levels: [trait, facet]")
	bare := l
	self, err := exec.LookPath("traitfold")
	l.check(err)
	bare.env = append(slices.Clone(l.env), "PATH="+filepath.Dir(self))
	if _, said := bare.run(1, "run", "study"); strings.Count(said, "install ffmpeg") != 1 {
		t.Errorf("without ffmpeg, run says:\n%s", said)
	}
	var printed string
	for _, line := range lines[1:] {
		stdout, _ := l.run(0, strings.Fields(line)[1:]...)
		printed += strings.Join(strings.Fields(stdout), " ") + "\n"
	}
	l.contains(printed, "Table I", "auto trait", "ridge facet", "were automatic", "(synthetic data)",
		"preview/p1.png", "new.mp4")
	l.contains(l.read(l.path("study/runs/study/report.html")), "24 people", "In brief", "were automatic")
	l.handOn()

	// The models in init's comments run as they stand there, but for their epochs and the text's encoder.
	l.edit("study/experiment.yaml", "# - name: mult", "- name: mult", "# - name: mflf", "- name: mflf",
		"#   kind: mult", "  kind: mult", "#   kind: mflf", "  kind: mflf",
		"#   inputs: [movement", "  inputs: [movement",
		"#   params: {preset: small", "  params: {epochs: 2, preset: small",
		"#   params: {branches:", "  params: {epochs: 1, text_weights: "+miniLM+", branches:")
	table := l.say("run", "study", "--level", "trait")
	l.contains(table, "mult trait", "mflf trait")
	for _, model := range []string{"ridge", "mult", "mflf"} { // the tutorial has tried auto
		stdout, _ := l.run(0, "predict", "study", "new.mp4", "--model", model, "--format", "csv")
		cells := strings.Split(strings.Split(stdout, "\n")[1], ",")
		for _, cell := range cells[1:6] {
			if x, err := strconv.ParseFloat(cell, 64); err != nil || !(x > 1 && x < 5) {
				t.Errorf("%s gives %s", model, stdout)
			}
		}
	}
}
