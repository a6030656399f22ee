package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"metewand/exec/worker/home"
	"metewand/exec/worker/proc"
	"metewand/exec/worker/warden"
	"metewand/rules/record"
	"metewand/sdk/protocol"
)

// A process is one launch of a program, with all that it starts.
type process struct {
	station *station
	// main is the conversation with the process itself, and forks the channel of its forks.
	main  session
	forks *channel
	log   logPipe

	launchedAt time.Time
	started    warden.Event
	exit       *warden.Event
	exitedAt   time.Time
	emptied    bool
	// orphans sums up the other processes that the warden has reaped.
	orphans usage

	greeted      bool
	capabilities []protocol.Capability
	// top is the warden's child: the worker, or a wrapper around it.
	top int
	// residents are the processes that loading the code left running: the worker,
	// its wrappers, and its helpers if it has any.
	residents                []int
	helped, forkable, frozen bool
	loaded                   home.Mark // of a process that serves more than one call
	lastFork                 *corpse
	holds                    *[2]string // the folders of the inputs that it is known to have loaded
	relay                    relay
}

// prepareLaunch makes the pipes of a new process, and returns the ends that it inherits.
func (st *station) prepareLaunch() (*process, []int, error) {
	p := &process{station: st, log: logPipe{fd: -1}}
	p.main.process, p.main.memory = p, st.key.memory
	theirs := []int{-1}
	err := pipe(&p.log.fd, &theirs[0], &p.log.fd)
	for _, c := range []**channel{&p.main.channel, &p.forks} {
		if err == nil {
			var ends []int
			*c, ends, err = newChannel()
			theirs = append(theirs, ends...)
		}
	}
	return p, theirs, err
}

// launch starts argv as the station's process. A worker finds hello waiting for it.
func (st *station) launch(argv []string) (*process, error) {
	order, err := st.order(argv)
	if err != nil {
		return nil, err
	}
	p, theirs, err := st.prepareLaunch()
	defer func() {
		for i := range theirs {
			closeFD(&theirs[i])
		}
	}()
	inherited := theirs[:1]
	if program := st.program; err == nil && !st.key.bare {
		inherited = theirs
		err = p.main.send(&protocol.Request{Type: protocol.Hello, Protocol: protocol.Version,
			Role: program.Role, Callbacks: program.Callbacks, Tracking: program.Tracking})
	}
	if err == nil {
		p.launchedAt = time.Now()
		err = st.start(p, order, inherited, argv[0])
	}
	if err != nil {
		p.close()
		return nil, err
	}
	const forkRequests = protocol.ForkRequestFD - protocol.RequestFD + 1
	p.forks.unread, theirs[forkRequests] = theirs[forkRequests], -1
	st.process = p
	return p, nil
}

func (st *station) start(p *process, order warden.Order, files []int, name string) error {
	err := st.warden.Launch(order, files)
	if err == nil {
		p.started, err = st.warden.Next()
	}
	if err != nil {
		st.broken = true
		return err
	}
	if p.started.Kind != warden.Refused {
		return nil
	}
	errno := unix.Errno(p.started.Code)
	if errno == unix.ENOMEM || errno == unix.EAGAIN || errno == unix.EMFILE || errno == unix.ENFILE || errno == unix.EIO {
		return fmt.Errorf("cannot start %s: %w", name, errno)
	}
	return faultf(record.WorkerCrashed, "cannot start %s: %v%s", name, errno, startHint(errno))
}

func startHint(errno unix.Errno) string {
	switch errno {
	case unix.ENOENT:
		return "; list it in `sources` or in the `outputs` of `compile`, and check its #! line"
	case unix.EACCES:
		return "; make it executable with chmod +x"
	case unix.ENOEXEC:
		return "; a script needs a #! line"
	}
	return ""
}

// hear takes the warden's next event.
func (p *process) hear() {
	event, err := p.station.warden.Next()
	switch {
	case err != nil: // the worker's parent-death signal has killed it
		p.station.broken, p.emptied = true, true
		if p.exit == nil {
			p.exit, p.exitedAt = &warden.Event{Code: int64(unix.SIGKILL)}, time.Now()
			p.killGroup()
		}
	case event.Kind == warden.Emptied:
		p.emptied = true
	case event.PID == p.started.PID && p.exit == nil:
		p.exit, p.exitedAt = &event, time.Now()
	default:
		p.orphans.add(usage{cpu: event.CPU, peak: event.Peak, processes: 1})
	}
}

// killGroup ends what can still be found after the warden itself was killed.
// In a sandbox the kernel has done so.
func (p *process) killGroup() {
	if !p.station.key.sandbox {
		_ = unix.Kill(-int(p.started.PID), unix.SIGKILL) // the group may be empty
	}
}

// catchUp takes the events that are waiting.
func (p *process) catchUp() {
	for !p.emptied && p.station.warden.Pending(0) {
		p.hear()
	}
}

// greet waits for hello, and takes stock of what loading the code has left.
func (p *process) greet(ctx context.Context, within limit) error {
	st := p.station
	reply, err := p.main.expect(ctx, protocol.Hello, deadline("hello", st.pool.options.Timeouts.Hello).or(within))
	switch {
	case err != nil:
		return err
	case reply.Protocol != protocol.Version:
		return faultf(record.ProtocolError, "the worker speaks protocol version %d, but this metewand speaks version %d: update the older one",
			reply.Protocol, protocol.Version)
	case reply.Role != "" && reply.Role != st.program.Role:
		return faultf(record.ProtocolError, "the worker serves the role %q, but is used as %q", reply.Role, st.program.Role)
	}
	p.greeted, p.capabilities = true, reply.Capabilities
	p.survey(reply.PID)
	if st.key.mode == spawnMode {
		return nil
	}
	p.loaded, err = st.markLoaded()
	return err
}

// survey finds the worker among the warden's descendants.
func (p *process) survey(claimed int) {
	root := p.station.warden.PID
	p.main.lastBirth = p.station.pool.births.Last()
	p.top, _ = proc.Find(root, int(p.started.PID))
	pid := p.top
	if claimed != 0 && claimed != int(p.started.PID) {
		if inner, found := proc.Find(root, claimed); found {
			pid = inner
		} else { // it runs elsewhere, and our cores are not its own
			p.capabilities = slices.DeleteFunc(p.capabilities, func(c protocol.Capability) bool { return c == protocol.CanAffinity })
		}
	}
	if pid == 0 {
		return
	}
	p.main.handle, p.residents = proc.Open(pid), proc.Descendants(root)
	p.main.waited, _ = proc.ReadStat(pid)
	if p.helped = len(p.main.others()) > 0; p.helped {
		p.main.lastBirth = 0
	}
	// Threads do not survive a fork, and helpers would carry state from one to the next.
	status, _ := p.main.status()
	p.forkable = p.can(protocol.CanFork) && !p.helped && (status.Threads == 1 || p.station.key.insist)
}

func (p *process) can(capability protocol.Capability) bool {
	return slices.Contains(p.capabilities, capability)
}

// shutDown asks the worker to exit, and waits for that until the deadline.
func (p *process) shutDown(ctx context.Context) {
	if !p.greeted {
		return
	}
	p.thaw()
	p.main.memory = 0
	p.main.channel.close()
	p.forks.close()
	if len(p.main.strays()) > 0 { // it might wait for them
		proc.KillBelow(p.station.warden.PID, p.residents...)
	}
	within := deadline("shutdown", p.station.pool.options.Timeouts.Shutdown)
	if f, missed := errors.AsType[*fault](p.main.waitFor(ctx, within, func() bool { return p.exit != nil })); missed {
		p.note(f.Message)
	}
}

// kill ends the whole tree. If ctx has ended it does not wait, and leaves the station broken.
func (p *process) kill(ctx context.Context) {
	if p.lastFork != nil {
		p.lastFork.wait()
	}
	p.main.memory = 0
	p.main.channel.close()
	if p.catchUp(); !p.emptied && p.station.warden.Kill() != nil {
		p.hear()
	}
	if p.main.waitFor(ctx, deadline("shutdown", killPatience), func() bool { return p.emptied }) != nil {
		p.station.broken = true
	}
}

// note adds a line of ours to the log.
func (p *process) note(text string) { p.log.write([]byte("metewand: " + text + "\n")) }

func (p *process) close() {
	p.main.channel.close()
	p.forks.close()
	closeFD(&p.log.fd)
	if p.main.handle != nil {
		p.main.handle.Close()
	}
}
