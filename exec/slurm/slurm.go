// Package slurm spreads a build over the nodes of a Slurm cluster.
//
// The submitting host runs a [build.Coordinator]. In each round it packs what is
// missing into tasks, submits them as job arrays, and takes in what they send back
// through a shared folder. What a fault leaves undone is missing in the next round.
package slurm

import (
	"context"
	"errors"

	"metewand/exec/build"
	"metewand/rules/diag"
	"metewand/rules/record"
)

// Options say how to use the cluster. [build.Options.Jobs] is the limit on running tasks.
type Options struct {
	// Dir is the exchange, an absolute path that every node sees.
	Dir string
	// Sbatch holds the user's own options for sbatch.
	Sbatch []string
	// ManifestName, Targets and Where let a task make the same selection.
	ManifestName   string
	Targets, Where []string
	// Detach is asked once the context has ended. If it says so, the jobs are left for the next build.
	Detach func() bool
}

// defaultRunning keeps a large build from filling a cluster unasked.
const defaultRunning = 100

// Build is [build.Run] on the cluster.
func (o Options) Build(ctx context.Context, options build.Options) (*build.Result, error) {
	d, err := newDriver(o, options)
	if err != nil {
		return &build.Result{Actions: record.NewTally()}, err
	}
	result, err := build.Coordinate(ctx, d.build, d.run)
	// Only now that the stores are closed is all that the rounds brought safe.
	return result, errors.Join(err, d.close())
}

// A Script is one call of sbatch.
type Script struct {
	Tasks int `json:"tasks"`
	// Command is spelled for a shell, and takes Text on its standard input.
	Command string `json:"command"`
	Text    string `json:"text"`
}

// Forecast is [build.Forecast] for the cluster. It submits nothing and returns what it would submit first.
func (o Options) Forecast(ctx context.Context, options build.Options) (*record.Forecast, []Script, diag.List, error) {
	d, err := newDriver(o, options)
	if err != nil {
		return nil, nil, nil, err
	}
	var scripts []Script
	forecast, remarks, err := build.Rehearse(ctx, d.build, func(ctx context.Context, c *build.Coordinator) (err error) {
		scripts, err = d.rehearse(ctx, c)
		return err
	})
	return forecast, scripts, remarks, err
}
