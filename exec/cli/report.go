package cli

import (
	"cmp"
	"io"
	"path/filepath"

	"metewand/exec/cli/render"
	"metewand/exec/evidence"
	"metewand/exec/report"
	"metewand/rules/diag"
	"metewand/rules/record"
	"metewand/rules/spell"
)

type reportCommand struct {
	experimentTargets `embed:""`

	Destination string   `path:"" placeholder:"FILE" help:"Write to FILE, or with - to standard output. Default: report.html, in the evidence's folder."`
	Minimize    []string `placeholder:"METRIC" help:"Rank the methods by a metric of which less is better."`
	Maximize    []string `placeholder:"METRIC" help:"Rank the methods by a metric of which more is better."`
}

type pageReport struct {
	envelope
	Destination string `json:"destination,omitempty"`
	Rows        int    `json:"rows"`
	Figures     int    `json:"figures"`
	Bytes       int    `json:"bytes"`
}

func (c *reportCommand) Run(s *session) error {
	p := s.project()
	if err := p.checkDestination(c.Destination); err != nil {
		return err
	}
	store, err := p.readEvidence()
	if err != nil {
		return err
	}
	defer store.Close()
	if c.Destination == "-" {
		page, err := c.make(s, store)
		if err == nil {
			s.reported = true
			_, err = io.WriteString(s.out, page.HTML)
		}
		return err
	}
	s.interruptible()
	page, err := c.make(s, store)
	if err != nil {
		return err
	}
	destination := cmp.Or(c.Destination, displayPath(filepath.Join(p.outputDir, "report.html")))
	err = store.Deliver(destination, func(file io.Writer) error {
		_, err := io.WriteString(file, page.HTML)
		return err
	})
	if err != nil {
		return err
	}
	if page.Rows == 0 {
		s.remark(diag.Warning, "no_results", "there are no results to report yet", "run `metewand build` first")
	}
	r := &pageReport{Destination: destination, Rows: page.Rows, Figures: page.Figures, Bytes: len(page.HTML)}
	return s.finish(r, nil, func(out *render.Printer) {
		out.Linef("Wrote %s: %s from %s, %s.", r.Destination, spell.Count(r.Figures, "figure"), spell.Count(r.Rows, "row"), render.Bytes(int64(r.Bytes)))
	})
}

func (c *reportCommand) make(s *session, store *evidence.Store) (*report.Report, error) {
	names, err := c.names(store)
	if err != nil {
		return nil, err
	}
	status, err := store.Status(names...)
	if err != nil {
		return nil, err
	}
	pending := map[string]int{}
	for _, experiment := range status.Experiments {
		pending[experiment.Name] = experiment.Slots.Pending
	}
	rows := func(yield func(*record.Row, error) bool) {
		for entry, err := range store.Rows(evidence.Query{Imported: true}) { // all of them, since they settle the colours
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(&entry.Row, nil) {
				return
			}
		}
	}
	return report.New(s.ctx, rows, report.Options{Experiments: names, Minimize: c.Minimize, Maximize: c.Maximize, Pending: pending})
}
