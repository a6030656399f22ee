package warden

import (
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"metewand/cache/disk"
	"metewand/exec/worker/proc"
)

const (
	roleVariable    = "_MW_WARDEN" // makes a process a warden; its value is the scratch folder
	offlineVariable = "_MW_OFFLINE"
	socketFD        = 3
	headerSize      = 4 // an order's length; zero orders a kill
	maxFiles        = 8
)

// The hook is here, not in main, so that every binary that can start a warden,
// a test included, can also be one. During init we are on the main thread,
// which must start the workers: their parent-death signal follows the thread.
func init() {
	scratch, isWarden := os.LookupEnv(roleVariable)
	if !isWarden {
		return
	}
	err := serve()
	if scratch != "" {
		err = errors.Join(err, disk.RemoveAll(scratch))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "warden:", err)
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

type server struct {
	socket  *os.File
	worker  int
	reaping sync.WaitGroup
}

func serve() error {
	unix.CloseOnExec(socketFD)
	// Caught rather than ignored, which workers would inherit. The engine decides when we end.
	signal.Notify(make(chan os.Signal, 1), unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT, unix.SIGPIPE)
	if err := takeOffice(os.Getenv(offlineVariable) != ""); err != nil {
		return err
	}
	s := &server{socket: os.NewFile(socketFD, "engine")}
	defer s.kill()
	s.report(Event{Kind: listening, PID: int64(os.Getpid())})
	for {
		launch, files, err := receive()
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, unix.ECONNRESET):
			return nil
		case err != nil:
			return err
		case launch == nil:
			s.kill()
		default:
			s.launch(launch, files)
		}
	}
}

// report drops an event that nobody is left to hear; the next receive then ends us.
func (s *server) report(event Event) { _ = binary.Write(s.socket, binary.NativeEndian, event) }

func receive() (*Launch, []int, error) {
	header, control := make([]byte, headerSize), make([]byte, unix.CmsgSpace(4*maxFiles))
	n, controlSize, _, _, err := unix.Recvmsg(socketFD, header, control, 0)
	if errors.Is(err, unix.EINTR) {
		return receive()
	} else if err != nil {
		return nil, nil, err
	}
	if _, err := io.ReadFull(descriptor(socketFD), header[n:]); err != nil {
		return nil, nil, err
	}
	size := binary.NativeEndian.Uint32(header)
	if size == 0 {
		return nil, nil, nil
	}
	messages, err := unix.ParseSocketControlMessage(control[:controlSize])
	if err != nil || len(messages) != 1 {
		return nil, nil, errors.Join(errors.New("a launch came without its files"), err)
	}
	files, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, nil, err
	}
	var launch Launch
	return &launch, files, gob.NewDecoder(io.LimitReader(descriptor(socketFD), int64(size))).Decode(&launch)
}

func (s *server) launch(launch *Launch, files []int) {
	s.reaping.Wait()
	pid, err := start(launch, files)
	for _, fd := range files {
		_ = unix.Close(fd) // the worker has its own
	}
	if err != nil {
		errno := unix.EINVAL
		errors.As(err, &errno)
		s.report(Event{Kind: Refused, Code: int64(errno)})
		return
	}
	s.worker = pid
	own, _ := proc.ReadStatus(os.Getpid())
	s.report(Event{Kind: Started, PID: int64(pid), Peak: own.Peak})
	s.reaping.Go(s.reap)
}

func start(launch *Launch, files []int) (int, error) {
	if err := pin(launch.CPUs); err != nil {
		return 0, err
	}
	inherited := []uintptr{os.Stdin.Fd(), uintptr(files[0])}
	for _, fd := range files {
		unix.CloseOnExec(fd)
		inherited = append(inherited, uintptr(fd))
	}
	attributes := &syscall.ProcAttr{Dir: launch.Dir, Env: launch.Env, Files: inherited, Sys: workerAttributes()}
	// A program that was just copied is busy while a fork of the engine still holds it open.
	for range 100 {
		if pid, err := syscall.ForkExec(launch.Path, launch.Argv, attributes); !errors.Is(err, unix.ETXTBSY) {
			return pid, err
		}
		time.Sleep(10 * time.Millisecond)
	}
	return 0, unix.ETXTBSY
}

func (s *server) reap() {
	for {
		var status unix.WaitStatus
		var usage unix.Rusage
		pid, err := unix.Wait4(-1, &status, 0, &usage)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			s.report(Event{Kind: Emptied})
			return
		}
		peak := usage.Maxrss
		if runtime.GOOS != "darwin" {
			peak <<= 10
		}
		cpu := time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		s.report(Event{Kind: Reaped, PID: int64(pid), Code: int64(status), CPU: cpu, Peak: peak})
	}
}

func (s *server) kill() {
	if s.worker == 0 {
		return
	}
	if runtime.GOOS != "linux" { // with no subreaper, the group is all that we can reach
		_ = unix.Kill(-s.worker, unix.SIGKILL)
	}
	emptied := make(chan struct{})
	go func() { s.reaping.Wait(); close(emptied) }()
	for proc.KillBelow(os.Getpid()) {
		select {
		case <-emptied:
			s.worker = 0
			return
		case <-time.After(10 * time.Millisecond):
		}
	}
}
