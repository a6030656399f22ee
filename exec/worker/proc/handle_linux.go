package proc

import (
	"time"

	"golang.org/x/sys/unix"
)

func openExit(pid int) int {
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return -1
	}
	return fd
}

func isProcfs(fd int) bool {
	var filesystem unix.Statfs_t
	return unix.Fstatfs(fd, &filesystem) == nil && filesystem.Type == unix.PROC_SUPER_MAGIC
}

// Kill sends SIGKILL, unless the process is gone.
func (h *Handle) Kill() {
	if err := unix.PidfdSendSignal(h.Exit, unix.SIGKILL, nil, 0); err != nil && !h.Ended() {
		_ = unix.Kill(h.PID, unix.SIGKILL) // it may just have ended
	}
}

// CPU returns the time that all the process's threads have run. The figure for
// a thread that is on a core right now lags by up to a scheduler tick.
func (h *Handle) CPU() (time.Duration, bool) {
	const schedulerClock = 2 // the encoding is that of clock_getcpuclockid(3)
	var now unix.Timespec
	err := unix.ClockGettime(int32(^h.PID<<3|schedulerClock), &now)
	return time.Duration(now.Nano()), err == nil
}
