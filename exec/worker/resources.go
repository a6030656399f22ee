package worker

import (
	"fmt"
	"slices"
	"time"

	"metewand/exec/worker/proc"
	"metewand/rules/record"
	"metewand/sdk/protocol"
)

// A usage sums up processes: their CPU time, and the highest peak of any one.
type usage struct {
	cpu       time.Duration
	peak      int64
	processes int
}

func (u *usage) add(other usage) {
	u.cpu, u.peak, u.processes = u.cpu+other.cpu, max(u.peak, other.peak), u.processes+other.processes
}

// alone reports, for the price of one read, that the worker surely has no
// children and has had none since it was last searched.
func (s *session) alone() bool {
	return s.lastBirth != 0 && s.lastBirth == s.process.station.pool.births.Last()
}

// others lists what runs for this session beside its worker: the worker's
// descendants, and the orphans. With no handle, that is everything.
func (s *session) others() []int {
	root := s.process.station.warden.PID
	if s.handle == nil {
		return proc.Descendants(root)
	}
	others := proc.Descendants(s.handle.PID)
	for _, orphan := range proc.Children(root) {
		if orphan != s.process.top {
			others = append(append(others, orphan), proc.Descendants(orphan)...)
		}
	}
	return others
}

// strays lists the running processes that calls have started and left behind.
func (s *session) strays() []int {
	if s.alone() {
		return nil
	}
	return slices.DeleteFunc(s.others(), func(pid int) bool {
		stat, found := proc.ReadStat(pid)
		return !found || stat.Ended || slices.Contains(s.process.residents, pid)
	})
}

// checkMemory watches resident memory. A limit on address space would be
// simpler, but fails runtimes that reserve far more than they use.
func (s *session) checkMemory(now time.Time) error {
	if now.Sub(s.checkedAt) < memoryTick {
		return nil
	}
	s.checkedAt = now
	var pids []int
	if s.handle != nil {
		pids = append(pids, s.handle.PID)
	}
	if !s.alone() {
		pids = append(pids, s.others()...)
	}
	if proc.Exceeds(pids, s.memory) {
		return overLimit(s.memory)
	}
	return nil
}

func overLimit(memory int64) *fault {
	return faultf(record.MemoryLimit, "the method held more memory than its limit of %s", mebibytes(memory))
}

func mebibytes(size int64) string { return fmt.Sprintf("%.6g MiB", float64(size)/(1<<20)) }

// companions returns the use, so far, of the live processes beside the worker,
// and brings s.waited up to date.
func (s *session) companions() (live usage) {
	if s.alone() {
		return live
	}
	birth, others := s.process.station.pool.births.Last(), s.others()
	for _, pid := range others {
		status, _ := proc.ReadStatus(pid)
		live.add(usage{cpu: proc.TreeCPU([]int{pid}), peak: status.Peak, processes: 1})
	}
	if s.handle != nil {
		if stat, found := proc.ReadStat(s.handle.PID); found {
			s.waited = stat
		}
	}
	if s.process.catchUp(); len(others) == 0 {
		s.lastBirth = birth
	}
	return live
}

// A meter measures a session's resources over one envelope. Its zero values
// stand for the start of the process.
type meter struct {
	session *session
	own     time.Duration
	live    usage
	waited  proc.Stat
	// inherited is set where the high-water mark still covers earlier work.
	inherited bool
}

// startMeter is called while the worker waits.
func startMeter(s *session) (*meter, error) {
	m := &meter{session: s, live: s.companions(), waited: s.waited}
	s.process.orphans = usage{}
	if s.handle == nil {
		return m, nil
	}
	if s.memory > 0 { // the untimed preparation's peak is about to be forgotten
		if status, _ := s.handle.Status(); status.Peak > s.memory {
			return m, overLimit(s.memory)
		}
	}
	m.inherited = !s.handle.ResetPeak()
	m.own, _ = s.handle.CPU()
	return m, nil
}

// read fills in a measurement as its envelope closes. Answer is nil where none came.
func (m *meter) read(into *record.Measurement, answer *protocol.Reply, wall time.Duration) {
	s := m.session
	if s.handle == nil {
		m.readEnded(into)
		return
	}
	status, alive := s.status()
	own, timed := m.ownCPU(answer, wall)
	if !timed && !s.isFork {
		m.readEnded(into)
		return
	}
	rest := s.companions()
	rest.cpu += s.waited.ChildCPU - m.waited.ChildCPU - m.live.cpu
	rest.add(s.process.orphans)
	if s.waited.ChildFaults != m.waited.ChildFaults {
		rest.add(usage{processes: 1})
		if answer != nil && answer.ChildrenPeakBytes > s.childrenPeak { // or it may be an earlier call's
			rest.peak, s.childrenPeak = max(rest.peak, answer.ChildrenPeakBytes), answer.ChildrenPeakBytes
		}
	}
	if timed {
		setCPU(into, own+max(0, rest.cpu), answer != nil)
	}
	if alive {
		// Without a cgroup the kernel keeps no joint peak, so the highest single one is a lower bound.
		setPeak(into, max(status.Peak, rest.peak), answer != nil && rest.processes == 0 && !m.inherited)
	}
}

// ownCPU waits a little for a worker that is still on its core, whose clock lags.
func (m *meter) ownCPU(answer *protocol.Reply, wall time.Duration) (time.Duration, bool) {
	now, timed := m.session.handle.CPU()
	for end := time.Now().Add(proc.Tick); timed && answer != nil && now == m.own && time.Now().Before(end); {
		now, timed = m.session.handle.CPU()
	}
	if m.session.threads == 1 && m.session.alone() { // any excess was spent before the start or after the result
		return min(now-m.own, wall), timed
	}
	return now - m.own, timed
}

// readEnded takes the figures of a process that has exited from its parent.
func (m *meter) readEnded(into *record.Measurement) {
	s, p := m.session, m.session.process
	childless := p.station.pool.births.Last() == int(p.started.PID)
	total := s.companions()
	if p.exit != nil {
		total.add(usage{cpu: p.exit.CPU, peak: p.exit.Peak})
	}
	total.add(p.orphans)
	// A peak no higher than the one that the process inherited from its warden only bounds its own.
	whole, fromLaunch := p.exit != nil, m.own == 0
	if cpu := total.cpu - m.own - m.waited.ChildCPU; cpu > 0 {
		setCPU(into, cpu, whole && fromLaunch)
	}
	if total.peak > 0 {
		setPeak(into, total.peak, whole && fromLaunch && childless && total.peak > p.started.Peak)
	}
}

func setCPU(into *record.Measurement, cpu time.Duration, complete bool) {
	into.CPUTimeNS, into.Resources.CPUTime = new(int64(cpu)), completeness(complete)
}

func setPeak(into *record.Measurement, peak int64, complete bool) {
	into.PeakMemoryBytes, into.Resources.PeakMemory = &peak, completeness(complete)
}

func completeness(complete bool) record.Completeness {
	if complete {
		return record.Complete
	}
	return record.Partial
}

// status reads the worker's status, and remembers its threads.
func (s *session) status() (status proc.Status, alive bool) {
	if s.handle != nil {
		status, alive = s.handle.Status()
		s.threads = status.Threads
	}
	return status, alive
}
