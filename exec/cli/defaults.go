package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"metewand/rules/diag"
)

const variablePrefix = "METEWAND_"

// A setting is a value for a flag from outside the command line.
type setting struct {
	flag, value string
	// The origin is a variable, or else a line of a file.
	variable string
	at       diag.Position
	source   string
}

func (s setting) refuse(problem, hint string) diag.List {
	if s.variable != "" {
		problem = s.variable + ": " + problem
	}
	return diag.List{{Severity: diag.Error, Code: "bad_setting", Message: problem, Position: s.at, Source: s.source, Hint: hint}}
}

// applyDefaults fills the flags that the command line left out from the
// variables and then the .metewandrc files, and enters the folder of -C.
// A flag that can be repeated takes the values of them all.
func applyDefaults(parsed *kong.Context, flags *globals) error {
	given := map[*kong.Flag]bool{}
	for _, step := range parsed.Path {
		given[step.Flag] = true
	}
	if err := apply(parsed, variableSettings(parsed), given); err != nil {
		return err
	}
	if flags.Directory != "" {
		if err := os.Chdir(flags.Directory); err != nil {
			return refusal("bad_usage", fmt.Sprintf("-C %s: %v", flags.Directory, errors.Unwrap(err)), "")
		}
	}
	for _, path := range settingsFiles(flags.Manifest) {
		settings, err := readSettings(path, parsed.Model, commandName(parsed))
		if err == nil {
			err = apply(parsed, settings, given)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func variableFor(flag string) string {
	return variablePrefix + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

func variableSettings(parsed *kong.Context) (settings []setting) {
	for _, flag := range parsed.Flags() {
		if name := variableFor(flag.Name); os.Getenv(name) != "" && flag != parsed.Model.HelpFlag {
			settings = append(settings, setting{flag: flag.Name, value: os.Getenv(name), variable: name})
		}
	}
	return settings
}

// settingsFiles lists the files that hold settings, the most specific first.
func settingsFiles(manifestFlag string) []string {
	home, _ := os.UserHomeDir() // with none, there is one place fewer to look in
	var paths []string
	for _, dir := range []string{absolute("."), locate(manifestFlag).root, home} {
		if path := filepath.Join(dir, settingsName); dir != "" && exists(path) && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// apply takes one origin's settings, of which later ones win, for the flags of the command at hand.
func apply(parsed *kong.Context, settings []setting, given map[*kong.Flag]bool) error {
	var problems diag.List
	for _, s := range slices.Backward(settings) {
		flag := findFlag(parsed.Flags(), s.flag)
		if flag == nil || given[flag] && !flag.IsSlice() {
			continue
		}
		given[flag] = true
		value := reflect.New(flag.Target.Type()).Elem()
		if err := flag.Parse(kong.ScanFromTokens(kong.Token{Type: kong.FlagValueToken, Value: s.value}), value); err != nil {
			problems = append(problems, s.refuse(err.Error(), "")...)
			continue
		}
		if flag.Enum != "" && !slices.Contains(flag.EnumSlice(), s.value) {
			problems = append(problems, s.refuse(fmt.Sprintf("--%s cannot be %q", flag.Name, s.value), diag.Suggest(s.value, flag.EnumSlice()))...)
			continue
		}
		if flag.IsSlice() {
			value = reflect.AppendSlice(value, flag.Target)
		}
		flag.Apply(value)
	}
	return problems.Sorted().Err()
}

func findFlag(flags []*kong.Flag, name string) *kong.Flag {
	if at := slices.IndexFunc(flags, func(flag *kong.Flag) bool { return flag.Name == name }); at >= 0 {
		return flags[at]
	}
	return nil
}
