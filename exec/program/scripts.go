package program

import (
	"context"
	"path"
	"slices"
	"strings"

	"metewand/exec/program/r"
)

// A scripting is a language whose interpreter a command may start.
type scripting struct {
	standard      string // the environment's interpreter
	frontEnd      string // another program that starts it, if any
	isInterpreter func(program string) bool
	isScript      func(file string) bool
	open          func(program string) (mounter, error)
	add           func(ctx context.Context, program string, files []string) error
}

// A mounter says what a sandbox must show for an interpreter to run.
type mounter = func(context.Context) ([]string, error)

func (n *native) scriptings(ctx context.Context) []scripting {
	return []scripting{{
		standard: n.environment.Python, isInterpreter: isPython, add: n.addPython,
		isScript: func(file string) bool { return path.Ext(file) == ".py" },
		open: func(program string) (mounter, error) {
			interpreter, err := n.resolver.python(ctx, n.environment, program)
			return interpreter.Mounts, err
		},
	}, {
		standard: n.environment.Rscript, frontEnd: "R", isInterpreter: isRscript, isScript: r.IsScript, add: n.addR,
		open: func(program string) (mounter, error) {
			interpreter, err := n.rscript(ctx, program)
			return func(context.Context) ([]string, error) { return interpreter.Mounts(), nil }, err
		},
	}}
}

// addRunner tracks the program that runs the command, and each interpreter that it is or seems to start.
func (n *native) addRunner(ctx context.Context, runner string, files []string) error {
	traced := false
	for _, language := range n.scriptings(ctx) {
		program := n.interpreterOf(language, runner, files)
		if program == "" {
			continue
		}
		mounts, err := language.open(program)
		switch {
		case err == nil:
			n.mounters, traced = append(n.mounters, mounts), traced || program == runner
			n.followed = traced || n.scripts == "" && isAmong(launchers, path.Base(runner))
			err = language.add(ctx, program, files)
		case ctx.Err() == nil && n.isProgram(program): // An old script may need an interpreter that is too old to be asked.
			n.warn("untraced_interpreter", "%v; it counts by its content, and what its scripts load is not followed", err)
			err = n.addTool(program)
		}
		if err != nil {
			return err
		}
	}
	if traced || runner == "" {
		return nil
	}
	return n.addTool(runner)
}

// interpreterOf returns the runner if it is a language's interpreter, or else one that the arguments, shell
// scripts or tools name. Failing that, a program that starts others is taken to run its files with the environment's.
func (n *native) interpreterOf(language scripting, runner string, files []string) string {
	if language.isInterpreter(runner) {
		return runner
	}
	candidates := slices.DeleteFunc(slices.Concat(words(strings.Join(n.argv, " ")), n.scriptWords(), n.worker.Tools), func(word string) bool {
		return !language.isInterpreter(word)
	})
	name := path.Base(runner)
	if name == language.frontEnd || isAmong(starters, name) && slices.ContainsFunc(files, language.isScript) {
		candidates = append(candidates, language.standard)
	}
	if at := slices.IndexFunc(candidates, n.isProgram); at >= 0 {
		return candidates[at]
	}
	return ""
}

// isProgram holds for nothing in a file system of the environment's own, where there is no looking.
func (n *native) isProgram(name string) bool {
	_, found := n.environment.Variables.LookPath(n.project.View, name)
	return found && n.environment.Enter == nil
}
