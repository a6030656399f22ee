package manifest

import (
	"io/fs"
	"path"

	"metewand/rules/diag"
)

// An OutsideFS can also look at what lies outside the project. Given one, Load
// checks every file: dataset; otherwise, only those within the project.
type OutsideFS interface {
	fs.FS
	// StatOutside takes a path that is absolute, or relative to the project and starting with "..".
	StatOutside(name string) (fs.FileInfo, error)
}

// Load reads the manifest called name from fsys, whose root is the project's
// folder. The manifest is nil if any diagnostic is an error.
func Load(fsys fs.FS, name string) (*Manifest, diag.List) {
	return nil, diag.Errorf("unimplemented", "cannot read %s yet", name)
}

// ExpandCommand fills in the placeholders of a Command's arguments. Lookup gets
// dataset_dir, problem_dir, output_dir, seed, small_seed, parameters.NAME,
// problem_parameters.NAME or control.FIELD. "{{" and "}}" stand for braces.
func ExpandCommand(argv []string, lookup func(placeholder string) (string, bool)) ([]string, error) {
	return nil, diag.Errorf("unimplemented", "cannot expand commands yet")
}

func languageOf(file string) Language {
	switch path.Ext(file) {
	case ".py":
		return Python
	case ".R", ".r":
		return R
	}
	return ""
}

// JSONSchema returns a JSON Schema of the manifest, for editors.
func JSONSchema() []byte { return nil }
