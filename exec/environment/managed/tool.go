package managed

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode"

	"metewand/exec/environment"
)

// A tool is a program as it is run for one job.
type tool struct {
	path, dir string
	variables environment.Variables
	job       *job
}

// tool finds a program. It gets the user's variables, which say how to reach
// their registries, less those that would change what it installs.
func (j *job) tool(name, dir, withheld string) (*tool, error) {
	path, found := j.Host.LookPath(j.Project.View, name)
	if !found {
		return nil, fmt.Errorf("there is no program %s on PATH; install it", name)
	}
	variables := maps.Clone(j.Host)
	maps.DeleteFunc(variables, func(name, _ string) bool {
		return slices.ContainsFunc(strings.Fields(withheld), func(pattern string) bool {
			matches, _ := filepath.Match(pattern, name) // The patterns are ours.
			return matches
		})
	})
	variables["NO_COLOR"] = "1"
	return &tool{path, dir, variables, j}, nil
}

// A toolError holds what a tool said as it failed.
type toolError struct {
	command, said string
	err           error
}

func (e *toolError) Error() string {
	const mostLines = 30
	lines := strings.Split(strings.TrimSpace(e.said), "\n")
	return strings.TrimSpace(fmt.Sprintf("%s failed (%v):\n%s", e.command, e.err, strings.Join(lines[max(0, len(lines)-mostLines):], "\n")))
}

// said reports whether an error is a tool's, and has some words in it.
func said(err error, words string) bool {
	var failed *toolError
	return errors.As(err, &failed) && strings.Contains(strings.Join(strings.Fields(failed.said), " "), words)
}

// newsInterval spaces the reports of a long installation.
const newsInterval = 5 * time.Second

// A transcript keeps what a tool says, and now and then passes its latest line on.
type transcript struct {
	text        strings.Builder
	tool        *tool
	start, told time.Time
}

func (t *transcript) Write(data []byte) (int, error) {
	lines := strings.FieldsFunc(string(data), unicode.IsControl)
	if elapsed := time.Since(t.start); len(lines) > 0 && elapsed > newsInterval && time.Since(t.told) > newsInterval {
		t.told = time.Now()
		t.tool.job.announce(fmt.Sprintf(", %.0f s: %.200s", elapsed.Seconds(), strings.TrimSpace(lines[len(lines)-1])))
	}
	return t.text.Write(data)
}

// run returns the tool's standard output and standard error.
func (t *tool) run(ctx context.Context, args ...string) (output []byte, remarks string, err error) {
	var stdout bytes.Buffer
	stderr := transcript{tool: t, start: time.Now()}
	command := exec.CommandContext(ctx, t.path, args...)
	command.Dir, command.Env, command.Stdout, command.Stderr = t.dir, t.variables.List(), &stdout, &stderr
	// A session of its own has no terminal to prompt on, and ends with the compilers that it started.
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return environment.Kill(command.Process) }
	command.WaitDelay = time.Second
	if err := runTethered(command); ctx.Err() != nil {
		return nil, "", ctx.Err()
	} else if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, "", &toolError{filepath.Base(t.path), stderr.text.String(), err}
	}
	return stdout.Bytes(), stderr.text.String(), nil
}

// runTethered kills a command's process group if this process dies first. An installer
// that lived on would write into the folder that the next build is filling.
func runTethered(command *exec.Cmd) error {
	// The shell is given the group, and then waits for the end of its input.
	tether := exec.Command("/bin/sh", "-c", `read -r group && { read -r line || kill -s KILL -- "-$group"; }`)
	tether.Env, tether.SysProcAttr = []string{}, &syscall.SysProcAttr{Setsid: true}
	input, err := tether.StdinPipe()
	if err == nil {
		err = tether.Start()
	}
	if err != nil {
		return err
	}
	defer func() { _, _ = tether.Process.Kill(), tether.Wait() }() // It has nothing to report.
	empty, err := command.StdinPipe()                              // It ends once the command is tethered.
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintln(input, command.Process.Pid) // If someone has killed the shell, the tool does without.
	_ = empty.Close()
	return command.Wait()
}

// ask decodes the JSON that the tool prints.
func (t *tool) ask(ctx context.Context, answer any, args ...string) error {
	output, _, err := t.run(ctx, args...)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(output, answer); err != nil {
		return fmt.Errorf("reading the output of %s: %w", filepath.Base(t.path), err)
	}
	return nil
}
