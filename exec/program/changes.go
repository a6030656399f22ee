package program

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"metewand/exec/source"
	"metewand/rules/record"
)

// Changes says how the present differs from a footprint, as in "scikit-learn
// 1.5.0 → 1.6.1". It is empty if the footprint holds.
func (p *Program) Changes(ctx context.Context, footprint record.Footprint) []string {
	return p.changes(ctx, p.project.View, footprint, false)
}

// Recheck looks at the disk afresh before results are committed. It is empty if
// nothing that a footprint names, and no tool, has been touched since the program was launched.
func (p *Program) Recheck(ctx context.Context, footprint record.Footprint) []string {
	view := source.NewView(p.resolver.cache)
	changes := p.changes(ctx, view, footprint, true)
	for _, tool := range slices.Concat(p.tools, p.interpreters) {
		if view.Stamp(tool) != p.project.Stamp(tool) {
			changes = append(changes, filepath.Base(tool)+" changed")
		}
	}
	return changes
}

func (p *Program) changes(ctx context.Context, view *source.View, footprint record.Footprint, sinceLaunch bool) []string {
	states, err := p.states(ctx, view, footprint)
	if err != nil {
		return []string{"what it loaded cannot be checked: " + err.Error()}
	}
	var changes []string
	for i, use := range footprint {
		// An edit that was undone again shows only in the file's change time.
		if states[i].Digest == use.Digest && (!sinceLaunch || !p.changedWhileRunning(states[i])) {
			continue
		}
		if change := describe(use, states[i]); !slices.Contains(changes, change) {
			changes = append(changes, change)
		}
	}
	return changes
}

func describe(use record.Use, now source.State) string {
	name := cmp.Or(now.Title, use.Name)
	switch unlisted := strings.HasPrefix(use.Kind, "unlisted"); {
	case use.Digest.IsZero() && use.Kind == unlistedMatchUse:
		return name + " now matches a file that is not in sources"
	case use.Digest.IsZero() && unlisted:
		return name + " is now in the project"
	case use.Digest.IsZero():
		return strings.TrimSpace(name+" "+now.Version) + " is now installed"
	case now.Digest.IsZero():
		return name + " is gone"
	case use.Version != "" && now.Version != "" && use.Version != now.Version:
		return fmt.Sprintf("%s %s → %s", name, use.Version, now.Version)
	default:
		return name + " changed"
	}
}
