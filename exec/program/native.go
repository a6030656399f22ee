package program

import (
	"bytes"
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
	mounts   mounter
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

// words splits an argument as far as a shell, or an option such as --table=FILE, would.
func words(argument string) []string {
	return strings.FieldsFunc(argument, func(r rune) bool { return strings.ContainsRune(" \t\n=;&|<>'\"()", r) })
}

const (
	// wrappers are programs whose arguments name another that does the work.
	wrappers = "env nice timeout time taskset numactl stdbuf mpirun mpiexec"
	shells   = "sh bash dash zsh"
	// starters are there to run other programs, which their arguments need not name.
	starters = wrappers + " " + shells + " make"
	// codeSuffixes mark files that are read as code. Any other file outside the
	// project may be one that the program writes, and would move the key at each run.
	codeSuffixes = compiledSources + " .a .o .so .jar .sh .py .r .jl .pl .rb .js .m .lua"
)

func isAmong(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

// addOutsideCode keys the programs that a wrapper or a shell's command starts, and code that is named by an absolute path.
func (n *native) addOutsideCode() error {
	if n.environment.Enter != nil {
		return nil
	}
	first := path.Base(n.argv[0])
	wraps := isAmong(wrappers, first) || isAmong(shells, first) && slices.Contains(n.argv, "-c")
	var names []string
	for _, argument := range n.argv[1:] {
		names = append(names, words(argument)...)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if path.IsAbs(name) && isAmong(codeSuffixes, strings.ToLower(path.Ext(name))) {
			if digest, err := n.project.Digest(name); err == nil { // What is missing is the program's to report.
				n.addCode(nil, graph.Part{Name: "code " + name, Value: digest.String()})
			}
		} else if path.IsAbs(name) || wraps && !strings.Contains(name, "/") {
			if _, isProgram := n.environment.Variables.LookPath(n.project.View, name); !isProgram {
				continue
			} else if err := n.addTool(name); err != nil {
				return err
			}
		}
	}
	return nil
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
	file, err := n.project.File(script)
	if err != nil || file.Size > source.MaxKept {
		return "", err
	}
	text, err := n.project.Bytes(file)
	line, _, _ := bytes.Cut(text, []byte("\n"))
	rest, isScript := bytes.CutPrefix(line, []byte("#!"))
	for word := range strings.FieldsSeq(string(rest)) {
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
