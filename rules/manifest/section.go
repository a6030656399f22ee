package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"metewand/rules/diag"
	"metewand/rules/manifest/document"
)

// A section is a mapping with a fixed set of keys.
type section struct {
	l       *loader
	what    string // for messages: `the dataset "simulated"`
	at      *node  // where to say that a key is missing
	entries map[string]document.Entry
	broken  bool // not a mapping, and reported
}

// section reads a mapping and refuses its unknown keys. A misspelt key stands in
// for the right one, so that it causes no further errors. Nothing is an empty mapping.
func (l *loader) section(mapping, at *node, what, keys string) *section {
	s := &section{l: l, what: what, at: at, entries: map[string]document.Entry{}}
	if mapping != nil && mapping.Kind != document.Mapping && mapping.Kind != document.Null {
		s.broken = true
		hint := "write it as {" + strings.Fields(keys)[0] + ": …}"
		l.fail(mapping, "wrong_type", spellingHint(mapping.Text, hint), "%s must be a mapping, but is %s", what, mapping)
		return s
	}
	for _, entry := range entriesOf(mapping) {
		if hasWord(keys, entry.Key.Text) {
			s.entries[entry.Key.Text] = entry
			continue
		} else if l.errors > mostDiagnostics {
			break
		}
		known := strings.Fields(keys)
		l.fail(entry.Key, "unknown_key", l.unknownKeyHint(entry.Key.Text, known), "unknown key %.60q in %s", entry.Key.Text, what)
		if meant, found := diag.Closest(entry.Key.Text, known); found && mapping.Get(meant) == nil && entry.Value.Kind != document.Null {
			s.entries[meant] = entry
		}
	}
	return s
}

func (l *loader) unknownKeyHint(key string, known []string) string {
	if _, isNumber := document.ParseNumber(key); isNumber {
		return "a comma starts the next key: write a decimal point, and no thousands separator"
	}
	return spellingHint(key, l.suggest(key, known))
}

// spellingHint explains text that was meant as "key: value", or returns otherwise.
func spellingHint(text, otherwise string) string {
	key, rest, hasColon := strings.Cut(text, ":")
	switch {
	case strings.ContainsRune(text, '\u00a0'):
		return "replace the no-break spaces (U+00A0) with plain spaces"
	case strings.ContainsAny(text, "“”‘’"):
		return `replace the curly quotes with straight ones (")`
	case hasColon && rest != "" && rest[0] != '/' && isName(key):
		return "put a space after the colon"
	}
	return otherwise
}

func hasWord(words, word string) bool {
	for known := range strings.SplitSeq(words, " ") {
		if known == word {
			return true
		}
	}
	return false
}

func entriesOf(mapping *node) []document.Entry {
	if mapping == nil {
		return nil
	}
	return mapping.Entries
}

func (s *section) entry(key string) document.Entry { return s.entries[key] }

// get returns the value of a key, or nil.
func (s *section) get(key string) *node { return s.entries[key].Value }

func (s *section) has(key string) bool { return s.get(key) != nil }

// place returns the value of a key, or else the section itself, to point at.
func (s *section) place(key string) *node {
	if s.has(key) {
		return s.get(key)
	}
	return s.at
}

func (s *section) require(key, hint string) *node {
	if !s.has(key) {
		s.lacks(fmt.Sprintf("the key %q", key), hint)
	}
	return s.get(key)
}

func (s *section) lacks(thing, hint string) {
	if !s.broken {
		s.l.fail(s.at, "missing_key", hint, "%s lacks %s", s.what, thing)
	}
}

// refuse reports those of the keys that are present, since they would do nothing here.
func (s *section) refuse(keys, because string) {
	for key := range strings.FieldsSeq(keys) {
		if s.has(key) {
			s.l.fail(s.entry(key).Key, "conflict", "remove it", "%q does not apply %s", key, because)
		}
	}
}

// oneOf returns the first of the keys that is present, or "", and refuses the others.
func (s *section) oneOf(keys ...string) (chosen string) {
	for _, key := range keys {
		if s.has(key) && chosen == "" {
			chosen = key
		} else if s.has(key) {
			s.l.fail(s.entry(key).Key, "conflict", "keep one of them", "%s has both %q and %q", s.what, chosen, key)
		}
	}
	return chosen
}

// An index holds the definitions of one kind, and the sections they were read from.
type index[T named] struct {
	kind     string
	byName   map[string]T
	sections map[string]*section
}

// read reads each entry of a mapping of names to definitions.
func (x *index[T]) read(l *loader, kind string, mapping *node, one func(entry document.Entry, what string) (T, *section)) []T {
	x.kind, x.byName, x.sections = kind, map[string]T{}, map[string]*section{}
	var list []T
	for _, entry := range l.entries(mapping, "the "+kind+" definitions", "write each as NAME: {…}, with no dash before it") {
		l.name(entry.Key)
		name := entry.Key.Text
		definition, s := one(entry, fmt.Sprintf("the %s %.60q", kind, name))
		*definition.definition() = Definition{name, entry.Key.Position()}
		x.byName[name], x.sections[name] = definition, s
		list = append(list, definition)
	}
	return list
}

// resolve returns the definition that a node names, or nil. The node may be nil.
func (x *index[T]) resolve(l *loader, reference *node) (definition T) {
	name, ok := l.text(reference, "the name of the "+x.kind)
	if !ok {
		return definition
	}
	definition, found := x.byName[name]
	if !found {
		hint := l.suggest(name, slices.Collect(maps.Keys(x.byName)))
		if len(x.byName) == 0 {
			hint = "the manifest defines none: add it"
		}
		l.fail(reference, "unknown_name", hint, "unknown %s %.60q", x.kind, name)
	}
	return definition
}

// name reads the name that a definition is given. The node may be nil.
func (l *loader) name(at *node) string {
	name, ok := l.text(at, "a name")
	if ok && name == "all" {
		l.fail(at, "invalid_name", "choose another", `the name "all" is reserved`)
	} else if ok {
		l.checkName(at)
	}
	return name
}

func (l *loader) checkName(at *node) {
	if !isName(at.Text) {
		l.fail(at, "invalid_name", spellingHint(at.Text, `start with a letter or "_", and use only A-Z, a-z, 0-9, "_" and "-"`),
			"%.60q is not a valid name", at.Text)
	}
}

func isName(text string) bool {
	for i, c := range text {
		isLetter := c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if !isLetter && (i == 0 || c != '-' && (c < '0' || c > '9')) {
			return false
		}
	}
	return text != ""
}

// closestWord returns a hint if word is a misspelling of one of the known ones.
func closestWord(word string, known ...string) (hint string, near bool) {
	meant, near := diag.Closest(word, known)
	return fmt.Sprintf("did you mean %q?", meant), near && meant != word
}
