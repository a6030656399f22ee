// Package proc watches and ends other processes through /proc. Where there is
// no /proc it finds nothing, and every figure is reported as unknown.
package proc

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Tick is the unit of the times in /proc, which the kernel's ABI fixes.
const Tick = 10 * time.Millisecond

// killPatience bounds the wait for a killed process, which can be stuck in a
// driver or on a dead network filesystem for good.
const killPatience = 30 * time.Second

func file(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// A Stat is what /proc/PID/stat says.
type Stat struct {
	Parent int
	// Ended is set for a process that only waits to be reaped, with its Status.
	Ended  bool
	Status unix.WaitStatus
	CPU    time.Duration
	// ChildCPU and ChildFaults cover the children that it has waited for. Even
	// the briefest child, which costs no tick, takes a page fault.
	ChildCPU    time.Duration
	ChildFaults int64
}

// ReadStat reports false if there is no such process.
func ReadStat(pid int) (Stat, bool) {
	text, err := os.ReadFile(file(pid, "stat"))
	if err != nil {
		return Stat{}, false
	}
	// The name, field 2, may hold anything, parentheses included.
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	field := func(number int) int64 {
		if number-3 >= len(fields) {
			return 0
		}
		value, _ := strconv.ParseInt(fields[number-3], 10, 64)
		return value
	}
	return Stat{
		Parent:      int(field(4)),
		Ended:       len(fields) > 0 && (fields[0] == "Z" || fields[0] == "X") && field(20) <= 1,
		Status:      unix.WaitStatus(field(52)),
		CPU:         time.Duration(field(14)+field(15)) * Tick,
		ChildCPU:    time.Duration(field(16)+field(17)) * Tick,
		ChildFaults: field(11),
	}, true
}

// Children lists the children of every thread of a process.
func Children(pid int) []int {
	var children []int
	for _, thread := range numbered(file(pid, "task")) {
		text, err := os.ReadFile(file(pid, "task/"+strconv.Itoa(thread)+"/children"))
		if err != nil && !listsChildren() {
			return scanForChildren(pid)
		}
		children = append(children, numbers(strings.Fields(string(text)))...)
	}
	return children
}

// listsChildren reports whether the kernel was built with CONFIG_PROC_CHILDREN.
func listsChildren() bool { return unix.Access("/proc/thread-self/children", unix.F_OK) == nil }

func scanForChildren(parent int) []int {
	return slices.DeleteFunc(numbered("/proc"), func(pid int) bool {
		stat, found := ReadStat(pid)
		return !found || stat.Parent != parent
	})
}

func numbered(folder string) []int {
	dir, err := os.Open(folder)
	if err != nil {
		return nil
	}
	names, _ := dir.Readdirnames(-1) // a process that ends meanwhile has no entries
	_ = dir.Close()
	return numbers(names)
}

func numbers(words []string) []int {
	var found []int
	for _, word := range words {
		if number, err := strconv.Atoi(word); err == nil {
			found = append(found, number)
		}
	}
	return found
}

// Descendants lists the processes below root, parents first.
func Descendants(root int) []int {
	found := Children(root)
	for i := 0; i < len(found); i++ {
		found = append(found, Children(found[i])...)
	}
	return found
}

// Find returns our number for the process below root that knows itself as
// inner. The two differ across a PID namespace.
func Find(root, inner int) (pid int, found bool) {
	if parent, name := identify(inner); parent == root && name == inner {
		return inner, true
	}
	for _, pid := range Descendants(root) {
		if _, name := identify(pid); name == inner {
			return pid, true
		}
	}
	return 0, false
}

// identify returns a process's parent, and the number by which it knows itself.
func identify(pid int) (parent, inner int) {
	text, _ := os.ReadFile(file(pid, "status")) // one that is gone has no parent
	names := append([]int{pid}, numbers(strings.Fields(string(line(text, "NSpid"))))...)
	return int(number(text, "PPid")), names[len(names)-1]
}

// KillBelow ends every process below root but those spared, and reports whether
// it saw them all end. Root must be a subreaper, or orphans escape.
func KillBelow(root int, spared ...int) bool {
	// One pass can miss an orphan as it moves to root, so two must find nothing.
	for quiet, end := 0, time.Now().Add(killPatience); quiet < 2; quiet++ {
		for _, pid := range Descendants(root) {
			if stat, found := ReadStat(pid); found && !stat.Ended && !slices.Contains(spared, pid) {
				_ = unix.Kill(pid, unix.SIGKILL) // it may just have ended
				quiet = -1
			}
		}
		if quiet < 0 {
			if time.Now().After(end) {
				return false
			}
			time.Sleep(200 * time.Microsecond)
		}
	}
	return true
}

// TreeCPU returns the CPU time of the given processes and of all that they have waited for.
func TreeCPU(pids []int) (total time.Duration) {
	for _, pid := range pids {
		stat, _ := ReadStat(pid)
		total += stat.CPU + stat.ChildCPU
	}
	return total
}
