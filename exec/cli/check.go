package cli

import (
	"metewand/exec/build"
	"metewand/exec/cli/render"
	"metewand/rules/spell"
)

type checkCommand struct {
	Workers bool `help:"Also load every worker, and run the reference cases."`
}

type checkReport struct {
	envelope
	Benchmark   string `json:"benchmark"`
	Experiments int    `json:"experiments"`
	Slots       total  `json:"slots"`
	// ReferenceCases counts those that passed, with --workers.
	ReferenceCases *int `json:"reference_cases,omitempty"`
}

// A total counts slots whose states are not known.
type total struct {
	Total int `json:"total"`
}

func (c *checkCommand) Run(s *session) error {
	p := s.project()
	m, selection, err := selector{}.resolve(s, p)
	if err != nil {
		return err
	}
	r := &checkReport{Benchmark: m.Name, Experiments: len(m.Experiments), Slots: total{selection.SlotCount()}}
	if c.Workers {
		if err = p.checkStores(); err != nil {
			return err
		}
		var result *build.Result
		result, err = s.drive(p, build.CheckWorkers, p.options(m, selection))
		r.ReferenceCases = &result.ReferenceCases
	}
	return s.finish(r, err, func(out *render.Printer) {
		if !r.OK {
			return
		}
		out.Linef("%s is valid: %s, %s.", displayPath(p.manifestPath()), spell.Count(r.Experiments, "experiment"), spell.Count(r.Slots.Total, "slot"))
		if r.ReferenceCases != nil {
			out.Linef("Every worker loads, and %s passed.", spell.Count(*r.ReferenceCases, "reference case"))
		}
	})
}
