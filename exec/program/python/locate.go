package python

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"metewand/exec/source"
)

const hookSpace = "python-hook/1"

// A location is where the interpreter finds a top-level module. It is zero for one that is missing.
type location struct {
	File    string   `json:"file"`    // none for a namespace package
	Folders []string `json:"folders"` // none for a plain module
	First   bool     `json:"first"`   // for a hook's answer: it is asked before the import path
}

func (l location) found() bool { return l.File != "" || len(l.Folders) > 0 }

// pick returns the file, relative to a folder, that importing a name from there runs.
func (in *Interpreter) pick(view *source.View, folder, name string) string {
	if _, isFolder := view.Entry(folder, name); isFolder && name != "__init__" {
		if file := in.pick(view, filepath.Join(folder, name), "__init__"); file != "" {
			return name + "/" + file
		}
	}
	for _, suffix := range in.Suffixes {
		if found, isFolder := view.Entry(folder, name+suffix); found && !isFolder {
			return name + suffix
		}
	}
	return ""
}

// locate finds a top-level module as the interpreter would, were the project not on its path.
func (in *Interpreter) locate(ctx context.Context, view *source.View, name string) (location, error) {
	if in.environment.Enter != nil {
		return location{}, nil
	}
	onPath := in.search(view, name)
	if !in.Hooked || in.isStandard(onPath.File) {
		return onPath, nil
	}
	hooked, err := in.askHooks(ctx, name)
	if hooked.File != "" && !view.Exists(hooked.File) {
		hooked = location{}
	}
	if hooked.First || !onPath.found() {
		return hooked, err
	}
	if onPath.File == "" && hooked.File == "" {
		onPath.Folders = append(onPath.Folders, hooked.Folders...)
	}
	return onPath, err
}

func (in *Interpreter) search(view *source.View, name string) (namespace location) {
	for _, entry := range in.Path {
		if !filepath.IsAbs(entry) {
			continue
		}
		file := in.pick(view, entry, name)
		switch _, isFolder := view.Entry(entry, name); {
		case strings.Contains(file, "/"):
			return location{File: filepath.Join(entry, file), Folders: []string{filepath.Join(entry, name)}}
		case file != "":
			return location{File: filepath.Join(entry, file)}
		case isFolder:
			namespace.Folders = append(namespace.Folders, filepath.Join(entry, name))
		}
	}
	return namespace
}

// overridden lists the standard modules, which no footprint names, that PYTHONPATH replaces.
func (in *Interpreter) overridden() (names []string) {
	if in.environment.Enter != nil {
		return nil
	}
	view := in.project.View
	for _, entry := range in.Path[:max(0, slices.Index(in.Path, in.Standard))] {
		for _, file := range view.Names(entry) {
			if name, _, _ := strings.Cut(file, "."); in.pick(view, entry, name) != "" && in.pick(view, in.Standard, name) != "" {
				names = append(names, name)
			}
		}
	}
	return names
}

// askHooks asks the finders that start-up code installed. Their answer stands while that code does.
func (in *Interpreter) askHooks(ctx context.Context, name string) (found location, err error) {
	key := in.Basis.With(name).String()
	stored, known := in.cache.Memo(hookSpace, key)
	if !known {
		answers, err := ask[json.RawMessage](ctx, &in.helper, "locate", name)
		if err != nil {
			return location{}, in.fault(err)
		}
		stored = answers[0]
		in.cache.SetMemo(hookSpace, key, stored)
	}
	return found, json.Unmarshal(stored, &found)
}

// editableFolders returns the packages that are installed from outside the site
// folders, by a hook or by putting the project's own folder on the import path.
func (in *Interpreter) editableFolders(ctx context.Context) (folders []string, err error) {
	var names []string
	if slices.Contains(in.Path, in.project.Root) {
		names = in.project.Names(in.project.Root)
	}
	for _, site := range in.Sites {
		if !in.Hooked {
			break
		}
		owners, err := distributions(in.project.View, site)
		if err != nil {
			return nil, err
		}
		for name := range owners {
			if in.search(in.project.View, name).File == "" {
				names = append(names, name)
			}
		}
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.Contains(name, ".") }) {
		found, err := in.locate(ctx, in.project.View, name)
		if err != nil {
			return nil, err
		}
		if found.File != "" {
			folders = append(append(folders, found.File), found.Folders...)
		}
	}
	return folders, nil
}
