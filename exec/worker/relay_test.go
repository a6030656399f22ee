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
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has affinity")
	}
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
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has affinity")
	}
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
