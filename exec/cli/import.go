package cli

import (
	"errors"
	"fmt"
	"os"

	"metewand/exec/cli/render"
	"metewand/exec/evidence"
	"metewand/rules/spell"
)

type importCommand struct {
	File string `arg:"" help:"A file that archive wrote."`
}

func (c *importCommand) Run(s *session) error {
	if _, err := os.Stat(c.File); err != nil { // before an evidence folder is made for it
		return refusal("bad_usage", fmt.Sprintf("cannot import %s: %v", c.File, errors.Unwrap(err)), "")
	}
	r := &shipmentReport{File: c.File}
	err := s.withTurn(s.project(), func(turn *evidence.Turn) (err error) {
		r.Shipment, err = turn.Import(s.interruptible(), c.File)
		return err
	})
	if err != nil {
		return err
	}
	return s.finish(r, nil, func(out *render.Printer) {
		out.Linef("Added %s and %s from %s, and filled %s.", spell.Count(r.Attempts, "attempt"),
			spell.Count(r.Artifacts, "artifact"), r.File, spell.Count(r.Filled, "slot"))
	})
}
