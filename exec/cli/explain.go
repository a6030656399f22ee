package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"metewand/exec/cli/render"
	"metewand/rules/record"
)

type explainCommand struct {
	selector    `embed:""`
	lookupFlags `embed:""`
}

// An explainReport has a forecast for targets, or a lineage for an identity.
type explainReport struct {
	envelope
	Forecast *record.Forecast `json:"forecast,omitempty"`
	Lineage  *record.Lineage  `json:"lineage,omitempty"`
}

func (*explainCommand) Help() string {
	return "Given an identity in place of targets, such as mw1-attempt-3f2a9c, it shows that record with its lineage and logs."
}

func (c *explainCommand) Run(s *session, parsed *kong.Context) error {
	p := s.project()
	if slices.ContainsFunc(c.Targets, isIdentity) {
		return c.record(s, p, parsed)
	}
	if err := cmp.Or(c.check(parsed), p.checkStores()); err != nil {
		return err
	}
	m, selection, err := c.resolve(s, p)
	if err != nil {
		return err
	}
	options := p.options(m, selection)
	c.addTo(&options, p)
	options.RemoteReadOnly = true
	forecast, _, err := s.forecast(p, options, c.cluster(p, c.selector))
	if err != nil {
		return err
	}
	return s.finish(&explainReport{Forecast: forecast}, nil, func(out *render.Printer) { out.Forecast(forecast) })
}

// isIdentity tells an identity, or the start of one, from a target.
func isIdentity(argument string) bool {
	const longerThanWords = 6 // such as "faded"
	return strings.HasPrefix(argument, "mw1-") || len(argument) >= longerThanWords && strings.Trim(argument, "0123456789abcdef") == ""
}

func (c *explainCommand) record(s *session, p project, parsed *kong.Context) error {
	if len(c.Targets) > 1 || len(c.Where) > 0 {
		return refusal("bad_usage", "an identity is explained alone", "give either one identity, or targets and --where")
	}
	for _, step := range parsed.Path {
		// Defaults from variables and files are meant for forecasts, and pass.
		if step.Flag != nil && !step.Resolved && slices.Contains(parsed.Selected().Flags, step.Flag) {
			return refusal("bad_usage", "--"+step.Flag.Name+" has no effect on a stored record", "leave it out, or give targets in place of the identity")
		}
	}
	store, err := p.readEvidence()
	if err != nil {
		return err
	}
	defer store.Close()
	lineage, err := store.Explain(c.Targets[0])
	if err != nil {
		return err
	}
	return s.finish(&explainReport{Lineage: lineage}, nil, func(out *render.Printer) { out.Lineage(lineage) })
}
