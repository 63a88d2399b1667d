package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/shlex"
	"github.com/spf13/cobra"
	"github.com/xuri/excelize/v2"

	"github.com/traitfold/traitfold/internal/testenv"
	"github.com/traitfold/traitfold/internal/udivatree"
	"github.com/traitfold/traitfold/report/sheet"
	"github.com/traitfold/traitfold/runners"
)

// beyondReach matches the examples that need a GPU, a registry, pretrained weights or hours. They are only parsed.
var beyondReach = regexp.MustCompile(`cuda|study --(preview|show transcript)|videos/|\.mp4|image build$|run udiva --runner|table udiva`)

var commandLine = regexp.MustCompile(`(?m)^ *(traitfold .*)$`)

// commandLines returns the traitfold commands in some shell text.
func commandLines(text string) (lines []string) {
	for _, match := range commandLine.FindAllStringSubmatch(text, -1) {
		lines = append(lines, match[1])
	}
	return lines
}

// parse checks a line's command, flags and arguments, and returns the command's path.
func parse(t *testing.T, line string) string {
	t.Helper()
	words, err := shlex.Split(regexp.MustCompile(` [>|].*`).ReplaceAllString(line, ""))
	if err != nil {
		t.Fatal(line, err)
	}
	root := newRootCommand()
	root.InitDefaultCompletionCmd()
	cmd, args, err := root.Find(words[1:])
	if err == nil {
		cmd.InitDefaultHelpFlag()
		err = cmd.ParseFlags(args)
	}
	if err == nil && !cmd.Flags().Changed("help") {
		err = cmd.ValidateArgs(cmd.Flags().Args())
	}
	if err != nil {
		t.Errorf("%s: %v", line, err)
	}
	return cmd.CommandPath()
}

// visible lists a command and those under it that the help shows.
func visible(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		if child.IsAvailableCommand() {
			all = append(all, visible(child)...)
		}
	}
	return all
}

// readsWell checks that text for people fits a narrow terminal, and has no colour.
func (l lab) readsWell(text string) {
	l.Helper()
	for line := range strings.SplitSeq(text, "\n") {
		if utf8.RuneCountInString(line) > sheet.Width || strings.ContainsAny(line, "\x1b\r") {
			l.Errorf("too wide, or not plain: %q", line)
		}
	}
}

// newReader is a user who types examples. No program but traitfold is on their PATH.
func newReader(t *testing.T) lab {
	l := newUser(t, runners.Local)
	self, err := exec.LookPath("traitfold")
	l.check(err)
	l.env = append(l.env, "PATH="+filepath.Dir(self))
	// The demo leaves an edited file alone, so its examples run this quicker experiment.
	l.run(0, "demo", "demo", "--no-run")
	text := regexp.MustCompile(`(?s)  - name: mult.*\nsweep:`).ReplaceAllString(l.read(l.path("demo/experiment.yaml")), "sweep:")
	l.write("demo/experiment.yaml", text)
	l.shorten("demo")
	return l
}

func (l lab) shorten(dir string) {
	l.edit(dir+"/experiment.yaml", "folds: 10", "folds: 3", "trials: 10", "trials: 1")
}

// bring puts a data set in place under the name that examples give it, or skips the test.
func (l lab) bring(line string) {
	switch {
	case strings.Contains(line, "udiva"):
		if _, err := os.Stat(l.path("UDIVAv0.5")); err != nil {
			l.check(os.CopyFS(l.path("UDIVAv0.5"), os.DirFS(udivatree.New(l, 8, 1, 1).Write(l))))
			l.check(os.Rename(l.path("UDIVAv0.5/faces"), l.path("faces")))
			l.writeWorkbook("bfi2.xlsx", l.read(l.path("UDIVAv0.5/answers.csv")))
		}
	case strings.Contains(line, "other/experiment.yaml"):
		l.run(0, "demo", "other", "--no-run")
		l.run(0, "fit", "demo", "--model", "ridge", "-o", "theirs.traitfold")
	case strings.Contains(line, "impressions"):
		_ = os.Symlink(testenv.File(l, "data/first-impressions"), l.path("first-impressions-v2")) // it may be there already
	case strings.Contains(line, "traitfold init study"):
		l.check(os.RemoveAll(l.path("study/experiment.yaml")))
	}
}

func (l lab) writeWorkbook(name, table string) {
	book := excelize.NewFile()
	for i, line := range strings.Split(strings.TrimSpace(table), "\n") {
		cell, _ := excelize.CoordinatesToCellName(1, i+1)
		l.check(book.SetSheetRow("Sheet1", cell, new(strings.Split(line, ","))))
	}
	l.check(book.SaveAs(l.path(name)))
}

// try types a line into a shell, in a test of its own, which skips if the line needs what this machine lacks.
func (l lab) try(line string) {
	l.Run(line, func(t *testing.T) {
		l := l
		l.T = t
		if parse(t, line); beyondReach.MatchString(line) {
			return
		}
		l.bring(line)
		if line == "traitfold image build --offline" { // other tests need that very command run
			l.env = []string{"DOCKER_HOST=" + testenv.Docker(t)}
			l.buildImages()
			return
		}
		stdout, _ := l.finish(l.start("/bin/sh", "-c", line), 0)
		if !regexp.MustCompile(`--format|traitfold score`).MatchString(line) { // a score has 21 columns
			l.readsWell(stdout)
		}
		if line == "traitfold init study" {
			l.shorten("study")
		}
	})
}

func TestEveryCommandHasAnExampleThatWorks(t *testing.T) {
	t.Parallel()
	l := newReader(t)
	l.writeSurvey("study")
	answers := l.read(l.path("demo/participants.csv"))
	l.write("answers.csv", answers)
	l.writeWorkbook("export.xlsx", strings.ReplaceAll(answers, "bfi", "Q3_"))
	survey := strings.SplitAfterN(l.read(l.path("study/Survey_May 4, 2026.csv")), "\n", 4)
	l.run(0, "run", "demo")
	for name, args := range map[string][]string{"theirs.csv": {"split", "demo"}, "labels.csv": {"score", "answers.csv"}} {
		table, _ := l.run(0, append(args, "--format", "csv")...)
		l.write(name, table)
	}

	tried := map[string]bool{}
	for _, cmd := range visible(newRootCommand()) {
		own := false
		for _, line := range commandLines(cmd.Example) {
			if strings.Contains(line, "wave1.xlsx") {
				l.writeWorkbook("study/wave1.xlsx", survey[0]+survey[3])
			}
			if !tried[line] {
				tried[line] = true
				l.try(line)
			}
			own = own || strings.HasPrefix(parse(t, line), cmd.CommandPath()) && !beyondReach.MatchString(line)
		}
		if !own {
			t.Errorf("%s has no example that can be run", cmd.CommandPath())
		}
		l.readsWell(help(t, cmd))
	}
}

func help(t *testing.T, cmd *cobra.Command) string {
	var text strings.Builder
	if code := execute(t.Context(), append(strings.Fields(cmd.CommandPath())[1:], "--help"), &text, io.Discard); code != 0 {
		t.Fatalf("%s --help exits with %d", cmd.CommandPath(), code)
	}
	return text.String()
}

// tutorial returns the blocks of code in one section of the tutorial.
func (l lab) tutorial(heading, language string) string {
	_, section, _ := strings.Cut(l.read(repository+"docs/tutorial.md"), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	code := strings.Join(codeBlocks(section, language), "")
	if code == "" {
		l.Fatalf("the tutorial has no %s under %q", language, heading)
	}
	return code
}

func TestTheTutorialsCommandsWork(t *testing.T) {
	t.Parallel()
	l := newReader(t)
	l.writeSurvey("study")
	lines := commandLines(strings.Join(codeBlocks(l.read("../../docs/tutorial.md"), "sh"), ""))
	if len(lines) < 10 {
		t.Fatalf("the tutorial has only the commands %q", lines)
	}
	for _, line := range lines {
		l.try(line)
	}
}

func TestMessagesBreakBetweenWordsOnATerminalOnly(t *testing.T) {
	command := "  " + strings.Repeat("command ", 20)
	message := strings.TrimSpace(strings.Repeat("a long warning ", 12))
	wrapped, rest, _ := strings.Cut(fit(message+"\n"+command, sheet.Width), "\n  command")
	lab{T: t}.readsWell(wrapped)
	if strings.ReplaceAll(wrapped, "\n  ", " ") != message || "  command"+rest != command || fit(message, 0) != message {
		t.Errorf("%s\n%s", wrapped, rest)
	}
}
