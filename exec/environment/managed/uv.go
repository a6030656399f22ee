package managed

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/BurntSushi/toml"

	"metewand/exec/environment"
)

// uvWithheld are the variables that would have uv install something else, or somewhere else.
const uvWithheld = `VIRTUAL_ENV CONDA_PREFIX PYTHONPATH PYTHONHOME UV_PYTHON UV_PROJECT UV_WORKING_DIR* UV_FROZEN UV_LOCKED UV_ISOLATED
	UV_DEV UV_NO_DEV UV_NO_GROUP UV_NO_DEFAULT_GROUPS UV_NO_EDITABLE UV_NO_INSTALL_* UV_NO_SOURCES* UV_NO_BINARY* UV_NO_INSTALLER_METADATA UV_VENV_*`

// uv makes a virtual environment from uv.lock.
type uv struct{}

type uvLock struct {
	path     string
	Packages []struct {
		Name   string
		Source struct{ Editable, Virtual, Directory, Path, Git string }
		Sdist  struct{ Hash string }
	} `toml:"package"`
}

func readUVLock(j *job) (*uvLock, error) {
	project := j.path(j.Definition.Project)
	if file := filepath.Join(project, "pyproject.toml"); !j.Project.Exists(file) {
		return nil, fmt.Errorf("there is no %s; `uv init` writes one", j.shown(file))
	}
	lock := &uvLock{path: j.above(project, "uv.lock")} // A workspace has one for all its members.
	if lock.path != "" {
		if err := toml.Unmarshal(j.Project.Read(lock.path), lock); err != nil {
			return nil, fmt.Errorf("%s is damaged: %w", j.shown(lock.path), err)
		}
		for _, p := range lock.Packages {
			if member := cmp.Or(p.Source.Editable, p.Source.Virtual, "."); lock.locate(member) == project {
				return lock, nil
			}
		}
	}
	if filepath.Dir(lock.path) == project {
		return lock, nil
	}
	return nil, fmt.Errorf("there is no %s; run `uv lock` in that folder", j.shown(filepath.Join(project, "uv.lock")))
}

func (l *uvLock) locate(name string) string { return anchor(filepath.Dir(l.path), name) }

func (uv) inputs(_ context.Context, j *job) ([]string, error) {
	lock, err := readUVLock(j)
	if err != nil {
		return nil, err
	}
	inputs, projects := []string{lock.path}, []string{j.path(j.Definition.Project), filepath.Dir(lock.path)}
	for _, p := range lock.Packages {
		if copied := cmp.Or(p.Source.Directory, p.Source.Path); copied != "" {
			inputs = append(inputs, lock.locate(copied))
		} else if member := cmp.Or(p.Source.Editable, p.Source.Virtual); member != "" {
			projects = append(projects, lock.locate(member))
		}
	}
	for _, project := range projects {
		for name := range strings.FieldsSeq("pyproject.toml setup.py setup.cfg uv.toml uv.lock .python-version") {
			inputs = append(inputs, filepath.Join(project, name))
		}
	}
	return inputs, nil
}

func (uv) install(ctx context.Context, j *job) (*installation, error) {
	lock, err := readUVLock(j)
	if err != nil {
		return nil, err
	}
	tool, err := j.tool("uv", j.path(j.Definition.Project), uvWithheld)
	if err != nil {
		return nil, err
	}
	prefix := filepath.Join(j.folder, "env")
	tool.variables["UV_PROJECT_ENVIRONMENT"] = prefix
	if python := j.Definition.Python; python != "" {
		tool.variables["UV_PYTHON"] = environment.AnchorProgram(j.Project.Root, j.Host["HOME"], python)
	}
	// Through a hard link, an edit would reach uv's cache and every later installation.
	// Without bytecode, a method in a sandbox would compile its packages at each start.
	args := []string{"sync", "--locked", "--no-progress", "--link-mode=copy", "--compile-bytecode"}
	sources := map[string]string{}
	for _, p := range lock.Packages {
		_, commit, _ := strings.Cut(p.Source.Git, "#")
		sources[p.Name] = cmp.Or(p.Sdist.Hash, commit)
		if p.Source.Directory != "" { // uv would look only at its pyproject.toml, and reuse an old build
			args = append(args, "--reinstall-package="+p.Name)
		}
	}
	if _, _, err := tool.run(ctx, args...); said(err, "needs to be updated") {
		_, changes, _ := tool.run(ctx, "lock", "--dry-run") // It only adds the names of the packages.
		return nil, fmt.Errorf("%s %w pyproject.toml%s; run `uv lock`", j.shown(lock.path), ErrMismatch, uvChanges(changes))
	} else if err != nil {
		return nil, err
	}
	bin := filepath.Join(prefix, "bin")
	made := newInstallation(j.source(lock.path), prefix)
	made.Python = filepath.Join(bin, "python")
	made.Tracked, made.Bin, made.Borrowed, made.Variables["VIRTUAL_ENV"] = true, []string{bin}, []string{made.Python}, prefix
	if err := addBasePython(made, prefix); err != nil {
		return nil, err
	}
	return made, j.addWheels(made, prefix, sources)
}

// uvChanges picks what a new lock would do from the output of a dry run.
func uvChanges(output string) string {
	var changes []string
	for line := range strings.Lines(output) {
		if verb, rest, _ := strings.Cut(strings.TrimSpace(line), " "); verb == "Add" || verb == "Update" || verb == "Remove" {
			changes = append(changes, strings.ToLower(verb)+" "+rest)
		}
	}
	if len(changes) == 0 {
		return ""
	}
	return ", which would " + abridge(changes)
}

// addBasePython notes the interpreter that a virtual environment leads to.
func addBasePython(made *installation, prefix string) error {
	text, err := os.ReadFile(filepath.Join(prefix, "pyvenv.cfg"))
	settings := map[string]string{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " = ")
		settings[name] = value
	}
	made.Contents["Python"], made.Mounts = settings["implementation"]+" "+settings["version_info"], []string{filepath.Dir(settings["home"])}
	return err
}
