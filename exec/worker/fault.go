package worker

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"metewand/rules/record"
	"metewand/sdk/protocol"
)

// ErrSuspended says that the engine was stopped, as by Ctrl-Z, when a method
// finished, so its clock is wrong. The measurement can simply be taken again.
var ErrSuspended = errors.New("the build was suspended during a measurement")

// A fault is an error that the user's code is to blame for. It ends up in an
// [Outcome]; any other error ends up with the caller.
type fault struct {
	record.Failure
	// answered is set where the worker reported the fault itself, and can carry on.
	answered bool
	code     protocol.ErrorCode
	// signal is the one that ended the worker, if one did.
	signal unix.Signal
}

func (f *fault) Error() string { return f.Message }

func faultf(cause record.Cause, format string, arguments ...any) *fault {
	return &fault{Failure: record.Failure{Cause: cause, Message: fmt.Sprintf(format, arguments...)}}
}

// hitSizeLimit reports whether the worker ran into a limit that it inherited from the engine, which no key binds.
func (f *fault) hitSizeLimit() bool {
	var size unix.Rlimit
	return (f.signal == unix.SIGXFSZ || strings.Contains(strings.ToLower(f.Message), unix.EFBIG.Error())) &&
		unix.Getrlimit(unix.RLIMIT_FSIZE, &size) == nil && size.Cur < math.MaxInt64
}

// inStep reports whether a worker can take another request after err.
func inStep(err error) bool {
	f, isFault := errors.AsType[*fault](err)
	return err == nil || isFault && f.answered
}

// reported turns an error frame into an error.
func reported(reply *protocol.Reply) error {
	f := &fault{Failure: record.Failure{Cause: record.WorkerError, Message: reply.Message, Traceback: reply.Traceback}, answered: true, code: reply.Code}
	switch reply.Code {
	case protocol.NoSpace:
		return fmt.Errorf("a worker could not write its output (%s): %w", reply.Message, unix.ENOSPC)
	case protocol.Malformed:
		f.Cause = record.MalformedResult
	case protocol.Unsupported:
		f.Cause = record.ProtocolError
	}
	if f.Message == "" {
		f.Message = "the worker reported an error without a message"
	}
	return f
}

// crash describes a process that ended when it should have answered.
func crash(what string, status unix.WaitStatus) *fault {
	if !status.Signaled() {
		return faultf(record.WorkerCrashed, "%s exited with status %d before it gave a result", what, status.ExitStatus())
	}
	f := faultf(record.WorkerCrashed, "%s was ended by %s (%v)", what, unix.SignalName(status.Signal()), status.Signal())
	if f.signal = status.Signal(); f.signal == unix.SIGKILL {
		f.Message += ", which metewand did not send: the machine may have run out of memory, or something else killed it"
	}
	return f
}

func lacking(capability protocol.Capability, need string) *fault {
	return faultf(record.ProtocolError, "the worker lacks the capability %q, which %s needs", capability, need)
}

// A limit bounds a wait. The zero limit is none.
type limit struct {
	at     time.Time
	length time.Duration // as the user set it
	phase  string        // a key of worker-timeouts, or empty for the policy's timeout
	warmup bool
}

func deadline(phase string, length time.Duration) limit {
	if length <= 0 {
		return limit{}
	}
	return limit{at: time.Now().Add(length), length: length, phase: phase}
}

// or returns the earlier of two limits.
func (l limit) or(other limit) limit {
	if l.at.IsZero() || !other.at.IsZero() && other.at.Before(l.at) {
		return other
	}
	return l
}

func (l limit) passed(now time.Time) bool { return !l.at.IsZero() && now.After(l.at) }

// timeoutsHint precedes the phase in a message. Stored failures are read by it, so its words must stay.
const timeoutsHint = "raise worker-timeouts."

// MissedPhase returns the key of worker-timeouts that a missed deadline's message names.
func MissedPhase(failure *record.Failure) string {
	_, rest, _ := strings.Cut(failure.Message, timeoutsHint)
	phase, _, _ := strings.Cut(rest, " ")
	return phase
}

func (l limit) fault() *fault {
	f := faultf(record.Timeout, "the method ran past its timeout of %v", l.length)
	if l.phase != "" {
		f = faultf(record.Deadline, "the worker missed its %s deadline of %v: "+timeoutsHint+"%[1]s if it needs longer", l.phase, l.length)
	} else if l.warmup {
		f.Message = fmt.Sprintf("a warm-up ran past %d times the timeout of %v", warmupAllowance, l.length)
	}
	f.Limit = l.length
	return f
}
