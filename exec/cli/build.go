package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/alecthomas/kong"

	"metewand/exec/build"
	"metewand/exec/cli/render"
	"metewand/exec/slurm"
	"metewand/rules/manifest"
	"metewand/rules/plan"
	"metewand/rules/record"
	"metewand/rules/spell"
)

type buildCommand struct {
	selector `embed:""`

	DryRun    bool      `help:"Say what would run and why, and run nothing."`
	Retry     bool      `help:"Repeat the actions that failed."`
	Remeasure bool      `help:"Measure the targets again. The old measurements become history."`
	FailFast  bool      `help:"Stop at the first failure."`
	Watch     bool      `help:"Build again whenever an input is saved."`
	Jobs      jobsCount `short:"j" placeholder:"N" help:"How much untimed work runs at once. Default: one for each core. On a cluster, how many tasks. Default: 100."`

	CancelRemeasure bool `help:"Give up an unfinished --remeasure: the slots that it did not reach keep their old measurements."`

	lookupFlags `embed:""`
	RemoteMode  string `enum:"read-write,read-only" default:"read-write" placeholder:"MODE" help:"read-write, or read-only to upload nothing."`
}

// lookupFlags decide which stored work counts, so explain needs them as build does.
type lookupFlags struct {
	Locked      bool   `help:"Refuse environments that do not match metewand.lock."`
	Platform    string `placeholder:"NAME" help:"Name this platform, in place of its CPU model and count."`
	RemoteCache string `placeholder:"URL" help:"Share work through a file://, http(s):// or s3:// cache."`

	clusterFlags `embed:""`
}

type jobsCount int

func (j *jobsCount) UnmarshalText(text []byte) error {
	n, err := strconv.ParseInt(string(text), 10, 16)
	if err != nil || n < 1 {
		return fmt.Errorf("expected a whole number from 1 to 32767, but got %.40q", text)
	}
	*j = jobsCount(n)
	return nil
}

type buildReport struct {
	envelope
	standing
	// ReferenceCases counts those that passed.
	ReferenceCases int           `json:"reference_cases,omitempty"`
	Elapsed        time.Duration `json:"elapsed_ns"`
	// Forecast is set by --dry-run.
	Forecast *record.Forecast `json:"forecast,omitempty"`
	// Scripts are what --dry-run would submit to a cluster.
	Scripts []slurm.Script `json:"scripts,omitempty"`
}

func (c *buildCommand) Run(s *session, parsed *kong.Context) error {
	p := s.project()
	if err := cmp.Or(c.check(parsed), p.checkStores()); err != nil {
		return err
	}
	if c.Remeasure && c.CancelRemeasure {
		return refusal("bad_usage", "--remeasure cannot be used with --cancel-remeasure", "")
	}
	if c.Watch {
		return c.watch(s, p)
	}
	_, err := c.once(s, p)
	return err
}

func (p project) options(m *manifest.Manifest, selection *plan.Selection) build.Options {
	return build.Options{Root: p.root, OutputDir: p.outputDir, CacheDir: p.cacheDir, Manifest: m, Selection: selection}
}

func (f lookupFlags) addTo(options *build.Options, p project) {
	options.Ignore = []string{f.exchange(p)}
	options.Locked, options.Platform, options.RemoteCache = f.Locked, f.Platform, f.RemoteCache
}

// once builds and reports. It returns the inputs, as far as they became known.
func (c *buildCommand) once(s *session, p project) (inputs []string, err error) {
	start := time.Now()
	m, selection, err := c.resolve(s, p)
	if err != nil {
		return nil, err
	}
	options := p.options(m, selection)
	c.addTo(&options, p)
	options.Retry, options.Remeasure, options.CancelRemeasure, options.FailFast = c.Retry, c.Remeasure, c.CancelRemeasure, c.FailFast
	options.Jobs, options.RemoteReadOnly = int(c.Jobs), c.RemoteMode == "read-only"
	r, cluster := &buildReport{standing: noStanding()}, c.cluster(p, c.selector)
	if c.DryRun {
		if r.Forecast, r.Scripts, err = s.forecast(p, options, cluster); err != nil {
			return nil, err
		}
		r.Slots, r.Elapsed = r.Forecast.Slots, time.Since(start)
		return nil, s.finish(r, nil, func(out *render.Printer) {
			for _, script := range r.Scripts {
				fmt.Fprintf(out, "%s <<'SCRIPT'\n%sSCRIPT\n\n", script.Command, script.Text)
			}
			out.Forecast(r.Forecast)
		})
	}
	engine := build.Run
	if cluster != nil {
		defer detachUnlessCtrlC(cluster)()
		engine = cluster.Build
	} else {
		c.warnOfJobs(s, p)
	}
	result, err := s.drive(p, engine, options)
	r.standing = p.newStanding(result.Slots, result.Actions, result.Experiments)
	r.ReferenceCases, r.Elapsed = result.ReferenceCases, time.Since(start)
	finished := err == nil || errors.Is(err, errFailed)
	return result.Inputs, s.finish(r, err, func(out *render.Printer) {
		if finished {
			r.show(out, false)
		}
		if r.ReferenceCases > 0 {
			out.Linef("%s passed.", spell.Count(r.ReferenceCases, "reference case"))
		}
		if r.Slots.Total > 0 && (!finished || len(r.Experiments) > 1) {
			out.Slots(r.Slots)
		}
		if finished {
			out.Work(r.Actions, r.Elapsed)
		}
	})
}
