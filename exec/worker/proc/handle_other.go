//go:build !linux

package proc

import (
	"time"

	"golang.org/x/sys/unix"
)

func openExit(int) int { return -1 }

func isProcfs(int) bool { return false }

// Kill sends SIGKILL, unless the process is gone.
func (h *Handle) Kill() { _ = unix.Kill(h.PID, unix.SIGKILL) }

// CPU reports false: another process's clock cannot be read here.
func (h *Handle) CPU() (time.Duration, bool) { return 0, false }
