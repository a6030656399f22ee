package python

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"metewand/graph"
	"metewand/rules/manifest"
)

// A module is a file of the project that the worker may import.
type module struct {
	file    graph.File
	outline *outline        // empty for an extension module
	whole   bool            // all its functions count, also those yet to be written
	kept    map[string]bool // the plain functions within reach
	// imported names must exist, or the import fails, whether or not they are then used.
	imported map[string]bool
}

// A tracer finds the modules and functions within reach of some entry points.
// It need not be sound for functions: one that it misses has a tripwire.
type tracer struct {
	ctx     context.Context
	in      *Interpreter
	entries []string
	folders []string

	modules  map[string]*module
	visited  map[string]bool
	words    map[string]bool
	outside  map[string]bool
	yielding map[string]bool
	sees     sight
	err      error
}

func (t *tracer) fail(err error) { t.err = cmp.Or(t.err, err) }

func (t *tracer) trace(callbacks []manifest.Callback, scripts []string) {
	for _, callback := range callbacks {
		for folder := path.Dir(callback.File); folder != "."; folder = path.Dir(folder) {
			if isFile, _ := t.in.project.Kind(folder + "/__init__.py"); isFile {
				t.load(folder + "/__init__.py")
			}
		}
		t.lookUp(t.load(callback.File), strings.Split(callback.Symbol, "."))
	}
	for _, script := range scripts {
		m := t.load(script)
		t.keepAll(m)
		t.follow(m, m.outline.Script)
	}
	progress := func() int { return len(t.modules) + len(t.words) + int(t.sees) }
	for done := 0; done < progress(); {
		done = progress()
		for _, m := range t.modules {
			t.keepMentioned(m)
		}
	}
}

// keepMentioned keeps a value wherever its name occurs, so that its tripwire, which is no perfect likeness, is seldom met.
func (t *tracer) keepMentioned(m *module) {
	if t.sees >= allFiles {
		t.keepAll(m)
	}
	for name, definition := range m.outline.Functions {
		if definition.Value && t.words[name] {
			t.keep(m, name)
		}
	}
}

func (t *tracer) load(relative string) *module {
	if m := t.modules[relative]; m != nil {
		return m
	}
	m := &module{kept: map[string]bool{}, imported: map[string]bool{}}
	m.file, m.outline = t.parse(relative)
	t.modules[relative] = m
	t.follow(m, m.outline.Top)
	return m
}

func (t *tracer) parse(relative string) (graph.File, *outline) {
	file, err := t.in.project.File(relative)
	if err == nil && !strings.HasSuffix(relative, ".so") {
		var parsed *outline
		if parsed, err = t.in.outline(t.ctx, file); err == nil {
			return file, parsed
		}
	}
	t.fail(err)
	return file, new(outline)
}

// follow takes in what a piece of a module imports and names.
func (t *tracer) follow(m *module, code unit) {
	t.sees = max(t.sees, code.Sees)
	for _, word := range code.Words {
		t.words[word] = true
	}
	for _, words := range code.Folders {
		t.extendPath(m, words)
	}
	for _, statement := range code.Imports {
		t.perform(m, statement)
	}
	for _, name := range code.Names {
		names := strings.Split(name, ".")
		// An import inside a function hides the module's own binding of that name.
		if !t.lookThrough(m, code.Imports, names) || code.Digest == m.outline.Top.Digest {
			t.lookUp(m, names)
		}
	}
	if code.Sees == ownFile {
		t.keepAll(m)
	}
}

func (t *tracer) keep(m *module, name string) {
	if function, isPlain := m.outline.Functions[name]; isPlain && !m.kept[name] {
		m.kept[name] = true
		t.follow(m, function)
	}
}

func (t *tracer) keepAll(m *module) {
	if m.whole {
		return
	}
	m.whole = true
	for name := range m.outline.Functions {
		t.keep(m, name)
	}
	for _, statement := range m.outline.Top.Imports {
		if statement.Name == "*" {
			t.lookUpIn(m, statement.Module, nil)
		} else if statement.Name != "" {
			t.lookUpIn(m, statement.Module, []string{statement.Name})
		}
	}
}

// lookUp follows a global name of a module, and then its attributes. With no
// names the module itself is in hand, and anything may be taken from it.
func (t *tracer) lookUp(m *module, names []string) {
	if len(names) == 0 {
		t.keepAll(m)
	} else if t.firstVisit(m.file.Path, names) {
		t.keep(m, names[0])
		t.lookThrough(m, m.outline.Top.Imports, names)
	}
}

// lookThrough follows names through the imports that bind the first, and reports whether any surely does.
func (t *tracer) lookThrough(m *module, imports []importation, names []string) (bound bool) {
	for _, statement := range imports {
		top, _, _ := strings.Cut(statement.Module, ".")
		switch {
		case statement.Whole:
		case statement.Name == "*":
			t.lookUpIn(m, statement.Module, names)
		case statement.As == "" && top == names[0]:
			t.lookUpIn(m, top, names[1:])
			bound = true
		case statement.As == names[0] && statement.Name == "":
			t.lookUpIn(m, statement.Module, names[1:])
			bound = true
		case statement.As == names[0]:
			t.lookUpIn(m, statement.Module, append([]string{statement.Name}, names[1:]...))
			bound = true
		}
	}
	return bound
}

func (t *tracer) lookUpIn(from *module, dotted string, names []string) {
	for _, place := range t.places(from, dotted) {
		t.lookUpAt(place, names)
	}
}

// lookUpAt follows the attributes of the module or package at a place.
func (t *tracer) lookUpAt(place string, names []string) {
	m := t.enter(place)
	if m != nil {
		t.lookUp(m, names)
	}
	if _, isFolder := t.in.project.Kind(place); !isFolder || len(names) == 0 || !t.firstVisit(place+"/", names) {
		return
	}
	// After `from .solve import solve`, the package's solve is the function and not the submodule.
	rebound := m != nil && slices.ContainsFunc(m.outline.Top.Imports, func(statement importation) bool {
		return statement.As == names[0] && statement.Name == names[0] && strings.HasSuffix(statement.Module, "."+names[0])
	})
	if !rebound {
		t.lookUpAt(path.Join(place, names[0]), names[1:])
	}
}

func (t *tracer) firstVisit(where string, names []string) bool {
	key := where + "\x00" + strings.Join(names, ".")
	first := !t.visited[key]
	t.visited[key] = true
	return first
}
