package worker_test

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"

	"metewand/rules/manifest"
	"metewand/rules/record"
	"metewand/sdk/protocol"
)

const countsCores = `
def cores(): return len(os.sched_getaffinity(0))
def prepare(data, context): return cores()
def function(state, context):
    exec(context.parameters["code"])
    return {"v": min(state, cores())}
`

// It is not parallel, since other tests' measurements confine threads of this process.
func TestOnlyWaitingIsKeptToOneCore(t *testing.T) {
	for name, start := range starts() {
		for _, scope := range []manifest.TimingScope{manifest.ScopePrepareAndExecute, manifest.ScopeExecuteOnly} {
			program := python(t, protocol.ImplementationRole, countsCores, "prepare")
			b := newBench(t, program, func(s *settings) { start(s); s.TimingScope, s.WarmupRuns = scope, 1 })
			for _, code := range []string{"", "", "print('early')", "time.sleep(0.02)"} {
				same(t, name+": the method's cores", b.number(b.execute(code)), runtime.NumCPU())
			}
			b.fails(b.execute("1 / 0"), record.WorkerError, "ZeroDivisionError")
			b.fails(b.execute("os._exit(1)"), record.WorkerCrashed, "")
			same(t, name+": affinities among the engine's threads", len(affinities(t)), 1)
		}
	}
}

func TestAThreadStartedAtEachForkHasAllCores(t *testing.T) {
	t.Parallel()
	b := newBench(t, python(t, protocol.ImplementationRole, interpreter+`
import threading
threads = []
def start():
    threads.append(threading.Thread(target=time.sleep, args=[600]))
    threads[0].start()
os.register_at_fork(after_in_child=start)
`), func(*settings) {})
	for range 5 {
		same(t, "its cores", b.number(b.execute("value = len(os.sched_getaffinity(threads[0].native_id))")), runtime.NumCPU())
	}
}

func TestAThreadKeepsTheCoreThatAWarmUpGaveIt(t *testing.T) {
	t.Parallel()
	b := newBench(t, python(t, protocol.ImplementationRole, `
import threading
thread = None
def function(data, context):
    global thread
    if not thread:
        thread = threading.Thread(target=time.sleep, args=[600])
        thread.start()
        os.sched_setaffinity(thread.native_id, [min(os.sched_getaffinity(0))])
    print("so that the engine leaves this core")
    return {"v": len(os.sched_getaffinity(thread.native_id))}
`), func(s *settings) { s.WarmupRuns = 1 })
	for range 3 {
		same(t, "its cores", b.number(b.run()), 1)
	}
}

const countsReleases = `
releases, release = [], os.sched_setaffinity
os.sched_setaffinity = lambda *arguments: releases.append(release(*arguments))
def function(data, context): return {"v": len(releases)}
`

func TestARunAfterAWarmUpWaitsOnTheEnginesCoreToo(t *testing.T) {
	t.Parallel()
	if runtime.NumCPU() == 1 {
		t.Skip("there is only one core")
	}
	for name, start := range starts() {
		b := newBench(t, python(t, protocol.ImplementationRole, countsReleases), func(s *settings) { start(s); s.WarmupRuns = 2 })
		same(t, name+": starts with cores", b.number(b.run()), 3)
	}
}

func TestAWorkerThatCannotBeFoundIsToldNoCores(t *testing.T) {
	t.Parallel()
	const elsewhere = "os.getpid = lambda: 1 << 30\n"
	b := newBench(t, python(t, protocol.ImplementationRole, elsewhere+countsReleases), starts()["spawn"])
	same(t, "starts with cores", b.number(b.run()), 0)
}

func affinities(t *testing.T) map[string]bool {
	t.Helper()
	threads, err := filepath.Glob("/proc/self/task/*/status")
	must(err)
	found, allowed := map[string]bool{}, regexp.MustCompile(`Cpus_allowed:.*`)
	for _, thread := range threads {
		if status, err := os.ReadFile(thread); err == nil { // or it has ended
			found[string(allowed.Find(status))] = true
		}
	}
	return found
}
