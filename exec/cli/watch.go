package cli

import (
	"errors"
	"slices"

	"metewand/exec/watch"
	"metewand/rules/diag"
	"metewand/rules/spell"
)

// watch builds until it is interrupted. Between builds it holds neither store.
func (c *buildCommand) watch(s *session, p project) error {
	if c.DryRun {
		return refusal("bad_usage", "--watch cannot be used with --dry-run", "")
	}
	if !exists(p.manifestPath()) {
		return s.noManifest(p)
	}
	ctx := s.interruptible()
	scope := watch.Scope{Root: p.root, Inputs: []string{p.manifestPath()}, Ignored: []string{p.outputDir, p.cacheDir}}
	for {
		mark := scope.Mark()
		inputs, err := c.once(s, p)
		if ctx.Err() != nil {
			return err
		}
		if err == nil || errors.Is(err, errFailed) {
			c.Retry, c.Remeasure, c.CancelRemeasure = false, false, false // they were asked for once, not at every save
		}
		s.conclude(err)
		var problems diag.List
		scope.Arrivals = errors.As(err, &problems)
		for _, problem := range problems {
			if problem.File != "" {
				inputs = append(inputs, absolute(problem.File))
			}
		}
		// A build that stops early knows few inputs, so those of earlier builds stay.
		scope.Inputs = slices.Compact(slices.Sorted(slices.Values(append(inputs, scope.Inputs...))))
		s.announce("Watching for changes. Ctrl-C ends it.")
		changed, err := scope.Wait(ctx, mark)
		if err != nil {
			return err
		}
		s.reported = false
		what := displayPath(changed[0])
		if len(changed) > 1 {
			what += " and " + spell.Count(len(changed)-1, "other file")
		}
		s.announce(what + " changed.")
	}
}
