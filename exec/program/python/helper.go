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
)

const (
	answerMark = "metewand-answer:"
	// patience bounds one answer. Start-up from a cold network drive can take most of a minute.
	patience = 2 * time.Minute
)

// A helper is the one process that answers a build's questions about an
// interpreter, by running the SDK's _probe.py. It starts at the first question.
type helper struct {
	command func() (*exec.Cmd, error)

	mu        sync.Mutex
	process   *exec.Cmd
	requests  io.WriteCloser
	answers   *bufio.Reader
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
	process := h.process
	defer context.AfterFunc(ctx, func() { kill(process) })()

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
	answers, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	h.process, h.answers = process, bufio.NewReader(answers)
	return nil
}

func (h *helper) close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.process != nil {
		h.stop()
	}
}

func (h *helper) stop() {
	kill(h.process)
	_ = h.process.Wait() // It was killed, or has failed and said why.
	h.process = nil
}

func kill(process *exec.Cmd) { _ = syscall.Kill(-process.Process.Pid, syscall.SIGKILL) } // It may be gone.
