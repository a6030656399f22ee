// Package document reads one YAML 1.2 document into a tree that keeps its
// positions. yaml.v3 only parses: scalars, aliases, merge keys and duplicates
// are settled here, where it would follow YAML 1.1 or let them pass.
package document

import (
	"fmt"
	"strconv"
	"strings"

	"metewand/graph/canon"
	"metewand/rules/diag"
)

// The limits of a document.
const (
	MaxBytes = 8 << 20
	MaxDepth = canon.MaxDepth
	MaxNodes = 1_000_000 // with each alias counted as a copy
)

// A Kind is the type of a node by the core schema.
type Kind uint8

// The kinds.
const (
	Invalid Kind = iota // a node that has been reported already
	Null
	Boolean
	Number
	String
	List
	Mapping
)

// A Node is one value. An alias is the very node that it names.
type Node struct {
	Kind    Kind
	Text    string // of a scalar, as written, less its quotes
	Bool    bool
	Number  float64 // may be outside the value domain, or not finite
	Items   []*Node
	Entries []Entry // with merge keys applied

	source       *source
	line, column int
}

// An Entry is one member of a mapping. A key is always read as text.
type Entry struct{ Key, Value *Node }

// Get returns the value of a mapping's key, or nil. The node itself may be nil.
func (n *Node) Get(key string) *Node { return n.Entry(key).Value }

// Entry returns the entry with the given key, or the zero Entry. The node may be nil.
func (n *Node) Entry(key string) Entry {
	if n != nil {
		for _, entry := range n.Entries {
			if entry.Key.Text == key {
				return entry
			}
		}
	}
	return Entry{}
}

// Follow returns the node at a path of keys and indices, or the last one on the way that exists.
func (n *Node) Follow(path []string) *Node {
	for _, step := range path {
		next := n.Get(step)
		if index, err := strconv.ParseUint(step, 10, 31); err == nil && int(index) < len(n.Items) {
			next = n.Items[index]
		}
		if next == nil {
			break
		}
		n = next
	}
	return n
}

// Position returns where the node starts.
func (n *Node) Position() diag.Position {
	return diag.Position{File: n.source.name, Line: n.line, Column: n.column}
}

// Diagnostic returns an error located at the node.
func (n *Node) Diagnostic(code, message, hint string) diag.Diagnostic {
	return n.source.diagnostic(n.line, n.column, code, message, hint)
}

// String describes the node for a message.
func (n *Node) String() string {
	switch n.Kind {
	case Boolean:
		return n.Text
	case Number:
		return fmt.Sprintf("the number %.40s", n.Text)
	case String:
		return fmt.Sprintf("the text %.60q", n.Text)
	case List:
		return "a list"
	case Mapping:
		return "a mapping"
	}
	return "nothing"
}

// A source is the text of a file, in UTF-8 with line feeds.
type source struct {
	name  string
	text  string
	lines []string // split at the first diagnostic
}

func (s *source) line(number int) string {
	if s.lines == nil {
		s.lines = strings.Split(s.text, "\n")
	}
	if number < 1 || number > len(s.lines) {
		return ""
	}
	return s.lines[number-1]
}

func (s *source) diagnostic(line, column int, code, message, hint string) diag.Diagnostic {
	// A file of one huge line must not be repeated in every diagnostic.
	const longestLine = 1000
	text := s.line(line)
	if len(text) > longestLine {
		text = text[:longestLine] + "…"
	}
	return diag.Diagnostic{
		Severity: diag.Error, Code: code, Message: message, Hint: hint,
		Position: diag.Position{File: s.name, Line: line, Column: column},
		Source:   strings.ToValidUTF8(text, "\uFFFD"),
	}
}
