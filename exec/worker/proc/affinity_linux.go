package proc

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Self stands for the calling thread.
const Self = 0

// An Affinity is the cores on which a thread may run.
type Affinity struct{ set unix.CPUSet }

// Core returns the core that the calling thread is on.
func Core() (int, bool) {
	var core uint32
	_, _, errno := unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&core)), 0, 0)
	return int(core), errno == 0
}

// Allowed lists the cores on which the calling thread may run, or none if unknown.
func Allowed() []int {
	var own Affinity
	_ = unix.SchedGetaffinity(Self, &own.set) // or it stays empty
	return own.Cores()
}

// Confine keeps a thread to one core, and returns its affinity before. It
// reports false, and changes nothing, unless that had the core and another.
func Confine(thread, core int) (before Affinity, confined bool) {
	if unix.SchedGetaffinity(thread, &before.set) != nil || !before.set.IsSet(core) || before.set.Count() == 1 {
		return before, false
	}
	var one unix.CPUSet
	one.Set(core)
	return before, unix.SchedSetaffinity(thread, &one) == nil
}

// Restore gives a thread this affinity, unless it has ended.
func (a *Affinity) Restore(thread int) { _ = unix.SchedSetaffinity(thread, &a.set) }

// RestoreTree does so for every thread of a process and of its descendants.
func (a *Affinity) RestoreTree(root int) {
	a.Restore(root) // first, so that what it starts from now on is free
	for _, pid := range append(Descendants(root), root) {
		for _, thread := range numbered(file(pid, "task")) {
			a.Restore(thread)
		}
	}
}

// Shun moves a thread off the caller's core for good, if it has another.
func Shun(thread int) {
	var set unix.CPUSet
	if core, known := Core(); known && unix.SchedGetaffinity(thread, &set) == nil {
		set.Clear(core)
		_ = unix.SchedSetaffinity(thread, &set) // an empty set is refused
	}
}

// Cores lists the cores in order.
func (a *Affinity) Cores() []int {
	cores := make([]int, 0, a.set.Count())
	for core := 0; len(cores) < cap(cores); core++ {
		if a.set.IsSet(core) {
			cores = append(cores, core)
		}
	}
	return cores
}

// PollBriefly is poll(2) behind the back of Go's scheduler, which would wake a
// thread on another core as the wait begins and again as it ends.
func PollBriefly(watched []unix.PollFd, patience time.Duration) int {
	limit := unix.NsecToTimespec(int64(patience))
	ready, _, _ := unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&watched[0])), uintptr(len(watched)), uintptr(unsafe.Pointer(&limit)), 0, 0, 0)
	return int(ready)
}
