package managed

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"metewand/exec/environment"
	"metewand/graph"
)

//go:embed restore.R
var restoreScript []byte

// renv restores a library from renv.lock, for the machine's own R.
type renv struct{}

type renvLock struct {
	path     string
	Packages map[string]map[string]any
}

func readRenvLock(j *job) (*renvLock, error) {
	lock := &renvLock{path: filepath.Join(j.path(j.Definition.Project), "renv.lock")}
	if !j.Project.Exists(lock.path) {
		return nil, fmt.Errorf("there is no %s; run `renv::snapshot()` in that folder", j.shown(lock.path))
	}
	if err := json.Unmarshal(j.Project.Read(lock.path), lock); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", j.shown(lock.path), err)
	}
	return lock, nil
}

func (l *renvLock) cellar() string { return filepath.Join(filepath.Dir(l.path), "renv", "cellar") }

// localSources returns where on this machine a package may come from. renv.lock has no digest of those.
func (l *renvLock) localSources(name string) []string {
	record := l.Packages[name]
	archive := fmt.Sprintf("%s_%v.tar.gz", name, record["Version"])
	paths := []string{filepath.Join(l.cellar(), archive), filepath.Join(l.cellar(), name, archive)}
	for _, field := range []string{"Source", "Path", "RemoteUrl"} {
		if path, _ := record[field].(string); strings.Contains(path, "/") && !strings.Contains(path, ":") {
			paths = append(paths, anchor(filepath.Dir(l.path), path))
		}
	}
	return paths
}

func (renv) inputs(_ context.Context, j *job) ([]string, error) {
	lock, err := readRenvLock(j)
	if err != nil {
		return nil, err
	}
	inputs := []string{lock.path}
	for name := range lock.Packages {
		inputs = append(inputs, lock.localSources(name)...)
	}
	return inputs, nil
}

func (renv) install(ctx context.Context, j *job) (*installation, error) {
	lock, err := readRenvLock(j)
	if err != nil {
		return nil, err
	}
	project, library := filepath.Dir(lock.path), filepath.Join(j.folder, "library")
	rscript := environment.AnchorProgram(j.Project.Root, j.Host["HOME"], cmp.Or(j.Definition.Rscript, "Rscript"))
	tool, err := j.tool(rscript, project, "RENV_PROJECT RENV_PROFILE RENV_PATHS_LIBRARY* RENV_PATHS_LOCKFILE")
	if err != nil {
		return nil, err
	}
	made := newInstallation(j.source(lock.path), library)
	origins, err := renvOrigins(j, lock, tool)
	if err != nil {
		return nil, err
	}
	// Through a link, an edit would reach renv's cache and every later installation.
	tool.variables["RENV_CONFIG_CACHE_SYMLINKS"] = "FALSE"
	tool.variables["RENV_PATHS_CELLAR"] = strings.TrimSuffix(lock.cellar()+";"+tool.variables["RENV_PATHS_CELLAR"], ";")
	script := filepath.Join(j.folder, "restore.R")
	if err := os.WriteFile(script, restoreScript, 0o666); err != nil {
		return nil, err
	}
	// The project's own start-up file would activate its library, and install into it.
	if _, _, err := tool.run(ctx, "--no-init-file", script, lock.path, j.folder); err != nil {
		return nil, err
	}
	listing, err := fs.ReadFile(os.DirFS(j.folder), "versions.txt")
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(listing)) {
		name, version, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch name {
		case "R":
			made.Contents[name] = version
		case "R_HOME":
			made.Mounts = []string{tool.path, version}
			made.Borrowed = []string{tool.path, filepath.Join(version, "library", "base", "DESCRIPTION")}
		default:
			made.Contents["package "+name], made.owners[filepath.Join(library, name)] = strings.TrimSpace(version+" "+origins[name]), name
		}
	}
	made.Rscript = tool.path
	made.Variables = environment.Variables{
		"R_LIBS": library, "R_LIBS_USER": library, "R_LIBS_SITE": library,
		"R_PROFILE_USER": os.DevNull, "R_ENVIRON_USER": os.DevNull, // They would bring the user's libraries back.
	}
	return made, nil
}

// renvOrigins describes where each package comes from. R writes times and paths
// into what it installs, so the installed files are no name for it.
func renvOrigins(j *job, lock *renvLock, rscript *tool) (map[string]string, error) {
	origins := map[string]string{}
	for name, record := range lock.Packages {
		fields, _ := json.Marshal(record) // It was JSON.
		key := graph.Key{}.With(string(fields))
		for _, path := range slices.DeleteFunc(lock.localSources(name), isMissing) {
			digests, err := j.digestInputs([]string{path})
			if err != nil {
				return nil, err
			}
			// renv's cache goes by DESCRIPTION alone, and would supply an earlier build.
			key, rscript.variables["RENV_CONFIG_CACHE_ENABLED"] = key.With(digests[path].String()), "FALSE"
		}
		origins[name] = describe(graph.Digest(key))
	}
	return origins, nil
}
