// Package managed provides the environments that uv, pixi, renv, Nix and
// Apptainer make. Those tools resolve and install. This package has them do it
// in the cache, notes what they put there, and checks that against metewand.lock.
package managed

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"metewand/exec/environment"
	"metewand/exec/environment/lockfile"
	"metewand/graph"
	"metewand/rules/diag"
	"metewand/rules/manifest"
)

// An installer drives the tool of one kind.
type installer interface {
	// inputs returns the files and folders from which the environment is made.
	// Some may be missing. A change in any of them has it made anew.
	inputs(ctx context.Context, j *job) ([]string, error)
	// install fills the job's folder, which is empty. It changes no input.
	install(ctx context.Context, j *job) (*installation, error)
}

// A container is an installer whose installations can have a Runner.
type container interface {
	// enter returns the words that go before a command.
	enter(j *job, found *installation) []string
}

var installers = map[manifest.EnvironmentKind]installer{
	manifest.UV: uv{}, manifest.Pixi: pixi{}, manifest.Renv: renv{}, manifest.Nix: nix{}, manifest.Apptainer: apptainer{},
}

// ErrMismatch is wrapped by an error that says an environment is not what a lock file says.
var ErrMismatch = errors.New("does not match")

// Kind opens the environments of every kind but local.
type Kind struct{}

// Open implements [environment.Kind].
func (Kind) Open(ctx context.Context, request environment.Request) (*environment.Environment, error) {
	j, err := newJob(request)
	if err != nil {
		return nil, err
	}
	found, err := j.prepare(ctx, false)
	if err != nil {
		return nil, err
	}
	env, err := j.environment(ctx, found)
	if err != nil {
		return nil, err
	}
	switch err := j.verify(found); {
	case err == nil:
		env.Locked = true
		// The key tells this work from what was done without the guarantee.
		env.Parts = append(env.Parts, graph.Part{Name: "guarantee", Value: "locked"})
	case request.Locked:
		return nil, err
	case j.Project.Exists(j.lockPath()) || len(found.alterations) > 0:
		request.Report(diag.Diagnostic{Severity: diag.Warning, Code: "not_locked", Message: err.Error()})
	}
	if found.Tracked && !env.Locked {
		env.Labels = found.parts()
	} else {
		env.Parts, env.Pinned = append(env.Parts, found.parts()...), found.Roots
		env.Altered = j.guard(ctx, found)
	}
	return env, nil
}

// Describe returns an environment's entry for the lock. Altered files never get
// into it: such an environment is installed again.
func Describe(ctx context.Context, request environment.Request) (lockfile.Entry, error) {
	j, err := newJob(request)
	if err != nil {
		return lockfile.Entry{}, err
	}
	found, err := j.prepare(ctx, true)
	if err != nil {
		return lockfile.Entry{}, err
	}
	return j.entry(found), nil
}

func (j *job) lockPath() string { return j.Project.Abs(lockfile.Name) }

func (j *job) entry(found *prepared) lockfile.Entry {
	return lockfile.Entry{Kind: string(j.Definition.Kind), Source: found.Source, Systems: map[string]lockfile.Contents{lockfile.System: found.Contents}}
}

// verify says why an environment is not the locked one.
func (j *job) verify(found *prepared) error {
	name := j.Definition.Name
	if len(found.alterations) > 0 {
		return fmt.Errorf("the environment %q %w what was installed: %s; delete %s to have it installed again",
			name, ErrMismatch, abridge(found.alterations), j.folder)
	}
	differences := []string{"there is no such file"}
	if j.Project.Exists(j.lockPath()) {
		file, err := lockfile.Parse(j.Project.Read(j.lockPath()))
		if errors.Is(err, lockfile.ErrNewer) {
			return err
		} else if err != nil {
			differences = []string{err.Error()}
		} else {
			differences = file.Differences(name, j.entry(found))
		}
	}
	if len(differences) == 0 {
		return nil
	}
	return fmt.Errorf("the environment %q %w %s: %s; `metewand lock` records it as it is now", name, ErrMismatch, lockfile.Name, abridge(differences))
}

func abridge(reasons []string) string {
	const shown = 8
	if len(reasons) > shown {
		return fmt.Sprintf("%s; and %d more", strings.Join(reasons[:shown], "; "), len(reasons)-shown)
	}
	return strings.Join(reasons, "; ")
}

// environment returns the variables and programs of an installation, and no verdict on it.
func (j *job) environment(ctx context.Context, found *prepared) (*environment.Environment, error) {
	// The user's own packages must not get in, unless the manifest asks for them.
	request := j.Request
	request.Host = maps.Clone(j.Host)
	maps.DeleteFunc(request.Host, func(name, _ string) bool {
		return (strings.HasPrefix(name, "PYTHON") || strings.HasPrefix(name, "R_LIBS")) && !slices.Contains(j.Definition.InheritVariables, name)
	})
	env, err := environment.Local{}.Open(ctx, request)
	if err != nil {
		return nil, err
	}
	env.Python, env.Rscript, env.Mounts, env.Editables = found.Python, found.Rscript, slices.Concat(found.Roots, j.outsideProject(found.Mounts)), found.Editables
	env.Variables["PYTHONNOUSERSITE"] = "1"
	for name, value := range found.Variables {
		if _, declared := j.Definition.Variables[name]; !declared {
			env.Variables[name] = value
		}
	}
	if _, declared := j.Definition.Variables["PATH"]; found.Alone && !declared {
		delete(env.Variables, "PATH")
	}
	if c, encloses := j.installer.(container); encloses && found.Runner != "" {
		entry := c.enter(j, &found.installation)
		env.Enter = func(argv, _ []string) []string { return slices.Concat(entry, argv) }
	}
	if found.Store != "" {
		env.Mounts, env.Binds = nil, map[string]string{}
		for _, path := range found.Roots {
			env.Binds[strings.TrimPrefix(path, filepath.Dir(found.Store))] = path
		}
	}
	env.Variables["PATH"] = strings.Join(slices.Concat(found.Bin, filepath.SplitList(env.Variables["PATH"])), ":")
	env.Parts = append(env.Parts, graph.Part{Name: "environment's kind", Value: string(j.Definition.Kind)})
	return env, nil
}
