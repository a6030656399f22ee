package slurm

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"metewand/rules/diag"
)

// sbatchOptions are the user's own, each one argument of sbatch.
type sbatchOptions []string

// longNames spells out the short options that this package looks for.
var longNames = map[string]string{
	"a": "array", "J": "job-name", "M": "clusters", "W": "wait", "x": "exclude", "c": "cpus-per-task", "G": "gpus",
	"t": "time", "A": "account", "o": "output", "e": "error", "H": "hold", "b": "begin", "d": "dependency",
}

// reserved holds the options with which a build would lose track of its jobs.
var reserved = map[string]string{
	"array":     "metewand makes the arrays; limit the running tasks with --jobs",
	"job-name":  "metewand finds its jobs by name; label them with --comment",
	"clusters":  "run metewand on a login node of that cluster",
	"cluster":   "run metewand on a login node of that cluster",
	"wrap":      "metewand writes the script",
	"wait":      "metewand follows its jobs itself",
	"test-only": "use metewand build --dry-run",
}

// parseOptions also takes an option and its value as one word with a space between them.
func parseOptions(given []string) (options sbatchOptions, err error) {
	var problems diag.List
	refuse := func(option, message, hint string) {
		problems = append(problems, diag.Diagnostic{Severity: diag.Error, Code: "bad_usage", Message: fmt.Sprintf("--slurm-option=%q %s", option, message), Hint: hint})
	}
	for _, option := range given {
		if head, value, spaced := strings.Cut(option, " "); spaced && strings.HasPrefix(head, "--") && !strings.Contains(head, "=") {
			option = head + "=" + value
		} else if spaced && len(head) == 2 {
			option = head + value
		}
		name, _ := splitOption(option)
		switch {
		case !strings.HasPrefix(option, "-") || name == "":
			refuse(option, "is no option of sbatch", "give each with its dashes and its value, as in --slurm-option=--partition=short")
		case reserved[name] != "":
			refuse(option, "cannot be passed on", reserved[name])
		}
		options = append(options, option)
	}
	return options, problems.Err()
}

// splitOption returns an option's long name and its value.
func splitOption(option string) (name, value string) {
	if long, isLong := strings.CutPrefix(option, "--"); isLong {
		name, value, _ = strings.Cut(long, "=")
		return name, value
	}
	if len(option) < 2 {
		return "", ""
	}
	if name = longNames[option[1:2]]; name == "" {
		name = option[1:2]
	}
	return name, option[2:]
}

// last returns the value of the last option with one of the names, which is the one that sbatch obeys.
func (o sbatchOptions) last(names ...string) (value string, found bool) {
	for _, option := range slices.Backward(o) {
		if name, value := splitOption(option); slices.Contains(names, name) {
			return value, true
		}
	}
	return "", false
}

// timeLimit returns the user's --time, or zero for none.
func (o sbatchOptions) timeLimit() (limit time.Duration) {
	text, _ := o.last("time")
	units := []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second}
	fields := strings.Split(strings.Replace(text, "-", ":", 1), ":")
	switch {
	case strings.Contains(text, "-"):
	case len(fields) == 3:
		units = units[1:]
	default:
		units = units[2:]
	}
	for i, field := range fields {
		count, err := strconv.ParseUint(field, 10, 16)
		if err != nil || i >= len(units) {
			return 0
		}
		limit += time.Duration(count) * units[i]
	}
	return limit
}

// placing returns the options that may decide on what kind of node a job lands.
func (o sbatchOptions) placing() []string {
	const others = "account begin comment deadline dependency error exclusive export hold mail-type mail-user nice no-requeue open-mode output requeue time time-min wckey"
	return slices.DeleteFunc(slices.Clone(o), func(option string) bool {
		name, _ := splitOption(option)
		return slices.Contains(strings.Fields(others), name)
	})
}
