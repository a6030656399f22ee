package cli

import (
	"errors"
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"metewand/cache"
	"metewand/exec/cli/render"
	"metewand/exec/evidence"
	"metewand/exec/slurm"
	"metewand/rules/diag"
	"metewand/rules/record"
	"metewand/rules/spell"
)

type gcCommand struct {
	DryRun  bool      `help:"Say what would be removed, and remove nothing."`
	MaxSize *byteSize `placeholder:"SIZE" help:"Trim the cache, and a cluster's shared folder, each to SIZE, such as 500MB or 2GiB."`
	// The name differs from export's --history, so that no variable or setting meant for that can delete.
	DeleteHistory bool `help:"Also delete superseded attempts from the evidence, for good."`

	exchangeFlag `embed:""`
}

type byteSize int64

func (b *byteSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size > math.MaxInt64 {
		return fmt.Errorf("expected a size such as 500MB or 2GiB, but got %.40q", text)
	}
	*b = byteSize(size)
	return nil
}

type gcReport struct {
	envelope
	DryRun   bool           `json:"dry_run"`
	Cache    cache.GCReport `json:"cache"`
	Evidence record.Sweep   `json:"evidence"`
	// SlurmBytes is what went from the folder that a cluster's nodes share.
	SlurmBytes int64 `json:"slurm_bytes"`
}

func (c *gcCommand) Run(s *session) error {
	p := s.project()
	if err := p.checkStores(); err != nil {
		return err
	}
	r := &gcReport{DryRun: c.DryRun}
	if err := errors.Join(c.trimCache(s, p, &r.Cache), c.sweepEvidence(s, p, &r.Evidence), c.trimExchange(s, p, &r.SlurmBytes)); err != nil {
		return err
	}
	return s.finish(r, nil, func(out *render.Printer) {
		verb := "Removed"
		if r.DryRun {
			verb = "Would remove"
		}
		out.Linef("%s %s from the cache, leaving %s.", verb, render.Bytes(r.Cache.SizeBefore-r.Cache.SizeAfter), render.Bytes(r.Cache.SizeAfter))
		out.Linef("%s %s (%s) and %s from the evidence.", verb, spell.Count(r.Evidence.Files, "unused file"),
			render.Bytes(r.Evidence.Bytes), spell.Count(r.Evidence.Attempts, "superseded attempt"))
		if r.SlurmBytes > 0 {
			out.Linef("%s %s from %s.", verb, render.Bytes(r.SlurmBytes), displayPath(c.exchange(p)))
		}
	})
}

func (c *gcCommand) options() cache.GCOptions {
	return cache.GCOptions{DryRun: c.DryRun, MaxSize: (*int64)(c.MaxSize)}
}

func (c *gcCommand) trimExchange(s *session, p project, removed *int64) (err error) {
	if *removed, err = slurm.Trim(c.exchange(p), c.options()); errors.Is(err, slurm.ErrInUse) {
		s.remark(diag.Warning, "slurm_uncollected", displayPath(c.exchange(p))+" is left as it is: "+err.Error(), "`metewand build --executor slurm` collects them")
		return nil
	}
	return err
}

func (c *gcCommand) trimCache(s *session, p project, into *cache.GCReport) error {
	if !cache.Exists(p.cacheDir) {
		return nil
	}
	store, err := s.openCache(p)
	if err != nil {
		return err
	}
	trimmed, err := store.GC(s.interruptible(), c.options())
	if err == nil {
		*into = *trimmed
	}
	return errors.Join(err, store.Close())
}

func (c *gcCommand) sweepEvidence(s *session, p project, into *record.Sweep) error {
	store, err := evidence.Read(p.outputDir) // a writer would create what is not there
	if errors.Is(err, evidence.ErrNoEvidence) {
		return nil
	}
	if err != nil {
		return err
	}
	options := evidence.SweepOptions{History: c.DeleteHistory}
	if c.DryRun {
		defer store.Close()
		*into, err = store.Garbage(options)
		return err
	}
	if err := store.Close(); err != nil {
		return err
	}
	return s.withTurn(p, func(turn *evidence.Turn) (err error) {
		*into, err = turn.Sweep(options)
		return err
	})
}
