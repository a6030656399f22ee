// Package warden keeps a worker's whole process tree from outliving the engine.
//
// A warden is our own binary, started again in a session of its own. It is the
// parent of one worker at a time and, as a subreaper, of all its orphans. When
// its socket closes, which the kernel sees to however the engine ends, it kills
// them all. Starting one takes some 13 ms, so it serves many workers in turn.
package warden

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"metewand/exec/worker/proc"
)

// ErrGone says that a warden has ended.
var ErrGone = errors.New("the process that watches over the worker has ended")

// Options say how to start a warden.
type Options struct {
	// Wrapper is a sandbox's command, which runs our binary in a new PID namespace.
	Wrapper []string
	// Offline cuts the warden, and so its workers, off the network. See [CanGoOffline].
	Offline bool
	// Scratch is a folder for the warden to remove as it ends.
	Scratch string
}

// A Launch asks for a worker.
type Launch struct {
	Path      string
	Argv, Env []string
	Dir       string
	CPUs      []int // to run on; empty for any
}

// EventKind says what an [Event] tells.
type EventKind int64

// The kinds of event.
const (
	listening EventKind = iota
	Started             // the worker has a PID; Peak is what it inherits as its high-water mark
	Refused             // it could not be started; Code is the errno
	Reaped              // the worker or an orphan has ended; Code is its wait status
	Emptied             // nothing is left of the worker's tree
)

// An Event is a warden's report. Its PID is as the warden sees it.
type Event struct {
	Kind      EventKind
	PID, Code int64
	// CPU and Peak, in bytes, include the children that the process waited for.
	CPU  time.Duration
	Peak int64
}

// A Warden is the engine's end of one warden. It is not safe for concurrent use.
type Warden struct {
	PID int
	// Socket is readable when [Warden.Next] has an event.
	Socket  int
	command *exec.Cmd
}

// Start returns once the warden listens.
func Start(ctx context.Context, options Options) (*Warden, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	var complaints bytes.Buffer
	command, err := newCommand(options)
	if err == nil {
		command.ExtraFiles, command.Stderr = []*os.File{theirs}, &complaints
		err = command.Start()
	}
	if err = errors.Join(err, theirs.Close()); err != nil {
		return nil, errors.Join(err, unix.Close(ours))
	}
	w := &Warden{PID: command.Process.Pid, Socket: ours, command: command}
	if err := w.await(ctx, options); err != nil {
		_ = command.Process.Kill() // it may have ended, which is the usual cause
		w.Dismiss()
		w.Wait()
		if text := strings.TrimSpace(complaints.String()); text != "" && ctx.Err() == nil {
			return nil, errors.New(text)
		}
		return nil, err
	}
	return w, nil
}

func newCommand(options Options) (*exec.Cmd, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	// The name keeps a warden from being killed along with all that is called metewand.
	command := &exec.Cmd{Path: self, Args: []string{"mw-warden"}, Dir: "/", SysProcAttr: &syscall.SysProcAttr{}}
	if len(options.Wrapper) > 0 {
		command.Path, command.Args = options.Wrapper[0], options.Wrapper
	}
	command.Env = []string{roleVariable + "=" + options.Scratch, "GOMAXPROCS=2"}
	if options.Offline {
		command.SysProcAttr = offline()
		command.Env = append(command.Env, offlineVariable+"=1")
	}
	command.SysProcAttr.Setsid = true // out of reach of the terminal's signals
	return command, nil
}

func (w *Warden) await(ctx context.Context, options Options) error {
	for !w.Pending(20 * time.Millisecond) {
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	event, err := w.Next()
	if err != nil || len(options.Wrapper) == 0 {
		return err
	}
	pid, found := proc.Find(w.PID, int(event.PID))
	if !found || pid == int(event.PID) {
		return fmt.Errorf("%s did not make a sandbox", options.Wrapper[0])
	}
	w.PID = pid
	return nil
}

func socketPair() (ours int, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return 0, nil, os.NewSyscallError("socketpair", err)
	}
	unix.CloseOnExec(pair[0])
	unix.CloseOnExec(pair[1])
	return pair[0], os.NewFile(uintptr(pair[1]), "warden"), nil
}

// An Order is a launch made ready to send, so that encoding stays off the clock.
type Order []byte

// Order encodes l, by gob because JSON would repair arguments that are not UTF-8.
func (l Launch) Order() (Order, error) {
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(l); err != nil {
		return nil, err
	}
	return slices.Concat(binary.NativeEndian.AppendUint32(nil, uint32(body.Len())), body.Bytes()), nil
}

// Launch starts a worker, whose log is files[0] and whose descriptors from 3
// are the rest. The last worker's tree must have been emptied.
func (w *Warden) Launch(order Order, files []int) error {
	return w.send(order, unix.UnixRights(files...))
}

// Kill ends the worker's whole tree. [Emptied] follows, unless it has come already.
func (w *Warden) Kill() error { return w.send(make([]byte, headerSize), nil) }

func (w *Warden) send(message, rights []byte) error {
	for len(message) > 0 {
		n, err := unix.SendmsgN(w.Socket, message, rights, nil, 0)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return fmt.Errorf("%w: %w", ErrGone, err)
		}
		message, rights = message[n:], nil
	}
	return nil
}

// Pending waits up to patience for an event, and reports whether there is one.
func (w *Warden) Pending(patience time.Duration) bool {
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(w.Socket), Events: unix.POLLIN}}, int(patience.Milliseconds()))
	return ready > 0
}

// Next waits for an event.
func (w *Warden) Next() (event Event, err error) {
	if binary.Read(descriptor(w.Socket), binary.NativeEndian, &event) != nil {
		return event, ErrGone
	}
	return event, nil
}

// Dismiss tells the warden to kill what is left and end.
func (w *Warden) Dismiss() { _ = unix.Close(w.Socket) }

// Wait returns once a dismissed warden has ended, in whatever way.
func (w *Warden) Wait() { _ = w.command.Wait() }

// A descriptor is read with plain blocking calls.
type descriptor int

func (d descriptor) Read(buffer []byte) (int, error) {
	n, err := unix.Read(int(d), buffer)
	switch {
	case errors.Is(err, unix.EINTR):
		return 0, nil
	case err == nil && n == 0:
		return 0, io.EOF
	}
	return max(n, 0), err
}
