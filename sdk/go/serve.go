package metewand

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"syscall"

	"metewand/sdk/protocol"
)

// Serve answers the engine in whichever of the roles it asks for, and then exits.
// An error or a panic in a function fails that call alone.
func Serve(roles ...Role) {
	requests, err := pipe(protocol.RequestFD)
	replies, missing := pipe(protocol.ReplyFD)
	if err != nil || missing != nil {
		fmt.Fprintf(os.Stderr, "%s is a metewand worker: name it under worker: in metewand.yaml, and run metewand build\n", os.Args[0])
		os.Exit(2)
	}
	for _, fd := range []int{protocol.RequestFD, protocol.ReplyFD, protocol.ForkRequestFD, protocol.ForkReplyFD} {
		syscall.CloseOnExec(fd)
	}
	if err := serve(requests, replies, roles); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func pipe(fd int) (*os.File, error) {
	var stat syscall.Stat_t
	if err := syscall.Fstat(fd, &stat); err != nil || stat.Mode&syscall.S_IFMT != syscall.S_IFIFO {
		return nil, errors.Join(err, syscall.EBADF)
	}
	return os.NewFile(uintptr(fd), "protocol"), nil
}

// A session is the conversation with the engine.
type session struct {
	requests *protocol.Reader
	replies  io.Writer
	handlers map[protocol.Type]handler
	last     *call
}

// A call is one request, and what lives as long as its inputs do.
type call struct {
	*session
	request *protocol.Request
	context *Context
	mapped  mappings
	reset   func() error
}

func serve(requests io.Reader, replies io.Writer, roles []Role) error {
	s := &session{requests: protocol.NewReader(requests), replies: replies}
	err := s.greet(roles)
	for err == nil {
		var request *protocol.Request
		if request, err = s.read(); err == nil {
			err = s.answer(request)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	if _, refused := errors.AsType[*codedError](err); refused {
		_ = protocol.Write(replies, errorReply(err)) // The error is returned either way.
	}
	return err
}

func (s *session) read() (*protocol.Request, error) {
	request := new(protocol.Request)
	err := s.requests.Read(request)
	if errors.Is(err, protocol.ErrBadFrame) {
		err = unsupported("the engine sent a %v", err)
	}
	return request, err
}

func (s *session) greet(roles []Role) error {
	request, err := s.read()
	if err != nil {
		return err
	}
	hello := &protocol.Reply{Type: protocol.Hello, Protocol: protocol.Version, PID: os.Getpid()}
	if request.Type != protocol.Hello {
		return unsupported("the first request must be hello, not %q", request.Type)
	} else if request.Protocol != protocol.Version {
		return errors.Join(fmt.Errorf("the engine speaks protocol version %d, and this program version %d", request.Protocol, protocol.Version),
			protocol.Write(s.replies, hello))
	}
	asked := slices.DeleteFunc(slices.Clone(roles), func(r Role) bool { return r.name() != request.Role })
	if len(asked) != 1 {
		return unsupported("the manifest uses this program in the role %q, so it must give Serve one of those, but gives %d", request.Role, len(asked))
	}
	if s.handlers, hello.Role = asked[0].handlers(), request.Role; request.Role == protocol.ImplementationRole {
		hello.Capabilities = []protocol.Capability{protocol.CanPause, protocol.CanReset, protocol.CanTrace}
	}
	return protocol.Write(s.replies, hello)
}

func (s *session) answer(request *protocol.Request) error {
	c := &call{session: s, request: request}
	reply, err := guarded(c.serve)
	if errors.Is(err, errHungUp) {
		return io.EOF
	} else if err != nil {
		reply = errorReply(err)
	}
	traced := request.Trace != nil && c.context != nil
	reply.More = traced
	if err = protocol.Write(s.replies, reply); errors.Is(err, protocol.ErrBadFrame) {
		reply = errorReply(malformed("the answer", err))
		reply.More = traced
		err = protocol.Write(s.replies, reply)
	}
	if err != nil || !traced {
		return err
	}
	frames, err := c.context.Trace.frames()
	for _, frame := range frames {
		err = errors.Join(err, protocol.Write(s.replies, frame))
	}
	return err
}

func (c *call) serve() (_ *protocol.Reply, err error) {
	last := c.last
	if c.last = c; last != nil {
		if c.request.Type == protocol.Reset && last.reset != nil {
			err = last.reset()
		}
		if err = errors.Join(err, last.mapped.release()); err != nil {
			return nil, err
		}
	}
	if c.request.Type == protocol.Reset {
		return &protocol.Reply{Type: protocol.Done}, nil
	}
	handle := c.handlers[c.request.Type]
	if handle == nil {
		return nil, unsupported("this worker does not serve %q in its role", c.request.Type)
	}
	if c.context, err = newContext(c.request, &c.mapped); err != nil {
		return nil, err
	}
	return handle(c)
}

// errHungUp is told apart from an io.EOF that a user's function returns.
var errHungUp = errors.New("the requests ended before start")

// pauseAt waits for the engine to start its clock, if this is the place that it named.
func (c *call) pauseAt(place protocol.Pause) error {
	if c.request.Pause != place {
		return nil
	}
	c.mapped.touch()
	runtime.GC() // or the garbage of reading the inputs would be collected on the clock
	if err := protocol.Write(c.replies, &protocol.Reply{Type: protocol.Ready}); err != nil {
		return err
	}
	request, err := c.read()
	if errors.Is(err, io.EOF) {
		return errHungUp
	} else if err == nil && request.Type != protocol.Start {
		return unsupported("the request after ready must be start, not %q", request.Type)
	}
	return err
}
