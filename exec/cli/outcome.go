package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"metewand/exec/cli/render"
	"metewand/rules/diag"
	"metewand/rules/record"
)

// The exit statuses.
const (
	exitOK          = 0
	exitFailed      = 1 // the command ran to its end, but a slot or a check failed
	exitUsage       = 2
	exitUnable      = 3
	exitInterrupted = 130
)

// The forms of output, besides the human one.
const (
	jsonOutput  = "json"
	jsonlOutput = "jsonl"
)

// errFailed ends a command whose report already says what failed.
var errFailed = errors.New("failed")

// An envelope starts the JSON report of every command.
type envelope struct {
	Version int `json:"version"`
	// Event is "result" in JSON Lines, where other lines may come first.
	Event   string `json:"event,omitempty"`
	Command string `json:"command"`
	// OK says that the exit status is 0.
	OK          bool      `json:"ok"`
	Diagnostics diag.List `json:"diagnostics"`
}

func (e *envelope) head() *envelope { return e }

// A document is the report of a command: a struct that embeds an envelope.
type document interface{ head() *envelope }

func (s *session) human() bool { return s.Output != jsonOutput && s.Output != jsonlOutput }

// finish shows a command's report, with its remarks, and passes on its outcome.
// For people, show renders the same report.
func (s *session) finish(r document, outcome error, show func(*render.Printer)) error {
	var err error
	if s.seal(r, outcome); s.human() {
		first := r.head().Diagnostics
		if tables, has := r.(interface{ doubts() diag.List }); has {
			doubts := tables.doubts()
			first = slices.DeleteFunc(first, func(d diag.Diagnostic) bool { return slices.Contains(doubts, d) })
		}
		s.log.Diagnostics(first)
		_ = s.log.Flush() // with standard error gone, the exit status still tells
		show(s.out)
	} else {
		err = s.writeJSON(r)
	}
	s.remarks, s.reported = nil, true
	if err = errors.Join(err, s.out.Flush()); err != nil {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	if outcome != nil {
		return shownError{outcome}
	}
	return nil
}

// A shownError is one that the user has been told of.
type shownError struct{ error }

func (e shownError) Unwrap() error { return e.error }

func (s *session) seal(r document, outcome error) {
	head := envelope{Version: record.Version, Command: s.command, OK: outcome == nil}
	head.Diagnostics = slices.Concat(s.remarks, describe(outcome))
	if head.Diagnostics == nil {
		head.Diagnostics = diag.List{}
	}
	if s.Output == jsonlOutput {
		head.Event = "result"
	}
	*r.head() = head
}

// conclude reports an error that is not reported yet, and gives the exit status.
func (s *session) conclude(err error) int {
	if err != nil && s.ctx.Err() != nil && !errors.As(err, new(shownError)) {
		err = context.Canceled // whatever else broke, it broke for that
	}
	switch {
	case errors.As(err, new(shownError)):
	case err != nil && !s.reported:
		if broken := s.finish(blankReport(s.command), err, func(*render.Printer) {}); !errors.As(broken, new(shownError)) {
			s.log.Diagnostics(describe(broken))
		}
	default:
		if err == nil {
			err = s.out.Flush()
		}
		s.log.Diagnostics(slices.Concat(s.remarks, describe(err)))
	}
	_, _ = s.out.Flush(), s.log.Flush() // there is nobody left to tell
	return exitStatus(err)
}

func exitStatus(err error) int {
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case errors.Is(err, errFailed):
		return exitFailed
	case errors.As(err, new(diag.List)):
		return exitUsage
	}
	return exitUnable
}

func describe(err error) diag.List {
	var list diag.List
	switch {
	case err == nil, errors.Is(err, errFailed):
		return nil
	case errors.Is(err, context.Canceled):
		return diag.Errorf("interrupted", "interrupted; all that was finished is kept")
	case errors.As(err, &list):
		return list
	}
	return diag.Errorf("cannot_work", "%v", err)
}

// internalError describes a panic, from the function that recovered it, by where it began.
func internalError(value any) error {
	const skipped = 3 // Callers, this function and the deferred one
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(skipped, callers)])
	frame, more := frames.Next()
	for more && strings.HasPrefix(frame.Function, "runtime.") {
		frame, more = frames.Next()
	}
	return fmt.Errorf("internal error in %s, line %d: %v; this is a bug in metewand, and the evidence is unharmed", frame.Function, frame.Line, value)
}
