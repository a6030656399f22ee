package build

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"metewand/cache"
	"metewand/cache/remote"
	"metewand/exec/evidence"
	"metewand/exec/worker"
	"metewand/rules/diag"
	"metewand/rules/manifest"
)

// A purpose says how far a builder may go.
type purpose int

const (
	building    purpose = iota
	forecasting         // looks everything up, runs nothing and leaves the evidence alone
	checking            // runs everything anew and leaves the evidence alone
	assisting           // runs a coordinator's share and leaves the evidence alone
)

// A builder holds what one build has open.
type builder struct {
	Options
	purpose purpose
	host    string

	cache    *cache.Cache
	evidence *evidence.Store
	remote   *sharing // nil without a remote cache
	pool     *worker.Pool
	jobs     *semaphore.Weighted

	cast     *cast
	finder   *finder
	ledger   *ledger
	nodes    *nodes
	progress *progress
	forecast *forecast // while forecasting

	// saveInterval is the most measured work that waits for a commit.
	saveInterval time.Duration
	// remeasureBegan is when --remeasure was noted in the evidence.
	remeasureBegan time.Time
	// A build that is spread over several hosts is a coordinator on one, and an assistant on the others.
	coordinator *Coordinator
	assessment  *assessment // during a coordinator's review
	assistant   *assistant
	doubts      doubts
}

// Run builds a selection. The result tells what was done even where there is
// an error, which is a [diag.List] if the user's input is at fault.
func Run(ctx context.Context, options Options) (*Result, error) {
	b := newBuilder(options, building)
	err := b.within(ctx, b.buildSelection)
	return b.result(), err
}

func newBuilder(options Options, purpose purpose) *builder {
	if options.Jobs <= 0 {
		options.Jobs = runtime.GOMAXPROCS(0)
	}
	host, _ := os.Hostname() // an unknown host is recorded as empty
	return &builder{
		Options: options, purpose: purpose, host: host, saveInterval: commitInterval,
		jobs: semaphore.NewWeighted(int64(options.Jobs)), progress: newProgress(options.Events),
	}
}

// within opens the stores, does the work and closes them.
func (b *builder) within(ctx context.Context, work func(context.Context) error) (err error) {
	defer func() { err = errors.Join(err, b.close(ctx)) }()
	if err := b.open(ctx); err != nil {
		return err
	}
	err = work(ctx)
	if errors.Is(err, errFailedFast) {
		b.progress.note("fail_fast", failedFast)
		return nil
	}
	return err
}

func (b *builder) open(ctx context.Context) error {
	var stores errgroup.Group
	stores.Go(func() (err error) {
		b.cache, err = cache.Open(ctx, b.CacheDir, cache.Options{
			Command: "build", Folders: b.Environments,
			Waiting: func(holder string) { b.progress.note("waiting", "waiting for the cache, which is held by "+holder) },
			Warn:    func(message string) { b.progress.warn("cache", message) },
		})
		return err
	})
	stores.Go(b.openEvidence)
	err := stores.Wait()
	if err == nil && b.evidence == nil {
		b.evidence, err = evidence.Open(filepath.Join(b.cache.Scratch(), "evidence"))
	}
	if err != nil {
		return err
	}
	b.finder, b.ledger, b.nodes = newFinder(b), newLedger(b), newNodes(b)
	b.cast, b.pool = newCast(ctx, b), b.newPool()
	return b.openRemote()
}

func (b *builder) openRemote() error {
	if b.RemoteCache == "" {
		return nil
	}
	client, err := remote.Open(b.RemoteCache, remote.Options{
		ReadOnly: b.RemoteReadOnly || b.purpose != building,
		Warn:     func(message string) { b.progress.warn("remote_cache", message) },
		Progress: b.progress.traffic,
		TempDir:  b.cache.Scratch(),
	})
	if err != nil {
		return diag.Errorf("remote_cache", "--remote-cache: %v", err)
	}
	b.remote = newSharing(b, client)
	return nil
}

// openEvidence leaves it nil where an empty, throwaway store is to stand in.
func (b *builder) openEvidence() (err error) {
	switch b.purpose {
	case building:
		b.evidence, err = evidence.Open(b.OutputDir)
	case forecasting:
		if b.evidence, err = evidence.Read(b.OutputDir); errors.Is(err, evidence.ErrNoEvidence) {
			return nil
		}
	case checking, assisting:
	}
	return err
}

func (b *builder) newPool() *worker.Pool {
	return worker.NewPool(worker.Options{
		Dir: filepath.Join(b.cache.Scratch(), "workers"), Timeouts: b.Manifest.WorkerTimeouts, Platform: b.Platform,
		Private: append([]string{b.Root, b.CacheDir, b.OutputDir}, b.Ignore...), Memory: b.cache,
	})
}

func (b *builder) close(ctx context.Context) error {
	b.progress.rest()
	var closing errgroup.Group
	if b.evidence != nil {
		closing.Go(b.evidence.Close)
	}
	var errs []error
	if b.pool != nil {
		errs = append(errs, b.pool.Close(ctx))
	}
	if b.cast != nil {
		b.cast.resolver.Close()
	}
	if b.cache != nil {
		errs = append(errs, b.cache.Close())
	}
	return errors.Join(append(errs, closing.Wait())...)
}

func (b *builder) buildSelection(ctx context.Context) error {
	runs, err := b.startExperiments(ctx)
	if err != nil {
		return err
	}
	if err := b.retireExperiments(ctx); err != nil {
		return err
	}
	if err := b.beginRemeasure(ctx); err != nil {
		return err
	}
	if len(b.Selection.DatasetTargets) > 0 {
		if err := b.inTurn(ctx, b.buildDatasets); err != nil {
			return err
		}
	}
	for _, problem := range b.Selection.Problems {
		if err := b.inTurn(ctx, func(ctx context.Context) error { return b.checkReferenceCases(ctx, problem) }); err != nil {
			return err
		}
	}
	for _, run := range runs {
		if err := run.build(ctx); err != nil {
			return err
		}
	}
	return b.progress.unavailable()
}

// startExperiments resolves every policy and worker, so that what can be refused
// is refused before anything is measured.
func (b *builder) startExperiments(ctx context.Context) ([]*experiment, error) {
	var runs []*experiment
	var parts []part
	for _, planned := range b.Selection.Experiments {
		run, err := b.newExperiment(ctx, planned)
		if err != nil {
			return nil, err
		}
		runs, parts = append(runs, run), append(parts, run.parts()...)
		b.progress.expect(run.name, planned.SlotCount)
	}
	return runs, b.cast.resolve(ctx, parts...)
}

// retireExperiments turns those that the manifest no longer has into history.
func (b *builder) retireExperiments(ctx context.Context) error {
	stored, err := b.evidence.Experiments()
	if err != nil || b.purpose != building {
		return err
	}
	var gone []string
	for _, experiment := range stored {
		if manifest.Find(b.Manifest.Experiments, experiment.Name) == nil {
			gone = append(gone, experiment.Name)
		}
	}
	if len(gone) == 0 {
		return nil
	}
	return b.inTurn(ctx, func(context.Context) error { return b.ledger.turn.Retire(gone...) })
}

func (b *builder) result() *Result {
	result := b.progress.result()
	for _, file := range b.Manifest.Files {
		result.Inputs = append(result.Inputs, b.path(file))
	}
	for _, dataset := range b.Manifest.Datasets {
		if dataset.Source != nil && dataset.Source.File != "" {
			result.Inputs = append(result.Inputs, b.path(dataset.Source.File))
		}
	}
	if b.cast != nil {
		for _, path := range b.cast.resolver.Watched() {
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				path += "/" // it was only listed: the files that were read in it are named too
			}
			result.Inputs = append(result.Inputs, path)
		}
	}
	result.Inputs = slices.Compact(slices.Sorted(slices.Values(result.Inputs)))
	return result
}

// path returns the absolute path of a name in the manifest.
func (b *builder) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(b.Root, filepath.FromSlash(name))
}

// scratchDir makes an empty folder on the cache's filesystem, which the caller removes.
func (b *builder) scratchDir() (string, error) { return os.MkdirTemp(b.cache.Scratch(), "work-") }

// commitInterval is the most finished work that waits for a commit.
const commitInterval = 250 * time.Millisecond
