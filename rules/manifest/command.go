package manifest

import (
	"fmt"
	"slices"
	"strings"
)

const (
	plainPlaceholders  = "dataset_dir problem_dir output_dir seed small_seed"
	dottedPlaceholders = "parameters problem_parameters control"
)

// ExpandCommand fills in the placeholders of a Command's arguments. Lookup gets
// dataset_dir, problem_dir, output_dir, seed, small_seed, parameters.NAME,
// problem_parameters.NAME or control.FIELD. "{{word}}" stands for "{word}".
// Other braces are themselves, as in JSON or in a shell's ${HOME}.
func ExpandCommand(argv []string, lookup func(placeholder string) (string, bool)) (expanded []string, err error) {
	for _, argument := range argv {
		expanded = append(expanded, expand(argument, func(placeholder string) string {
			text, found := lookup(placeholder)
			if !found && err == nil {
				err = fmt.Errorf("the command's placeholder {%s} has no value", placeholder)
			}
			return text
		}))
	}
	return expanded, err
}

func expand(argument string, fill func(placeholder string) string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(argument, "{")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		word, rest := cutWord(strings.TrimPrefix(after, "{"))
		doubled := strings.HasPrefix(after, "{")
		switch {
		case word != "" && doubled && strings.HasPrefix(rest, "}}"):
			out.WriteString("{" + word + "}")
			argument = rest[2:]
		case word != "" && !doubled && strings.HasPrefix(rest, "}") && (isPlaceholder(word) || !strings.HasSuffix(before, "$")):
			out.WriteString(fill(word))
			argument = rest[1:]
		default:
			out.WriteByte('{')
			argument = after
		}
	}
}

// cutWord splits off the leading name of text, which may hold full stops.
func cutWord(text string) (word, rest string) {
	end := strings.IndexFunc(text+" ", func(c rune) bool { return c != '.' && !isName("_"+string(c)) })
	if !isName(text[:min(end, 1)]) {
		return "", text
	}
	return text[:end], text[end:]
}

func isPlaceholder(word string) bool {
	group, _, dotted := strings.Cut(word, ".")
	return hasWord(plainPlaceholders, word) || dotted && hasWord(dottedPlaceholders, group)
}

// eachPlaceholder visits the placeholders of a command as it stands in the manifest.
func eachPlaceholder(command *node, visit func(argument *node, placeholder string)) {
	for _, argument := range command.Items {
		expand(argument.Text, func(placeholder string) string {
			visit(argument, placeholder)
			return ""
		})
	}
}

// refusePlaceholders is for the argument lists that are passed on as they are.
func (l *loader) refusePlaceholders(arguments *node, hint string) {
	eachPlaceholder(arguments, func(argument *node, placeholder string) {
		if isPlaceholder(placeholder) {
			l.fail(argument, "conflict", hint, "{%.60s} would not be filled in here", placeholder)
		}
	})
}

// checkPlaceholders makes the checks that need no experiment.
func (l *loader) checkPlaceholders(command *node, parameters Parameters) {
	eachPlaceholder(command, func(argument *node, placeholder string) {
		name, isParameter := strings.CutPrefix(placeholder, "parameters.")
		if isParameter && parameters.Find(name) == nil && !parameters.faulty {
			l.unknownParameter(argument, name, &parameters)
		} else if !isPlaceholder(placeholder) {
			known := append(strings.Fields(plainPlaceholders), "problem_parameters.NAME", "control.FIELD")
			for _, name := range parameters.Names() {
				known = append(known, "parameters."+name)
			}
			if parameters.Find(placeholder) != nil {
				known = []string{"parameters." + placeholder}
			}
			l.fail(argument, "unknown_name", fmt.Sprintf("%s (for the braces themselves, write {{%.60s}})", l.suggest(placeholder, known), placeholder),
				"unknown placeholder {%.60s}", placeholder)
		}
	})
	for _, argument := range command.Items {
		for _, opened := range strings.Split(argument.Text, "{")[1:] {
			if word, rest := cutWord(opened); isPlaceholder(word) && !strings.Contains(rest, "}") {
				l.fail(argument, "invalid_value", "add the }", "the placeholder {%.60s is not closed", word)
			}
		}
	}
}

// checkCommand sees that an experiment can time a command and fill in its placeholders.
func (l *loader) checkCommand(e *Experiment, member *node, implementation *Implementation) {
	if scope := e.ExecutionPolicy.TimingScope; scope != "" && scope != ScopeColdEndToEnd && scope != ScopeNone {
		l.fail(member, "conflict", "give the experiment an execution policy with timing-scope: cold_end_to_end, or none",
			"%q is a command, which can only be timed as a whole, but the timing scope is %s", implementation.Name, scope)
	}
	eachPlaceholder(l.implementations.sections[implementation.Name].get("command"), func(argument *node, placeholder string) {
		switch group, name, _ := strings.Cut(placeholder, "."); {
		case group == "control" && !e.ObservationPolicy.Binding(implementation.Name).alwaysControls(name):
			l.fail(argument, "unknown_name", "give it a fresh sequence with that field in every point",
				"{%s} has no value in the experiment %q", placeholder, e.Name)
		case group == "problem_parameters" && e.Problem.Parameters.Find(name) == nil && !e.Problem.Parameters.faulty:
			l.unknownParameter(argument, name, &e.Problem.Parameters)
		case slices.ContainsFunc(e.Cases, func(c *Case) bool {
			space, runs := c.ImplementationSpaces[implementation.Name]
			return runs && (group == "parameters" && implementation.Parameters.isLeftOut(name, space) ||
				group == "problem_parameters" && e.Problem.Parameters.isLeftOut(name, c.ProblemSpace))
		}):
			l.fail(argument, "missing_value", "give the optional parameter a default", "{%s} has no value in the experiment %q", placeholder, e.Name)
		}
	})
}
