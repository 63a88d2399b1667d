package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/traitfold/traitfold/containers"
	"github.com/traitfold/traitfold/internal/testenv"
	"github.com/traitfold/traitfold/runners"
)

// lab is a folder with a small synthetic study, in which a test runs the real command under one runner.
type lab struct {
	*testing.T
	dir, runner string
	env         []string
}

const labImage = "traitfold-test-shell"

var labImages sync.Once

// eachRunner runs a test under every runner, side by side.
func eachRunner(t *testing.T, test func(l lab)) {
	t.Parallel()
	for _, runner := range []string{runners.Local, runners.Docker, runners.Slurm} {
		t.Run(runner, func(t *testing.T) { t.Parallel(); test(newLab(t, runner)) })
	}
}

func newLab(t *testing.T, runner string) lab {
	// Every path that a runner passes on has awkward characters in it.
	l := lab{T: t, dir: filepath.Join(t.TempDir(), "Zoë's 100%j, $lab"), runner: runner}
	l.write("config.yaml", "runner: "+runner+"\nworkers: 2\ndevice: cpu\n")
	l.env = []string{"TRAITFOLD_CONFIG=" + l.path("config.yaml"), "DOCKER_HOST=unix://" + l.path("../no.sock"), "SLURM_CONF=" + l.path("no.conf")}
	if runner == runners.Slurm {
		testenv.Program(t, "apptainer")
		l.env = append(l.env, "SLURM_CONF="+testenv.Slurm(t))
	}
	if runner != runners.Local {
		l.env = append(l.env, "DOCKER_HOST="+testenv.Docker(t))
		l.buildImages()
	}

	random := rand.New(rand.NewPCG(1, 2))
	participants := "participant,openness,conscientiousness,extraversion,agreeableness,negative_emotionality\n"
	features := "sample,x,y\n"
	for i := range 30 {
		x := random.NormFloat64()
		features += fmt.Sprintf("p%02d,%.3f,%.3f\n", i, x, random.NormFloat64())
		participants += fmt.Sprintf("p%02d", i)
		for range 5 {
			participants += fmt.Sprintf(",%.8f1", 2.5+0.4*x+random.Float64())
		}
		participants += "\n"
	}
	l.write("participants.csv", participants)
	l.write("features.csv", features)
	l.write("model.sh", l.read("testdata/models/model.sh"))
	return l
}

// buildImages builds the shell image and the worker image, once for all tests.
func (l lab) buildImages() {
	labImages.Do(func() {
		l.buildImage(labImage, testenv.Shell(l))
		l.say("image", "build", "--offline")
	})
}

var labDockerHost sync.Mutex

// buildImage builds an image of this machine's programs in the tests' Docker.
func (l lab) buildImage(name string, programs map[string]string) {
	labDockerHost.Lock()
	defer labDockerHost.Unlock()
	os.Setenv("DOCKER_HOST", testenv.Docker(l)) // for good: parallel tests cannot use Setenv
	docker, err := containers.ConnectDocker(l.Context(), "test")
	l.check(err)
	l.check(docker.Build(l.Context(), name, "", programs, io.Discard))
}

// model returns a model that behaves as it is named: on the host under the local runner, else in the shell image.
func (l lab) model(behaviour string) string {
	image := ""
	if l.runner != runners.Local {
		image = ", image: " + labImage
	}
	return fmt.Sprintf("{name: %s, kind: command, command: [sh, model.sh, %[1]s], search: {slope: {min: -1, max: 1}}%s}", behaviour, image)
}

// experiment writes experiment.yaml, with three folds.
func (l lab) experiment(trials int, models ...string) {
	l.write("experiment.yaml", fmt.Sprintf(`name: lab
data: {participants: participants.csv, features: features.csv, synthetic: true}
split: {folds: 3}
sweep: {trials: %d}
models: [%s]
`, trials, strings.Join(models, ", ")))
}

func (l lab) check(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l lab) path(name string) string { return filepath.Join(l.dir, name) }

func (l lab) write(name, text string) {
	l.check(errors.Join(os.MkdirAll(filepath.Dir(l.path(name)), 0o777), os.WriteFile(l.path(name), []byte(text), 0o666)))
}

func (l lab) read(path string) string {
	text, err := os.ReadFile(path)
	l.check(err)
	return string(text)
}

// launched is a program that a test has started.
type launched struct {
	*exec.Cmd
	stdout bytes.Buffer
	stderr string // a file, which can be read while the program runs
}

func (l lab) start(program string, args ...string) *launched {
	// The tests' own context ends before their clean-up runs.
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	l.Cleanup(cancel)
	stderr, err := os.CreateTemp(filepath.Dir(l.dir), "stderr")
	l.check(err)
	defer stderr.Close()
	p := &launched{Cmd: exec.CommandContext(ctx, program, args...), stderr: stderr.Name()}
	p.Dir, p.Env, p.Stdout, p.Stderr = l.dir, append(os.Environ(), l.env...), &p.stdout, stderr
	l.check(p.Start())
	return p
}

// finish waits for a program that must end with an exit code, and returns what it printed.
func (l lab) finish(p *launched, code int) (stdout, stderr string) {
	l.Helper()
	_ = p.Wait()
	if p.ProcessState.ExitCode() != code {
		l.Fatalf("%q: %v, want exit code %d\n%s", p.Args, p.ProcessState, code, l.read(p.stderr))
	}
	return p.stdout.String(), l.read(p.stderr)
}

func (l lab) run(code int, args ...string) (stdout, stderr string) {
	l.Helper()
	return l.finish(l.start("traitfold", args...), code)
}

// call runs a command in the tests' own process, for a test that runs thousands. Its paths must be absolute.
func (l lab) call(args ...string) (code int, stdout, stderr string) {
	var out, said lockedBuffer
	code = execute(l.Context(), args, &out, &said)
	return code, out.text.String(), said.text.String()
}

// lockedBuffer can be written by several goroutines, as a real stream can.
type lockedBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

// rows returns what a command prints of the experiment, narrowed to a model unless that is empty.
func (l lab) rows(command, model string) (rows []map[string]string) {
	l.Helper()
	stdout, _ := l.run(0, command, "experiment.yaml", "--format", "csv")
	records, err := csv.NewReader(strings.NewReader(stdout)).ReadAll()
	l.check(err)
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, column := range records[0] {
			row[column] = record[i]
		}
		if model == "" || row["model"] == model {
			rows = append(rows, row)
		}
	}
	return rows
}

// columns prints some columns of a command's rows, a row a line.
func (l lab) columns(command, model string, columns ...string) string {
	l.Helper()
	var text strings.Builder
	for _, row := range l.rows(command, model) {
		for _, column := range columns {
			text.WriteString(row[column] + " ")
		}
		text.WriteString("\n")
	}
	return text.String()
}

// results is all that must not depend on how the experiment was run.
func (l lab) results() string {
	l.Helper()
	return l.columns("trials", "", "model", "fold", "trial", "status", "loss", "params") +
		l.columns("predictions", "", "model", "fold", "sample", "target", "value")
}

// find returns the files of a name in the experiment's state.
func (l lab) find(name string) (paths []string) {
	_ = filepath.WalkDir(l.path("runs"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == name {
			paths = append(paths, path)
		}
		return nil // folders come and go during a run
	})
	return paths
}

func (l lab) await(what string, happened func() bool) {
	l.Helper()
	for start := time.Now(); !happened(); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			l.Fatal("gave up waiting for " + what)
		}
	}
}

// waiting returns the job folder of a trial of the model "waits" that is waiting, other than those given.
func (l lab) waiting(besides ...string) (dir string) {
	l.Helper()
	l.await("a trial to start", func() bool {
		for _, path := range l.find("waiting") {
			said, _ := os.ReadFile(path)
			if len(said) > 0 && strings.Contains(path, "/attempt-") && !slices.Contains(besides, filepath.Dir(path)) {
				dir = filepath.Dir(path)
			}
		}
		return dir != ""
	})
	return dir
}

// release lets a waiting trial go on. It leaves no sign of waiting, which might be the folder's last file to be removed.
func (l lab) release(jobDir string) { l.check(os.Rename(jobDir+"/waiting", jobDir+"/go")) }

// listed returns the first field of each line that a tool prints about this lab.
func (l lab) listed(program string, args ...string) (ids []string) {
	stdout, _ := l.finish(l.start(program, args...), 0)
	for line := range strings.Lines(stdout) {
		if strings.Contains(line, filepath.Dir(l.dir)) {
			ids = append(ids, strings.Fields(line)[0])
		}
	}
	return ids
}

// jobs returns the ids of this lab's Slurm jobs in some states.
func (l lab) jobs(states string) []string {
	return l.listed("squeue", "--noheader", "--states="+states, "--format=%i %Z")
}

// processes returns the command lines that name this lab's folder.
func (l lab) processes() (found []string) {
	paths, _ := filepath.Glob("/proc/*/cmdline")
	for _, path := range paths {
		if line, _ := os.ReadFile(path); bytes.Contains(line, []byte(l.dir)) {
			found = append(found, string(line))
		}
	}
	return found
}

// nothingIsLeft checks that no container or job of this lab is left, and that its processes end.
func (l lab) nothingIsLeft() {
	l.Helper()
	var left []string
	if l.runner != runners.Local {
		left = l.listed("docker", "ps", "--all", "--no-trunc", "--format={{.ID}} {{.Command}}")
	}
	if l.runner == runners.Slurm {
		left = append(left, l.jobs("pending,running")...)
	}
	if len(left) > 0 {
		l.Errorf("containers or jobs are left: %q", left)
	}
	l.await("the run's processes to end", func() bool { return len(l.processes()) == 0 })
}

func (l lab) contains(text string, wanted ...string) {
	l.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			l.Errorf("no %q in:\n%.4000s", want, text)
		}
	}
}

func (l lab) equal(what, got, want string) {
	l.Helper()
	if got == want {
		return
	}
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	from := max(0, same-300)
	l.Errorf("%s, from byte %d:\n%.1000s\nwant:\n%.1000s", what, from, got[from:], want[from:])
}
