package evidence_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"metewand/exec/evidence"
	"metewand/exec/evidence/evidencetest"
)

// smallDisk mounts 1 MiB of memory. The mount is private to a child process,
// which runs the test again; in the parent, it returns no folder.
func smallDisk(t *testing.T) string {
	const variable, cannot = "EVIDENCE_TEST_DISK", "cannot mount a filesystem"
	if dir := os.Getenv(variable); dir != "" {
		if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=1m"); err != nil {
			t.Skip(cannot, err)
		}
		return dir
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+t.TempDir())
	child.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	output, err := child.CombinedOutput()
	if child.Process == nil || strings.Contains(string(output), cannot) {
		t.Skipf("%s: %v %s", cannot, err, output)
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return ""
}

func readRows(t *testing.T, dir string) int {
	t.Helper()
	store, err := evidence.Read(dir)
	check(t, err)
	defer func() { check(t, store.Close()) }()
	return len(evidencetest.Rows(t, store, evidence.Query{}))
}

func TestADiskThatFillsOrTurnsReadOnlyLosesNothing(t *testing.T) {
	disk := smallDisk(t)
	if disk == "" {
		return
	}
	lab := evidencetest.Open(t, filepath.Join(disk, "out"))
	candidate, committed := lab.Declare(1000, "a")[0], 0
	for ; ; committed++ {
		if err := lab.Turn.Commit(lab.Measure(candidate, committed, "{}")); err != nil {
			wantError(t, err, "the disk is full")
			break
		}
	}
	lab.Close()
	same(t, "rows on the full disk", []any{committed > 0, readRows(t, lab.Dir)}, []any{true, committed})

	check(t, syscall.Mount("", disk, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
	same(t, "rows on the read-only disk", readRows(t, lab.Dir), committed)
	same(t, "whole", verify(t, lab.Dir).OK(), true)
	for _, dir := range []string{lab.Dir, filepath.Join(disk, "new")} {
		_, err := evidence.Open(dir)
		wantError(t, err, "choose another --output-dir")
	}

	check(t, syscall.Mount("", disk, "", syscall.MS_REMOUNT, "size=8m"))
	lab.Resume()
	lab.Commit(lab.Measure(candidate, committed, "{}"))
	same(t, "accepted", lab.Slots().Accepted, committed+1)
}
