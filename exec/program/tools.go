package program

import (
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"metewand/exec/environment"
	"metewand/exec/source"
	"metewand/graph"
	"metewand/rules/record"
)

// projectFile returns the project's file that a relative path names, if there is one.
func (p *Program) projectFile(word string) (string, bool) {
	file := path.Clean(word)
	isFile, _ := p.project.Kind(file)
	return file, isFile && !p.isOutput(file)
}

// addTool keys a program, given by its path or its name on PATH, by its content.
func (p *Program) addTool(name string) error {
	part := graph.Part{Name: "tool " + path.Base(name), Value: "missing"}
	if p.environment.Enter != nil || p.isOutput(path.Clean(name)) && strings.Contains(name, "/") {
		return nil
	}
	if strings.Contains(name, "/") && !filepath.IsAbs(name) {
		name = p.project.Abs(name)
	}
	switch found, exists := p.environment.Variables.LookPath(p.project.View, name); {
	case !exists:
		p.warn("missing_tool", "there is no program %s", name)
	case slices.Contains(p.tools, found) || p.environment.Pins(found):
		return nil
	default:
		digest, err := p.project.Digest(found)
		if err != nil {
			return err
		}
		part.Value, p.tools = digest.String(), append(p.tools, found)
	}
	p.environmentParts = append(p.environmentParts, part)
	return nil
}

// link notes the shared libraries that the tools and the programs in some folders
// will load, since nothing watches those processes. It returns their paths.
func (p *Program) link(folders []string) []string {
	if p.environment.Enter != nil {
		return nil
	}
	programs := slices.Clone(p.tools)
	for _, folder := range folders {
		_ = filepath.WalkDir(folder, func(file string, entry fs.DirEntry, err error) error { // The launch reports what is unreadable.
			if err != nil {
				return nil
			}
			if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && (info.Mode()&0o100 != 0 || strings.Contains(entry.Name(), ".so")) {
				programs = append(programs, file)
			}
			return nil
		})
	}
	// A view of its own keeps the snapshot's paths out of what is watched.
	linked := p.language.loader().Linked(source.NewView(p.resolver.cache), programs...)
	var uses []record.Use
	var paths []string
	for _, name := range slices.Sorted(maps.Keys(linked)) {
		found := linked[name]
		switch {
		case found == "":
			uses = append(uses, record.Use{Kind: libraryUse, Name: name})
		case !p.project.Ignores(found):
			uses, paths = append(uses, p.libraryUses(name, found)...), append(paths, found)
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.linked = append(p.linked, uses...)
	return paths
}

// libraryUses names a shared library as the loader does, so that the use holds on
// other machines and sees a switch to another BLAS. Only one that the loader
// would not find by that name, because a program carries its folder, needs its path.
func (p *Program) libraryUses(name, loaded string) []record.Use {
	if p.environment.Pins(loaded) {
		return nil
	}
	uses, stamp := []record.Use{{Kind: libraryUse, Name: name}}, p.project.Stamp(loaded)
	if found, _ := p.language.loader().Find(p.project.View, name); found != "" && p.project.Stamp(found) == stamp {
		return uses
	}
	if linked := filepath.Join(filepath.Dir(loaded), name); p.project.Stamp(linked) == stamp {
		loaded = linked
	}
	return append(uses, p.fileUse(loaded))
}

// missingLibraries returns the places where a library, or one that it needs, would have to appear for it to load.
func (p *Program) missingLibraries(wanted string) (uses []record.Use) {
	view, loader := source.NewView(p.resolver.cache), p.language.loader()
	path, found := wanted, view.Exists(wanted)
	if !filepath.IsAbs(wanted) {
		path, found = loader.Find(view, wanted)
	}
	switch _, inStore := source.Within(p.resolver.cache.Dir(), wanted); {
	case p.environment.Enter != nil || environment.IsRuntime(wanted) || inStore && !found:
		return nil
	case !found && filepath.IsAbs(wanted):
		return []record.Use{p.fileUse(wanted)}
	case !found:
		return []record.Use{{Kind: libraryUse, Name: wanted}}
	}
	for name, at := range loader.Linked(view, path) {
		if at != "" {
			continue
		}
		uses = append(uses, record.Use{Kind: libraryUse, Name: name})
		for _, folder := range environment.OwnFolders(path) {
			uses = append(uses, p.fileUse(filepath.Join(folder, name)))
		}
	}
	return uses
}
