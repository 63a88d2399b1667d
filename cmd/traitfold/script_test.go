package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/traitfold/traitfold/internal/testenv"
)

// TestMain puts this test binary on PATH as traitfold, for the scripts and for tests that start it themselves.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"traitfold": main})
}

// TestScripts runs the users' stories in testdata/scripts.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/scripts",
		RequireExplicitExec: true,
		Setup:               func(env *testscript.Env) error { env.Values["t"] = env.T(); return nil },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// "needs data" sets $DATA to the real test files, "needs python" sets $PYTHON to the oracles'
			// interpreter, and any other word names a program.
			"needs": func(ts *testscript.TestScript, _ bool, args []string) {
				t := ts.Value("t").(testing.TB)
				for _, need := range args {
					switch need {
					case "data":
						ts.Setenv("DATA", testenv.File(t, "data"))
					case "python":
						ts.Setenv("PYTHON", testenv.Interpreter(t))
					default:
						testenv.Program(t, need)
					}
				}
			},
			// "exits N PROGRAM ARGS..." runs a program that must end with exit code N.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code := 0
				var exit *exec.ExitError
				if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
					code = exit.ExitCode()
				} else {
					ts.Check(err)
				}
				if strconv.Itoa(code) != args[0] {
					ts.Fatalf("exit code %d, want %s", code, args[0])
				}
			},
			// "lines FILE N" checks how many lines a file has.
			"lines": func(ts *testscript.TestScript, _ bool, args []string) {
				n := 0
				for _, c := range ts.ReadFile(args[0]) {
					if c == '\n' {
						n++
					}
				}
				if strconv.Itoa(n) != args[1] {
					ts.Fatalf("%s has %d lines, want %s", args[0], n, args[1])
				}
			},
		},
		UpdateScripts: os.Getenv("TRAITFOLD_TEST_UPDATE") != "",
	})
}
