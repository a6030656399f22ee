package sdk_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"metewand/fixtures/need"
	"metewand/sdk"
)

// oldestPython is the oldest release that the SDK promises to run on.
const oldestPython = "3.9"

func TestPythonIsEmbeddedWhole(t *testing.T) {
	files, err := fs.Glob(os.DirFS("python"), "metewand/*.py")
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d sources: %v", len(files), err)
	}
	for _, file := range files {
		if _, err := fs.Stat(sdk.Python(), file); err != nil {
			t.Error(err)
		}
	}
}

// The root package runs all the Python tests. Here some of them start their workers on the old interpreter.
func TestOldestPython(t *testing.T) {
	t.Parallel()
	python := need.Python(t, "pytest")
	oldest := findOldestPython()
	if oldest == "" {
		t.Skipf("Python %s is not installed", oldestPython)
	}
	pytest(t, python, []string{"WORKER_PYTHON=" + oldest},
		"tests/test_roles.py", "tests/test_failures.py", "tests/test_imports.py", "tests/test_forks.py", "tests/test_trace.py")
}

func findOldestPython() string {
	name := "python" + oldestPython
	installed, _ := filepath.Glob(filepath.Join(os.Getenv("HOME"), ".pyenv/versions", oldestPython+".*", "bin", name))
	for _, candidate := range append(installed, name) {
		// A version manager's shim is on PATH whether or not it works.
		if exec.Command(candidate, "-c", "").Run() == nil {
			return candidate
		}
	}
	return ""
}

func pytest(t *testing.T, python string, env []string, files ...string) {
	t.Helper()
	// Reading the tests makes go test's cache notice when they change.
	if err := fs.WalkDir(os.DirFS("python"), "tests", func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
		t.Fatal(err)
	}
	args := []string{"-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", "--basetemp", t.TempDir()}
	command := exec.CommandContext(t.Context(), python, append(args, files...)...)
	command.Dir, command.Env = "python", append(os.Environ(), env...)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("pytest: %v\n%s", err, output)
	}
}
