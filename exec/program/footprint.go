package program

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"metewand/exec/environment"
	"metewand/exec/source"
	"metewand/exec/worker"
	"metewand/graph"
	"metewand/rules/record"
	"metewand/sdk/protocol"
)

// The kinds of observation that any SDK may send. A path is relative if it is in the working folder.
const (
	sawFile     = "file"     // read, or tried to, outside the working folder
	sawLibrary  = "library"  // a mapped shared library
	sawUnloaded = "unloaded" // a shared library, with its path as the name, that may have failed to load
	sawAbsent   = "absent"   // missed in the working folder; with the name "folder", "entries" or "pattern", perhaps in a listing
	sawModule   = "module"   // a missed import, as a path without its suffix
	sawCode     = "code"     // a source whose tripwire went off; with the name "values", only those
	sawText     = "text"     // a source that was read as text, comments and all
)

// The kinds of use that they lead to.
const (
	libraryUse        = "library"         // by the name under which the loader finds it
	outsideUse        = "file"            // by its absolute path, which the code itself must hold
	projectUse        = "project file"    // read where it is, rather than in the snapshot
	codeUse           = "code"            // all the code in a source; its language knows the digest
	valuesUse         = "values"          // the constants and classes in a source; likewise
	textUse           = "text"            // the bytes of a source
	unlistedUse       = "unlisted file"   // not in the snapshot; the digest says whether the project has it
	unlistedFolderUse = "unlisted folder" // likewise
	unlistedModuleUse = "unlisted module" // likewise
	unlistedMatchUse  = "unlisted match"  // likewise, for what a pattern matches
)

// Footprint returns what a result depends on beyond its key, given what its worker was seen to load.
func (p *Program) Footprint(ctx context.Context, observed *worker.Observed) (record.Footprint, error) {
	return p.footprints.Do(observed, func() (record.Footprint, error) {
		uses, err := p.uses(ctx, observed)
		if err != nil {
			return nil, err
		}
		states, err := p.states(ctx, p.project.View, uses)
		if err != nil {
			return nil, err
		}
		for i, state := range states {
			uses[i].Version, uses[i].Digest = state.Version, state.Digest
			if p.changedWhileRunning(state) {
				// What the worker loaded may not be what was hashed, so this must never hold.
				uses[i].Digest = graph.Sum([]byte("changed during the build"))
			}
		}
		return uses, nil
	})
}

// uses returns a footprint without its digests.
func (p *Program) uses(ctx context.Context, observed *worker.Observed) (record.Footprint, error) {
	uses, rest, err := p.language.attribute(ctx, observed.All())
	if err != nil {
		return nil, err
	}
	for _, seen := range rest {
		uses = append(uses, p.usesOf(seen)...)
	}
	p.mu.Lock()
	uses = append(uses, p.linked...)
	p.mu.Unlock()
	compare := func(a, b record.Use) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) }
	slices.SortStableFunc(uses, compare)
	return slices.CompactFunc(uses, func(a, b record.Use) bool { return compare(a, b) == 0 }), nil
}

func (p *Program) usesOf(seen protocol.Observation) []record.Use {
	if seen.Kind == sawUnloaded {
		return p.missingLibraries(seen.Name)
	}
	if !filepath.IsAbs(seen.Path) {
		return p.snapshotUses(seen)
	}
	relative, inProject := source.Within(p.project.Root, seen.Path)
	switch {
	case p.project.Ignores(seen.Path):
	case seen.Kind == sawLibrary:
		if !environment.IsRuntime(seen.Path) {
			return p.libraryUses(environment.LibraryName(seen.Path), seen.Path)
		}
	case !inProject:
		if seen.Kind == sawFile && !p.environment.Pins(seen.Path) {
			return []record.Use{p.fileUse(seen.Path)}
		}
	case strings.HasPrefix(relative, ".") && strings.Contains(relative, "/"):
		// Where the project is a home folder, libraries keep their settings and caches in it.
	case seen.Kind == sawModule:
		return []record.Use{{Kind: unlistedModuleUse, Name: relative}}
	case seen.Kind == sawFile:
		if _, listed := p.files[relative]; listed {
			return []record.Use{p.fileUse(seen.Path)}
		}
		return []record.Use{{Kind: unlistedUse, Name: relative}}
	}
	return nil
}

func (p *Program) snapshotUses(seen protocol.Observation) []record.Use {
	_, listed := p.files[seen.Path]
	use := record.Use{Name: seen.Path}
	switch {
	case !fs.ValidPath(seen.Path) || p.isOutput(seen.Path):
		return nil
	case seen.Kind == sawCode && seen.Name == "values" && listed:
		use.Kind = valuesUse
	case seen.Kind == sawCode && listed:
		use.Kind = codeUse
	case seen.Kind == sawText && listed:
		use.Kind = textUse
	case seen.Kind == sawModule:
		use.Kind = unlistedModuleUse
	case seen.Kind == sawAbsent && seen.Name == "folder":
		use.Kind = unlistedFolderUse
	case seen.Kind == sawAbsent && seen.Name == "entries":
		if !p.holdsIn(seen.Path) { // The worker made the folder.
			return nil
		}
		use = record.Use{Kind: unlistedMatchUse, Name: seen.Path + "/*"}
	case seen.Kind == sawAbsent && seen.Name == "pattern":
		if strings.Trim(seen.Path, "*/") == "" { // Nobody means the whole project, manifest and all.
			return nil
		}
		use.Kind = unlistedMatchUse
	case seen.Kind == sawAbsent && !listed:
		use.Kind = unlistedUse
	default:
		return nil
	}
	return []record.Use{use}
}

func (p *Program) fileUse(absolute string) record.Use {
	if relative, inProject := source.Within(p.project.Root, absolute); inProject {
		return record.Use{Kind: projectUse, Name: relative}
	}
	return record.Use{Kind: outsideUse, Name: absolute}
}

func (p *Program) states(ctx context.Context, view *source.View, uses record.Footprint) ([]source.State, error) {
	states := make([]source.State, len(uses))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, use := range uses {
		group.Go(func() (err error) {
			states[i], err = p.state(ctx, view, use)
			return err
		})
	}
	return states, group.Wait()
}

func (p *Program) state(ctx context.Context, view *source.View, use record.Use) (source.State, error) {
	switch use.Kind {
	case libraryUse:
		if found, exists := p.language.loader().Find(view, use.Name); exists {
			return view.FileState(found)
		}
		return source.State{}, nil
	case outsideUse:
		return view.FileState(use.Name)
	case projectUse:
		return view.FileState(p.project.Abs(use.Name))
	case textUse:
		return source.State{Digest: p.files[use.Name].Digest}, nil
	case unlistedUse, unlistedFolderUse, unlistedModuleUse, unlistedMatchUse:
		if len(p.omitted(use)) > 0 {
			return source.State{Digest: graph.Sum([]byte("unlisted"))}, nil
		}
		return source.State{}, nil
	default:
		return p.language.state(ctx, view, use)
	}
}

func (p *Program) changedWhileRunning(state source.State) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.launched.IsZero() && state.ChangedSince(p.launched)
}
