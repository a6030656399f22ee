package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"metewand/fixtures/need"
	"metewand/fixtures/script"
)

func TestScripts(t *testing.T) {
	t.Parallel()
	script.Run(t)
}

func TestPython(t *testing.T) {
	t.Parallel()
	for _, dir := range foldersWith(t, "test_*.py") {
		t.Run(dir, func(t *testing.T) {
			t.Parallel()
			python := need.Python(t, "pytest")
			sdk, err := filepath.Abs("sdk/python")
			if err != nil {
				t.Fatal(err)
			}
			pytest := exec.CommandContext(t.Context(), python, "-m", "pytest", "-q", "-rs", "-p", "no:cacheprovider", dir)
			pytest.Env = append(os.Environ(), "PYTHONDONTWRITEBYTECODE=1", "PYTHONPATH="+sdk)
			runSuite(t, pytest, "\nSKIPPED ")
		})
	}
}

func TestR(t *testing.T) {
	t.Parallel()
	for _, dir := range foldersWith(t, `test[\-_]*.R`) {
		t.Run(dir, func(t *testing.T) {
			t.Parallel()
			const run = `testthat::test_dir(commandArgs(TRUE), reporter = "summary", stop_on_failure = TRUE)`
			runSuite(t, exec.CommandContext(t.Context(), need.R(t, "testthat"), "-e", run, dir), " Skipped ")
		})
	}
}

// runSuite runs the tests of another language. In CI, none of them may be skipped.
func runSuite(t *testing.T, suite *exec.Cmd, skipMark string) {
	output, err := suite.CombinedOutput()
	t.Logf("%s", output)
	if err != nil {
		t.Fatal(err)
	}
	if need.InCI() && strings.Contains(string(output), skipMark) {
		t.Fatal("CI must run every test, but some were skipped")
	}
}

// foldersWith lists the folders that hold a file whose name matches.
func foldersWith(t *testing.T, pattern string) (dirs []string) {
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if matched, _ := filepath.Match(pattern, entry.Name()); matched && !slices.Contains(dirs, filepath.Dir(path)) {
			dirs = append(dirs, filepath.Dir(path))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return dirs
}
