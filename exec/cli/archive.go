package cli

import (
	"metewand/exec/cli/render"
	"metewand/rules/record"
	"metewand/rules/spell"
)

type archiveCommand struct {
	File string `arg:"" help:"The file to write, such as results.tar.zst."`
}

// A shipmentReport says what an archive holds, or what an import added.
type shipmentReport struct {
	envelope
	File string `json:"file"`
	record.Shipment
}

func (c *archiveCommand) Run(s *session) error {
	p := s.project()
	if err := p.checkDestination(c.File); err != nil {
		return err
	}
	store, err := p.readEvidence()
	if err != nil {
		return err
	}
	defer store.Close()
	r := &shipmentReport{File: c.File}
	if r.Shipment, err = store.Archive(s.interruptible(), c.File); err != nil {
		return err
	}
	return s.finish(r, nil, func(out *render.Printer) {
		out.Linef("Wrote %s and %s to %s (%s).", spell.Count(r.Attempts, "attempt"), spell.Count(r.Artifacts, "artifact"), r.File, render.Bytes(r.Bytes))
	})
}
