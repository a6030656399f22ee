package proc

import (
	"bytes"
	"strconv"

	"golang.org/x/sys/unix"
)

// A Births tells cheaply that no process or thread has been started anywhere,
// which spares a search for children after each measurement.
type Births struct{ fd int }

// OpenBirths never fails: without a true /proc, [Births.Last] knows nothing.
func OpenBirths() Births {
	births := Births{open("/proc/loadavg", unix.O_RDONLY)}
	if !isProcfs(births.fd) { // containers may put an imitation there
		births.Close()
		return Births{-1}
	}
	return births
}

// Last returns the newest process or thread number, or zero if unknown.
func (b Births) Last() int {
	var room [128]byte
	n, err := unix.Pread(b.fd, room[:], 0)
	if err != nil {
		return 0
	}
	text := bytes.TrimSpace(room[:n])
	last, _ := strconv.Atoi(string(text[bytes.LastIndexByte(text, ' ')+1:]))
	return last
}

// Close releases b.
func (b Births) Close() {
	if b.fd >= 0 {
		_ = unix.Close(b.fd) // it was only read
	}
}
