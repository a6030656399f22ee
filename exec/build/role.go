package build

import (
	"context"
	"errors"
	"slices"
	"sync"

	"metewand/exec/program"
	"metewand/exec/worker"
	"metewand/graph"
	"metewand/rules/action"
	"metewand/rules/manifest"
	"metewand/rules/record"
	"metewand/sdk/protocol"
)

// A role is the code that runs one kind of action for one definition.
type role struct {
	part
	name action.Role
	cast *cast
	// program is nil for what the engine does itself, such as decoding a file.
	program *program.Program
	code    action.Code
	// compiler runs the compile step, if there is one, of a role that is not timed.
	compiler *role

	mu         sync.Mutex
	footprints map[*worker.Observed]graph.Digest
	changed    map[graph.Digest][]string
	marks      map[graph.Digest]graph.Digest
	// unchecked holds the footprints of what has run since the last commit.
	unchecked map[graph.Digest]bool
}

func newRole(c *cast, p part, name action.Role, resolved *program.Program) *role {
	r := &role{
		part: p, name: name, cast: c, program: resolved,
		footprints: map[*worker.Observed]graph.Digest{}, changed: map[graph.Digest][]string{},
		marks: map[graph.Digest]graph.Digest{}, unchecked: map[graph.Digest]bool{},
	}
	if resolved != nil {
		if r.code = resolved.Parts; resolved.Compile != nil && p.kind != record.Execute {
			r.adoptCompiler()
		}
	}
	return r
}

// canonical reports whether the role's values come in the canonical encoding, as those of our own SDKs do.
func (r *role) canonical() bool {
	return r.kind == record.Applicable || r.worker.Language == manifest.Python || r.worker.Language == manifest.R
}

func (r *role) launch(ctx context.Context) (*worker.Program, error) { return r.launchWith(ctx, "") }

// launchWith adds the folder of compiled outputs, if there is one.
func (r *role) launchWith(ctx context.Context, compiledDir string) (*worker.Program, error) {
	serves := protocol.ImplementationRole
	switch r.kind {
	case record.Materialize:
		serves = protocol.DatasetRole
	case record.Prepare:
		serves = protocol.PreparationRole
	case record.Evaluate:
		serves = protocol.EvaluatorRole
	default:
	}
	var overlays []string
	if compiledDir != "" {
		overlays = append(overlays, compiledDir)
	}
	launch, err := r.program.Launch(ctx, serves, overlays...)
	if errors.Is(err, program.ErrEdited) {
		return nil, errChanged
	}
	return launch, err
}

// footprint returns the digest of what a worker was seen to load.
func (r *role) footprint(observed *worker.Observed) (graph.Digest, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	digest, known := r.footprints[observed]
	if !known {
		footprint, err := r.program.Footprint(r.cast.lasting, observed)
		if err != nil {
			return digest, err
		}
		digest = r.cast.b.finder.learn(footprint)
		r.footprints[observed], r.changed[digest] = digest, nil
	}
	r.unchecked[digest] = true
	return digest, nil
}

// changes lists what differs today from a stored footprint. It is empty if that holds.
func (r *role) changes(digest graph.Digest) []string {
	if digest.IsZero() {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	changes, known := r.changed[digest]
	if !known {
		changes = []string{"the record of what it loaded is damaged"}
		if footprint, found, err := r.cast.b.finder.footprint(digest); err == nil && found && r.program != nil {
			changes = r.program.Changes(r.cast.lasting, footprint)
		}
		r.changed[digest] = changes
	}
	return changes
}

// changedSinceRun looks at the disk afresh for all that has run since it last did.
func (r *role) changedSinceRun() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer clear(r.unchecked)
	for digest := range r.unchecked {
		if footprint, _, err := r.cast.b.finder.footprint(digest); err != nil || len(r.program.Recheck(r.cast.lasting, footprint)) > 0 {
			return true
		}
	}
	return false
}

// markKind is the kind of the one use in a mark. A mark is a footprint that
// names a role and cites the footprint of its action. Slots and seals list
// marks, since a footprint alone does not say in whose environment to check it.
const markKind = "role"

// appendMark adds the mark of an action's footprint, if it has one, and sees that the evidence gets it.
func (r *role) appendMark(marks []graph.Digest, used *record.Action) []graph.Digest {
	if used.Footprint.IsZero() {
		return marks
	}
	mark := record.Footprint{{Kind: markKind, Name: string(r.name), Digest: used.Footprint}}
	r.mu.Lock()
	digest, known := r.marks[used.Footprint]
	if !known {
		digest = r.cast.b.finder.learn(mark)
		r.marks[used.Footprint] = digest
	}
	r.mu.Unlock()
	if slices.Contains(marks, digest) {
		return marks
	}
	r.cast.b.ledger.addFootprint(digest, mark)
	return append(marks, digest)
}
