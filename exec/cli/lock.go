package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"metewand/cache/disk"
	"metewand/exec/cli/render"
	"metewand/exec/environment/lockfile"
	"metewand/exec/environment/managed"
	"metewand/exec/program"
	"metewand/rules/diag"
	"metewand/rules/manifest"
	"metewand/rules/record"
	"metewand/rules/spell"
)

type lockCommand struct {
	Check bool `help:"Verify the lock and the installed files, and leave the lock as it is."`
}

type lockReport struct {
	envelope
	// Environments names those that were locked or verified.
	Environments []string `json:"environments"`
	// Changed says that the file was written.
	Changed bool `json:"changed"`
}

func (c *lockCommand) Run(s *session) error {
	p := s.project()
	if err := p.checkStores(); err != nil {
		return err
	}
	m, err := s.load(p)
	if err != nil {
		return err
	}
	path := filepath.Join(p.root, lockfile.Name)
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	old, unusable := lockfile.Parse(text)
	switch {
	case errors.Is(unusable, lockfile.ErrNewer):
		return unusable
	case err != nil:
		unusable = errors.New("there is no " + lockfile.Name)
	}
	r, lockable := &lockReport{Environments: []string{}}, s.lockable(p, m)
	for _, definition := range lockable {
		r.Environments = append(r.Environments, definition.Name)
	}
	outcome := "matches"
	switch {
	case c.Check && unusable != nil:
		s.remark(diag.Error, "not_locked", unusable.Error(), "`metewand lock` writes it")
	case c.Check:
		err = s.withResolver(p, func(ctx context.Context, resolver *program.Resolver) error {
			return s.checkLock(ctx, resolver, lockable, old)
		})
	default:
		err = s.withResolver(p, func(ctx context.Context, resolver *program.Resolver) error {
			fresh, err := makeLock(ctx, resolver, lockable, old)
			if r.Changed = err == nil && (old == nil || !bytes.Equal(fresh.Bytes(), old.Bytes())); r.Changed {
				outcome, err = "now holds", disk.WriteFile(path, fresh.Bytes(), 0o666)
			}
			return err
		})
	}
	if s.remarks.HasErrors() {
		err = errFailed
	} else if err != nil {
		return err
	}
	return s.finish(r, err, func(out *render.Printer) {
		if r.OK {
			out.Linef("%s %s %s.", displayPath(path), outcome, spell.Count(len(lockable), "environment"))
		}
	})
}

// lockable returns the managed environments that any worker uses, and warns of the methods that use none.
func (s *session) lockable(p project, m *manifest.Manifest) []*manifest.Environment {
	var workers []*manifest.Worker
	for _, dataset := range m.Datasets {
		workers = append(workers, dataset.Worker)
	}
	for _, problem := range m.Problems {
		workers = append(workers, problem.Preparation, problem.Evaluator)
	}
	for _, method := range m.Implementations {
		if workers = append(workers, method.Worker); method.Worker.Environment.Kind == manifest.Local {
			s.remarks = append(s.remarks, p.fromHere(diag.List{program.Unlockable(diag.Warning, method.Name, method.Worker)})...)
		}
	}
	return slices.DeleteFunc(slices.Clone(m.Environments), func(e *manifest.Environment) bool {
		return e.Kind == manifest.Local || !slices.ContainsFunc(workers, func(w *manifest.Worker) bool { return w != nil && w.Environment == e })
	})
}

func (s *session) withResolver(p project, work func(context.Context, *program.Resolver) error) error {
	monitor := s.monitor(p)
	tell := func(news diag.Diagnostic) {
		monitor.show(record.Event{Version: record.Version, Type: record.DiagnosticEvent, Diagnostic: &news})
	}
	store, err := s.openCache(p)
	if err == nil {
		resolver := program.NewResolver(program.Options{
			Root: p.root, Cache: store, Ignore: []string{p.outputDir}, Environ: os.Environ(), Locked: true, Report: tell,
		})
		err = errors.Join(work(s.interruptible(), resolver), store.Close())
	}
	return monitor.close(nil, err)
}

// makeLock is given a nil old file where there is none worth keeping.
func makeLock(ctx context.Context, resolver *program.Resolver, lockable []*manifest.Environment, old *lockfile.File) (*lockfile.File, error) {
	fresh := lockfile.New()
	for _, definition := range lockable {
		entry, err := resolver.Describe(ctx, definition)
		if err != nil {
			return nil, err
		}
		if old != nil {
			entry = entry.Keeping(old.Environments[definition.Name])
		}
		fresh.Environments[definition.Name] = entry
	}
	return fresh, nil
}

// checkLock makes a remark of each mismatch.
func (s *session) checkLock(ctx context.Context, resolver *program.Resolver, lockable []*manifest.Environment, file *lockfile.File) error {
	for _, definition := range lockable {
		if err := resolver.Verify(ctx, definition); errors.Is(err, managed.ErrMismatch) {
			s.remark(diag.Error, "not_locked", err.Error(), "")
		} else if err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(file.Environments)) {
		if manifest.Find(lockable, name) == nil {
			s.remark(diag.Error, "not_locked", fmt.Sprintf("%s holds the environment %q, which nothing uses", lockfile.Name, name), "run `metewand lock`")
		}
	}
	return nil
}
