package worker

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"metewand/rules/record"
	"metewand/sdk/protocol"
)

var errNotYet = errors.New("no whole frame has arrived")

// A channel is the engine's end of a request pipe and a reply pipe. Neither
// blocks: one goroutine waits on all of a process's pipes at once, with no
// hand-off between the worker's write and the reading of the clock.
type channel struct {
	requests, replies int
	// unread is the worker's end of the requests, kept for a channel that outlives its readers.
	unread   int
	unsent   []byte
	frames   *protocol.Reader
	readable bool
	arrived  time.Time // of the latest bytes
}

// newChannel also returns the worker's two ends.
func newChannel() (*channel, []int, error) {
	c := &channel{requests: -1, replies: -1, unread: -1}
	c.frames = protocol.NewReader(c)
	theirs := []int{-1, -1}
	err := pipe(&theirs[0], &c.requests, &c.requests)
	if err == nil {
		err = pipe(&c.replies, &theirs[1], &c.replies)
	}
	return c, theirs, err
}

// pipe makes a pipe of which our end does not block.
func pipe(read, write, ours *int) error {
	var ends [2]int
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := unix.Pipe(ends[:]); err != nil {
		return os.NewSyscallError("pipe", err)
	}
	*read, *write = ends[0], ends[1]
	unix.CloseOnExec(*read)
	unix.CloseOnExec(*write)
	return os.NewSyscallError("fcntl", unix.SetNonblock(*ours, true))
}

func closeFD(fd *int) {
	if *fd >= 0 {
		_ = unix.Close(*fd) // a pipe has nothing to flush
		*fd = -1
	}
}

// Read feeds the frame reader, once for each time that the pipe was found readable.
func (c *channel) Read(buffer []byte) (int, error) {
	if c.replies < 0 {
		return 0, io.EOF
	}
	if !c.readable {
		return 0, errNotYet
	}
	c.readable = false
	n, err := unix.Read(c.replies, buffer)
	if err != nil {
		return 0, errNotYet
	}
	if n == 0 {
		closeFD(&c.replies)
		return 0, io.EOF
	}
	c.arrived = time.Now()
	return n, nil
}

// queue adds a request to those that flush sends.
func (c *channel) queue(request *protocol.Request) (err error) {
	if c.unsent, err = protocol.Append(c.unsent, request); err != nil {
		return faultf(record.ProtocolError, "cannot send the %s request: %v", request.Type, err)
	}
	return nil
}

// flush sends what the pipe will take. A worker that has stopped listening is
// found out when it does not answer.
func (c *channel) flush() {
	if len(c.unsent) == 0 {
		return
	}
	n, err := unix.Write(c.requests, c.unsent)
	switch {
	case errors.Is(err, unix.EAGAIN), errors.Is(err, unix.EINTR):
	case err != nil, n == len(c.unsent):
		c.unsent = c.unsent[:0]
	default:
		c.unsent = c.unsent[n:]
	}
}

// clear drops what a dead fork has left in both pipes, and reports whether they are still open.
func (c *channel) clear() bool {
	var scrap [4096]byte
	for _, fd := range []int{c.replies, c.unread} {
		for hasInput(fd) {
			if n, _ := unix.Read(fd, scrap[:]); n == 0 {
				return false
			}
		}
	}
	c.unsent, c.readable, c.frames = nil, false, protocol.NewReader(c)
	return c.replies >= 0
}

// hasInput reports whether a read would return at once.
func hasInput(fd int) bool {
	ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
	return ready > 0 || errors.Is(err, unix.EINTR) && hasInput(fd)
}

func (c *channel) close() {
	if c != nil {
		closeFD(&c.unread)
		closeFD(&c.requests)
		closeFD(&c.replies)
	}
}
