package source

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"metewand/cache/disk"
)

// Walk visits the relative paths of the files under a folder, in order. It goes
// down depth folders, or all if that is negative, and follows links but not in circles.
func (v *View) Walk(folder string, depth int, skip func(absolute string, isFolder bool) bool, visit func(file string)) {
	var descend func(relative string, depth int, above []disk.Stamp)
	descend = func(relative string, depth int, above []disk.Stamp) {
		here := filepath.Join(folder, relative)
		if slices.Contains(above, v.Stamp(here)) {
			return
		}
		for _, name := range v.Names(here) {
			switch _, isFolder := v.Entry(here, name); {
			case isFolder && depth == 0, skip(filepath.Join(here, name), isFolder):
			case isFolder:
				descend(path.Join(relative, name), depth-1, append(above, v.Stamp(here)))
			default:
				visit(path.Join(relative, name))
			}
		}
	}
	descend(".", depth, nil)
}

// IsLitter reports whether a path was left by an editor, an interpreter or an installer.
func (v *View) IsLitter(absolute string, isFolder bool) bool {
	name := filepath.Base(absolute)
	if name[0] == '.' || name == "__pycache__" || strings.HasSuffix(name, "~") {
		return true
	}
	return isFolder && v.IsEnvironment(absolute)
}

// IsEnvironment reports whether a folder is a virtual or conda environment.
func (v *View) IsEnvironment(folder string) bool {
	virtual, _ := v.Entry(folder, "pyvenv.cfg")
	conda, _ := v.Entry(folder, "conda-meta")
	return virtual || conda
}
