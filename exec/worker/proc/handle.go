package proc

import (
	"time"

	"golang.org/x/sys/unix"
)

// A Handle keeps a process's files open, so that measuring it costs a few
// microseconds. A descriptor that could not be had is -1, and fails each use.
type Handle struct {
	PID int
	// Exit becomes readable once the process has ended. Kernels before 5.3 have none.
	Exit          int
	status, clear int
}

// Open returns a handle on a process that cannot be reaped meanwhile.
func Open(pid int) *Handle {
	return &Handle{
		PID:    pid,
		Exit:   openExit(pid),
		status: open(file(pid, "status"), unix.O_RDONLY),
		clear:  open(file(pid, "clear_refs"), unix.O_WRONLY),
	}
}

func open(path string, mode int) int {
	fd, err := unix.Open(path, mode|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1
	}
	return fd
}

// Close releases the handle and leaves the process alone.
func (h *Handle) Close() {
	for _, fd := range [...]int{h.Exit, h.status, h.clear} {
		if fd >= 0 {
			_ = unix.Close(fd) // nothing is buffered
		}
	}
}

// Status reports false if the process has ended.
func (h *Handle) Status() (Status, bool) {
	var text [4096]byte
	n, err := unix.Pread(h.status, text[:], 0)
	if err != nil {
		return Status{}, false
	}
	if n == len(text) { // a long list of groups comes before what we need
		return ReadStatus(h.PID)
	}
	return parseStatus(text[:n])
}

// ResetPeak lowers the kernel's high-water mark to the present resident size.
func (h *Handle) ResetPeak() bool {
	_, err := unix.Write(h.clear, []byte("5"))
	return err == nil
}

// Ended reports whether the process has ended.
func (h *Handle) Ended() bool {
	stat, found := ReadStat(h.PID)
	return !found || stat.Ended
}

// Wait returns once a killed process has ended and given back its memory.
func (h *Handle) Wait() {
	for end := time.Now().Add(killPatience); time.Now().Before(end); {
		ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(h.Exit), Events: unix.POLLIN}}, 1)
		if ready > 0 || h.Exit < 0 && h.Ended() {
			return
		}
	}
}
