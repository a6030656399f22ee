// Package schedule runs items in order from a number of seats, alternating
// with reviews of what has finished.
//
// The seat that finds a review due holds it, so a single seat never hands over
// to another goroutine, and costs no more than a loop.
package schedule

import (
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// Work says what running and reviewing mean. Review, Save and Rescue never overlap each other.
type Work[T any] interface {
	// Run does one item. It reports whether a review must come before any other item starts.
	Run(item T, seat int) (urgent bool, err error)
	// Expected returns how long an item may take, or zero if that is unknown.
	Expected(item T) time.Duration
	// Review looks at finished items, and returns those to run again before any other.
	Review(finished []T) (again []T, err error)
	// Save makes all that was reviewed durable. Upcoming is what runs next, if anything.
	Save(upcoming []T) error
	// Rescue saves what it cheaply can of finished items, beside running ones. They are still reviewed later.
	Rescue(finished []T) error
}

// Options set the pace.
type Options struct {
	Seats int
	// Exclusive keeps reviews and running items apart.
	Exclusive bool
	// SaveInterval is the most finished work that should wait for a save, going by the expected times.
	SaveInterval time.Duration
	// Overdue is how long finished items wait behind one that overruns, before they are rescued.
	Overdue time.Duration
}

type scheduler[T any] struct {
	Options
	work Work[T]

	mu              sync.Mutex
	wake            *sync.Cond
	ready, finished []T
	running         int
	reviewing       bool
	urgent          bool
	err             error
	// since is when the oldest unsaved work began, and zero if there is none.
	since    time.Time
	watchdog *time.Timer
}

// Run runs, reviews and saves all the items. After an error it starts no more,
// waits for those that run, and returns the finished ones that were not reviewed.
func Run[T any](items []T, work Work[T], options Options) (unreviewed []T, err error) {
	s := &scheduler[T]{Options: options, work: work, ready: items}
	s.wake = sync.NewCond(&s.mu)
	var seats errgroup.Group
	for seat := range min(options.Seats, len(items)) {
		seats.Go(func() error {
			for item, more := s.next(); more; item, more = s.next() {
				urgent, err := work.Run(item, seat)
				s.finish(item, urgent, err)
			}
			return nil
		})
	}
	err = seats.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fail(err)
	s.stopWatchdog()
	return s.finished, s.err
}

func (s *scheduler[T]) next() (item T, more bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.err == nil {
		due := len(s.finished) > 0 && (s.urgent || s.saveDue())
		switch {
		case due && !s.reviewing && (s.running == 0 || !s.Exclusive):
			s.review()
		case due, s.reviewing && s.Exclusive:
			s.wake.Wait()
		case len(s.ready) > 0:
			item, s.ready, s.running = s.ready[0], s.ready[1:], s.running+1
			if s.since.IsZero() {
				s.since = time.Now()
			}
			return item, true
		case s.reviewing || s.running > 0:
			s.wake.Wait()
		default:
			return item, false
		}
	}
	return item, false
}

// saveDue reports whether finished work would wait too long if the next item came first.
func (s *scheduler[T]) saveDue() bool {
	if len(s.ready) == 0 || s.since.IsZero() {
		return true
	}
	expected := s.work.Expected(s.ready[0])
	return expected == 0 || time.Since(s.since)+expected > s.SaveInterval
}

func (s *scheduler[T]) finish(item T, urgent bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.wake.Broadcast()
	s.running--
	if s.fail(err); err != nil {
		return
	}
	s.finished, s.urgent = append(s.finished, item), s.urgent || urgent
	if s.watchdog == nil {
		s.watchdog = time.AfterFunc(s.Overdue, s.rescue)
	}
}

// review is called with the lock held, and lets go of it meanwhile.
func (s *scheduler[T]) review() {
	finished, upcoming, save := s.finished, s.ready[:min(1, len(s.ready))], s.saveDue()
	s.finished, s.urgent, s.reviewing = nil, false, true
	if save {
		s.since = time.Time{}
		s.stopWatchdog()
	}
	s.mu.Unlock()
	again, err := s.work.Review(finished)
	if len(again) > 0 {
		upcoming = again[:1]
	}
	if err == nil && save {
		err = s.work.Save(upcoming)
	}
	s.mu.Lock()
	if len(again) > 0 {
		s.ready = append(again[:len(again):len(again)], s.ready...)
	}
	s.reviewing = false
	s.fail(err)
	s.wake.Broadcast()
}

func (s *scheduler[T]) rescue() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watchdog == nil {
		return // a save came first
	}
	s.watchdog = nil
	if !s.reviewing {
		s.fail(s.work.Rescue(s.finished))
	}
}

func (s *scheduler[T]) stopWatchdog() {
	if s.watchdog != nil {
		s.watchdog.Stop()
		s.watchdog = nil
	}
}

func (s *scheduler[T]) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}
