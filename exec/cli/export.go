package cli

import (
	"errors"
	"io"

	"metewand/exec/cli/render"
	"metewand/exec/evidence"
	"metewand/exec/export"
	"metewand/rules/diag"
	"metewand/rules/record"
	"metewand/rules/spell"
)

type exportCommand struct {
	experimentTargets `embed:""`

	Format          *export.Format `enum:"jsonl,csv,parquet" placeholder:"FORMAT" help:"jsonl, csv or parquet. Default: by the destination's extension, or else jsonl."`
	Destination     string         `path:"" placeholder:"FILE" help:"Write to FILE, not to standard output."`
	History         bool           `help:"Add the rows that edits and --remeasure have superseded, and imported ones."`
	RequireComplete bool           `help:"Write nothing, and exit with 1, if a slot is pending or failed."`
	Results         string         `path:"" placeholder:"DIR" help:"Also write each result to DIR/<measurement_id>/."`
}

type exportReport struct {
	envelope
	Counts      *export.Counts `json:"counts,omitempty"`
	Destination string         `json:"destination,omitempty"`
	// Rows is streamed, where --output json is given with no format and no destination.
	Rows []record.Row `json:"rows,omitzero"`
}

func (c *exportCommand) Run(s *session) error {
	options := export.Options{Query: evidence.Query{History: c.History}, RequireComplete: c.RequireComplete, Results: c.Results}
	if c.Format != nil {
		options.Format = *c.Format
	}
	if c.Destination != "-" {
		options.Destination = c.Destination
	}
	if options.Destination == "" && options.Format == export.Parquet && s.out.Terminal() {
		return refusal("bad_usage", "Parquet is not for a terminal", "name a file with --destination")
	}
	p := s.project()
	if err := p.checkDestination(options.Destination); err != nil {
		return err
	}
	store, err := evidence.Read(p.outputDir)
	if errors.Is(err, evidence.ErrNoEvidence) {
		return c.nothing(s, p, options)
	} else if err != nil {
		return err
	}
	defer store.Close()
	if options.Query.Experiments, err = c.names(store); err != nil {
		return err
	}
	if err = writeRows(s, store, options); errors.Is(err, export.ErrIncomplete) {
		s.remark(diag.Error, "incomplete", err.Error(), "`metewand status` shows what is missing")
		return errFailed
	}
	return err
}

// nothing answers where nothing was built. A stream of no rows is the truth; a file of none would pass for an export.
func (c *exportCommand) nothing(s *session, p project, options export.Options) error {
	switch {
	case c.RequireComplete:
		s.remarks = p.noEvidence(diag.Error)
		return errFailed
	case options.Destination != "" || options.Format == export.Parquet:
		return p.noEvidence(diag.Error)
	}
	if s.remarks = p.noEvidence(diag.Warning); wrapsRows(s, options) {
		return s.finish(&exportReport{Rows: []record.Row{}}, nil, nil)
	}
	return nil
}

func wrapsRows(s *session, options export.Options) bool {
	return s.Output == jsonOutput && options.Format == "" && options.Destination == ""
}

func writeRows(s *session, store *evidence.Store, options export.Options) error {
	ctx := s.ctx // blocked on a full pipe, an export must still end at a signal
	if options.Destination != "" {
		ctx = s.interruptible()
	}
	if wrapsRows(s, options) {
		counts, err := export.Write(ctx, store, io.Discard, options)
		if err != nil {
			return err
		}
		return s.finishStreaming(&exportReport{Counts: &counts, Rows: []record.Row{}}, func(next func()) error {
			return streamRows(s, store, options.Query, next)
		})
	}
	counts, err := export.Write(ctx, store, s.out, options)
	if options.Destination == "" {
		s.reported = !errors.Is(err, export.ErrIncomplete)
		return err
	}
	if err != nil {
		return err
	}
	return s.finish(&exportReport{Counts: &counts, Destination: options.Destination}, nil, func(out *render.Printer) {
		out.Linef("Wrote %s to %s.", spell.Count(counts.Rows, "row"), options.Destination)
		if options.Results != "" {
			out.Linef("Wrote %s to %s.", spell.Count(counts.Results, "result"), options.Results)
		}
	})
}

func streamRows(s *session, store *evidence.Store, query evidence.Query, next func()) error {
	for entry, err := range store.Rows(query) {
		if err != nil {
			return err
		}
		next()
		if err := s.writeItem(entry.Row); err != nil {
			return err
		}
	}
	return nil
}
