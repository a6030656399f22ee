package r

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"metewand/exec/source"
	"metewand/graph"
	"metewand/rules/record"
	"metewand/sdk/protocol"
)

// The kinds of use that only R has.
const (
	packageUse = "package"        // by the name under which R finds it
	folderUse  = "package folder" // in a library that the code chose: absolute, or else in the project
	nameUse    = "function name"  // a string among the parameters: whether the code has such a function
	// methodsUse stands for the functions of the code that are named as S3 methods
	// for the generics of its members, which are packages.
	methodsUse = "S3 methods"
)

// Attribute turns the observations that concern R and its packages into uses,
// which as yet have no digests. It returns the other observations too.
func (in *Interpreter) Attribute(code *Code, observations []protocol.Observation) (uses []record.Use, rest []protocol.Observation, err error) {
	packages := map[string]bool{}
	// Nothing watches another R, or what the code makes of the list of packages, so all that it names counts.
	unwatched := code.names["installed.packages"] || code.packages["utils::installed.packages"] || code.names[".packages"]
	for _, seen := range observations {
		switch {
		case seen.Kind == "package" && seen.Path == "":
			packages[seen.Name] = true
		case seen.Kind == "package":
			uses = append(uses, in.folderUses(seen.Path)...)
		case seen.Kind == "name":
			uses = append(uses, record.Use{Kind: nameUse, Name: seen.Name})
		case seen.Kind == "code" || seen.Kind == "child":
			unwatched = unwatched || seen.Kind == "child"
			for _, file := range code.Paths() {
				rest = append(rest, protocol.Observation{Kind: "code", Path: file})
			}
		case seen.Kind != "library" || !in.covers(seen.Path):
			rest = append(rest, seen)
		}
	}
	if unwatched {
		if err := in.addNamed(packages, code); err != nil {
			return nil, nil, err
		}
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(packages)), func(name string) bool { return !in.tracks(name) })
	for _, name := range names {
		if !in.environment.Pins(in.locate(in.project.View, name)) {
			uses = append(uses, record.Use{Kind: packageUse, Name: name})
		}
	}
	return append(uses, record.Use{Kind: methodsUse, Name: "the set of S3 methods", Members: names}), rest, nil
}

func (in *Interpreter) tracks(name string) bool {
	return in.environment.Enter == nil && name != "metewand" && !isStandard(name) && packageName.MatchString(name)
}

var namedPackage = regexp.MustCompile(`([\w.]+)::|(?:library|require|Namespace)\(\W*([\w.]+)`)

// CommandParts keys what an R may load where nothing will watch it: the user's profile,
// and each installed package that the code names, or the arguments do, as in -e 'library(glmnet)'.
func (in *Interpreter) CommandParts(code *Code, argv []string) (parts []graph.Part, err error) {
	if parts, err = in.startUpParts(argv); err != nil {
		return nil, err
	}
	packages := map[string]bool{}
	for _, match := range namedPackage.FindAllStringSubmatch(strings.Join(argv, " "), -1) {
		if err := in.addWithNeeds(packages, match[1]+match[2]); err != nil {
			return nil, err
		}
	}
	if err := in.addNamed(packages, code); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(packages)) {
		found, err := in.installation(in.project.View, in.locate(in.project.View, name))
		if err != nil {
			return nil, err
		}
		if found.Version != "" {
			parts = append(parts, graph.Part{Name: "package " + name, Value: found.Version + " " + found.Digest.String()})
		}
	}
	return parts, nil
}

// startUpParts keys the profile in the home folder, which is code that R runs before a script.
func (in *Interpreter) startUpParts(argv []string) ([]graph.Part, error) {
	if in.environment.Enter != nil || slices.Contains(argv, "--vanilla") || slices.Contains(argv, "--no-init-file") {
		return nil, nil
	}
	variables := in.environment.Variables
	digest, err := in.project.Digest(cmp.Or(variables["R_PROFILE_USER"], filepath.Join(variables["HOME"], ".Rprofile")))
	if err != nil || digest.IsZero() {
		return nil, err
	}
	return []graph.Part{{Name: "start-up file .Rprofile", Value: digest.String()}}, nil
}

// addNamed takes any string for a package's name too, as in lapply(c("a", "b"), require, character.only = TRUE).
func (in *Interpreter) addNamed(packages map[string]bool, code *Code) error {
	for _, name := range slices.Concat(code.Packages, slices.Collect(maps.Keys(code.strings))) {
		name, _, _ = strings.Cut(name, "::")
		if err := in.addWithNeeds(packages, name); err != nil {
			return err
		}
	}
	return nil
}

func (in *Interpreter) addWithNeeds(packages map[string]bool, name string) error {
	if packages[name] || !in.tracks(name) {
		return nil
	}
	packages[name] = true
	found, err := in.installation(in.project.View, in.locate(in.project.View, name))
	for _, need := range found.Needs {
		if err == nil {
			err = in.addWithNeeds(packages, need)
		}
	}
	return err
}

func (in *Interpreter) folderUses(folder string) []record.Use {
	if !in.tracks(filepath.Base(folder)) || in.project.Ignores(folder) {
		return nil
	}
	if relative, inProject := source.Within(in.project.Root, folder); inProject {
		folder = relative
	}
	return []record.Use{{Kind: folderUse, Name: folder}}
}

// covers reports whether a shared library needs no use of its own: it is R's, a
// package's, or only serves the console. R's own BLAS and LAPACK are often swapped.
func (in *Interpreter) covers(library string) bool {
	name, folder := filepath.Base(library), filepath.Dir(library)
	if strings.HasPrefix(name, "libreadline.") || strings.HasPrefix(name, "libtinfo") {
		return true
	}
	if _, inHome := source.Within(in.Home, library); inHome {
		return !strings.HasPrefix(name, "libRblas") && !strings.HasPrefix(name, "libRlapack")
	}
	return filepath.Base(folder) == "libs" && in.project.Exists(filepath.Join(folder, "..", "DESCRIPTION"))
}

// State looks at what a use of R's own kinds names. For any other kind it is zero.
func (in *Interpreter) State(view *source.View, code *Code, use record.Use) (source.State, error) {
	switch use.Kind {
	case packageUse:
		found, err := in.installation(view, in.locate(view, use.Name))
		return found.State, err
	case folderUse:
		if !filepath.IsAbs(use.Name) {
			use.Name = in.project.Abs(use.Name)
		}
		found, err := in.installation(view, use.Name)
		return found.State, err
	case nameUse:
		return source.State{Title: "the function " + use.Name, Digest: code.defined(func(name string) bool { return name == use.Name })}, nil
	case methodsUse:
		digest, err := in.methods(view, code, use.Members)
		return source.State{Digest: digest}, err
	default:
		return source.State{}, nil
	}
}

func (in *Interpreter) methods(view *source.View, code *Code, packages []string) (graph.Digest, error) {
	generics := map[string]bool{}
	for _, name := range packages {
		found, err := in.installation(view, in.locate(view, name))
		if err != nil {
			return graph.Digest{}, err
		}
		addAll(generics, found.Generics)
	}
	return code.defined(func(name string) bool {
		return isMethod(name, func(generic, _ string) bool { return generics[generic] })
	}), nil
}
