package python

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"metewand/exec/environment"
	"metewand/exec/worker/proc"
)

const (
	answerMark = "metewand-answer:"
	// patience bounds one answer. Start-up from a cold network drive can take most of a minute.
	patience = 2 * time.Minute
	// farewell bounds an orderly end, and leaves Ctrl-C time to finish within a second.
	farewell = 500 * time.Millisecond
)

// A helper is the one process that answers a build's questions about an
// interpreter, by running the SDK's _probe.py. It starts at the first question.
type helper struct {
	command func() (*exec.Cmd, error)

	mu        sync.Mutex
	process   *exec.Cmd
	requests  io.WriteCloser
	output    io.ReadCloser
	answers   *bufio.Reader // of output
	complaint bytes.Buffer
}

// ask puts one question about each subject.
func ask[Answer, Subject any](ctx context.Context, h *helper, question string, subjects ...Subject) ([]Answer, error) {
	request, err := json.Marshal(map[string]any{"ask": question, "about": subjects})
	if err != nil {
		return nil, err
	}
	reply, err := h.exchange(ctx, append(request, '\n'))
	if err != nil {
		return nil, err
	}
	var answers []Answer
	if err := json.Unmarshal(reply, &answers); err != nil || len(answers) != len(subjects) {
		return nil, fmt.Errorf("it gave an answer that makes no sense: %.200q", reply)
	}
	return answers, nil
}

func (h *helper) exchange(ctx context.Context, request []byte) ([]byte, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.process == nil {
		if err := h.start(); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("it did not answer within %v", patience))
	defer cancel()
	defer context.AfterFunc(ctx, h.hangUp())()

	_, err := h.requests.Write(request)
	for err == nil {
		var line []byte
		if line, err = h.answers.ReadBytes('\n'); err == nil && bytes.HasPrefix(line, []byte(answerMark)) {
			return line[len(answerMark):], nil
		}
	}
	h.stop()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	lines := strings.Split(strings.TrimSpace(h.complaint.String()), "\n")
	if last := strings.TrimSpace(strings.Join(lines[max(0, len(lines)-3):], "\n")); last != "" {
		return nil, fmt.Errorf("it ended, saying: %.1000s", last)
	}
	return nil, errors.New("it ended without an answer")
}

func (h *helper) start() error {
	process, err := h.command()
	if err != nil {
		return err
	}
	h.complaint.Reset()
	process.Stderr, process.WaitDelay = &h.complaint, time.Second
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that a wrapper's children end with it
	if h.requests, err = process.StdinPipe(); err != nil {
		return err
	}
	if h.output, err = process.StdoutPipe(); err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	h.process, h.answers = process, bufio.NewReader(h.output)
	return nil
}

// hangUp returns a function that ends any wait on the present process, whoever else holds its pipes.
func (h *helper) hangUp() func() {
	requests, output := h.requests, h.output
	return func() { _, _ = requests.Close(), output.Close() } // Either may be closed already.
}

func (h *helper) close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.process == nil {
		return
	}
	// A program that stays above the interpreter, as Apptainer does, gets a moment to clear up after it.
	if len(proc.Children(h.process.Process.Pid)) > 0 && h.requests.Close() == nil {
		defer time.AfterFunc(farewell, h.hangUp()).Stop()
		_, _ = io.Copy(io.Discard, h.answers) // The output ends when that program does.
	}
	h.stop()
}

func (h *helper) stop() {
	_, _ = environment.Kill(h.process.Process), h.process.Wait() // It was killed, or has failed and said why.
	h.process = nil
}
