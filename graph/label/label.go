// Package label names the targets of a build, as //KIND:NAME, and matches them
// against patterns.
package label

import (
	"fmt"
	"path"
	"strings"
)

// A Label names one target.
type Label struct{ Kind, Name string }

func (l Label) String() string { return "//" + l.Kind + ":" + l.Name }

// A Pattern stands for some labels: one label, one with * in its name,
// //KIND:all, or //... for every label.
type Pattern struct {
	Kind string // empty for every kind
	Name string
}

// Parse reads a pattern. //KIND and //KIND/... mean //KIND:all.
func Parse(text string) (Pattern, error) {
	rest, rooted := strings.CutPrefix(text, "//")
	if rooted && rest == "..." {
		return Pattern{Name: "*"}, nil
	}
	kind, name, named := strings.Cut(rest, ":")
	if !named {
		kind, name = strings.TrimSuffix(kind, "/..."), "*"
	}
	if !rooted || !spelledWith(kind, "") || !spelledWith(name, "*") {
		return Pattern{}, fmt.Errorf("%.100q is not a target, which reads //KIND:NAME", text)
	}
	if name == "all" {
		name = "*"
	}
	return Pattern{Kind: kind, Name: name}, nil
}

// Matches reports whether p stands for l.
func (p Pattern) Matches(l Label) bool {
	matches, _ := path.Match(p.Name, l.Name) // Parse admits no special character but *
	return matches && (p.Kind == "" || p.Kind == l.Kind)
}

// Everything reports whether p stands for all there is of its kinds, be that nothing.
func (p Pattern) Everything() bool { return p.Name == "*" }

func spelledWith(word, extra string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	return word != "" && strings.Trim(word, letters+extra) == ""
}
