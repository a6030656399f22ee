package slurm

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"metewand/exec/build"
	"metewand/rules/diag"
)

// rehearse returns the scripts of the first round, and of the probes before it.
func (d *driver) rehearse(ctx context.Context, c *build.Coordinator) (scripts []Script, err error) {
	d.coordinator = c
	if d.site, err = askSite(ctx); err != nil {
		d.say(diag.Warning, "slurm_unavailable", err.Error(), "the scripts assume Slurm's default limits")
	}
	if len(d.exchange.roundsOf(d.owner)) > 0 {
		d.say(diag.Note, "slurm_collecting", "an earlier build left jobs, which a build collects first; their work still counts as missing here", "")
	}
	probes, err := d.recallPlatforms()
	if err = errors.Join(err, d.assumePlatforms(ctx)); err != nil {
		return nil, err
	}
	demand, err := c.Review(ctx, d.conditions, true)
	if err != nil {
		return nil, err
	}
	chores, blocks := pack(demand, d.longest)
	for _, arrays := range [][]array{d.layOut("PROBE", probes), d.layOut("ROUND", chores, blocks)} {
		var jobs []string
		for _, a := range arrays {
			words := append([]string{"sbatch"}, d.arguments(a, jobs)...)
			for i := range words {
				words[i] = quote(words[i])
			}
			scripts = append(scripts, Script{a.Count, strings.Join(words, " "), d.script(a, roundDir(filepath.Join(d.exchange.rounds(), "ROUND")))})
			jobs = append(jobs, fmt.Sprintf("JOB%d", len(scripts)))
		}
	}
	return scripts, nil
}
