package cli

import (
	"cmp"
	"embed"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"metewand/exec/cli/render"
	"metewand/rules/plan"
)

//go:embed shells
var shellScripts embed.FS

// completeCommand is what the scripts call, with the words typed so far. It prints the choices for the last.
const completeCommand = "__complete"

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

type completionReport struct {
	envelope
	Script string `json:"script"`
}

func (c *completionCommand) Run(s *session) error {
	script, err := shellScripts.ReadFile("shells/" + c.Shell)
	if err != nil {
		return err
	}
	r := &completionReport{Script: string(script)}
	return s.finish(r, nil, func(out *render.Printer) { out.Block(0, render.Plain, r.Script) })
}

// A cursor is the place in the grammar that some words lead to.
type cursor struct {
	node      *kong.Node
	flags     []*kong.Flag
	awaiting  *kong.Flag // needs its value
	arguments int
	values    map[string]string // by the flag's name
}

func (c *cursor) flag(spelled string) *kong.Flag {
	for _, flag := range c.flags {
		if spelled == "--"+flag.Name || flag.Short != 0 && spelled == "-"+string(flag.Short) {
			return flag
		}
	}
	return nil
}

func (c *cursor) advance(word string) {
	spelled, value, joined := strings.Cut(word, "=")
	child := slices.IndexFunc(c.node.Children, func(n *kong.Node) bool { return n.Name == word })
	switch flag := c.flag(spelled); {
	case c.awaiting != nil:
		c.values[c.awaiting.Name], c.awaiting = word, nil
	case flag != nil && joined:
		c.values[flag.Name] = value
	case flag != nil && !flag.IsBool():
		c.awaiting = flag
	case child >= 0:
		c.node = c.node.Children[child]
		c.flags = slices.Concat(c.flags, c.node.Flags)
	case flag == nil:
		c.arguments++
	}
}

// unquoted takes off the quotes that shells leave on a word, the last of which may be still to come.
func unquoted(word string) string {
	for _, quote := range []string{`'`, `"`} {
		if rest, quoted := strings.CutPrefix(word, quote); quoted {
			return strings.TrimSuffix(rest, quote)
		}
	}
	return word
}

func (s *session) complete(model *kong.Application, words []string) error {
	current := ""
	if len(words) > 0 {
		words, current = words[:len(words)-1], unquoted(words[len(words)-1])
	}
	at := &cursor{node: model.Node, flags: model.Flags, values: map[string]string{}}
	for _, word := range words {
		at.advance(unquoted(word))
	}
	if dir := at.values["directory"]; dir != "" && os.Chdir(absolute(dir)) != nil {
		return nil
	}
	s.Manifest = cmp.Or(at.values["manifest"], os.Getenv(variableFor("manifest")))
	typed := ""
	if spelled, _, joined := strings.Cut(current, "="); joined && at.awaiting == nil && at.flag(spelled) != nil {
		at.awaiting, typed = at.flag(spelled), spelled+"="
	}
	for _, choice := range s.choices(at, current) {
		if strings.HasPrefix(typed+choice, current) {
			s.out.Line(render.Plain.Text(typed + choice))
		}
	}
	s.remarks = nil
	return nil
}

// choices lists what may come next. With none, the shell offers files.
func (s *session) choices(at *cursor, current string) (choices []string) {
	switch {
	case at.awaiting != nil:
		return s.valuesFor(at.node, at.awaiting.Value)
	case strings.HasPrefix(current, "-"):
		return flagNames(at.flags)
	case len(at.node.Positional) > 0 && (at.arguments == 0 || at.node.Positional[0].IsSlice()):
		return s.valuesFor(at.node, at.node.Positional[0])
	}
	for _, child := range at.node.Children {
		choices = append(choices, child.Name)
	}
	return choices
}

func (s *session) valuesFor(command *kong.Node, value *kong.Value) []string {
	switch {
	case value.Enum != "":
		return value.EnumSlice()
	case command.Name == "schema" && value.Flag == nil:
		return schemaNames()
	case value.Name != "target" && value.Name != "where":
		return nil
	}
	m, err := s.load(s.project())
	if err != nil {
		return nil
	}
	if value.Name == "where" {
		return plan.Conditions(m)
	}
	targets := []string{plan.DefaultTarget, "//..."}
	anyKind := findFlag(command.Flags, "where") != nil // the others take experiments only
	if g, err := plan.Targets(m); err == nil {
		for _, node := range g.Nodes() {
			if anyKind || node.Label.Kind == plan.ExperimentTargets {
				targets = append(targets, node.Label.String())
			}
		}
	}
	return targets
}
