package managed

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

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
	if tool.dir, err = mirrorWorkspace(j, manifest, lock); err != nil {
		return nil, err
	}
	manifest = filepath.Join(tool.dir, filepath.Base(manifest))
	// Through a link, an edit would reach pixi's cache and every later installation.
	if _, _, err := tool.run(ctx, "install", "--frozen", "--no-hard-links", "--no-symbolic-links", "--manifest-path", manifest); err != nil {
		return nil, err
	}
	prefix := filepath.Join(tool.dir, ".pixi", "envs", "default")
	made := newInstallation(j.source(lock), prefix)
	made.Python, made.Rscript = inside(prefix, cmp.Or(j.Definition.Python, "python3")), inside(prefix, cmp.Or(j.Definition.Rscript, "Rscript"))
	if chosen := j.Definition.Python + " " + j.Definition.Rscript; chosen != " " {
		made.Contents["interpreters"] = strings.TrimSpace(chosen)
	}
	if err := activate(ctx, j, tool, manifest, made); err != nil {
		return nil, err
	}
	if err := addCondaPackages(made, prefix); err != nil {
		return nil, err
	}
	return made, j.addWheels(made, prefix, nil)
}

var parentSteps = regexp.MustCompile(`(\.\./)*\.\.["'/]`)

// mirrorWorkspace returns a stand-in for a workspace, since pixi installs beside
// the manifest. Links lead from it to all that a relative path in there can name.
func mirrorWorkspace(j *job, manifest, lock string) (string, error) {
	workspace, height := filepath.Dir(lock), 0
	for _, steps := range parentSteps.FindAll(slices.Concat(j.Project.Read(manifest), j.Project.Read(lock)), -1) {
		height = max(height, len(steps)/len("../"))
	}
	top := filepath.Join(workspace, strings.Repeat("../", height))
	descent, _ := filepath.Rel(top, workspace) // Both are absolute.
	mirror := filepath.Join(j.folder, "workspace", descent)
	const settings = ".pixi/config.toml"
	if err := os.MkdirAll(filepath.Join(mirror, ".pixi"), 0o777); err != nil {
		return "", err
	}
	config := map[string]any{}
	if _, err := toml.Decode(string(j.Project.Read(filepath.Join(workspace, settings))), &config); err != nil {
		return "", fmt.Errorf("%s is damaged: %w", settings, err)
	}
	config["detached-environments"] = false
	text, err := toml.Marshal(config)
	if err != nil {
		return "", err
	}
	for name, data := range map[string][]byte{settings: text, filepath.Base(manifest): j.Project.Read(manifest), "pixi.lock": j.Project.Read(lock)} {
		if err := os.WriteFile(filepath.Join(mirror, name), data, 0o666); err != nil {
			return "", err
		}
	}
	for from, to := workspace, mirror; ; from, to = filepath.Dir(from), filepath.Dir(to) {
		for _, name := range j.Project.Names(from) {
			if err := os.Symlink(filepath.Join(from, name), filepath.Join(to, name)); err != nil && !os.IsExist(err) {
				return "", err
			}
		}
		if from == top {
			return mirror, nil
		}
	}
}

// activate notes what the activation scripts set. They get almost no variables, so that none of the user's is kept.
func activate(ctx context.Context, j *job, pixi *tool, manifest string, made *installation) error {
	bare := &tool{pixi.path, pixi.dir, environment.Variables{"PATH": j.Host["PATH"], "HOME": j.Host["HOME"]}, j}
	var hook struct {
		Variables environment.Variables `json:"environment_variables"`
	}
	if err := bare.ask(ctx, &hook, "shell-hook", "--json", "--frozen", "--no-install", "--manifest-path", manifest); err != nil {
		return err
	}
	prefix, workspace := made.Roots[0], j.path(j.Definition.Project)
	real := strings.NewReplacer(prefix, prefix, pixi.dir, workspace)
	portable := strings.NewReplacer(prefix, "$CONDA_PREFIX", pixi.dir, "$PIXI_PROJECT_ROOT", j.Host["PATH"], "$PATH", j.Host["HOME"]+"/", "$HOME/")
	for name, value := range hook.Variables {
		switch {
		case name == "PATH":
			made.Bin = slices.DeleteFunc(filepath.SplitList(real.Replace(value)), func(folder string) bool {
				return slices.Contains(filepath.SplitList(j.Host["PATH"]), folder)
			})
		case strings.HasPrefix(name, "PIXI_") || name == "CONDA_DEFAULT_ENV" || name == "CONDA_SHLVL":
		case name == "CONDA_PREFIX":
			made.Variables[name] = value
		default:
			made.Variables[name], made.Contents["activated variable "+name] = real.Replace(value), describe(graph.Sum([]byte(portable.Replace(value))))
		}
	}
	return nil
}

// addCondaPackages goes by the digests of the archives, since installing writes the prefix into their files.
func addCondaPackages(made *installation, prefix string) error {
	folder := os.DirFS(prefix)
	names, _ := fs.Glob(folder, "conda-meta/*.json") // The pattern is valid.
	for _, name := range names {
		var record struct {
			Name, Version, Build, SHA256 string
			Files                        []string
			Paths                        json.RawMessage `json:"paths_data"`
		}
		text, err := fs.ReadFile(folder, name)
		if err == nil {
			err = json.Unmarshal(text, &record)
		}
		if err != nil {
			return fmt.Errorf("reading %s: %w", name, err)
		}
		made.Contents["package "+record.Name] = fmt.Sprintf("%s %s sha256:%s", record.Version, record.Build, cmp.Or(record.SHA256, graph.Sum(record.Paths).String()))
		for _, file := range record.Files {
			made.owners[filepath.Join(prefix, file)] = record.Name
		}
	}
	return nil
}
