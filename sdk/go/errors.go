package metewand

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"syscall"

	"metewand/sdk/protocol"
)

// A codedError is not the user's function failing, but something around it.
type codedError struct {
	code protocol.ErrorCode
	err  error
}

func (e *codedError) Error() string { return e.err.Error() }

func unsupported(format string, args ...any) error {
	return &codedError{protocol.Unsupported, fmt.Errorf(format, args...)}
}

// malformed classifies the error, if any, of writing the value called what.
func malformed(what string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return &codedError{protocol.NoSpace, err}
	}
	return &codedError{protocol.Malformed, within(what, err)}
}

type panicError struct {
	value     any
	traceback string
}

func (e *panicError) Error() string { return fmt.Sprint("panic: ", e.value) }

func guarded(serve func() (*protocol.Reply, error)) (reply *protocol.Reply, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &panicError{value, usersFrames()}
		}
	}()
	return serve()
}

// usersFrames lists the calls on the stack, less the runtime's and this package's.
func usersFrames() string {
	callers := make([]uintptr, 100)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	var text strings.Builder
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if !strings.HasPrefix(frame.Function, "runtime.") && !strings.HasPrefix(frame.Function, reflect.TypeFor[Value]().PkgPath()+".") {
			fmt.Fprintf(&text, "%s\n\t%s:%d\n", frame.Function, frame.File, frame.Line)
		}
	}
	return text.String()
}

func errorReply(err error) *protocol.Reply {
	reply := &protocol.Reply{Type: protocol.Error, Message: fmt.Sprintf("%.8192s", err)}
	if coded, found := errors.AsType[*codedError](err); found {
		reply.Code = coded.code
	} else if panicked, found := errors.AsType[*panicError](err); found {
		reply.Traceback = panicked.traceback
	}
	return reply
}
