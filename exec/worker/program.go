// Package worker starts the processes that run users' code, holds them to an
// execution policy, and measures them from outside.
//
// Each call gives an [Outcome], which is a fact about the user's code, or a Go
// error, which says that the machine failed or the context ended and must not
// be recorded.
package worker

import (
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"metewand/graph"
	"metewand/sdk/protocol"
)

// A Program is everything needed to launch one role's code. It must not change,
// or be copied, after its first use. Programs with equal fields share processes.
type Program struct {
	Role protocol.Role
	// Argv starts the worker. Argv[0] is a path, absolute or within the snapshot,
	// or else a name on the PATH of Env.
	Argv []string
	// Command marks a program that knows nothing of the protocol. Its Argv has placeholders.
	Command bool
	// Entry goes before Argv, to enter a file system of the environment's own. In a sandbox, Binds take its place.
	Entry []string
	// Env is the whole environment, as NAME=value. The pool adds the policy's
	// thread counts and devices, and a private TMPDIR unless one is given.
	Env []string
	// Snapshot is the folder of sources, of which each process gets a private
	// copy to work in. It may be empty. Overlays, such as compiled outputs, are
	// copied over it. One path must always have the same content.
	Snapshot string
	Overlays []string

	Callbacks map[string]protocol.Callback
	Tracking  json.RawMessage // passed on in hello

	// Mounts lists the files and folders that a sandbox must show, read-only,
	// beyond the system's own: the SDK, the interpreter, its packages, the tools.
	// They appear at the same paths.
	Mounts []string
	// Binds maps further paths inside a sandbox to the host's, such as /nix to a private store.
	Binds map[string]string

	once sync.Once
	key  graph.Key
}

// identity is equal for programs that can serve each other's calls.
func (p *Program) identity() graph.Key {
	p.once.Do(func() {
		key := graph.Key{}.With(string(p.Role), p.Snapshot, string(p.Tracking)).
			With(p.Entry...).With(p.Argv...).With(p.Env...).With(p.Overlays...).With(p.Mounts...)
		for _, name := range slices.Sorted(maps.Keys(p.Callbacks)) {
			key = key.With(name, p.Callbacks[name].File, p.Callbacks[name].Symbol)
		}
		for _, inside := range slices.Sorted(maps.Keys(p.Binds)) {
			key = key.With(inside, p.Binds[inside])
		}
		if p.Command {
			key = key.With("command")
		}
		p.key = key
	})
	return p.key
}
