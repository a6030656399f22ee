package managed

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// A mirror stands in for a workspace, since pixi installs beside the manifest.
// Links lead from it to all that a relative path in there can name.
type mirror struct {
	workspace    string
	top, realTop string // the highest folder that such a path reaches, here and in the project
}

var parentSteps = regexp.MustCompile(`(\.\./)*\.\.["'/]`)

func mirrorWorkspace(j *job, manifest, lock string) (*mirror, error) {
	workspace, height := filepath.Dir(lock), 0
	for _, steps := range parentSteps.FindAll(slices.Concat(j.Project.Read(manifest), j.Project.Read(lock)), -1) {
		height = max(height, len(steps)/len("../"))
	}
	top := filepath.Join(workspace, strings.Repeat("../", height))
	descent, _ := filepath.Rel(top, workspace) // Both are absolute.
	m := &mirror{top: filepath.Join(j.folder, "workspace"), realTop: top}
	m.workspace = filepath.Join(m.top, descent)
	const settings = ".pixi/config.toml"
	if err := os.MkdirAll(filepath.Join(m.workspace, ".pixi"), 0o777); err != nil {
		return nil, err
	}
	config := map[string]any{}
	if _, err := toml.Decode(string(j.Project.Read(filepath.Join(workspace, settings))), &config); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", settings, err)
	}
	config["detached-environments"] = false
	text, err := toml.Marshal(config)
	if err != nil {
		return nil, err
	}
	for name, data := range map[string][]byte{settings: text, filepath.Base(manifest): j.Project.Read(manifest), "pixi.lock": j.Project.Read(lock)} {
		if err := os.WriteFile(filepath.Join(m.workspace, name), data, 0o666); err != nil {
			return nil, err
		}
	}
	for from, to := workspace, m.workspace; ; from, to = filepath.Dir(from), filepath.Dir(to) {
		for _, name := range j.Project.Names(from) {
			if err := os.Symlink(filepath.Join(from, name), filepath.Join(to, name)); err != nil && !os.IsExist(err) {
				return nil, err
			}
		}
		if from == top {
			return m, nil
		}
	}
}

func (m *mirror) prefix() string { return filepath.Join(m.workspace, ".pixi", "envs", "default") }

// real replaces the paths in a text that lead through the mirror to the user's files.
func (m *mirror) real(text string) string {
	return strings.NewReplacer(m.prefix(), m.prefix(), m.top, m.realTop).Replace(text)
}

// bypass points editable packages at their sources themselves: nothing in the cache is tracked as a source.
func (m *mirror) bypass(made *installation) error {
	for name, folder := range made.Editables {
		made.Editables[name] = m.real(folder)
	}
	for i, folder := range made.Mounts {
		made.Mounts[i] = m.real(folder)
	}
	for path, owner := range made.owners {
		if suffix := filepath.Ext(path); made.Editables[owner] == "" || suffix != ".pth" && suffix != ".py" {
			continue
		}
		text, err := os.ReadFile(path)
		if err == nil {
			err = os.Remove(path) // It may be a hard link into uv's cache.
		}
		if err == nil {
			err = os.WriteFile(path, []byte(m.real(string(text))), 0o666)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
