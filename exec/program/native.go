package program

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"metewand/exec/environment"
	"metewand/exec/source"
	"metewand/exec/worker"
	"metewand/graph"
	"metewand/rules/manifest"
	"metewand/rules/record"
	"metewand/sdk/protocol"
)

// native is a program that is given by its arguments. It reports nothing, so
// all that is known of it comes from those, its sources and its tools.
type native struct {
	*Program
	argv     []string
	scripts  string    // the text of its shell scripts, less comments
	mounters []mounter // of the interpreters that it starts
}

func openNative(ctx context.Context, p *Program, listed []string) (language, error) {
	n := &native{Program: p, argv: slices.Clone(p.worker.Argv)}
	arguments, err := json.Marshal(n.argv)
	if err != nil {
		return nil, err
	}
	p.addCode(nil, graph.Part{Name: string(p.worker.Language), Value: string(arguments)})
	if p.compiles() {
		p.addCode(nil, graph.Part{Name: "outputs", Value: fmt.Sprintf("%q", p.outputs)})
	}

	named := n.namedFiles()
	runner, err := n.runner()
	if err != nil {
		return nil, err
	}
	if n.scripts, err = n.shellScripts(runner, named, listed); err != nil {
		return nil, err
	}
	err = n.addRunner(ctx, runner, slices.Concat(named, listed))
	for _, file := range named {
		if err == nil {
			err = p.addFile(file)
		}
	}
	if err == nil {
		err = n.addOutsideCode()
	}
	return n, err
}

// namedFiles returns the project's files that the arguments name, alone, as in
// --table=FILE, or among the words of a shell's command.
func (n *native) namedFiles() (files []string) {
	for i, argument := range n.argv {
		for _, word := range append(words(argument), argument) {
			if file, found := n.projectFile(word); found && (i > 0 || strings.Contains(word, "/") && !n.isInstalled(file)) {
				files = append(files, file)
			}
		}
	}
	return files
}

// isInstalled reports whether a program in the project belongs to a virtual environment, and so runs only where it is.
func (n *native) isInstalled(file string) bool {
	top := path.Dir(path.Dir(file))
	return top != "." && n.project.IsEnvironment(n.project.Abs(top))
}

// runner returns the program outside the snapshot that runs the command, if any: its first word, or a script's interpreter.
func (n *native) runner() (string, error) {
	first := n.argv[0]
	if !strings.Contains(first, "/") || path.IsAbs(first) {
		return first, nil
	}
	script, found := n.projectFile(first)
	if !found && n.isOutput(script) {
		return "", nil
	}
	if !found || n.isInstalled(script) {
		n.argv[0] = n.project.Abs(first)
		return n.argv[0], nil
	}
	text, err := n.smallText(script)
	line, _, _ := strings.Cut(text, "\n")
	rest, isScript := strings.CutPrefix(line, "#!")
	for word := range strings.FieldsSeq(rest) {
		if isScript && path.Base(word) != "env" && word[0] != '-' {
			return word, err
		}
	}
	return "", err
}

func (n *native) launch(ctx context.Context, launch *worker.Program) error {
	launch.Argv, launch.Command = n.environment.Command(n.argv), n.worker.Language == manifest.Command
	for _, find := range n.mounters {
		mounts, err := find(ctx)
		if err != nil {
			return err
		}
		launch.Mounts = append(launch.Mounts, mounts...)
	}
	return nil
}

func (*native) attribute(_ context.Context, observations []protocol.Observation) ([]record.Use, []protocol.Observation, error) {
	return nil, observations, nil
}

func (*native) state(context.Context, *source.View, record.Use) (source.State, error) {
	return source.State{}, nil
}

func (*native) moduleFiles(string) []string { return nil }

func (n *native) loader() environment.Loader { return n.environment.Loader() }
