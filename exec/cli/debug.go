package cli

import (
	"errors"
	"fmt"
	"io"

	"metewand/graph"
	"metewand/graph/canon"
	"metewand/rules/diag"
	"metewand/rules/seed"
)

type debugCommand struct {
	Canonical canonicalCommand `cmd:"" help:"Turn JSON on standard input into its canonical bytes."`
	Seed      seedCommand      `cmd:"" help:"Derive a seed from its fields, given as JSON on standard input."`
}

type canonicalCommand struct{}

func (*canonicalCommand) Run(s *session) error {
	value, err := s.readValue()
	if err != nil {
		return err
	}
	text, err := canon.Encode(value)
	if err == nil {
		_, err = s.out.Write(text)
	}
	return err
}

type seedCommand struct {
	Role seed.Role `arg:"" enum:"dataset,implementation,scheduling" help:"dataset, implementation or scheduling."`
}

type derivedSeed struct {
	CanonicalFields string       `json:"canonical_fields"`
	Digest          graph.Digest `json:"digest"`
	Value           uint64       `json:"value"`
}

func (c *seedCommand) Run(s *session) error {
	value, err := s.readValue()
	if err != nil {
		return err
	}
	fields, err := seed.ReadFields(c.Role, value)
	if err != nil {
		return diag.Errorf("bad_seed_fields", "%v", err)
	}
	derived := seed.Derive(c.Role, fields)
	return s.writeJSON(derivedSeed{string(fields), derived.Digest, derived.Value()})
}

func (s *session) readValue() (any, error) {
	const limit = 8 << 20 // that of a manifest, which is where such values come from
	text, err := io.ReadAll(io.LimitReader(s.stdin, limit+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read standard input: %w", err)
	}
	if len(text) > limit {
		return nil, diag.Errorf("too_large", "standard input is longer than the limit of 8 MiB")
	}
	value, err := canon.Parse(text)
	var fault *canon.Error
	if errors.As(err, &fault) {
		at := diag.Position{File: "<stdin>", Line: fault.Line, Column: fault.Column}
		return nil, diag.List{{Severity: diag.Error, Code: "bad_value", Message: fault.Reason, Position: at}}
	}
	return value, err
}
