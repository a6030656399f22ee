package managed

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"metewand/cache/disk"
	"metewand/graph"
)

// An inventory lists the installed files of an environment by their absolute paths.
type inventory map[string]installedFile

type installedFile struct {
	Content string `json:"content"` // a digest, or where a link leads
	Owner   string `json:"owner,omitempty"`
}

// A sighting is a file or a link, as the file system describes it.
type sighting struct {
	path  string
	link  string
	stamp disk.Stamp
}

// isRuntimeCache reports whether programs fill a folder as they run.
func isRuntimeCache(folder string) bool {
	return filepath.Base(folder) == "__pycache__" || strings.HasSuffix(folder, "/var/cache")
}

// A survey is what lies under some roots, in order.
type survey struct {
	files, bytecode []sighting
	// stamps covers the files, and allStamps the bytecode too.
	stamps, allStamps graph.Digest
	settled           bool // any later write would change allStamps
}

// sweep reads no file.
func sweep(roots []string) (*survey, error) {
	seen, now := &survey{settled: true}, time.Now()
	visit := func(path string, entry fs.DirEntry, err error) error {
		list := &seen.files
		if isBytecode(path) {
			list = &seen.bytecode
		}
		switch {
		case err != nil && os.IsNotExist(err):
			return nil
		case err != nil:
			return err
		case entry.IsDir() && isRuntimeCache(path) && entry.Name() != "__pycache__":
			return fs.SkipDir
		case !strings.HasSuffix(path, ".pyc") && isRuntimeCache(filepath.Dir(path)):
		case entry.Type()&fs.ModeSymlink != 0:
			link, err := os.Readlink(path)
			*list = append(*list, sighting{path: path, link: link})
			return err
		case entry.Type().IsRegular():
			stamp, _ := disk.StampOf(path) // Hashing reports a file that has just gone.
			*list = append(*list, sighting{path: path, stamp: stamp})
		}
		return nil
	}
	for _, root := range roots {
		if err := filepath.WalkDir(root, visit); err != nil {
			return nil, err
		}
	}
	stamps := sha256.New()
	add := func(files []sighting) graph.Digest {
		for _, file := range files {
			fmt.Fprintln(stamps, file.path, file.link, file.stamp)
			seen.settled = seen.settled && file.stamp.Settled(now)
		}
		return graph.Digest(stamps.Sum(nil))
	}
	seen.stamps, seen.allStamps = add(seen.files), add(seen.bytecode)
	return seen, nil
}

func (j *job) content(file sighting) (string, error) {
	if file.link != "" {
		return "-> " + file.link, nil
	}
	digest, err := j.Cache.FileDigest(file.path)
	return digest.String(), err
}

func (j *job) takeInventory(seen []sighting) (inventory, error) {
	contents := make([]string, len(seen))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range seen {
		group.Go(func() (err error) {
			contents[i], err = j.content(file)
			return err
		})
	}
	err := group.Wait()
	files := make(inventory, len(seen))
	for i, file := range seen {
		files[file.path] = installedFile{Content: contents[i]}
	}
	return files, err
}

func (files inventory) digest() graph.Digest {
	var key graph.Key
	for _, path := range slices.Sorted(maps.Keys(files)) {
		key = key.With(path, files[path].Content)
	}
	return graph.Digest(key)
}

// assign gives each file the owner of itself or of the nearest folder that has one.
func (files inventory) assign(owners map[string]string) {
	for path, file := range files {
		for at := path; file.Owner == "" && at != "/"; at = filepath.Dir(at) {
			file.Owner = owners[at]
		}
		files[path] = file
	}
}

// alterations names one file of each package that is not as it was installed.
func (files inventory) alterations(now inventory) []string {
	neighbours := map[string]string{} // the owner of each folder that has just one
	for path, file := range files {
		if owner, known := neighbours[filepath.Dir(path)]; known && owner != file.Owner {
			file.Owner = ""
		}
		neighbours[filepath.Dir(path)] = file.Owner
	}
	all, first := maps.Clone(now), map[string]string{}
	maps.Copy(all, files)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		was, is := files[path], now[path]
		verb := "changed"
		switch {
		case was.Content == is.Content:
			continue
		case was.Content == "":
			verb, was.Owner = "added", neighbours[filepath.Dir(path)]
		case is.Content == "":
			verb = "removed"
		}
		subject := filepath.Join(filepath.Base(filepath.Dir(path)), filepath.Base(path))
		if was.Owner != "" {
			subject += " of the package " + was.Owner
		}
		if name := cmp.Or(was.Owner, path); first[name] == "" {
			first[name] = subject + " was " + verb
		}
	}
	return slices.Sorted(maps.Values(first))
}
