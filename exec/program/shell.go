package program

import (
	"path"
	"slices"
	"strings"

	"metewand/exec/source"
	"metewand/graph"
)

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

// addOutsideCode keys the programs that a wrapper or a shell is told to start, and code that an argument names by an absolute path.
func (n *native) addOutsideCode() error {
	if n.environment.Enter != nil {
		return nil
	}
	first := path.Base(n.argv[0])
	wraps := isAmong(wrappers, first) || isAmong(shells, first) && slices.Contains(n.argv, "-c")
	programs := slices.Clone(n.scripted)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(words(strings.Join(n.argv[1:], " "))))) {
		if path.IsAbs(name) && isAmong(codeSuffixes, strings.ToLower(path.Ext(name))) {
			if digest, err := n.project.Digest(name); err == nil { // What is missing is the program's to report.
				n.addCode(nil, graph.Part{Name: "code " + name, Value: digest.String()})
			}
		} else if path.IsAbs(name) || wraps {
			programs = append(programs, name)
		}
	}
	for _, name := range programs {
		if (path.IsAbs(name) || !strings.Contains(name, "/")) && n.isProgram(name) {
			if err := n.addTool(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// scriptWords returns the words of the project's shell scripts that a command may run, less comments and compilers' outputs.
func (n *native) scriptWords(runner string, named, listed []string) (found []string, err error) {
	if !isAmong(starters, path.Base(runner)) {
		return nil, nil
	}
	var made []string
	for i, name := range slices.Concat(named, listed) {
		isRun := i == 0 && len(named) > 0 && isAmong(shells, path.Base(runner)) && !slices.Contains(n.argv, "-c")
		if !isRun && !isAmong(".sh .bash", path.Ext(name)) {
			continue
		}
		text, err := n.smallText(name)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(text) {
			if strings.HasPrefix(strings.TrimSpace(line), "#") {
				continue
			}
			spoken := words(strings.ReplaceAll(line, "`", " "))
			if at := slices.Index(spoken, "-o"); at >= 0 && at+1 < len(spoken) {
				made = append(made, spoken[at+1])
			}
			found = append(found, spoken...)
		}
	}
	return slices.DeleteFunc(found, func(word string) bool { return slices.Contains(made, word) }), nil
}

// smallText returns the content of a project's file, or nothing if it is too large to be a script.
func (n *native) smallText(name string) (string, error) {
	file, err := n.project.File(name)
	if err != nil || file.Size > source.MaxKept {
		return "", err
	}
	text, err := n.project.Bytes(file)
	return string(text), err
}
