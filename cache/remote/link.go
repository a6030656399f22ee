package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"metewand/graph"
)

const (
	maxRequests = 64 // at once: enough to hide 50 ms of latency for 10,000 recipes
	maxAttempts = 3
	firstPause  = 100 * time.Millisecond
	maxFailures = 3 // in a row, before a direction is given up
)

// errUnavailable means that the remote failed, and the user has been warned.
var errUnavailable = errors.New("the remote cache is unavailable")

// A link is a backend that costs bounded time, whatever is at its other end. Its
// errors are errAbsent, errUnavailable, a context's, or the caller's own.
type link struct {
	backend  backend
	name     string
	warn     func(string)
	warnOnce sync.Once
	trouble  atomic.Pointer[string] // the first complaint
	progress func(Traffic)

	slots         chan struct{}
	patience      *patience
	alive         context.Context // done once patience has run out
	reads, writes direction

	trafficMutex sync.Mutex
	traffic      Traffic

	// unconfirmed is the largest file that was uploaded since the last was looked for.
	unconfirmed atomic.Pointer[sentFile]
}

type sentFile struct {
	name string
	size int64
}

// A direction is reading or writing. Credentials often allow only the first.
type direction struct {
	verb     string
	failures atomic.Int32
	closed   atomic.Bool
}

func newLink(store backend, name string, options Options) *link {
	l := &link{backend: store, name: name, warn: options.Warn, progress: options.Progress, slots: make(chan struct{}, maxRequests)}
	l.reads.verb, l.writes.verb = "read", "written"
	l.writes.closed.Store(options.ReadOnly)
	alive, giveUp := context.WithCancel(context.Background())
	limit := cmp.Or(options.Patience, defaultPatience)
	l.alive = alive
	l.patience = &patience{balance: limit, limit: limit, exhausted: func() {
		l.complain("is too slow or does not answer")
		giveUp()
	}}
	return l
}

func (l *link) complain(what string) {
	l.trouble.CompareAndSwap(nil, &what)
	l.warnOnce.Do(func() {
		if l.warn != nil {
			l.warn(fmt.Sprintf("the remote cache %s %s; the build goes on without it", l.name, what))
		}
	})
}

func (l *link) open(way *direction) bool {
	return l.alive.Err() == nil && !l.reads.closed.Load() && !way.closed.Load()
}

// A localError is the caller's and not the remote's, so it is passed on as it is.
type localError struct{ error }

// A step is one try at a request. It may call answered once only local work is left.
type step[T any] func(ctx context.Context, answered func()) (T, error)

// request tries a step until it succeeds or is hopeless.
func request[T any](ctx context.Context, l *link, way *direction, upload int64, try step[T]) (result T, err error) {
	select {
	case l.slots <- struct{}{}:
		defer func() { <-l.slots }()
	case <-ctx.Done():
		return result, ctx.Err()
	}
	for attempt, pause := 1, firstPause; ctx.Err() == nil && l.open(way); attempt, pause = attempt+1, pause*3 {
		result, err = tryOnce(ctx, l, upload, try)
		if ctx.Err() != nil || l.alive.Err() != nil {
			break
		}
		if local, isLocal := errors.AsType[localError](err); err == nil || isLocal || errors.Is(err, errAbsent) {
			way.failures.Store(0)
			l.patience.answered(time.Now())
			return result, cmp.Or(local.error, err)
		}
		if attempt == maxAttempts || !transient(err) {
			l.complain(fmt.Sprintf("cannot be %s: %v", way.verb, err))
			if way.failures.Add(1) >= maxFailures {
				way.closed.Store(true)
			}
			break
		}
		done := l.patience.wait(0)
		sleep(ctx, pause+rand.N(pause))
		done()
	}
	return result, cmp.Or(ctx.Err(), errUnavailable)
}

// tryOnce abandons a step that ignores its context, as a hung NFS mount does.
func tryOnce[T any](ctx context.Context, l *link, upload int64, try step[T]) (T, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.alive, cancel)()
	answered := l.patience.wait(upload)
	defer answered()
	type outcome struct {
		result T
		err    error
	}
	finished := make(chan outcome, 1)
	go func() {
		result, err := try(ctx, answered)
		finished <- outcome{result, err}
	}()
	select {
	case o := <-finished:
		return o.result, o.err
	case <-ctx.Done():
		var nothing T
		return nothing, ctx.Err()
	}
}

func transient(err error) bool {
	if status, ok := errors.AsType[statusError](err); ok {
		return status.transient()
	}
	return !errors.Is(err, fs.ErrPermission)
}

func sleep(ctx context.Context, pause time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
}

// download hands consume at most limit bytes of an object, and again if the transfer breaks.
func download[T any](ctx context.Context, l *link, name string, limit int64, consume func(io.Reader) (T, error)) (T, error) {
	return request(ctx, l, &l.reads, 0, func(ctx context.Context, answered func()) (result T, err error) {
		body, err := l.backend.get(ctx, name)
		if err != nil {
			return result, err
		}
		defer body.Close()
		meter := &downloadMeter{ctx: ctx, link: l, body: io.LimitReader(body, limit), ended: answered}
		if result, err = consume(meter); err != nil {
			return result, cmp.Or(meter.broken, error(localError{err}))
		}
		return result, nil
	})
}

func (l *link) size(ctx context.Context, name string) (int64, error) {
	return request(ctx, l, &l.reads, 0, func(ctx context.Context, _ func()) (int64, error) {
		return l.backend.size(ctx, name)
	})
}

func (l *link) upload(ctx context.Context, name string, content io.ReaderAt, size int64) error {
	_, err := request(ctx, l, &l.writes, size, func(ctx context.Context, _ func()) (struct{}, error) {
		err := l.backend.put(ctx, name, io.NewSectionReader(uploadMeter{ctx, l, content}, 0, size))
		if errors.Is(err, errAbsent) {
			err = statusError(http.StatusNotFound)
		}
		return struct{}{}, err
	})
	return err
}

// uploadBlob is for objects that no writer replaces with other bytes, so that they must be there afterwards.
func (l *link) uploadBlob(ctx context.Context, digest graph.Digest, content io.ReaderAt, size int64) error {
	sent := &sentFile{blobName(digest), size}
	if err := l.upload(ctx, sent.name, content, size); err != nil {
		return err
	}
	for {
		if largest := l.unconfirmed.Load(); largest != nil && largest.size >= size || l.unconfirmed.CompareAndSwap(largest, sent) {
			return nil
		}
	}
}

// confirmUploads looks for one file only: the largest, which a server with a limit drops first.
func (l *link) confirmUploads(ctx context.Context) {
	if sent := l.unconfirmed.Swap(nil); sent != nil {
		if _, err := l.size(ctx, sent.name); errors.Is(err, errAbsent) {
			l.dropsWrites()
		}
	}
}

func (l *link) dropsWrites() {
	l.complain("accepts writes but does not keep them (check its storage and its limits on size)")
	l.writes.closed.Store(true)
}
