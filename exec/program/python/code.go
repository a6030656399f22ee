package python

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"metewand/graph"
	"metewand/rules/diag"
	"metewand/rules/manifest"
)

// Code is the part of the project that a worker can reach.
type Code struct {
	Files    []graph.File
	Parts    []graph.Part
	Warnings diag.List
	// Dormant lists, by file, the functions that Parts leave out. The worker sets a tripwire on each.
	Dormant map[string][]string
	// DormantValues does so for constants, classes and decorated functions.
	DormantValues map[string][]string
	// Outside lists the top-level modules that it imports from beyond the project.
	Outside []string

	folders []string // on the import path
	modules map[string]*module
}

// Trace follows imports and names from the callbacks. Scripts are further
// files, which may be run or imported in any way and so count in full.
func (in *Interpreter) Trace(ctx context.Context, callbacks []manifest.Callback, scripts []string) (*Code, error) {
	folders := []string{"."}
	entries := slices.Clone(scripts)
	for _, callback := range callbacks {
		entries = append(entries, callback.File)
	}
	for _, entry := range entries {
		folders = appendNew(folders, path.Dir(entry))
	}
	for {
		t := &tracer{
			ctx: ctx, in: in, entries: entries, folders: folders,
			modules: map[string]*module{}, visited: map[string]bool{}, outside: map[string]bool{}, yielding: map[string]bool{},
			words: map[string]bool{},
		}
		if len(callbacks) == 0 {
			t.sees = allFiles // Only a worker that the SDK loads has tripwires.
		}
		t.trace(callbacks, scripts)
		if t.err != nil {
			return nil, t.err
		}
		if len(t.folders) == len(folders) {
			return t.code(), nil
		}
		folders = t.folders // The code extends its import path, so earlier imports may lead elsewhere.
	}
}

func (t *tracer) code() *Code {
	code := &Code{
		Dormant: map[string][]string{}, DormantValues: map[string][]string{},
		Outside: slices.Sorted(maps.Keys(t.outside)), folders: t.folders, modules: t.modules,
	}
	add := func(name, value string) {
		code.Parts = append(code.Parts, graph.Part{Name: "code " + name, Value: value})
	}
	for _, file := range slices.Sorted(maps.Keys(t.modules)) {
		m := t.modules[file]
		code.Files = append(code.Files, m.file)
		switch {
		case m.outline.Whole == "" || t.sees == allText:
			add(file, m.file.Digest.String())
		case m.whole:
			add(file, m.outline.Whole)
		default:
			add(file, m.outline.Top.Digest)
			for _, name := range slices.Sorted(maps.Keys(m.outline.Functions)) {
				if m.kept[name] {
					add(file+":"+name, m.outline.Functions[name].Digest)
					continue
				}
				dormant := code.Dormant
				if m.outline.Functions[name].Value {
					dormant = code.DormantValues
				}
				dormant[file] = append(dormant[file], name)
				if m.imported[name] {
					add(file+":"+name, "defined")
				}
			}
		}
		if problem := m.outline.Error; problem != nil {
			code.Warnings = append(code.Warnings, diag.Diagnostic{
				Severity: diag.Warning, Code: "syntax_error", Message: problem.Message, Source: problem.Source,
				Position: diag.Position{File: file, Line: problem.Line, Column: problem.Column},
			})
		}
	}
	return code
}

// Whole returns the digest of all the code in a file, dormant or not. It is zero for a file that is not in c.
func (c *Code) Whole(file string) graph.Digest {
	switch m := c.modules[file]; {
	case m == nil:
		return graph.Digest{}
	case m.outline.Whole == "":
		return m.file.Digest
	default:
		return graph.Sum([]byte(m.outline.Whole))
	}
}

// Values returns the digest of the dormant values in a file.
func (c *Code) Values(file string) graph.Digest {
	key := graph.Key{}.With("values")
	for _, name := range c.DormantValues[file] {
		key = key.With(c.modules[file].outline.Functions[name].Digest)
	}
	return graph.Digest(key)
}

// provides reports whether a top-level module comes from the snapshot.
func (c *Code) provides(name string) bool {
	return slices.ContainsFunc(c.folders, func(folder string) bool {
		stem := path.Join(folder, name)
		plain := c.modules[stem+".py"]
		return plain != nil && !plain.outline.imports(name) || c.modules[stem+"/__init__.py"] != nil
	})
}

// ModuleFiles returns the project's file that an import of stem, such as
// lib/prox, would run; for a folder without __init__.py, the modules in it.
func (in *Interpreter) ModuleFiles(stem string) (files []string) {
	if file := in.projectModule(stem); file != "" {
		return []string{file}
	}
	if _, isFolder := in.project.Kind(stem); isFolder {
		for _, name := range in.project.Names(in.project.Abs(stem)) {
			if strings.HasSuffix(name, ".py") {
				files = append(files, path.Join(stem, name))
			}
		}
	}
	return files
}

func (in *Interpreter) projectModule(stem string) string {
	if isFile, isFolder := in.project.Kind(path.Dir(stem)); isFile || !isFolder || stem == "." {
		return ""
	}
	found := in.pick(in.project.View, in.project.Abs(path.Dir(stem)), path.Base(stem))
	if found == "" || strings.HasSuffix(found, ".pyc") {
		return ""
	}
	return path.Join(path.Dir(stem), found)
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
