package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"metewand/rules/diag"
	"metewand/rules/manifest/document"
)

var errOutside = errors.New("it is outside the project")

// cause drops the operation and the path, which our own message gives.
func cause(err error) string {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return err.Error()
}

func isOutside(name string) bool {
	return path.IsAbs(name) || name == ".." || strings.HasPrefix(name, "../")
}

// read returns a file's bytes, up to one more than a document may have.
func (l *loader) read(name string) (data []byte, err error) {
	// Opening a pipe would wait for ever.
	if info, err := fs.Stat(l.fsys, name); err != nil {
		return nil, err
	} else if info.IsDir() {
		return nil, errors.New("it is a folder")
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := l.fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if !slices.Contains(l.manifest.Files, name) {
		l.manifest.Files = append(l.manifest.Files, name)
	}
	return io.ReadAll(io.LimitReader(file, document.MaxBytes+1))
}

// document parses a file once. The node is nil if its faults have been reported.
func (l *loader) document(name string) (*node, error) {
	root, known := l.documents[name]
	if !known {
		data, err := l.read(name)
		if err != nil {
			return nil, err
		}
		var problems diag.List
		root, problems = document.Parse(name, data)
		l.add(problems...)
		l.documents[name] = root
	}
	return root, nil
}

// documentAt reads the document whose path a node gives, or returns nil.
func (l *loader) documentAt(at *node) *node {
	name, ok := l.projectPath(at, at.Text)
	if !ok {
		return nil
	}
	root, err := l.document(name)
	if err != nil {
		l.fail(at, "missing_file", "name a JSON or YAML file", "cannot read %q: %s", name, cause(err))
	}
	return root
}

// locate turns a path as written into one from the project's folder. In a contract
// it is looked for beside the contract, and failing that in the project's folder.
func (l *loader) locate(at *node, written string) string {
	fromRoot := path.Clean(written)
	beside := path.Join(path.Dir(at.Position().File), written)
	if beside == fromRoot || path.IsAbs(written) {
		return fromRoot
	}
	switch isBeside, isInRoot := l.exists(beside), l.exists(fromRoot); {
	case isBeside && isInRoot:
		l.fail(at, "conflict", "rename one of them", "%q could be %q, beside this file, or %q", written, beside, fromRoot)
	case isInRoot:
		return fromRoot
	}
	return beside
}

func (l *loader) exists(name string) bool {
	_, err := fs.Stat(l.fsys, name)
	return err == nil
}

// projectPath returns the path of something that must exist within the project.
func (l *loader) projectPath(at *node, written string) (string, bool) {
	name := l.locate(at, written)
	err := l.verify(name)
	if err != nil {
		l.badPath(at, name, err)
	}
	return name, err == nil
}

func (l *loader) badPath(at *node, name string, err error) {
	switch {
	case errors.Is(err, errOutside):
		l.fail(at, "outside_project", "move it into the manifest's folder, and give a relative path: only a file: dataset may lie outside",
			"cannot use %.200q: %v", name, err)
	case errors.Is(err, fs.ErrNotExist):
		l.fail(at, "missing_file", l.missingHint(name), "%.200q does not exist", name)
	default:
		l.fail(at, "missing_file", "check the path and its permissions", "cannot use %.200q: %s", name, cause(err))
	}
}

// verify tells why a path is not that of something within the project.
func (l *loader) verify(name string) error {
	err, known := l.checked[name]
	if !known {
		err = l.followLinks(name)
		l.checked[name] = err
	}
	return err
}

// followLinks walks a path step by step, since a link on the way may lead out.
func (l *loader) followLinks(name string) error {
	const mostLinks = 40 // as in Linux
	if isOutside(name) {
		return errOutside
	}
	reached, steps, links := ".", strings.Split(name, "/"), 0
	for len(steps) > 0 {
		next := path.Join(reached, steps[0])
		if steps = steps[1:]; isOutside(next) {
			return fmt.Errorf("%w, through a symbolic link", errOutside)
		}
		info, err := fs.Lstat(l.fsys, next)
		if err != nil {
			return err
		} else if info.Mode()&fs.ModeSymlink == 0 {
			reached = next
			continue
		}
		target, err := fs.ReadLink(l.fsys, next)
		switch links++; {
		case err != nil:
			return err
		case links > mostLinks:
			return errors.New("its symbolic links form a loop")
		case path.IsAbs(target):
			return fmt.Errorf("%w, or reached by an absolute symbolic link", errOutside)
		}
		steps = append(strings.Split(target, "/"), steps...)
	}
	return nil
}

// missingHint suggests a neighbour of the first step of a path that does not exist.
func (l *loader) missingHint(name string) string {
	switch {
	case strings.Contains(name, `\`):
		return "separate folders with /"
	case strings.HasPrefix(name, "~"):
		return "~ is not expanded: write the path out"
	}
	for missing := name; !isOutside(missing) && missing != "." && l.errors <= mostDiagnostics; missing = path.Dir(missing) {
		neighbours, err := fs.ReadDir(l.fsys, path.Dir(missing))
		if err != nil {
			continue
		}
		names := make([]string, len(neighbours))
		for i, neighbour := range neighbours {
			names[i] = neighbour.Name()
		}
		if meant, found := diag.Closest(path.Base(missing), names); found && meant != path.Base(missing) {
			return fmt.Sprintf("did you mean %q?", path.Join(path.Dir(missing), meant)+name[len(missing):])
		}
		break
	}
	return "create it, or correct the path, which starts from the manifest's folder"
}

// anyPath looks at something that may lie outside the project. The
// information is nil if it is missing, which is reported, or out of sight.
func (l *loader) anyPath(at *node, name string) (info fs.FileInfo) {
	var err error
	if !isOutside(name) {
		info, err = fs.Stat(l.fsys, name)
	} else if outside, ok := l.fsys.(OutsideFS); ok {
		info, err = outside.StatOutside(name)
	}
	if err != nil {
		l.badPath(at, name, err)
		return nil
	}
	return info
}
