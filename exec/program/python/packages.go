package python

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"metewand/exec/source"
	"metewand/graph"
)

// A package's members are paths relative to its folder. Most name a file that
// was read; these endings mark the other kinds.
const (
	listedSuffix  = "/"  // a folder that was listed
	missedSuffix  = ".*" // a submodule that was not found
	writtenSuffix = "!"  // a file that the worker wrote, which is no input
	// Everything is the member that stands for all of a package, where nothing could watch it being used.
	Everything = "**"
)

// notData are the suffixes of files that native code does not read behind the worker's back.
const notData = ".py .pyc .pyi .md .rst .log .ipynb .orig .swp"

// Package returns the state of a top-level module and of some members of it.
func (in *Interpreter) Package(ctx context.Context, view *source.View, name string, members []string) (source.State, error) {
	key := in.Basis.With(name).With(members...)
	return source.Remember(view, "python-package/1", key, func(view *source.View) (source.State, error) {
		at, err := in.locate(ctx, view, name)
		if err != nil || !at.found() {
			return source.State{}, err
		}
		if in.isStandard(at.File) || in.environment.Pins(at.File) {
			return source.State{Digest: graph.Sum([]byte("keyed"))}, nil
		}
		title, version, copied, err := in.release(view, name, at)
		if err != nil {
			return source.State{}, err
		}
		sum := summary{in: in, view: view}
		if copied {
			sum.key = sum.key.With(version)
		}
		if at.File != "" {
			sum.files = append(sum.files, at.File)
		}
		for _, member := range members {
			sum.member(at.Folders, member)
		}
		if !copied && at.File != "" && len(at.Folders) > 0 {
			sum.unversioned(at.Folders[0], members)
		}
		state, err := sum.state()
		state.Title, state.Version = title, version
		return state, err
	})
}

// A summary gathers what a package's digest is made from: the names in key, and the content of files.
type summary struct {
	in    *Interpreter
	view  *source.View
	key   graph.Key
	files []string
}

func (s *summary) member(folders []string, member string) {
	s.key = s.key.With(member)
	for _, folder := range folders {
		file := filepath.Join(folder, member)
		switch parent, name := filepath.Dir(file), filepath.Base(file); {
		case strings.HasSuffix(member, listedSuffix):
			s.key = s.key.With(listing(s.view, file)...)
		case strings.HasSuffix(member, missedSuffix):
			name = strings.TrimSuffix(name, missedSuffix)
			picked := s.in.pick(s.view, parent, name)
			if _, isFolder := s.view.Entry(parent, name); isFolder || picked != "" {
				s.key = s.key.With("found")
				s.files = append(s.files, filepath.Join(parent, picked))
			}
		case s.view.Exists(file):
			s.files = append(s.files, file)
			// An extension that is built beside a source takes its place.
			if stem, _, _ := strings.Cut(name, "."); slices.Contains(s.in.Suffixes, name[len(stem):]) {
				s.key = s.key.With(s.in.pick(s.view, parent, stem))
			}
			return
		}
	}
	s.key = s.key.With("end")
}

// unversioned adds the data of a package that is being developed. No version speaks
// for those files, and native code may read them, or rebuild from them, unseen.
func (s *summary) unversioned(folder string, members []string) {
	skipped, withCode := strings.Fields(notData), slices.Contains(members, Everything)
	skip := func(absolute string, isFolder bool) bool {
		suffix := filepath.Ext(absolute)
		_, holdsProject := source.Within(absolute, s.in.project.Root)
		return holdsProject || s.in.project.Ignores(absolute) || s.view.IsLitter(absolute, isFolder) ||
			!isFolder && slices.Contains(skipped, suffix) && (suffix != ".py" || !withCode)
	}
	s.view.Walk(folder, -1, skip, func(file string) {
		if !slices.Contains(members, file+writtenSuffix) {
			s.key = s.key.With(file)
			s.files = append(s.files, filepath.Join(folder, file))
		}
	})
}

func (s *summary) state() (source.State, error) {
	states := make([]source.State, len(s.files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range s.files {
		group.Go(func() (err error) {
			states[i], err = s.view.FileState(file)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return source.State{}, fmt.Errorf("hashing a package: %w", err)
	}
	key, changed := s.key.With("files"), int64(0)
	for _, state := range states {
		key, changed = key.With(string(state.Digest[:])), max(changed, state.Changed)
	}
	return source.State{Digest: graph.Digest(key), Changed: changed}, nil
}

func listing(view *source.View, folder string) []string {
	return slices.DeleteFunc(view.Names(folder), func(name string) bool { return name == "__pycache__" })
}

// Data returns the state of a file or a listed folder that lies on the import
// path but in no package, such as a wheel's bundled BLAS or its metadata.
func (in *Interpreter) Data(view *source.View, name string) (source.State, error) {
	for _, entry := range in.Path {
		switch file := filepath.Join(entry, name); {
		case !filepath.IsAbs(entry) || !view.Exists(file):
		case strings.HasSuffix(name, listedSuffix):
			return source.State{Digest: graph.Digest(graph.Key{}.With(listing(view, file)...))}, nil
		default:
			return view.FileState(file)
		}
	}
	return source.State{}, nil
}

// isInstallersRecord reports whether a file tells how a distribution was installed, and so differs between machines.
func isInstallersRecord(relative string) bool {
	return strings.HasSuffix(path.Dir(relative), ".dist-info") &&
		slices.Contains([]string{"RECORD", "INSTALLER", "REQUESTED", "direct_url.json"}, path.Base(relative))
}
