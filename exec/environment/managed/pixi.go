package managed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/BurntSushi/toml"

	"metewand/cache/disk"
	"metewand/exec/environment"
	"metewand/graph"
)

// pixiWithheld are the variables of an activated workspace, and those that would have pixi ignore its lock.
const pixiWithheld = `PIXI_PROJECT_* PIXI_ENVIRONMENT_* PIXI_IN_SHELL PIXI_FROZEN PIXI_LOCKED PIXI_NO_INSTALL
	CONDA_PREFIX* CONDA_SHLVL VIRTUAL_ENV PYTHONPATH PYTHONHOME`

// pixi makes a workspace's default environment from pixi.lock.
type pixi struct{}

func pixiFiles(j *job) (manifest, lock string, err error) {
	project := j.path(j.Definition.Project)
	manifest, lock = filepath.Join(project, "pixi.toml"), filepath.Join(project, "pixi.lock")
	if other := filepath.Join(project, "pyproject.toml"); !j.Project.Exists(manifest) && j.Project.Exists(other) {
		manifest = other
	}
	switch {
	case !j.Project.Exists(manifest):
		err = fmt.Errorf("there is no %s; `pixi init` writes one", j.shown(manifest))
	case !j.Project.Exists(lock):
		err = fmt.Errorf("there is no %s; run `pixi lock` in that folder", j.shown(lock))
	}
	return manifest, lock, err
}

func (pixi) inputs(_ context.Context, j *job) ([]string, error) {
	manifest, lock, err := pixiFiles(j)
	if err != nil {
		return nil, err
	}
	var tables map[string]any
	if _, err := toml.Decode(string(j.Project.Read(manifest)), &tables); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", j.shown(manifest), err)
	}
	inputs := []string{lock}
	for _, name := range append(namedPaths("", tables), "pixi.toml", "pyproject.toml") {
		inputs = append(inputs, anchor(filepath.Dir(lock), name))
	}
	return inputs, nil
}

// namedPaths returns the activation scripts in a table of a pixi manifest, and what its path dependencies are installed from.
func namedPaths(name string, table map[string]any) (paths []string) {
	if path, isText := table["path"].(string); isText && table["editable"] == true {
		paths = append(paths, filepath.Join(path, "pyproject.toml"))
	} else if isText && strings.HasSuffix(filepath.Dir(name), "dependencies") {
		paths = append(paths, path)
	}
	if scripts, isList := table["scripts"].([]any); isList && filepath.Base(name) == "activation" {
		for _, script := range scripts {
			paths = append(paths, fmt.Sprint(script))
		}
	}
	for key, value := range table {
		if inner, isTable := value.(map[string]any); isTable {
			paths = append(paths, namedPaths(name+"/"+key, inner)...)
		}
	}
	return paths
}

func (pixi) install(ctx context.Context, j *job) (*installation, error) {
	manifest, lock, err := pixiFiles(j)
	if err != nil {
		return nil, err
	}
	tool, err := j.tool("pixi", filepath.Dir(lock), pixiWithheld)
	if err != nil {
		return nil, err
	}
	if _, _, err := tool.run(ctx, "list", "--locked", "--no-install", "--manifest-path", manifest); said(err, "not up-to-date") {
		return nil, fmt.Errorf("%s %w %s; run `pixi lock`", j.shown(lock), ErrMismatch, filepath.Base(manifest))
	} else if err != nil && !said(err, "No packages found") {
		return nil, err
	}
	stand, err := mirrorWorkspace(j, manifest, lock)
	if err != nil {
		return nil, err
	}
	tool.dir = stand.workspace
	manifest = filepath.Join(tool.dir, filepath.Base(manifest))
	// Through a hard link, an edit would reach pixi's cache and every later installation.
	if _, _, err := tool.run(ctx, "install", "--frozen", "--no-hard-links", "--manifest-path", manifest); err != nil {
		return nil, err
	}
	prefix := stand.prefix()
	made := newInstallation(j.source(lock), prefix)
	made.Python, made.Rscript = inside(prefix, cmp.Or(j.Definition.Python, "python3")), inside(prefix, cmp.Or(j.Definition.Rscript, "Rscript"))
	if chosen := j.Definition.Python + " " + j.Definition.Rscript; chosen != " " {
		made.Contents["interpreters"] = strings.TrimSpace(chosen)
	}
	if err := activate(ctx, j, tool, stand, manifest, made); err != nil {
		return nil, err
	}
	if err := j.addCondaPackages(made, prefix); err != nil {
		return nil, err
	}
	if err := j.addWheels(made, prefix, nil); err != nil {
		return nil, err
	}
	return made, errors.Join(stand.bypass(made), unshare(made), compileBytecode(ctx, j, made, prefix))
}

// unshare copies the files that pixi linked from its cache after all, as it does those of wheels.
func unshare(made *installation) error {
	for path := range made.owners {
		info, err := os.Lstat(path)
		if err != nil || !info.Mode().IsRegular() || info.Sys().(*syscall.Stat_t).Nlink == 1 {
			continue
		}
		own := disk.TempName(filepath.Dir(path))
		if err := copyFile(path, own, info.Mode().Perm()); err != nil {
			return err
		}
		if err := os.Rename(own, path); err != nil {
			return err
		}
	}
	return nil
}

// activate notes what the activation scripts set. They get almost no variables, so that none of the user's is kept.
func activate(ctx context.Context, j *job, pixi *tool, stand *mirror, manifest string, made *installation) error {
	bare := &tool{pixi.path, pixi.dir, environment.Variables{"PATH": j.Host["PATH"], "HOME": j.Host["HOME"]}, j}
	var hook struct {
		Variables environment.Variables `json:"environment_variables"`
	}
	if err := bare.ask(ctx, &hook, "shell-hook", "--json", "--frozen", "--no-install", "--manifest-path", manifest); err != nil {
		return err
	}
	portable := strings.NewReplacer(stand.prefix(), "$CONDA_PREFIX", pixi.dir, "$PIXI_PROJECT_ROOT", j.Host["PATH"], "$PATH", j.Host["HOME"]+"/", "$HOME/")
	for name, value := range hook.Variables {
		switch {
		case name == "PATH":
			made.Bin = slices.DeleteFunc(filepath.SplitList(stand.real(value)), func(folder string) bool {
				return slices.Contains(filepath.SplitList(j.Host["PATH"]), folder)
			})
		case strings.HasPrefix(name, "PIXI_") || name == "CONDA_DEFAULT_ENV" || name == "CONDA_SHLVL":
		case name == "CONDA_PREFIX":
			made.Variables[name] = value
		default:
			made.Variables[name], made.Contents["activated variable "+name] = stand.real(value), describe(graph.Sum([]byte(portable.Replace(value))))
		}
	}
	return nil
}
