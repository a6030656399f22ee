package cgroup

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// standIn makes a plain folder look like a delegated group. It shows what we
// write and how we read, not what the kernel makes of it.
func standIn(t *testing.T, controllers, members string) string {
	path := t.TempDir()
	if err := errors.Join(write(path, "cgroup.controllers", controllers), write(path, "cgroup.procs", members)); err != nil {
		t.Fatal(err)
	}
	if err := unix.Setxattr(path, "user.delegate", []byte("1"), 0); err != nil && os.Geteuid() == 0 {
		t.Skip("the temporary folder has no extended attributes:", err)
	}
	return path
}

func TestAGroupThatIsNotOursIsLeftAlone(t *testing.T) {
	for name, path := range map[string]string{"shared": standIn(t, "cpu memory\n", "7\n8\n"), "without memory": standIn(t, "cpu\n", "7\n")} {
		tree := adopt(path, []int{7})
		if entries, _ := os.ReadDir(path); tree != nil || len(entries) != 2 || tree.Confine(9, 1).HitLimit() {
			t.Errorf("a group %s was adopted or changed", name)
		}
	}
}

func TestConfining(t *testing.T) {
	path := standIn(t, "cpu memory\n", "7\n")
	group := adopt(path, []int{7}).Confine(9, 4096)
	if group == nil {
		t.Fatal("no group was made")
	}
	got := [...]string{read(filepath.Join(path, engineLeaf), "cgroup.procs"), read(path, "cgroup.subtree_control"), read(group.path, "memory.max"), read(group.path, "cgroup.procs")}
	if want := [...]string{"7", "+memory", "4096", "9"}; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, step := range []struct {
		events string
		want   bool
	}{{"oom 0\noom_kill 1\n", false}, {"oom 1\noom_kill 2\n", true}, {"oom 1\noom_kill 2\n", false}} {
		if err := write(group.path, "memory.events", step.events); err != nil {
			t.Fatal(err)
		}
		if got := group.HitLimit(); got != step.want {
			t.Errorf("after %q: got %v", step.events, got)
		}
	}
}

func TestTheTightestLimitAboveUsCounts(t *testing.T) {
	root := t.TempDir()
	err := errors.Join(os.MkdirAll(filepath.Join(root, "job/step"), 0o755), os.MkdirAll(filepath.Join(root, "memory/old"), 0o755),
		write(root, "job/memory.max", "500\n"), write(root, "job/step/memory.max", "max\n"), write(root, "memory/old/memory.limit_in_bytes", "300\n"))
	if err != nil {
		t.Fatal(err)
	}
	for listing, want := range map[string]int64{"0::/job/step\n": 500, "4:memory:/old\n0::/\n": 300, "": math.MaxInt64} {
		if got := memoryLimit(root, listing); got != want {
			t.Errorf("%q: got %d, want %d", listing, got, want)
		}
	}
}
