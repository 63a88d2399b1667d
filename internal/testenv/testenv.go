// Package testenv gives tests the outside things that they may need: real data files, a Python with the oracles,
// programs and services. A test skips when its need is not named, or fails where TRAITFOLD_TEST_ALL is set.
package testenv

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Named returns the value of an environment variable that names what the test needs.
func Named(t testing.TB, variable, what string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" {
		lack(t, "set "+variable+" to "+what)
	}
	return value
}

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		lack(t, "install "+name)
	}
	return path
}

// FFmpeg runs ffmpeg, and ends the test with its complaint if it fails.
func FFmpeg(t testing.TB, args ...string) {
	t.Helper()
	if said, err := exec.Command(Program(t, "ffmpeg"), append([]string{"-v", "error"}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
}

// File returns the path of a real test file, such as "data/bfi2/soto-answers.csv".
func File(t testing.TB, name string) string {
	t.Helper()
	if os.Getenv("TRAITFOLD_TESTDATA") == "none" { // they are not public, so even a run that may skip nothing else can lack them
		t.Skip("this test needs the real test files")
	}
	path := filepath.Join(Named(t, "TRAITFOLD_TESTDATA", "the absolute path of the real test files"), name)
	if _, err := os.Stat(path); err != nil {
		t.Fatal(err)
	}
	return path
}

// Interpreter returns the path of the Python that has the oracles.
func Interpreter(t testing.TB) string {
	t.Helper()
	return Named(t, "TRAITFOLD_TEST_PYTHON", "a Python with PyTorch, scikit-learn, SciPy and the other oracles")
}

// Python runs an oracle script and returns what it printed.
func Python(t testing.TB, stdin []byte, script string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), Interpreter(t), append([]string{script}, args...)...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, &stderr)
	}
	return out
}

func lack(t testing.TB, fix string) {
	t.Helper()
	if os.Getenv("TRAITFOLD_TEST_ALL") != "" {
		t.Fatal("TRAITFOLD_TEST_ALL is set, so this test may not skip: " + fix)
	}
	t.Skip("to run this test, " + fix)
}
