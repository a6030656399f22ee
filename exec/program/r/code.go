package r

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

// Code is the part of the project that a worker can reach. All its files share one global environment.
type Code struct {
	Files    []graph.File
	Parts    []graph.Part
	Warnings diag.List
	// Dormant lists, by file, the functions that Parts leave out. The worker sets a tripwire on each.
	Dormant map[string][]string
	// Packages are those that the code names, each alone or as name::object.
	Packages []string

	scripts map[string]*script
	// What the reachable code mentions.
	names, strings, packages map[string]bool
	reflects                 bool
}

// A script is a file of code, with the units of it that can be reached.
type script struct {
	*outline
	file    graph.File
	whole   bool
	reached map[*unit]bool
}

// IsScript reports whether a file's name says that it holds R code.
func IsScript(file string) bool { return strings.EqualFold(path.Ext(file), ".r") }

// Trace follows names and sourced files from the callbacks. Listed are further
// scripts, which may be run in any way and so count in full. With no
// callbacks there are no tripwires, and every file does.
func (in *Interpreter) Trace(ctx context.Context, callbacks []manifest.Callback, listed []string) (*Code, error) {
	c := &Code{
		Dormant: map[string][]string{}, scripts: map[string]*script{},
		names: map[string]bool{}, strings: map[string]bool{}, packages: map[string]bool{},
	}
	pending := slices.Clone(listed)
	for _, callback := range callbacks {
		pending, c.names[callback.Symbol] = append(pending, callback.File), true
	}
	for ; len(pending) > 0; pending = in.sourced(c) {
		for _, name := range pending {
			file, err := in.project.File(name)
			if err != nil {
				return nil, err
			}
			found, err := in.outline(ctx, file)
			if err != nil {
				return nil, err
			}
			c.scripts[name] = &script{found, file, len(callbacks) == 0 || slices.Contains(listed, name), map[*unit]bool{}}
		}
		for c.spread() {
		}
	}
	c.Packages = slices.Sorted(maps.Keys(c.packages))
	for _, name := range slices.Sorted(maps.Keys(c.scripts)) {
		c.key(c.scripts[name], in.Generics)
	}
	return c, nil
}

// spread reaches what the code reached so far mentions, and reports whether that was anything new.
func (c *Code) spread() (grew bool) {
	reach := func(s *script, u *unit) {
		if u == nil || s.reached[u] {
			return
		}
		s.reached[u], grew, c.reflects = true, true, c.reflects || u.Reflects
		addAll(c.names, u.Names)
		addAll(c.strings, u.Strings)
		addAll(c.packages, u.Packages)
	}
	for _, s := range c.scripts {
		reach(s, s.Top)
		for name, function := range s.Functions {
			if s.whole || c.names[name] || isMethod(name, func(_, class string) bool { return c.strings[class] }) {
				reach(s, function)
			}
		}
	}
	return grew
}

func addAll(set map[string]bool, items []string) {
	for _, item := range items {
		set[item] = true
	}
}

// isMethod reports whether a function's name can be cut into an S3 generic and a class that match.
func isMethod(name string, match func(generic, class string) bool) bool {
	for i := 1; i < len(name); i++ {
		if name[i] == '.' && match(name[:i], name[i+1:]) {
			return true
		}
	}
	return false
}

// sourced returns the further scripts that reachable strings name: any one by its
// path, and all in a folder if the code both lists files and sources some.
func (in *Interpreter) sourced(c *Code) (files []string) {
	sources := c.names["source"] || c.names["sys.source"]
	lists := sources && (c.names["list.files"] || c.names["dir"] || c.names["Sys.glob"])
	for name, s := range c.scripts {
		for u := range s.reached {
			for _, text := range u.Strings {
				// The second is for source(chdir = TRUE).
				for _, target := range []string{path.Clean(text), path.Join(path.Dir(name), text)} {
					if IsScript(target) || lists && text != "." && !path.IsAbs(text) {
						files = append(files, in.project.Match(target)...)
					}
				}
			}
		}
	}
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), func(file string) bool { return c.scripts[file] != nil || !IsScript(file) })
}

func (c *Code) key(s *script, generics []string) {
	file := s.file.Path
	add := func(name, value string) { c.Parts = append(c.Parts, graph.Part{Name: "code " + name, Value: value}) }
	c.Files = append(c.Files, s.file)
	if s.Error != "" {
		c.Warnings = append(c.Warnings, s.warning(file))
	}
	if s.Error != "" || s.whole {
		add(file, c.Whole(file).String())
		return
	}
	add(file, s.Top.Digest)
	isGeneric := func(generic, _ string) bool { return c.names[generic] || slices.Contains(generics, generic) }
	for _, name := range slices.Sorted(maps.Keys(s.Functions)) {
		if function := s.Functions[name]; s.reached[function] {
			add(file+":"+name, function.Digest)
			continue
		}
		c.Dormant[file] = append(c.Dormant[file], name)
		// A tripwire cannot speak for a function that is not there yet, and that R would find without its name.
		if c.reflects || c.strings[name] || isMethod(name, isGeneric) {
			add(file+":"+name, "defined")
		}
	}
}

// Whole returns the digest of all the code in a file, dormant or not. It is zero for a file that is not in c.
func (c *Code) Whole(file string) graph.Digest {
	switch s := c.scripts[file]; {
	case s == nil:
		return graph.Digest{}
	case s.Error != "":
		return s.file.Digest
	default:
		return graph.Sum([]byte(s.Whole))
	}
}

// Paths returns the files of the code.
func (c *Code) Paths() []string { return slices.Sorted(maps.Keys(c.scripts)) }

// defined digests the names of the functions that match.
func (c *Code) defined(match func(name string) bool) graph.Digest {
	key := graph.Key{}.With("defined")
	for _, file := range c.Paths() {
		for _, name := range c.Dormant[file] {
			if match(name) {
				key = key.With(file, name)
			}
		}
	}
	return graph.Digest(key)
}
