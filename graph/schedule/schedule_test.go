package schedule_test

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"metewand/graph/schedule"
)

// A log is work on numbers that records what happens to them.
type log struct {
	run   func(item int) (urgent bool, err error)
	again func(item int) bool

	mu                     sync.Mutex
	running, overlaps      int
	ran, reviewed, unsaved []int
	rescued                chan []int
}

func (l *log) Run(item, _ int) (urgent bool, err error) {
	l.mu.Lock()
	l.running, l.ran = l.running+1, append(l.ran, item)
	l.mu.Unlock()
	runtime.Gosched()
	if l.run != nil {
		urgent, err = l.run(item)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running--
	return urgent, err
}

func (l *log) Expected(int) time.Duration { return 1 }

func (l *log) Review(finished []int) (again []int, _ error) {
	runtime.Gosched()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.overlaps += l.running
	l.reviewed, l.unsaved = append(l.reviewed, finished...), append(l.unsaved, finished...)
	for _, item := range finished {
		if l.again != nil && l.again(item) {
			again = append(again, item+1)
		}
	}
	return again, nil
}

func (l *log) Save([]int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unsaved = nil
	return nil
}

func (l *log) Rescue(finished []int) error {
	select {
	case l.rescued <- slices.Clone(finished):
	default:
	}
	return nil
}

func TestEverythingIsReviewedOnceAndSaved(t *testing.T) {
	items := make([]int, 500)
	for i := range items {
		items[i] = i
	}
	for _, exclusive := range []bool{true, false} {
		work := &log{}
		left, err := schedule.Run(slices.Clone(items), work, schedule.Options{Seats: 4, Exclusive: exclusive, SaveInterval: 20 * time.Microsecond, Overdue: time.Hour})
		slices.Sort(work.reviewed)
		if err != nil || len(left)+len(work.unsaved) > 0 || !slices.Equal(work.reviewed, items) {
			t.Errorf("exclusive=%t: %v; %d reviewed, %d left, %d unsaved", exclusive, err, len(work.reviewed), len(left), len(work.unsaved))
		}
		if exclusive && work.overlaps > 0 {
			t.Errorf("%d items ran during a review", work.overlaps)
		}
	}
}

func TestAnUrgentItemGoesOnBeforeAnyOther(t *testing.T) {
	unfinished := func(item int) bool { return item%10 < 2 }
	work := &log{run: func(item int) (bool, error) { return unfinished(item), nil }, again: unfinished}
	_, err := schedule.Run([]int{10, 20}, work, schedule.Options{Seats: 1, Exclusive: true, SaveInterval: time.Hour, Overdue: time.Hour})
	if want := []int{10, 11, 12, 20, 21, 22}; err != nil || !slices.Equal(work.ran, want) || len(work.unsaved) > 0 {
		t.Errorf("ran %v (%v) and left %v unsaved, want %v", work.ran, err, work.unsaved, want)
	}
}

func TestFinishedItemsOutliveAnOverrunAndAnError(t *testing.T) {
	broken := errors.New("broken")
	work := &log{rescued: make(chan []int, 1)}
	var rescued []int
	work.run = func(item int) (bool, error) {
		if item == 2 {
			rescued = <-work.rescued
			return false, broken
		}
		return false, nil
	}
	left, err := schedule.Run([]int{1, 2, 3}, work, schedule.Options{Seats: 1, Exclusive: true, SaveInterval: time.Hour, Overdue: time.Millisecond})
	if !errors.Is(err, broken) || !slices.Equal(rescued, []int{1}) || !slices.Equal(left, []int{1}) || len(work.ran) != 2 {
		t.Errorf("%v; rescued %v, left %v, ran %v", err, rescued, left, work.ran)
	}
}
