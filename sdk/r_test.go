package sdk_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"metewand/fixtures/need"
)

func TestRPackagePassesItsCheck(t *testing.T) {
	t.Parallel()
	need.R(t, "jsonlite", "Matrix")
	r, folder := need.Program(t, "R"), t.TempDir()
	// Copying the sources also makes go test's cache notice when they change.
	if err := os.CopyFS(filepath.Join(folder, "metewand"), os.DirFS("r")); err != nil {
		t.Fatal(err)
	}
	run := func(args ...string) string {
		command := exec.CommandContext(t.Context(), r, append([]string{"CMD"}, args...)...)
		command.Dir, command.Env = folder, append(os.Environ(), "R_PROFILE_USER="+filepath.Join(folder, "profile"))
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("R CMD %s: %v\n%s", args[0], err, output)
		}
		return string(output)
	}
	// Given an empty repository, the check looks nothing up on the network.
	offline := fstest.MapFS{"src/contrib/PACKAGES": {}, "profile": {Data: fmt.Appendf(nil, "options(repos = %q)\n", "file://"+folder)}}
	if err := os.CopyFS(folder, offline); err != nil {
		t.Fatal(err)
	}
	run("build", "metewand")
	archives, err := fs.Glob(os.DirFS(folder), "metewand_*.tar.gz")
	if err != nil || len(archives) != 1 {
		t.Fatalf("built %v: %v", archives, err)
	}
	if output := run("check", "--no-manual", "--install-args=--no-byte-compile", archives[0]); !strings.Contains(output, "Status: OK") {
		t.Fatal(output)
	}
}
