package environment

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"metewand/graph"
)

// passedOn are the variables that say who the user is and where their programs
// and packages are. They need no key: what a worker finds through them is tracked by content.
const passedOn = `PATH HOME USER LOGNAME PYTHONHOME PYTHONPATH PYTHONUSERBASE PYTHONNOUSERSITE
	R_LIBS R_LIBS_USER R_LIBS_SITE`

// searchPaths are the variables that list folders. A relative one means the
// project's, not that of the copy in which a worker runs.
const searchPaths = "PATH PYTHONPATH LD_LIBRARY_PATH R_LIBS"

// Local is the kind that takes the machine's software as it finds it.
type Local struct{}

// Open implements [Kind].
func (Local) Open(_ context.Context, request Request) (*Environment, error) {
	definition, root := request.Definition, request.Project.Root
	// Text, and the order of a set, must not depend on who runs the build.
	variables := Variables{"LANG": "C.UTF-8", "PYTHONHASHSEED": "0"}
	for _, name := range append(strings.Fields(passedOn), definition.InheritVariables...) {
		if value, isSet := request.Host[name]; isSet {
			variables[name] = value
		}
	}
	maps.Copy(variables, definition.Variables)
	for name := range strings.FieldsSeq(searchPaths) {
		if list := variables[name]; list != "" {
			variables[name] = anchorList(root, list)
		}
	}
	return &Environment{
		Parts:     Variables(definition.Variables).Parts(),
		Python:    AnchorProgram(root, request.Host["HOME"], cmp.Or(definition.Python, "python3")),
		Rscript:   AnchorProgram(root, request.Host["HOME"], cmp.Or(definition.Rscript, "Rscript")),
		Variables: variables,
	}, nil
}

// Parts returns a part for each variable. Values are hashed, since they may be secrets.
func (v Variables) Parts() []graph.Part {
	var parts []graph.Part
	for _, name := range slices.Sorted(maps.Keys(v)) {
		parts = append(parts, graph.Part{Name: "variable " + name, Value: graph.Key{}.With(name, v[name]).String()})
	}
	return parts
}

func anchorList(root, list string) string {
	folders := filepath.SplitList(list)
	for i, folder := range folders {
		if folder != "" && !strings.ContainsAny(folder[:1], "/~$") {
			folders[i] = filepath.Join(root, folder)
		}
	}
	return strings.Join(slices.DeleteFunc(folders, func(folder string) bool { return folder == "" }), ":")
}

// AnchorProgram makes the path of a program absolute, and leaves a bare name as it is.
func AnchorProgram(root, home, program string) string {
	if rest, inHome := strings.CutPrefix(program, "~/"); inHome && home != "" {
		return filepath.Join(home, rest)
	}
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		return filepath.Join(root, program)
	}
	return program
}
