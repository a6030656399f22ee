package slurm

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"metewand/cache/disk"
	"metewand/graph"
	"metewand/rules/diag"
)

// owner starts the names of this user's rounds of one manifest, should others use the same exchange.
func (o Options) owner(root string) string {
	return graph.Key{}.With(root, o.ManifestName, strconv.Itoa(os.Getuid())).String()[:8]
}

// Uncollected reports whether some build of the project in root has left jobs.
func (o Options) Uncollected(root string) bool {
	return len(exchange(o.Dir).roundsOf(o.owner(root))) > 0
}

func (e exchange) roundsOf(owner string) (dirs []roundDir) {
	entries, _ := os.ReadDir(e.rounds()) // writing a round tells of a folder that cannot be used
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), owner+"-") {
			dirs = append(dirs, roundDir(filepath.Join(e.rounds(), entry.Name())))
		}
	}
	return dirs
}

// collectLeftovers follows the rounds of earlier builds to their end.
func (d *driver) collectLeftovers(ctx context.Context) error {
	var rounds []*round
	for _, dir := range d.exchange.roundsOf(d.owner) {
		switch r, err := openRound(dir); {
		case err != nil:
			return err
		case r == nil:
			_ = disk.RemoveAll(string(dir)) // it is in nobody's way
		default:
			rounds = append(rounds, r)
			d.inherit(r)
		}
	}
	if _, err := d.recallPlatforms(); err != nil || len(rounds) == 0 {
		return err
	}
	d.rounds = rounds
	d.say(diag.Note, "slurm_collecting", "collecting the jobs of an earlier build", "")
	return d.follow(ctx, 0, rounds...)
}

// inherit finishes the --remeasure or --retry of a build of the same targets that lost its driver.
func (d *driver) inherit(r *round) {
	_, uncancelled := os.Stat(r.dir.path(cancelledName))
	if uncancelled != nil && slices.Equal(r.Project.Targets, d.project.Targets) && slices.Equal(r.Project.Where, d.project.Where) {
		d.build.Retry, d.build.Remeasure = d.build.Retry || r.Retry, d.build.Remeasure || r.Remeasure && !d.build.CancelRemeasure
		d.coordinator.Repeat(d.build.Retry, d.build.Remeasure)
	}
}

// close removes the rounds, unless the next build has to go on from them.
func (d *driver) close() (err error) {
	if !d.uncommitted && allOver(d.rounds) {
		for _, r := range d.rounds {
			// A file that a task's last moments keep open over NFS goes with the next build.
			if err = errors.Join(err, os.Remove(r.dir.path(briefName))); err == nil {
				_ = disk.RemoveAll(string(r.dir))
			}
		}
	}
	if d.lock != nil {
		err = errors.Join(err, d.lock.Unlock())
	}
	return err
}
