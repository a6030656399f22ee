package r

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"metewand/exec/source"
	"metewand/graph"
)

const (
	// standardPackages are built with R, and keyed with it.
	standardPackages = "base compiler datasets graphics grDevices grid methods parallel splines stats stats4 tcltk tools utils"
	// unread are the folders of a package that only its readers, its installer and compilers look at.
	unread = "Meta help html doc demo tests tinytest unitTests include po"
)

var (
	packageName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9.]*[A-Za-z0-9]$`)
	fieldStart  = regexp.MustCompile(`(?m)^([A-Za-z][^:\s]*):`)
	s3Method    = regexp.MustCompile("S3method\\(\\s*(?:[\\w.]+::)?[\"'`]?([^,\"'`\\s]+)")
)

func isStandard(name string) bool { return slices.Contains(strings.Fields(standardPackages), name) }

// locate returns the folder from which R would load a package, or "".
func (in *Interpreter) locate(view *source.View, name string) string {
	for _, library := range in.Libraries {
		if folder := filepath.Join(library, name); view.Exists(filepath.Join(folder, "DESCRIPTION")) {
			return folder
		}
	}
	return ""
}

// An installation is what a package's folder holds.
type installation struct {
	source.State
	Generics []string `json:"generics"` // those that it has S3 methods for
	Needs    []string `json:"needs"`    // the packages that loading it loads
}

func (in *Interpreter) installation(view *source.View, folder string) (installation, error) {
	if folder == "" {
		return installation{}, nil
	}
	pinned := in.environment.Pins(folder)
	key := graph.Key{}.With(folder, map[bool]string{true: "pinned"}[pinned])
	return source.Remember(view, "r-package/1", key, func(view *source.View) (found installation, err error) {
		description := filepath.Join(folder, "DESCRIPTION")
		if !view.Exists(description) {
			return found, nil
		}
		fields := parseFields(string(view.Read(description)))
		for need := range strings.SplitSeq(fields["Depends"]+","+fields["Imports"], ",") {
			name, _, _ := strings.Cut(need, "(")
			found.Needs = append(found.Needs, strings.TrimSpace(name))
		}
		for _, match := range s3Method.FindAllSubmatch(view.Read(filepath.Join(folder, "NAMESPACE")), -1) {
			found.Generics = append(found.Generics, string(match[1]))
		}
		found.Generics = slices.Compact(slices.Sorted(slices.Values(found.Generics)))
		if pinned {
			found.Digest = graph.Sum([]byte("keyed"))
			return found, nil
		}
		found.State, err = content(view, folder, fields)
		found.Title, found.Version = filepath.Base(folder), fields["Version"]
		return found, err
	})
}

// content digests a package, less the notes of when and where it was built.
func content(view *source.View, folder string, fields map[string]string) (state source.State, err error) {
	key := graph.Key{}.With("package")
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if name != "Built" && name != "Packaged" {
			key = key.With(name, fields[name])
		}
	}
	skip := func(absolute string, _ bool) bool {
		return filepath.Dir(absolute) == folder && slices.Contains(strings.Fields(unread), filepath.Base(absolute))
	}
	view.Walk(folder, -1, skip, func(name string) {
		file, fileErr := view.FileState(filepath.Join(folder, name))
		if fileErr != nil {
			err = fileErr
		}
		if state.Changed = max(state.Changed, file.Changed); name != "DESCRIPTION" {
			key = key.With(name, file.Digest.String())
		}
	})
	state.Digest = graph.Digest(key)
	return state, err
}

// parseFields reads a DESCRIPTION file, in which a field goes on over indented lines.
func parseFields(text string) map[string]string {
	fields := map[string]string{}
	for _, at := range slices.Backward(fieldStart.FindAllStringSubmatchIndex(text, -1)) {
		fields[text[at[2]:at[3]]], text = strings.Join(strings.Fields(text[at[1]:]), " "), text[:at[0]]
	}
	return fields
}
