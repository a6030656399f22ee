// Package diag describes problems for people and programs alike: where, what,
// and how to mend it.
package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Severity says whether a diagnostic stops the command.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// A Position is a place in a file. Lines and columns count from 1, columns in characters.
type Position struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

func (p Position) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// A Diagnostic is one problem or remark.
type Diagnostic struct {
	Severity Severity `json:"severity"`
	Code     string   `json:"code"` // stable, in snake_case
	Message  string   `json:"message"`
	Position
	Source string `json:"source,omitempty"` // the line at Position
	Hint   string `json:"hint,omitempty"`   // the likely fix
}

func (d Diagnostic) String() string {
	text := d.Message
	if d.File != "" {
		text = d.Position.String() + ": " + text
	}
	if d.Hint != "" {
		text += "; " + d.Hint
	}
	return text
}

// A List is a set of diagnostics. Returned as an error, it means that the
// user's input is at fault, rather than the machine.
type List []Diagnostic

// Errorf returns a list of one error, which has no position.
func Errorf(code, format string, args ...any) List {
	return List{{Severity: Error, Code: code, Message: fmt.Sprintf(format, args...)}}
}

// HasErrors reports whether any diagnostic is an error.
func (l List) HasErrors() bool {
	return slices.ContainsFunc(l, func(d Diagnostic) bool { return d.Severity == Error })
}

// Err returns l if it has errors, and otherwise nil.
func (l List) Err() error {
	if !l.HasErrors() {
		return nil
	}
	return l
}

// Sorted returns l in the order of the source, without repeats.
func (l List) Sorted() List {
	return slices.Compact(slices.SortedStableFunc(slices.Values(l), func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Message, b.Message))
	}))
}

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, d := range l {
		lines[i] = d.String()
	}
	return strings.Join(lines, "\n")
}
