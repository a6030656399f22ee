package python

import (
	"path"
	"slices"
	"strings"
)

// A place is where a module would be in the project, less any suffix: lib/prox
// for lib/prox.py, for lib/prox/__init__.py and for the bare folder lib/prox.

// enter loads what importing a place runs, and returns its module if it has a file.
func (t *tracer) enter(place string) *module {
	if file := t.in.projectModule(place); file != "" {
		return t.load(file)
	}
	return nil
}

// places imports a dotted name on behalf of a module, and returns where it may
// lead. It tries every folder on the import path, whose order the code can change.
func (t *tracer) places(from *module, dotted string) (places []string) {
	name := strings.TrimLeft(dotted, ".")
	parts := strings.FieldsFunc(name, func(r rune) bool { return r == '.' })
	bases := t.folders
	if dots := len(dotted) - len(name); dots > 0 {
		bases = []string{path.Join(from.file.Path, strings.Repeat("../", dots))}
		t.enter(bases[0])
	}
	for _, place := range bases {
		if name == dotted && len(parts) > 0 && t.yields(path.Join(place, parts[0])) {
			continue
		}
		if place, found := t.descend(place, parts); found {
			places = append(places, place)
		}
	}
	if name == dotted && len(parts) > 0 && len(places) == 0 {
		t.outside[parts[0]] = true
	}
	return places
}

func (t *tracer) descend(place string, parts []string) (string, bool) {
	for _, part := range parts {
		place = path.Join(place, part)
		if _, isFolder := t.in.project.Kind(place); t.enter(place) == nil && !isFolder {
			return "", false
		}
	}
	return place, true
}

// yields reports whether importing a top-level name passes over what the project has at a place.
func (t *tracer) yields(place string) bool {
	yields, known := t.yielding[place]
	if !known {
		yields = t.isInstalled(place) || t.wrapsNamesake(place)
		t.yielding[place] = yields
	}
	return yields
}

// wrapsNamesake reports whether a file is named for the installed package that it uses, as solvers/sklearn.py is.
func (t *tracer) wrapsNamesake(place string) bool {
	if isFile, _ := t.in.project.Kind(place + ".py"); !isFile {
		return false
	}
	if _, parsed := t.parse(place + ".py"); !parsed.imports(path.Base(place)) {
		return false
	}
	found, err := t.in.locate(t.ctx, t.in.project.View, path.Base(place))
	t.fail(err)
	return found.File != "" && t.in.project.Stamp(found.File) != t.in.project.Stamp(t.in.project.Abs(place+".py"))
}

// isInstalled reports whether a package in the project is an editable install.
// It then runs where it is, with its data and extensions, and is tracked as a package.
func (t *tracer) isInstalled(place string) bool {
	if isFile, _ := t.in.project.Kind(place + "/__init__.py"); !isFile {
		return false
	}
	if slices.ContainsFunc(t.entries, func(entry string) bool { return strings.HasPrefix(entry, place+"/") }) {
		return false
	}
	found, err := t.in.locate(t.ctx, t.in.project.View, path.Base(place))
	t.fail(err)
	return len(found.Folders) == 1 && t.in.project.Stamp(found.Folders[0]) == t.in.project.Stamp(t.in.project.Abs(place))
}

// perform loads what an import statement runs.
func (t *tracer) perform(from *module, statement importation) {
	if statement.Prefix {
		t.performComputed(from, statement.Module)
		return
	}
	for _, place := range t.places(from, statement.Module) {
		target := t.enter(place)
		switch {
		case statement.Whole:
			t.lookUpAt(place, nil)
		case statement.Name == "*":
			if target != nil && slices.Contains(target.outline.Top.Names, "__all__") {
				t.submodules(place, "", func(place string) { t.enter(place) })
			}
		case statement.Name != "":
			t.enter(path.Join(place, statement.Name))
			if target != nil {
				target.imported[statement.Name] = true
			}
		}
	}
}

// performComputed takes in every module whose name starts as a computed one does.
func (t *tracer) performComputed(from *module, start string) {
	cut := strings.LastIndexByte(start, '.') + 1
	for _, place := range t.places(from, start[:cut]) {
		t.submodules(place, start[cut:], func(place string) { t.lookUpAt(place, nil) })
	}
}

func (t *tracer) submodules(place, prefix string, visit func(place string)) {
	if _, isFolder := t.in.project.Kind(place); !isFolder {
		return
	}
	for _, name := range t.in.project.Names(t.in.project.Abs(place)) {
		if stem, _, _ := strings.Cut(name, "."); stem != "" && !strings.HasPrefix(stem, "__") && strings.HasPrefix(stem, prefix) {
			visit(path.Join(place, stem))
		}
	}
}

// extendPath guesses the folders that a call adds to sys.path from the strings in
// it, taken from the file's folder or any above. A guess too many only tracks more.
func (t *tracer) extendPath(from *module, words []string) {
	for base := path.Dir(from.file.Path); ; base = path.Dir(base) {
		for _, relative := range append([]string{".", path.Join(words...)}, words...) {
			folder := path.Join(base, relative)
			if _, isFolder := t.in.project.Kind(folder); isFolder {
				t.folders = appendNew(t.folders, folder)
			}
		}
		if base == "." {
			return
		}
	}
}
