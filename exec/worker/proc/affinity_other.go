//go:build !linux

package proc

import (
	"time"

	"golang.org/x/sys/unix"
)

// Self stands for the calling thread.
const Self = 0

// An Affinity is nothing that this system lets a program set.
type Affinity struct{}

// Core reports false.
func Core() (int, bool) { return 0, false }

// Allowed lists none.
func Allowed() []int { return nil }

// Confine reports false.
func Confine(int, int) (Affinity, bool) { return Affinity{}, false }

// Restore does nothing.
func (*Affinity) Restore(int) {}

// RestoreTree does nothing.
func (*Affinity) RestoreTree(int) {}

// Shun does nothing.
func Shun(int) {}

// Cores lists none.
func (*Affinity) Cores() []int { return nil }

// PollBriefly is poll(2).
func PollBriefly(watched []unix.PollFd, patience time.Duration) int {
	ready, _ := unix.Poll(watched, int(patience.Milliseconds()))
	return ready
}
