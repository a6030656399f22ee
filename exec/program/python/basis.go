package python

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"metewand/exec/environment"
	"metewand/exec/source"
	"metewand/graph"
)

const (
	// versionManagers are the prefixes of the variables by which shims choose an interpreter.
	versionManagers = "PYENV_ ASDF_ MISE_"
	// versionFiles are the files by which they do, in the working folder or any above it.
	versionFiles = ".python-version .tool-versions mise.toml .mise.toml"
	// shellNoise is what any script changes in passing.
	shellNoise = "PATH PWD OLDPWD SHLVL _ LC_CTYPE __CF_USER_TEXT_ENCODING"
)

func isVersionManagers(variable string) bool {
	return slices.ContainsFunc(strings.Fields(versionManagers), func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
}

func versionManagerVariables(host environment.Variables) environment.Variables {
	variables := environment.Variables{}
	for name, value := range host {
		if isVersionManagers(name) {
			variables[name] = value
		}
	}
	return variables
}

// wrapperDigest is zero for a script that does no more than choose an interpreter.
func wrapperDigest(given, received environment.Variables, options []string) graph.Key {
	added := maps.Clone(received)
	maps.DeleteFunc(added, func(name, value string) bool {
		return given[name] == value || isVersionManagers(strings.TrimPrefix(name, "_")) || slices.Contains(strings.Fields(shellNoise), name)
	})
	if len(added)+len(options) == 0 {
		return graph.Key{}
	}
	return graph.Key{}.With(added.List()...).With(options...)
}

// basis digests the files that decide which interpreter starts and where it
// looks for modules. It goes by content, so that installing a package, or a
// folder too new for its stamp to be trusted, costs no start of Python.
func (in *Interpreter) basis(key graph.Key, d *description, variables environment.Variables) (graph.Key, error) {
	if in.environment.Enter != nil {
		return key, nil
	}
	key = key.With(d.Executable).With(d.Path...).With(d.Sites...).With(d.StartUp...)
	return source.Remember(in.project.View, "python-basis/1", key, func(view *source.View) (graph.Key, error) {
		basis := key.With(fmt.Sprint(view.Stamp(in.launcher), view.Stamp(d.Executable)))
		files := slices.DeleteFunc(slices.Clone(d.StartUp), d.isStandard)
		for _, prefix := range d.Prefixes {
			files = append(files, filepath.Join(prefix, "pyvenv.cfg"))
			library := fmt.Sprintf("%s/lib/libpython%d.%d.so", prefix, d.Version[0], d.Version[1])
			basis = basis.With(fmt.Sprint(view.Stamp(library), view.Stamp(library+".1.0")))
		}
		if view.Stamp(in.launcher) != view.Stamp(d.Executable) {
			files = append(append(files, in.launcher), in.versionFiles(variables)...)
		}
		for _, site := range d.Sites {
			hooks, entries := pathFiles(view, site)
			files = append(files, hooks...)
			for _, entry := range append(entries, site) {
				basis = basis.With(fmt.Sprint(view.Exists(entry)))
			}
		}
		for _, entry := range d.Path {
			files = append(files, filepath.Join(entry, "sitecustomize.py"), filepath.Join(entry, "usercustomize.py"))
		}
		for _, file := range files {
			digest, err := view.Digest(file)
			if err != nil {
				return graph.Key{}, err
			}
			basis = basis.With(file, digest.String())
		}
		return basis, nil
	})
}

func (in *Interpreter) versionFiles(variables environment.Variables) []string {
	home := variables["HOME"]
	files := []string{
		filepath.Join(cmp.Or(variables["PYENV_ROOT"], filepath.Dir(filepath.Dir(in.launcher))), "version"),
		filepath.Join(home, ".tool-versions"),
		filepath.Join(home, ".config/mise/config.toml"),
	}
	for folder := in.project.Root; ; folder = filepath.Dir(folder) {
		for name := range strings.FieldsSeq(versionFiles) {
			files = append(files, filepath.Join(folder, name))
		}
		if folder == "/" {
			return files
		}
	}
}

// pathFiles returns a site folder's .pth files, and the folders that they name.
func pathFiles(view *source.View, site string) (files, entries []string) {
	for _, name := range view.Names(site) {
		if filepath.Ext(name) != ".pth" {
			continue
		}
		files = append(files, filepath.Join(site, name))
		for line := range strings.Lines(string(view.Read(filepath.Join(site, name)))) {
			switch line = strings.TrimSpace(line); {
			case line == "", line[0] == '#', strings.HasPrefix(line, "import "):
			case filepath.IsAbs(line):
				entries = append(entries, line)
			default:
				entries = append(entries, filepath.Join(site, line))
			}
		}
	}
	return files, entries
}

func (d *description) isStandard(path string) bool {
	rest, inside := source.Within(d.Standard, path)
	return inside && !strings.HasPrefix(rest, "site-packages") && !strings.HasPrefix(rest, "dist-packages")
}
