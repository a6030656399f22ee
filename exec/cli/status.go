package cli

import (
	"errors"

	"metewand/exec/cli/render"
	"metewand/exec/evidence"
	"metewand/rules/diag"
	"metewand/rules/summary"
)

type statusCommand struct {
	experimentTargets `embed:""`
	All               bool `help:"Show every line of a long table."`
}

type statusReport struct {
	envelope
	standing
}

func (c *statusCommand) Run(s *session) error {
	p := s.project()
	status, err := c.read(p)
	if errors.Is(err, evidence.ErrNoEvidence) {
		s.remarks = p.noEvidence(diag.Note)
		status, err = &summary.Status{}, nil
	}
	if err != nil {
		return err
	}
	s.remarks = append(s.remarks, status.Warnings()...)
	r := &statusReport{standing: p.newStanding(status.Slots, status.Actions, status.Experiments)}
	return s.finish(r, nil, func(out *render.Printer) {
		if r.show(out, c.All); len(r.Experiments) != 1 {
			out.Slots(r.Slots)
		}
	})
}

func (c *statusCommand) read(p project) (*summary.Status, error) {
	store, err := evidence.Read(p.outputDir)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	names, err := c.names(store)
	if err != nil {
		return nil, err
	}
	return store.Status(names...)
}
