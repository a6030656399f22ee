package build

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"metewand/cache/remote"
	"metewand/rules/diag"
	"metewand/rules/record"
	"metewand/rules/summary"
)

// progress keeps the counts and diagnostics of a build, and tells its listener.
type progress struct {
	listener func(record.Event)
	began    time.Time

	mu      sync.Mutex
	current string
	// totals holds, for each experiment or other target, all that its outcome rests on.
	totals map[string]*totals
	// sources counts the actions that ran or were fetched. The rest were cached.
	sources     record.Tally
	summaries   []summary.Experiment
	diagnostics diag.List
	setAsides   []string
	// failures holds the first of each kind, until a commit makes it fit to tell.
	failures       []record.FailedAttempt
	seenFailures   map[[2]string]bool
	referenceCases int

	lastReport, lastTransfer time.Time
	// reminder is set to tell again of what was last started.
	reminder *time.Timer
	// measuringSince and settledBefore mark off the slots that this build has measured, for the estimate.
	measuringSince time.Time
	settledBefore  int
}

func newProgress(listener func(record.Event)) *progress {
	return &progress{listener: listener, began: time.Now(), totals: map[string]*totals{}, sources: record.NewTally(), seenFailures: map[[2]string]bool{}}
}

func (p *progress) lock() func() {
	p.mu.Lock()
	return p.mu.Unlock
}

// emit is called with the lock held, which keeps events from overlapping.
func (p *progress) emit(event record.Event) {
	if p.listener != nil {
		event.Version = record.Version
		p.listener(event)
	}
}

func (p *progress) note(code, message string) {
	p.diagnose(diag.Diagnostic{Severity: diag.Note, Code: code, Message: message})
}

func (p *progress) warn(code, message string) {
	p.diagnose(diag.Diagnostic{Severity: diag.Warning, Code: code, Message: message})
}

func (p *progress) diagnose(diagnostic diag.Diagnostic) {
	defer p.lock()()
	if !slices.Contains(p.diagnostics, diagnostic) {
		p.diagnostics = append(p.diagnostics, diagnostic)
		p.emit(record.Event{Type: record.DiagnosticEvent, Diagnostic: &diagnostic})
	}
}

// setAside keeps an error that need not stop the rest of the build for its end, and returns any other.
func (p *progress) setAside(err error) error {
	if _, found := errors.AsType[unavailableError](err); !found {
		return err
	}
	defer p.lock()()
	if !slices.Contains(p.setAsides, err.Error()) {
		p.setAsides = append(p.setAsides, err.Error())
	}
	return nil
}

// unavailable returns the errors that were set aside.
func (p *progress) unavailable() error {
	defer p.lock()()
	if len(p.setAsides) == 0 {
		return nil
	}
	return errors.New(strings.Join(p.setAsides, "\n") + "\nall else was built, and the next build tries again")
}

// startOver forgets what each of a coordinator's reviews finds anew.
func (p *progress) startOver() {
	defer p.lock()()
	p.summaries, p.referenceCases = nil, 0
}

func (p *progress) enter(name string) {
	defer p.lock()()
	p.current = name
}

func (p *progress) summarized(table summary.Experiment) {
	defer p.lock()()
	p.summaries = append(p.summaries, table)
}

func (p *progress) passedReferenceCases(count int) {
	defer p.lock()()
	p.referenceCases += count
}

// report tells what has been committed, and what starts now.
func (p *progress) report(running string, always bool) {
	const interval = 100 * time.Millisecond
	defer p.lock()()
	if always || time.Since(p.lastReport) >= interval {
		p.tell(nil, []string{running})
	}
	p.remind(running, time.Now())
}

// remind keeps the clock going while one thing runs for long, ever less often. Short work is
// reported many times a second, each time putting this off, so it does not draw beside short envelopes.
func (p *progress) remind(running string, since time.Time) {
	p.forget()
	var reminder *time.Timer
	reminder = time.AfterFunc(max(time.Second, time.Since(since)/100), func() {
		defer p.lock()()
		if p.reminder == reminder {
			p.tell(nil, []string{running})
			p.remind(running, since)
		}
	})
	p.reminder = reminder
}

func (p *progress) forget() {
	if p.reminder != nil {
		p.reminder.Stop()
		p.reminder = nil
	}
}

// rest says that nothing runs any more.
func (p *progress) rest() {
	defer p.lock()()
	p.forget()
}

// reportTasks is a coordinator's report.
func (p *progress) reportTasks(tasks record.TaskCounts, running []string) {
	defer p.lock()()
	p.tell(&tasks, running)
}

func (p *progress) tell(tasks *record.TaskCounts, running []string) {
	p.lastReport = time.Now()
	state := &record.Progress{Experiment: p.current, Actions: p.actions(), Slots: p.slots(), Running: running, Elapsed: time.Since(p.began), Tasks: tasks}
	if measured := state.Slots.Total - state.Slots.Pending - p.settledBefore; measured > 0 && !p.measuringSince.IsZero() {
		state.Remaining = time.Since(p.measuringSince) / time.Duration(measured) * time.Duration(state.Slots.Pending)
	}
	p.emit(record.Event{Type: record.ProgressEvent, Progress: state})
}

func (p *progress) transfer(state record.Transfer) {
	const interval = 200 * time.Millisecond
	defer p.lock()()
	if p.lastTransfer.IsZero() {
		p.lastTransfer = time.Now() // a transfer that is over at once needs no progress
	}
	if state.Done || time.Since(p.lastTransfer) >= interval {
		p.lastTransfer = time.Now()
		p.emit(record.Event{Type: record.TransferEvent, Transfer: &state})
	}
}

func (p *progress) traffic(moved remote.Traffic) {
	p.transfer(record.Transfer{What: "remote cache", Bytes: moved.Downloaded + moved.Uploaded})
}

func (p *progress) result() *Result {
	defer p.lock()()
	result := &Result{
		Actions: p.actions(), Slots: p.slots(), ReferenceCases: p.referenceCases,
		Experiments: append([]summary.Experiment{}, p.summaries...), Diagnostics: append(diag.List{}, p.diagnostics...),
	}
	for _, table := range p.summaries {
		result.Diagnostics = append(result.Diagnostics, table.Warnings...)
	}
	return result
}
