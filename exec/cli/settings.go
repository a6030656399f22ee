package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/alecthomas/kong"

	"metewand/rules/diag"
)

const (
	settingsName = ".metewandrc"
	// everyCommand may lead a line, as in Bazel, and means the same as no command.
	everyCommand = "common"
)

// readSettings returns what a .metewandrc holds for one command, and checks all of it.
// Each line holds flags, after the name of a command if they are for that one alone.
func readSettings(path string, model *kong.Application, command string) ([]setting, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var settings []setting
	var problems diag.List
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\uFEFF"), "\n") {
		origin := setting{at: diag.Position{File: displayPath(path), Line: i + 1}, source: strings.TrimRight(line, "\r")}
		scope, found, faults := readLine(origin, model, filepath.Dir(path))
		if problems = append(problems, faults...); scope == everyCommand || scope == command {
			settings = append(settings, found...)
		}
	}
	return settings, problems.Err()
}

func readLine(origin setting, model *kong.Application, dir string) (scope string, settings []setting, problems diag.List) {
	words, closed := splitWords(origin.source)
	if !closed {
		return "", nil, origin.refuse("a quotation is not closed", "")
	}
	scope = everyCommand
	if len(words) > 0 && !strings.HasPrefix(words[0].text, "-") {
		origin.at.Column, scope, words = words[0].column, words[0].text, words[1:]
	}
	flags, known := flagsOf(model, scope)
	if !known {
		return "", nil, origin.refuse(fmt.Sprintf("%.60q is neither a command nor a flag", scope), "write lines like `build --jobs=4` or `--cache-dir=DIR`")
	}
	for len(words) > 0 {
		s := origin
		s.at.Column = words[0].column
		spelled, value, joined := strings.Cut(words[0].text, "=")
		flag := findFlag(flags, strings.TrimPrefix(spelled, "--"))
		switch words = words[1:]; {
		case flag == nil || !strings.HasPrefix(spelled, "--"):
			return "", nil, s.refuse(fmt.Sprintf("%.60q is no flag that can be set here", spelled), diag.Suggest(spelled, flagNames(flags)))
		case joined:
		case flag.IsBool():
			value = "true"
		case len(words) == 0 || strings.HasPrefix(words[0].text, "--"):
			return "", nil, s.refuse(spelled+" needs a value", "write "+spelled+"=VALUE")
		default:
			value, words = words[0].text, words[1:]
		}
		if s.flag, s.value = flag.Name, value; flag.Tag.Has("path") && value != "" && value != "-" {
			s.value = resolvePath(dir, value)
		}
		settings = append(settings, s)
	}
	return scope, settings, nil
}

// flagsOf returns the flags that a file may set for a command. -C is not among them: it decides which files are read.
func flagsOf(model *kong.Application, command string) (flags []*kong.Flag, known bool) {
	flags = slices.DeleteFunc(slices.Clone(model.Flags), func(flag *kong.Flag) bool { return flag == model.HelpFlag || flag.Short == 'C' })
	for _, child := range model.Children {
		if command == everyCommand || command == child.Name {
			flags, known = append(flags, child.Flags...), true
		}
	}
	return flags, known
}

func flagNames(flags []*kong.Flag) []string {
	var names []string
	for _, flag := range flags {
		names = append(names, "--"+flag.Name)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// resolvePath reads a path as seen from dir. No shell has expanded its ~.
func resolvePath(dir, path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[1:])
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

type word struct {
	text   string
	column int
}

// splitWords cuts a line at spaces outside quotes, up to a word that starts with #.
func splitWords(line string) (words []word, closed bool) {
	var quote rune
	inWord := false
	for i, c := range []rune(line) {
		if quote == 0 && unicode.IsSpace(c) {
			inWord = false
			continue
		}
		if !inWord && c == '#' {
			break
		}
		if !inWord {
			words, inWord = append(words, word{column: i + 1}), true
		}
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		default:
			words[len(words)-1].text += string(c)
		}
	}
	return words, quote == 0
}
