package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"metewand/exec/cli/render"
	"metewand/rules/diag"
)

// A session is what a command works with.
type session struct {
	globals
	command string
	stdin   io.Reader
	// Results go to out; progress and diagnostics to log.
	out, log *render.Printer

	// remarks are the diagnostics that the command's report will carry.
	remarks diag.List
	// reported is set once standard output has had its report, or a part of it.
	reported bool

	ctx         context.Context
	cancel      context.CancelFunc
	cooperative atomic.Bool
}

func newSession(stdin io.Reader, stdout, stderr io.Writer) *session {
	log := render.NewPrinter(stderr, os.Getenv)
	s := &session{stdin: stdin, out: render.NewPrinter(stdout, os.Getenv).WithLog(log), log: log}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// interruptible returns the context that a signal cancels. By asking for it a
// command promises to end soon after; any other has nothing to keep, and is ended at once.
func (s *session) interruptible() context.Context {
	s.cooperative.Store(true)
	return s.ctx
}

// handleSignals makes SIGINT and SIGTERM interrupt the session, and a second signal end the process.
func (s *session) handleSignals() (stop func()) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		for range signals {
			if !s.cooperative.Load() || s.ctx.Err() != nil {
				os.Exit(exitInterrupted)
			}
			s.cancel()
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}

func (s *session) remark(severity diag.Severity, code, message, hint string) {
	s.remarks = append(s.remarks, diag.Diagnostic{Severity: severity, Code: code, Message: message, Hint: hint})
}

// announce tells the user at once what is going on.
func (s *session) announce(news string) {
	s.log.Wrap(0, render.Dim.Text(news))
	_ = s.log.Flush() // it goes on, seen or not
}

func (s *session) waiting(holder string) { s.announce("Waiting for " + holder + ".") }

// refusal returns an error that is the user's to mend.
func refusal(code, message, hint string) error {
	return diag.List{{Severity: diag.Error, Code: code, Message: message, Hint: hint}}
}
