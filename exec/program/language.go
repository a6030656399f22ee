package program

import (
	"context"
	"fmt"

	"metewand/exec/environment"
	"metewand/exec/source"
	"metewand/exec/worker"
	"metewand/rules/manifest"
	"metewand/rules/record"
	"metewand/sdk/protocol"
)

// A language is what one program needs that depends on what it is written in.
type language interface {
	// launch fills in how to start: Argv, and any Tracking, Callbacks and Mounts.
	launch(ctx context.Context, launch *worker.Program) error
	// attribute turns the observations that are its own into uses without digests,
	// and returns the others, whose kinds are those in footprint.go.
	attribute(ctx context.Context, observations []protocol.Observation) (uses []record.Use, rest []protocol.Observation, err error)
	// state looks at what a use of its own kinds names. For any other kind it is zero.
	state(ctx context.Context, view *source.View, use record.Use) (source.State, error)
	// moduleFiles returns the project's files that an import of a path without its suffix would load.
	moduleFiles(stem string) []string
	loader() environment.Loader
}

// openLanguage adds a program's code and interpreter to it. Listed are the files that its sources name.
func (p *Program) openLanguage(ctx context.Context, listed []string) (language, error) {
	switch p.worker.Language {
	case manifest.Python:
		return openPython(ctx, p, listed)
	case manifest.R:
		return openR(ctx, p, listed)
	case manifest.Native, manifest.Command:
		return openNative(ctx, p, listed)
	default:
		return nil, fmt.Errorf("workers written in %q cannot be run", p.worker.Language)
	}
}
