package managed

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"metewand/graph"
)

// nix realizes an output of a flake.
type nix struct{}

// flakeFiles returns the files that a flake can refer to, relative to its
// folder: those that Git tracks, as in Nix itself, or else all but the stores.
func flakeFiles(ctx context.Context, j *job) (files []string, tracked bool) {
	folder := j.path(j.Definition.Flake)
	if git, err := j.tool("git", folder, "GIT_*"); err == nil {
		listing, _, _ := git.run(ctx, "ls-files", "-z") // It fails outside a repository.
		if files = strings.Split(string(listing), "\x00"); slices.Contains(files, "flake.nix") {
			files = slices.Compact(slices.Sorted(slices.Values(append(files, "flake.lock"))))
			return slices.DeleteFunc(files, func(file string) bool {
				path := filepath.Join(folder, file)
				return file == "" || j.Project.Ignores(path) || path == j.lockPath()
			}), true
		}
	}
	return j.sourceFiles(folder), false
}

func (nix) inputs(ctx context.Context, j *job) (inputs []string, err error) {
	folder := j.path(j.Definition.Flake)
	if file := filepath.Join(folder, "flake.nix"); !j.Project.Exists(file) {
		return nil, fmt.Errorf("there is no %s", j.shown(file))
	}
	files, tracked := flakeFiles(ctx, j)
	if !tracked {
		return []string{folder}, nil
	}
	for _, file := range files {
		inputs = append(inputs, filepath.Join(folder, file))
	}
	return inputs, nil
}

// copyFlake returns a reference to a copy. Given the folder itself, Nix would take the cache and the evidence into its store.
func copyFlake(ctx context.Context, j *job) (string, error) {
	files, _ := flakeFiles(ctx, j)
	from, to := j.path(j.Definition.Flake), filepath.Join(j.folder, "flake")
	for _, file := range files {
		source, target := filepath.Join(from, file), filepath.Join(to, file)
		info, err := os.Stat(source)
		if err != nil {
			continue // Git lists what was deleted too.
		}
		if err = os.MkdirAll(filepath.Dir(target), 0o777); err == nil && info.IsDir() {
			err = os.CopyFS(target, os.DirFS(source))
		} else if err == nil {
			err = copyFile(source, target, info.Mode().Perm())
		}
		if err != nil {
			return "", err
		}
	}
	return "path:./flake", nil // Versions of Nix disagree on how to spell a space in an absolute path.
}

func (nix) install(ctx context.Context, j *job) (*installation, error) {
	tool, err := j.tool("nix", j.folder, "")
	if err != nil {
		return nil, err
	}
	tool.variables["NIX_CONFIG"] += "\nextra-experimental-features = nix-command flakes"
	flake, err := copyFlake(ctx, j)
	if err != nil {
		return nil, err
	}
	lock := filepath.Join(j.path(j.Definition.Flake), "flake.lock")
	var built []struct{ Outputs map[string]string }
	// The link is a root for Nix's collector, for as long as the cache keeps this folder.
	err = tool.ask(ctx, &built, "build", "--json", "--no-update-lock-file", "--out-link", "result", flake+strings.TrimPrefix(j.Definition.Installable, "."))
	if said(err, "requires lock file changes") {
		return nil, fmt.Errorf("%s %w flake.nix; run `nix flake lock`", j.shown(lock), ErrMismatch)
	} else if err != nil {
		return nil, err
	}
	var outputs []string
	for _, derivation := range built {
		outputs = append(outputs, slices.Sorted(maps.Values(derivation.Outputs))...)
	}
	if len(outputs) == 0 {
		return nil, fmt.Errorf("%s is not a package", j.Definition.Installable)
	}
	if _, _, err := tool.run(ctx, slices.Concat([]string{"store", "verify", "--no-trust", "--recursive"}, outputs)...); said(err, "was modified") {
		return nil, fmt.Errorf("the Nix store %w what was built, which `nix store repair` mends: %w", ErrMismatch, err)
	} else if err != nil {
		return nil, err
	}
	made := newInstallation(j.source(lock))
	root, err := storeRoot(ctx, j, tool, outputs[0], made)
	if err != nil {
		return nil, err
	}
	for _, output := range outputs {
		made.Bin = append(made.Bin, filepath.Join(output, "bin"))
		made.Contents["output "+filepath.Base(output)] = "on PATH"
	}
	made.Alone, made.Variables["PYTHONDONTWRITEBYTECODE"] = true, "1" // Root could write into the store.
	made.Python = nixProgram(made, "python", root, outputs, cmp.Or(j.Definition.Python, "python3"))
	made.Rscript = nixProgram(made, "rscript", root, outputs, cmp.Or(j.Definition.Rscript, "Rscript"))
	return made, addClosure(ctx, tool, root, outputs, made)
}

// storeRoot returns the folder in which the store's paths really lie. Without
// root, Nix keeps a store in a folder of the user's, whose programs run only
// where that is mounted at /nix.
func storeRoot(ctx context.Context, j *job, nix *tool, output string, made *installation) (string, error) {
	var settings struct{ Store struct{ Value string } }
	if err := nix.ask(ctx, &settings, "show-config", "--json"); err != nil {
		return "", err
	}
	root := settings.Store.Value
	if location, err := url.Parse(root); err == nil && location.Query().Has("root") {
		root = location.Query().Get("root")
	}
	if !filepath.IsAbs(root) && isMissing(output) {
		root = filepath.Join(cmp.Or(j.Host["XDG_DATA_HOME"], filepath.Join(j.Host["HOME"], ".local/share")), "nix/root")
	}
	switch {
	case !filepath.IsAbs(root) || root == "/":
		return "/", nil
	case isMissing(filepath.Join(root, output)):
		return "", fmt.Errorf("%s is not on this machine; use a local store", output)
	}
	bwrap, err := j.tool("bwrap", "", "")
	if err != nil {
		return "", fmt.Errorf("a store outside /nix needs bubblewrap: %w", err)
	}
	made.Runner, made.Store = bwrap.path, filepath.Join(root, "nix")
	made.Borrowed = append(made.Borrowed, bwrap.path)
	return root, nil
}

// nixProgram finds a name in the outputs' bin folders, or a path in the outputs.
func nixProgram(made *installation, key, root string, outputs []string, program string) string {
	for _, output := range outputs {
		if path := inside(output, program); !isMissing(filepath.Join(root, path)) {
			made.Contents[key] = inside(filepath.Base(output), program)
			return path
		}
	}
	return inside(outputs[0], program)
}

type storePath struct{ Path, NarHash string }

func addClosure(ctx context.Context, nix *tool, root string, outputs []string, made *installation) error {
	var answer json.RawMessage
	if err := nix.ask(ctx, &answer, slices.Concat([]string{"path-info", "--json", "--recursive"}, outputs)...); err != nil {
		return err
	}
	// Nix 2.19 changed the list into a mapping by path.
	var list []storePath
	closure := map[string]storePath{}
	if json.Unmarshal(answer, &list) != nil {
		if err := json.Unmarshal(answer, &closure); err != nil {
			return fmt.Errorf("reading the output of `nix path-info`: %w", err)
		}
	}
	for _, item := range list {
		closure[item.Path] = item
	}
	for _, path := range slices.Sorted(maps.Keys(closure)) {
		name, real := filepath.Base(path), filepath.Join(root, path)
		made.Contents["package "+name] = describe(graph.Sum([]byte(closure[path].NarHash)))
		made.Roots = append(made.Roots, real)
		_, made.owners[real], _ = strings.Cut(name, "-")
	}
	return nil
}

func (nix) enter(j *job, found *installation) []string {
	command := []string{found.Runner, "--ro-bind", found.Store, "/nix", "--dev-bind", "/dev", "/dev", "--bind", "/proc", "/proc"}
	for folder := range strings.FieldsSeq("/usr /bin /lib /lib64 /etc /sys") {
		command = append(command, "--ro-bind-try", folder, folder)
	}
	for _, folder := range j.sharedFolders() {
		command = append(command, "--bind", folder, folder)
	}
	return append(command, "--")
}
