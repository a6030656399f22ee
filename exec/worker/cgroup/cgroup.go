// Package cgroup lets the kernel back a memory limit, where a version 2 control
// group has been delegated to us. Nothing depends on it: a nil [*Tree] or
// [*Group] does nothing.
package cgroup

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"metewand/exec/worker/proc"
)

const mount = "/sys/fs/cgroup"

// engineLeaf is where our own processes go: a group with processes cannot hand its controllers down.
const engineLeaf = "metewand"

// A Tree is a delegated group, under which we may make others.
type Tree struct{ path string }

// Find returns our own group if it is ours to manage, and otherwise nil.
func Find() *Tree {
	own, found := membership(read("/proc/self", "cgroup"), "")
	if !found {
		return nil
	}
	return adopt(filepath.Join(mount, own), append(proc.Descendants(os.Getpid()), os.Getpid()))
}

// membership finds our group for a controller. Version 2 has one line, which names none.
func membership(listing, controller string) (string, bool) {
	for line := range strings.Lines(listing) {
		if fields := strings.SplitN(strings.TrimSpace(line), ":", 3); len(fields) == 3 && fields[1] == controller {
			return fields[2], true
		}
	}
	return "", false
}

func adopt(path string, ours []int) *Tree {
	if filepath.Base(path) == engineLeaf { // an earlier pool has moved us
		path = filepath.Dir(path)
	}
	if !delegated(path) || !slices.Contains(strings.Fields(read(path, "cgroup.controllers")), "memory") {
		return nil
	}
	members := strings.Fields(read(path, "cgroup.procs"))
	for _, member := range members {
		if pid, _ := strconv.Atoi(member); !slices.Contains(ours, pid) {
			return nil // it is shared, as a terminal's is
		}
	}
	leaf := filepath.Join(path, engineLeaf)
	err := os.MkdirAll(leaf, 0o755)
	for _, member := range members {
		err = errors.Join(err, write(leaf, "cgroup.procs", member))
	}
	if err != nil || write(path, "cgroup.subtree_control", "+memory") != nil {
		return nil
	}
	return &Tree{path}
}

// delegated goes by systemd's mark, or by ownership. That root can write to a group says nothing.
func delegated(path string) bool {
	if _, err := unix.Getxattr(path, "user.delegate", nil); err == nil {
		return true
	}
	var stat unix.Stat_t
	return unix.Stat(path, &stat) == nil && stat.Uid != 0 && int(stat.Uid) == os.Geteuid()
}

// A Group holds one process and all that it goes on to start.
type Group struct {
	path string
	hits int
}

// Confine puts a process into a new group of at most limit bytes. It returns nil if it cannot.
func (t *Tree) Confine(pid int, limit int64) *Group {
	if t == nil {
		return nil
	}
	path, err := os.MkdirTemp(t.path, "worker-")
	if err != nil {
		return nil
	}
	g := &Group{path: path}
	_ = write(path, "memory.swap.max", "0") // absent where there is no swap to escape to
	if write(path, "memory.max", strconv.FormatInt(limit, 10)) != nil || write(path, "cgroup.procs", strconv.Itoa(pid)) != nil {
		g.Remove()
		return nil
	}
	return g
}

// HitLimit reports whether the group has run into its own limit since it was
// last asked. A kill for the whole machine's sake does not count.
func (g *Group) HitLimit() bool {
	if g == nil {
		return false
	}
	before := g.hits
	for line := range strings.Lines(read(g.path, "memory.events")) {
		if count, found := strings.CutPrefix(strings.TrimSpace(line), "oom "); found {
			g.hits, _ = strconv.Atoi(count)
		}
	}
	return g.hits > before
}

// Remove deletes a group whose processes have ended. One that stays goes with the delegation.
func (g *Group) Remove() {
	if g != nil {
		_ = os.Remove(g.path)
	}
}

// read takes a missing file to be empty.
func read(folder, name string) string {
	text, _ := os.ReadFile(filepath.Join(folder, name))
	return string(text)
}

func write(folder, name, text string) error {
	return os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644)
}
