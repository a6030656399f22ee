package program

import (
	"path"
	"regexp"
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
	// launchers start only what their arguments or scripts name.
	launchers = wrappers + " " + shells
	// starters are there to run other programs, which their arguments need not name.
	starters = launchers + " make"
	// codeSuffixes mark files that are read as code. Any other file outside the
	// project may be one that the program writes, and would move the key at each run.
	codeSuffixes = compiledSources + " .a .o .so .jar .sh .py .r .jl .pl .rb .js .m .lua"
)

func isAmong(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

// addOutsideCode keys the programs that a wrapper or a shell is told to start, and code that is named by an absolute path.
func (n *native) addOutsideCode() error {
	if n.environment.Enter != nil {
		return nil
	}
	wraps := isAmong(wrappers, path.Base(n.argv[0])) || runsString(n.argv)
	names := words(strings.Join(n.argv[1:], " "))
	names = append(slices.DeleteFunc(names, func(name string) bool { return !wraps && !path.IsAbs(name) }), n.scriptWords()...)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if path.IsAbs(name) && isAmong(codeSuffixes, strings.ToLower(path.Ext(name))) {
			if digest, err := n.project.Digest(name); err == nil { // What is missing is the program's to report.
				n.addCode(nil, graph.Part{Name: "code " + name, Value: digest.String()})
			}
		} else if (path.IsAbs(name) || !strings.Contains(name, "/")) && n.isProgram(name) {
			n.followed = n.followed && (isPython(name) || isRscript(name) || isAmong(launchers, path.Base(name)))
			if err := n.addTool(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// runsString reports whether a command is a shell that has its script in an argument, as with -c or -ec.
func runsString(argv []string) bool {
	for i := 1; i < len(argv) && isAmong(shells, path.Base(argv[0])); i++ {
		switch flags, isOption := strings.CutPrefix(argv[i], "-"); {
		case !isOption:
			return false
		case strings.HasPrefix(flags, "-"):
		case strings.Contains(flags, "c"):
			return true
		case strings.ContainsAny(flags, "oO"):
			i++ // as in -euo pipefail
		}
	}
	return false
}

// shebang matches the first line of a shell script.
var shebang = regexp.MustCompile(`\A#!.*[/ ](` + strings.ReplaceAll(shells, " ", "|") + `)\s`)

// shellScripts returns the text of the project's shell scripts that a command may run, less comments.
func (n *native) shellScripts(runner string, named, listed []string) (string, error) {
	if !isAmong(starters, path.Base(runner)) {
		return "", nil
	}
	var scripts strings.Builder
	for i, name := range slices.Concat(named, listed) {
		isRun := i == 0 && len(named) > 0 && isAmong(shells, path.Base(runner)) && !runsString(n.argv)
		isScript := isRun || isAmong(".sh .bash", path.Ext(name))
		if file, err := n.project.File(name); err == nil && !isScript && (!file.Executable || path.Ext(name) != "") {
			continue
		}
		text, err := n.smallText(name)
		if err != nil {
			return "", err
		} else if !isScript && !shebang.MatchString(text) {
			continue
		}
		for line := range strings.Lines(text + "\n") {
			if !strings.HasPrefix(strings.TrimSpace(line), "#") {
				scripts.WriteString(line)
			}
		}
	}
	return scripts.String(), nil
}

// written matches a file outside the working folder that a line of shell makes, which would move a key at each run.
var written = regexp.MustCompile(`(?:>|\s-o[ \t])[ \t]*["']?(/[^\s"';&|<>()]+)`)

// scriptWords returns the words of the command's shell scripts, less the files that those write.
func (n *native) scriptWords() []string {
	made := map[string]bool{}
	for _, match := range written.FindAllStringSubmatch(n.scripts, -1) {
		made[match[1]] = true
	}
	return slices.DeleteFunc(words(strings.ReplaceAll(n.scripts, "`", " ")), func(word string) bool { return made[word] })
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
