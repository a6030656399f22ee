package python

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"metewand/exec/source"
	"metewand/rules/record"
	"metewand/sdk/protocol"
)

// The kinds of use that only Python has.
const (
	PackageUse = "package"      // see [Interpreter.Package]
	DataUse    = "package data" // see [Interpreter.Data]
	// DistributionUse is metadata that was asked for by name: see [Interpreter.Distribution].
	DistributionUse = "distribution"
)

// Attribute turns the observations that concern the environment into uses, which
// hold no paths and as yet no digests. It returns the other observations too.
func (in *Interpreter) Attribute(ctx context.Context, code *Code, observations []protocol.Observation) (
	uses []record.Use, rest []protocol.Observation, err error,
) {
	a := attribution{in: in, homes: map[string]string{}, members: map[string]map[string]bool{}, data: map[string]bool{}}
	for _, seen := range observations {
		if seen.Kind == "import" {
			if err := a.imported(ctx, seen.Name, code.provides(seen.Name)); err != nil {
				return nil, nil, err
			}
		}
	}
	for _, seen := range observations {
		if seen.Kind == DistributionUse {
			uses = append(uses, record.Use{Kind: DistributionUse, Name: seen.Name})
		} else if seen.Kind != "import" && (!filepath.IsAbs(seen.Path) || !a.place(seen)) {
			rest = append(rest, seen)
		}
	}
	if slices.Contains(observations, protocol.Observation{Kind: "child"}) || slices.Contains(observations, protocol.Unreported) {
		if err := a.unwatched(ctx, code); err != nil {
			return nil, nil, err
		}
	}
	for name, members := range a.members {
		uses = append(uses, record.Use{Kind: PackageUse, Name: name, Members: slices.Sorted(maps.Keys(members))})
	}
	for name := range a.data {
		uses = append(uses, record.Use{Kind: DataUse, Name: name})
	}
	return uses, rest, nil
}

type attribution struct {
	in      *Interpreter
	homes   map[string]string // the top-level name of each package's folder and module's file
	members map[string]map[string]bool
	data    map[string]bool
}

// imported notes where a name leads. One that the snapshot provides counts only if a file of its namesake is loaded.
func (a *attribution) imported(ctx context.Context, name string, inSnapshot bool) error {
	if name == sdkPackage || slices.Contains(a.in.BuiltIn, name) || a.in.environment.Enter != nil {
		return nil
	}
	at, err := a.in.locate(ctx, a.in.project.View, name)
	if err != nil || at.File != "" && (a.in.isStandard(at.File) || a.in.environment.Pins(at.File)) {
		return err
	}
	for _, home := range append(at.Folders, at.File) {
		if home == "" || home == at.File && len(at.Folders) > 0 {
			continue
		}
		a.homes[home] = name
		if resolved, err := filepath.EvalSymlinks(home); err == nil {
			a.homes[resolved] = name // The memory map gives libraries by their real paths.
		}
	}
	if !inSnapshot {
		a.add(name, ".")
	}
	return nil
}

// unwatched covers another interpreter, and a worker that died before its report: either
// may have loaded any part of the packages that the worker loaded or that its code names.
func (a *attribution) unwatched(ctx context.Context, code *Code) error {
	for _, name := range code.Outside {
		if err := a.imported(ctx, name, false); err != nil {
			return err
		}
	}
	for name := range a.members {
		a.add(name, Everything)
	}
	return nil
}

func (a *attribution) add(name, member string) {
	if a.members[name] == nil {
		a.members[name] = map[string]bool{}
	}
	if member != "." {
		a.members[name][member] = true
	}
}

// place reports whether an observation of an absolute path is the environment's, and files it if so.
func (a *attribution) place(seen protocol.Observation) bool {
	if a.in.isStandard(seen.Path) || strings.HasPrefix(filepath.Base(seen.Path), "libpython") {
		return true
	}
	suffix := map[string]string{"folder": listedSuffix, "module": missedSuffix, "written": writtenSuffix}[seen.Kind]
	for home := seen.Path; home != "/"; home = filepath.Dir(home) {
		if name, found := a.homes[home]; found {
			member, _ := source.Within(home, seen.Path)
			a.add(name, member+suffix)
			return true
		}
	}
	if _, inProject := source.Within(a.in.project.Root, seen.Path); a.in.environment.Pins(seen.Path) && !inProject {
		return true
	}
	if relative, found := a.onPath(seen.Path); found {
		if relative != "." && (suffix == "" || suffix == listedSuffix) && !isInstallersRecord(relative) && !a.in.environment.Pins(seen.Path) {
			a.data[relative+suffix] = true
		}
		return relative != "." || seen.Kind != "file" // An entry that was read is an archive of modules.
	}
	// The rest of a virtual environment is not the project's, wherever that lies.
	return seen.Kind != "library" && slices.ContainsFunc(a.in.Prefixes, func(prefix string) bool {
		_, inside := source.Within(prefix, seen.Path)
		_, holdsProject := source.Within(prefix, a.in.project.Root)
		return inside && !holdsProject
	})
}

// onPath returns a path relative to the closest entry of the import path. The
// project's files stay its own where the entry is the project's folder or one above.
func (a *attribution) onPath(file string) (relative string, found bool) {
	_, inProject := source.Within(a.in.project.Root, file)
	for _, entry := range a.in.Path {
		if _, holdsProject := source.Within(entry, a.in.project.Root); !filepath.IsAbs(entry) || holdsProject && inProject {
			continue
		}
		rest, inside := source.Within(entry, file)
		if !inside {
			if resolved, err := filepath.EvalSymlinks(entry); err == nil {
				rest, inside = source.Within(resolved, file)
			}
		}
		if inside && (!found || len(rest) < len(relative)) {
			relative, found = rest, true
		}
	}
	return relative, found
}
