package manifest

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"metewand/rules/manifest/document"
)

func (l *loader) implementation(entry document.Entry, what string) (*Implementation, *section) {
	s := l.section(entry.Value, entry.Key, what, implementationKeys)
	implementation := &Implementation{Parameters: l.parameters(s), Worker: l.worker(s)}
	s.word("label", &implementation.Label)
	if implementation.Worker.Language == Command {
		l.checkPlaceholders(s.get("command"), implementation.Parameters)
	}
	return implementation, s
}

// role reads a worker that is a section of its own. It returns nil if the key is absent.
func (l *loader) role(owner *section, key string) *Worker {
	if !owner.has(key) {
		return nil
	}
	what := "the " + key + " of " + owner.what
	if short := owner.get(key); short.Kind == document.String {
		l.wrongType(short, what, "a mapping", "write {function: "+short.Text+"}")
		return &Worker{}
	}
	return l.worker(l.section(owner.get(key), owner.entry(key).Key, what, workerKeys))
}

// worker reads the keys that say what code runs. It never returns nil.
func (l *loader) worker(s *section) *Worker {
	w := &Worker{Callbacks: map[string]Callback{}, Pos: s.at.Position(), Environment: l.workerEnvironment(s)}
	w.Sources = l.set(s.get("sources"), "sources", l.sourcePattern)
	w.Tools = l.set(s.get("tools"), "tools", nil)
	w.Compile = l.compile(s)
	for _, key := range []string{Function, Prepare, Convert, Reset, Applicable} {
		if at := s.get(key); key == Applicable && at != nil && at.Kind == document.Boolean && s.has("worker") {
			w.AnswersApplicable = at.Bool
		} else if callback, ok := l.callback(at, key); ok {
			w.Callbacks[key] = callback
		}
	}
	switch key := s.oneOf("function", "worker", "command"); key {
	case "":
		s.lacks("its code", "add function: FILE.py:NAME, or worker: [PROGRAM]")
	case "function":
		w.Language = w.Callbacks[Function].Language()
		for _, key := range []string{Prepare, Convert, Reset} {
			if callback, given := w.Callbacks[key]; given && w.Language != "" && callback.Language() != w.Language {
				l.fail(s.get(key), "conflict", "write both in one language", "%s and function run in one process, but are in different languages", key)
			}
		}
	default:
		w.Language, w.Argv = map[string]Language{"worker": Native, "command": Command}[key], l.argv(s.get(key), key, w.Compile)
		s.refuse("prepare convert reset", "to a program started by "+key)
		if w.Language == Native {
			l.refusePlaceholders(s.get(key), "a worker gets its inputs through the protocol: use command for a program that does not speak it")
		}
	}
	return w
}

func (l *loader) callback(at *node, key string) (Callback, bool) {
	text, ok := l.word(at, key)
	if !ok {
		return Callback{}, false
	}
	colon := strings.LastIndexByte(text, ':')
	file, symbol := text[:max(colon, 0)], text[colon+1:]
	if languageOf(file) == "" || !isSymbol(symbol, languageOf(file)) {
		l.fail(at, "invalid_value", "write FILE.py:NAME or FILE.R:NAME, as in solvers.py:solve", "%s must name a file and a function in it, but is %.100q", key, text)
		return Callback{}, false
	}
	name, found := l.projectPath(at, file)
	if info, err := fs.Stat(l.fsys, name); found && err == nil && !info.Mode().IsRegular() {
		l.fail(at, "missing_file", "name the file that defines the function", "%q is not a regular file", name)
	}
	return Callback{File: name, Symbol: symbol, Pos: at.Position()}, true
}

func isSymbol(symbol string, language Language) bool {
	for i, c := range symbol {
		if !unicode.IsLetter(c) && c != '_' && (c != '.' || language != R) && (i == 0 || !unicode.In(c, unicode.Digit, unicode.Mark)) {
			return false
		}
	}
	return symbol != ""
}

func (l *loader) compile(owner *section) *Compile {
	if !owner.has("compile") {
		return nil
	}
	s := l.section(owner.get("compile"), owner.entry("compile").Key, "compile", compileKeys)
	compile := &Compile{Command: l.argv(s.require("command", "add command: [cc, main.c, -o, main]"), "command", nil)}
	if s.has("command") {
		l.refusePlaceholders(s.get("command"), "a program is compiled once for all configurations: pass this to it when it runs")
	}
	outputs := s.require("outputs", "list the files that the command makes")
	if len(l.someItems(outputs, "outputs")) > 0 {
		compile.Outputs = l.set(outputs, "outputs", func(item *node) (string, bool) {
			name := path.Clean(item.Text)
			if isOutside(name) || name == "." {
				l.fail(item, "outside_project", "give a relative path, such as solver or build/solver", "the output %.200q is not within the working folder", item.Text)
			}
			return name, true
		})
	}
	return compile
}

// argv reads a program and its arguments. A program given by a relative path is the project's, or compiled.
func (l *loader) argv(at *node, key string, compile *Compile) (argv []string) {
	if at != nil && at.Kind == document.String {
		l.wrongType(at, key, "a list of arguments", "no shell is involved: write ["+strings.Join(strings.Fields(at.Text), ", ")+"]")
		return nil
	}
	for i, item := range l.someItems(at, key) {
		read := l.text
		if i == 0 {
			read = l.word
		}
		argument, _ := read(item, "each argument of "+key)
		argv = append(argv, argument)
	}
	if len(argv) == 0 || !strings.Contains(argv[0], "/") || path.IsAbs(argv[0]) || strings.Contains(argv[0], "{") {
		return argv
	}
	program := path.Clean(argv[0])
	isCompiled := compile != nil && (len(compile.Outputs) == 0 || slices.ContainsFunc(compile.Outputs, func(output string) bool {
		return program == output || strings.HasPrefix(program, output+"/")
	}))
	if isOutside(program) {
		l.badPath(at.Items[0], program, errOutside)
	} else if !isCompiled && !l.exists(program) {
		l.fail(at.Items[0], "missing_file", l.missingHint(program), "the program %.200q neither exists nor is an output of compile", argv[0])
	}
	return argv
}

// sourcePattern reads one entry of sources.
func (l *loader) sourcePattern(at *node) (string, bool) {
	if !strings.ContainsAny(at.Text, "*?[{") || l.exists(path.Clean(at.Text)) {
		return l.projectPath(at, at.Text)
	}
	pattern := path.Join(path.Dir(at.Position().File), at.Text)
	switch fromRoot := path.Clean(at.Text); {
	case isOutside(pattern) || path.IsAbs(at.Text):
		l.badPath(at, at.Text, errOutside)
	case !doublestar.ValidatePattern(pattern):
		l.fail(at, "invalid_value", "close each [ and {", "%.200q is not a valid pattern", at.Text)
	case l.matchesAny(pattern):
	case fromRoot != pattern && !isOutside(fromRoot) && l.matchesAny(fromRoot):
		return fromRoot, true
	default:
		l.warn(at, "missing_file", "* stays within one folder, and ** crosses folders", "no file matches %.200q", at.Text)
	}
	return pattern, true
}

func (l *loader) matchesAny(pattern string) bool {
	err := doublestar.GlobWalk(l.fsys, pattern, func(string, fs.DirEntry) error { return fs.SkipAll }, doublestar.WithNoFollow())
	return errors.Is(err, fs.SkipAll)
}
