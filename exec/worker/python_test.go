package worker_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"metewand/exec/worker"
	"metewand/fixtures/need"
	"metewand/rules/manifest"
	"metewand/rules/record"
	"metewand/sdk/protocol"
)

// python returns a program whose callbacks are the given functions of code, and its function "function".
func python(t testing.TB, role protocol.Role, code string, callbacks ...string) *worker.Program {
	t.Helper()
	interpreter := need.Python(t)
	sdk, err := filepath.Abs("../../sdk/python")
	must(err)
	real, err := filepath.EvalSymlinks(interpreter)
	must(err)
	program := &worker.Program{
		Role:      role,
		Argv:      []string{interpreter, filepath.Join(sdk, "metewand", "_main.py")},
		Env:       []string{"PATH=/usr/bin:/bin"},
		Snapshot:  folder(t, "code.py", "import os, subprocess, sys, time\n"+code),
		Callbacks: map[string]protocol.Callback{},
		Mounts:    []string{sdk, filepath.Dir(filepath.Dir(interpreter)), filepath.Dir(filepath.Dir(real))},
	}
	for _, name := range append(callbacks, "function") {
		program.Callbacks[name] = protocol.Callback{File: "code.py", Symbol: name}
	}
	return program
}

// interpreter runs the statements in its parameter "code", which may set value.
const interpreter = `
calls = []
def function(data, context):
    calls.append(1)
    scope = {**globals(), "data": data, "context": context, "value": 0}
    exec(context.parameters["code"], scope)
    return {"v": scope["value"]}
`

func (b *bench) execute(code string) *worker.Outcome {
	b.Helper()
	b.job.Parameters = fmt.Appendf(nil, `{"code":%q}`, code)
	return b.run()
}

func (b *bench) number(outcome *worker.Outcome) (number int) {
	b.Helper()
	_, err := fmt.Sscanf(b.value(outcome), `{"v":%d}`, &number)
	b.check(err)
	return number
}

// starts has a policy for each way of starting a measurement.
func starts() map[string]func(*settings) {
	return map[string]func(*settings){
		"fork":  func(*settings) {},
		"spawn": func(s *settings) { s.WorkerStart = manifest.StartSpawn },
		"reuse": func(s *settings) { s.WorkerReuse = true },
	}
}

func eachStart(t *testing.T, adjust func(*settings), test func(*testing.T, *bench)) {
	t.Parallel()
	for name, start := range starts() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newBench(t, python(t, protocol.ImplementationRole, interpreter), func(s *settings) { start(s); adjust(s) }))
		})
	}
}

func TestForksAreCleanAndShareATemplate(t *testing.T) {
	t.Parallel()
	for _, scope := range []manifest.TimingScope{manifest.ScopePrepareAndExecute, manifest.ScopeNone} {
		b := newBench(t, python(t, protocol.ImplementationRole, interpreter), func(s *settings) { s.TimingScope = scope })
		b.job.DatasetDir = folder(t, "data.json", `{"x":[5]}`)
		template := b.number(b.execute("value = os.getppid()"))
		daemon := filepath.Join(t.TempDir(), "pid")
		for code, cause := range map[string]record.Cause{
			"1 / 0": record.WorkerError, "os._exit(3)": record.WorkerCrashed, "os.abort()": record.WorkerCrashed,
			"os.write(6, b'{\"type'); os._exit(0)": record.WorkerCrashed, "os.write(6, b'x\\n' * 99999)": record.ProtocolError,
			"os.system('setsid sleep 600 & echo $! > " + daemon + "'); os._exit(1)": record.WorkerCrashed,
		} {
			outcome := b.execute("print('mine'); open('litter', 'w'); " + code)
			b.fails(outcome, cause, "")
			same(t, "log", string(outcome.Log), "mine\n")
			outcome = b.execute("data['x'][0] += len(calls) + os.path.exists('litter'); value = data['x'][0]")
			same(t, "state", b.number(outcome), 6)
			same(t, "start", outcome.Measurement.WorkerStart, "fork")
		}
		b.fails(b.execute("os.abort()"), record.WorkerCrashed, "SIGABRT")
		same(t, "daemon dead", dead(pidIn(t, daemon)), true)
		same(t, "template", b.number(b.execute("value = os.getppid()")), template)
		b.fails(b.execute("os.kill(os.getppid(), 9); time.sleep(600)"), record.WorkerCrashed, "")
		same(t, "after the template's death", b.number(b.execute("value = len(calls)")), 1)
	}
}

func TestAnUnfitTemplateIsNotForked(t *testing.T) {
	t.Parallel()
	for _, code := range []string{
		"import threading; threading.Thread(target=time.sleep, args=[600], daemon=True).start()",
		"helper = subprocess.Popen(['sleep', '600'])",
	} {
		b := newBench(t, python(t, protocol.ImplementationRole, code+interpreter), nil)
		for range 2 {
			outcome := b.execute("value = len(calls)")
			same(t, "calls", b.number(outcome), 1)
			same(t, "start", outcome.Measurement.WorkerStart, "spawn")
		}
	}
}

func TestAnIdleWorkersThreadsAreStopped(t *testing.T) {
	t.Parallel()
	b := newBench(t, python(t, protocol.ImplementationRole, interpreter), starts()["reuse"])
	pid := b.number(b.execute("import threading; threading.Thread(target=time.sleep, args=[600]).start(); value = os.getpid()"))
	eventually(t, "the worker to stop", func() bool { return stopped(pid) })
	same(t, "calls", b.number(b.execute("value = len(calls)")), 2)
}

func TestEachScopeCoversItsPhases(t *testing.T) {
	t.Parallel()
	// Each phase notes when it began, so the bounds hold on a busy machine too.
	program := python(t, protocol.ImplementationRole, `
def phase():
    began = time.time_ns()
    time.sleep(0.05)
    return began
loading = phase()
def prepare(data, context):
    return phase()
def function(preparing, context):
    return "%d %d %d" % (loading, preparing, phase())
def convert(text, context):
    return {"t": text + " %d" % time.time_ns()}
`, "prepare", "convert")
	for first, scope := range []manifest.TimingScope{manifest.ScopeColdEndToEnd, manifest.ScopePrepareAndExecute, manifest.ScopeExecuteOnly} {
		b := newBench(t, program, func(s *settings) { s.TimingScope = scope })
		outcome := b.run()
		returned := time.Now().UnixNano()
		var at [4]int64
		_, err := fmt.Sscanf(b.value(outcome), `{"t":"%d %d %d %d"}`, &at[0], &at[1], &at[2], &at[3])
		b.check(err)
		wall := *outcome.Measurement.WallTimeNS
		same(t, string(scope)+" covers its first phase", wall >= at[3]-at[first], true)
		same(t, string(scope)+" leaves out the one before", first == 0 || wall <= returned-at[first-1]-50e6, true)
		same(t, "the worker's own clock", *outcome.Measurement.ImplementationTimeNS <= wall, true)
	}
}

const burn = "import time\nend = time.process_time() + 0.1\nwhile time.process_time() < end: pass\n"

func TestResources(t *testing.T) {
	eachStart(t, func(*settings) {}, func(t *testing.T, b *bench) {
		measure := func(code string) (*record.Measurement, time.Duration, int64) {
			outcome := b.execute(code)
			b.value(outcome)
			m := outcome.Measurement
			return m, time.Duration(*m.CPUTimeNS), *m.PeakMemoryBytes >> 20
		}
		m, cpu, peak := measure(burn + "block = b'x' * (100 << 20); del block")
		same(t, "evidence", m.Resources, record.ResourceEvidence{CPUTime: record.Complete, PeakMemory: record.Complete})
		same(t, fmt.Sprint("own use of ", cpu, peak), cpu >= 90*time.Millisecond && peak >= 100 && peak < 150, true)

		m, cpu, peak = measure(fmt.Sprintf("subprocess.run([sys.executable, '-Sc', %q])", burn+"b'x' * (60 << 20)"))
		same(t, "evidence with a child", m.Resources, record.ResourceEvidence{CPUTime: record.Complete, PeakMemory: record.Partial})
		same(t, fmt.Sprint("a child's use of ", cpu, peak), cpu >= 70*time.Millisecond && peak >= 60 && peak < 100, true)

		m, cpu, peak = measure("time.sleep(0.1)")
		same(t, "evidence afterwards", m.Resources.PeakMemory, record.Complete)
		same(t, fmt.Sprint("a sleeper's use of ", cpu, peak), cpu > 0 && cpu < 70*time.Millisecond && peak < 60, true)

		_, cpu, _ = measure(fmt.Sprintf("subprocess.Popen([sys.executable, '-uSc', %q], stdout=-1).stdout.read(1)", burn+"print(); time.sleep(600)"))
		same(t, fmt.Sprint("a live child's use of ", cpu), cpu >= 70*time.Millisecond, true)
	})
}

func TestOurMemoryLimitIsToldFromAnotherKill(t *testing.T) {
	eachStart(t, func(s *settings) { s.Memory = 64 << 20 }, func(t *testing.T, b *bench) {
		b.fails(b.execute("b'x' * (70 << 20)"), record.MemoryLimit, "64 MiB")
		b.fails(b.execute("os.fork(); block = b'x' * (40 << 20); time.sleep(600)"), record.MemoryLimit, "64 MiB")
		b.fails(b.execute("os.kill(os.getpid(), 9)"), record.WorkerCrashed, "metewand did not send")
		b.value(b.execute("import mmap; reserved = mmap.mmap(-1, 1 << 30); shared = b'x' * (30 << 20); os.fork() and os.fork(); time.sleep(0.05)"))
	})
}

func TestATimeoutEndsTheWholeTree(t *testing.T) {
	eachStart(t, func(*settings) {}, func(t *testing.T, b *bench) {
		requested, file := b.job.Policy.ExecutionPolicy, filepath.Join(t.TempDir(), "pid")
		for requested.Timeout = 100 * time.Millisecond; contents(file) == ""; requested.Timeout *= 2 { // a busy machine needs longer
			b.policy(func(s *settings) { *s = requested })
			b.fails(b.execute("os.system('setsid sleep 600 & echo $! > "+file+"'); time.sleep(600)"), record.Timeout, "timeout")
		}
		same(t, "dead", dead(pidIn(t, file)), true)
	})
}

func TestWarmUpsRunInTheMeasuredProcess(t *testing.T) {
	eachStart(t, func(s *settings) { s.WarmupRuns = 2 }, func(t *testing.T, b *bench) {
		b.job.DatasetDir = folder(t, "data.json", `{"x":[50]}`)
		same(t, "pristine data and calls", b.number(b.execute("data['x'][0] += len(calls); value = data['x'][0]")), 53)
	})
}

func TestForksInASandbox(t *testing.T) {
	t.Parallel()
	need.Program(t, "bwrap")
	b := newBench(t, python(t, protocol.ImplementationRole, interpreter), sandboxed)
	b.enforced()
	b.job.DatasetDir = folder(t, "data.json", `{"x":7}`)
	for range 2 {
		outcome := b.execute("value = data['x'] + len(calls) + len(os.listdir('/dev/shm')); open('/dev/shm/x', 'w'); b'x' * (50 << 20)")
		same(t, "value", b.number(outcome), 8)
		same(t, "start", outcome.Measurement.WorkerStart, "fork")
		same(t, "peak", *outcome.Measurement.PeakMemoryBytes >= 50<<20, true)
		b.fails(b.execute("os._exit(5)"), record.WorkerCrashed, "status 5")
	}
	daemon := b.number(b.execute("value = subprocess.Popen(['sleep', '600'], start_new_session=True).pid"))
	stat := b.value(b.execute(fmt.Sprintf("p = '/proc/%d/stat'; value = open(p).read() if os.path.exists(p) else ') Z'", daemon)))
	same(t, "daemon dead", strings.Contains(stat, ") Z"), true)
}

func TestUntimedCalls(t *testing.T) {
	t.Parallel()
	b := newBench(t, nil, nil, worker.Options{Timeouts: manifest.WorkerTimeouts{Prepare: 50 * time.Millisecond}})
	generator := python(t, protocol.DatasetRole, `
calls = []
def function(context):
    calls.append(1)
    open(context.output_dir + "/raw", "w").close()
    return {"v": context.seed + len(calls)}
`)
	b.pool.Warm(generator)
	var group sync.WaitGroup
	for caller := range 3 {
		group.Go(func() {
			for seed := uint64(10 * caller); seed < uint64(10*caller+5); seed++ {
				outcome, err := b.pool.Call(t.Context(), generator, protocol.Materialize, worker.Inputs{Seed: &seed})
				if err != nil || outcome.Failure != nil {
					t.Errorf("got %+v, %v", outcome, err)
					return
				}
				same(t, "dataset", string(outcome.Output.JSON), `{"v":`+strconv.FormatUint(seed+1, 10)+"}")
				_, err = os.Stat(filepath.Join(outcome.Output.Dir, "raw"))
				same(t, "its file", err, nil)
			}
		})
	}
	group.Wait()

	slow := python(t, protocol.PreparationRole, "def function(data, context): time.sleep(600)")
	outcome, err := b.pool.Call(t.Context(), slow, protocol.Prepare, worker.Inputs{})
	b.check(err)
	b.fails(outcome, record.Deadline, "worker-timeouts.prepare")

	picky := python(t, protocol.ImplementationRole, "import metewand\ndef applicable(data, context): return metewand.Exclusion('dense', 'no')"+interpreter, "applicable")
	outcome, err = newBench(t, nil, nil).pool.Call(t.Context(), picky, protocol.Applicable, worker.Inputs{})
	b.check(err)
	same(t, "exclusion", *outcome.Exclusion, record.Exclusion{Code: "dense", Message: "no"})
}
