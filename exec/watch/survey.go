package watch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"metewand/cache/disk"
)

// A survey is the files of a scope at one moment, and the folders in which others could appear.
type survey struct {
	stamps  map[string]disk.Stamp // zero where only the presence of a file matters
	folders []string
}

func (s Scope) survey() survey {
	found := survey{stamps: map[string]disk.Stamp{}}
	found.walk(s, s.Root, isCode)
	for _, input := range s.Inputs {
		found.input(s, input)
	}
	found.folders = slices.Compact(slices.Sorted(slices.Values(found.folders)))
	return found
}

func (v *survey) input(s Scope, path string) {
	path, listed := strings.CutSuffix(path, "/")
	info, err := os.Stat(path)
	// The root's own name is no pattern, whatever characters it holds.
	pattern, inside := strings.CutPrefix(path, s.Root+"/")
	switch {
	case listed && !s.owns(path): // such as site-packages, which is too large to walk at each save
		v.add(path)
		v.folders = append(v.folders, path)
	case err == nil && info.IsDir():
		v.walk(s, path, func(string) bool { return true })
	case err != nil && inside && strings.ContainsAny(pattern, "*?[{"):
		base, _ := doublestar.SplitPattern(pattern)
		v.walk(s, filepath.Join(s.Root, base), func(path string) bool {
			return doublestar.MatchUnvalidated(pattern, strings.TrimPrefix(path, s.Root+"/"))
		})
	default:
		v.add(path)
		v.folders = append(v.folders, filepath.Dir(path))
		if target, err := filepath.EvalSymlinks(path); err == nil {
			v.folders = append(v.folders, filepath.Dir(target))
		}
	}
}

// owns reports whether a folder is in the project, and not in an environment there.
func (s Scope) owns(dir string) bool {
	for ; strings.HasPrefix(dir, s.Root+"/"); dir = filepath.Dir(dir) {
		if isEnvironment(dir) {
			return false
		}
	}
	return dir == s.Root
}

func (v *survey) add(path string) {
	if stamp, err := disk.StampOf(path); err == nil {
		v.stamps[path] = stamp
	}
}

// walk adds the files under dir that matter. What cannot be read is the build's to report.
func (v *survey) walk(s Scope, dir string, matters func(path string) bool) {
	entries, _ := os.ReadDir(dir)
	v.folders = append(v.folders, dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch _, known := v.stamps[path]; {
		case isLitter(entry.Name()) || slices.Contains(s.Ignored, path):
		case entry.IsDir() && !isEnvironment(path):
			v.walk(s, path, matters)
		case !entry.IsDir() && matters(path):
			v.add(path)
		case s.Arrivals && !known:
			v.stamps[path] = disk.Stamp{}
		}
	}
}

func isCode(path string) bool {
	return slices.Contains([]string{".py", ".R", ".r", ".yaml", ".yml", ".lock"}, filepath.Ext(path))
}

// isLitter recognizes what editors, interpreters and version control leave beside the user's files.
func isLitter(name string) bool {
	const vimProbe = "4913"
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "#") || strings.HasSuffix(name, "~") ||
		slices.Contains([]string{"__pycache__", "node_modules", vimProbe}, name)
}

// isEnvironment recognizes installed packages, which are many. Those that a build loaded are among its inputs.
func isEnvironment(dir string) bool {
	return slices.ContainsFunc([]string{"pyvenv.cfg", "conda-meta", "activate.R"}, func(marker string) bool {
		_, err := os.Lstat(filepath.Join(dir, marker))
		return err == nil
	})
}

// changes lists the paths that differ from an older survey. Of those that it lacks, only the fresh count.
func (v survey) changes(old survey, fresh func(disk.Stamp) bool) (paths []string) {
	for path, stamp := range v.stamps {
		was, known := old.stamps[path]
		if known && was == stamp {
			continue
		}
		if was != (disk.Stamp{}) || fresh(stamp) {
			paths = append(paths, path)
		}
	}
	for path := range old.stamps {
		if _, still := v.stamps[path]; !still {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}
