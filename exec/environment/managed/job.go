package managed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"metewand/exec/environment"
	"metewand/graph"
)

// A job is the preparation of one environment.
type job struct {
	environment.Request
	installer installer
	folder    string // in the cache, and this environment's alone
}

func newJob(request environment.Request) (*job, error) {
	d := request.Definition
	// Installed files hold their own paths and the project's, so they cannot move.
	key := graph.Key{}.With(request.Cache.Folders(), request.Project.Root, string(d.Kind), d.Python, d.Rscript, d.Project, d.Flake, d.Installable, d.Image, d.SHA256)
	folder, err := request.Cache.Folder(fmt.Sprintf("%.40s-%.12s", d.Name, key.With(d.Name)))
	if err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	return &job{request, installers[d.Kind], folder}, err
}

// path returns the absolute path of a name in the manifest.
func (j *job) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return j.Project.Abs(name)
}

// shown returns a path as the user would write it.
func (j *job) shown(path string) string {
	if relative, err := filepath.Rel(j.Project.Root, path); err == nil && len(relative) < len(path) {
		return relative
	}
	return path
}

// source describes a tool's own lock, whatever line ends a checkout gave it.
func (j *job) source(path string) string {
	return filepath.Base(path) + " " + describe(graph.Sum(bytes.ReplaceAll(j.Project.Read(path), []byte("\r\n"), []byte("\n"))))
}

func describe(digest graph.Digest) string { return fmt.Sprintf("sha256:%x", digest[:]) }

// A tool is a program as it is run for one job.
type tool struct {
	path, dir string
	variables environment.Variables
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
	return &tool{path, dir, variables}, nil
}

// A toolError holds what a tool said as it failed.
type toolError struct {
	command, said string
	err           error
}

func (e *toolError) Error() string {
	const mostLines = 30
	lines := strings.Split(strings.TrimSpace(e.said), "\n")
	return strings.TrimSpace(fmt.Sprintf("`%s` failed (%v)\n%s", e.command, e.err, strings.Join(lines[max(0, len(lines)-mostLines):], "\n")))
}

// said reports whether an error is a tool's, and has some words in it.
func said(err error, words string) bool {
	var failed *toolError
	return errors.As(err, &failed) && strings.Contains(strings.Join(strings.Fields(failed.said), " "), words)
}

// run returns the tool's standard output and standard error.
func (t *tool) run(ctx context.Context, args ...string) (output []byte, remarks string, err error) {
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, t.path, args...)
	command.Dir, command.Env, command.Stdout, command.Stderr = t.dir, t.variables.List(), &stdout, &stderr
	// A session of its own has no terminal to prompt on, and ends with the compilers that it started.
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	command.WaitDelay = time.Second
	if err := command.Run(); ctx.Err() != nil {
		return nil, "", ctx.Err()
	} else if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, "", &toolError{filepath.Base(t.path) + " " + args[0], stderr.String(), err}
	}
	return stdout.Bytes(), stderr.String(), nil
}

// above returns the path of a file in the nearest of a folder and its parents that has it, or "".
func (j *job) above(folder, name string) string {
	for !j.Project.Exists(filepath.Join(folder, name)) {
		if folder == filepath.Dir(folder) {
			return ""
		}
		folder = filepath.Dir(folder)
	}
	return filepath.Join(folder, name)
}
