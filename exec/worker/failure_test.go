package worker_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"metewand/exec/worker"
	"metewand/exec/worker/proc"
	"metewand/rules/manifest"
	"metewand/rules/record"
	"metewand/sdk/protocol"
)

func TestAFaultFailsOneMeasurement(t *testing.T) {
	t.Parallel()
	b := newBench(t, method(), func(s *settings) { s.WorkerReuse = true })
	for _, c := range []struct {
		do      []string
		cause   record.Cause
		message string
	}{
		{[]string{"raise"}, record.WorkerError, "singular"},
		{[]string{"raise:malformed"}, record.MalformedResult, "singular"},
		{[]string{"exit:3"}, record.WorkerCrashed, "status 3"},
		{[]string{"exit:0"}, record.WorkerCrashed, "status 0"},
		{[]string{"signal:9"}, record.WorkerCrashed, "SIGKILL"},
		{[]string{`raw:{"type":`, "exit:4"}, record.WorkerCrashed, "status 4"},
		{[]string{"raw:hello\n", "hang"}, record.ProtocolError, "not a JSON object"},
		{[]string{"raw:{\"type\":\"ready\"}\n"}, record.ProtocolError, `"ready"`},
		{[]string{"oversize", "hang"}, record.ProtocolError, "1 MiB"},
		{[]string{"novalue"}, record.MalformedResult, "no result"},
		{[]string{"write:$OUT/data.json"}, record.MalformedResult, "data.json is taken"},
		{[]string{"shell:rmdir $OUT; ln -s /etc $OUT"}, record.MalformedResult, "replaced its output folder"},
	} {
		outcome := b.measure(append([]string{"observe:blas", "print:before"}, c.do...)...)
		b.fails(outcome, c.cause, c.message)
		same(t, "log", string(outcome.Log), "before\n")
		same(t, "observed", strings.HasSuffix(names(outcome.Observed), "blas"), true)
		unanswered := c.cause == record.WorkerCrashed || c.cause == record.ProtocolError
		same(t, "unreported", slices.Contains(outcome.Observed.All(), protocol.Unreported), unanswered)
		next := b.measure("print:after")
		b.gives(next, "{}")
		same(t, "next log", string(next.Log), "after\n")
	}
}

func TestAWorkerThatHangsUpIsEnded(t *testing.T) {
	t.Parallel()
	b := newBench(t, method(), nil)
	b.fails(b.measure("hangup", "hang"), record.ProtocolError, "closed its reply pipe")
}

func TestHello(t *testing.T) {
	t.Parallel()
	for step, want := range map[string]record.Failure{
		"version:2":      {Cause: record.ProtocolError, Message: "protocol version 2"},
		"role:evaluator": {Cause: record.ProtocolError, Message: `"evaluator"`},
		"exit:1":         {Cause: record.WorkerCrashed, Message: "status 1"},
		"raise":          {Cause: record.WorkerError, Message: "singular"},
	} {
		b := newBench(t, method("AT_HELLO=observe:missed "+step), nil)
		b.pool.WarmFor(&b.job)
		outcome := b.measure()
		b.fails(outcome, want.Cause, want.Message)
		same(t, "observed", names(outcome.Observed), "missed")
		loaded, err := b.pool.Load(t.Context(), b.job.Program)
		b.check(err)
		b.fails(loaded, want.Cause, want.Message)
	}
}

func TestAMinimalWorker(t *testing.T) {
	t.Parallel()
	b := newBench(t, nativeProgram(protocol.ImplementationRole), nil)
	outcome := b.measure("novalue", "write:$OUT/data.json")
	same(t, "start", outcome.Measurement.WorkerStart, "spawn")
	same(t, "value", contents(outcome.Output.Dir, "data.json"), "written")

	b.policy(func(s *settings) { s.WorkerReuse = true })
	b.measure()
	outcome = b.measure("calls")
	b.gives(outcome, "1")
	same(t, "reuse enforced", outcome.Measurement.Controls["worker_reuse"].Enforced, false)
	same(t, "the policy's own record", b.job.Policy.Controls["worker_reuse"].Enforced, true)

	b.policy(func(s *settings) { s.WorkerReuse, s.Enforcement = true, manifest.Required })
	b.fails(b.measure(), record.ProtocolError, `capability "reset"`)
	b.policy(func(s *settings) { s.TimingScope = manifest.ScopeExecuteOnly })
	b.fails(b.measure(), record.ProtocolError, `capability "pause"`)
	b.policy(nil)
	b.job.Trace = &protocol.TracePlan{}
	b.fails(b.measure(), record.ProtocolError, `capability "trace"`)
}

func TestTimeoutsAndDeadlinesDiffer(t *testing.T) {
	t.Parallel()
	const brief = 50 * time.Millisecond
	for _, c := range []struct {
		name      string
		env       string
		policy    func(*settings)
		deadlines manifest.WorkerTimeouts
		cause     record.Cause
	}{
		{"its timeout", "", func(s *settings) { s.Timeout = brief }, manifest.WorkerTimeouts{Execute: time.Hour}, record.Timeout},
		{"a warm-up", "", func(s *settings) { s.Timeout, s.WarmupRuns = brief, 1 }, manifest.WorkerTimeouts{}, record.Timeout},
		{"its timeout", "hang", func(s *settings) { s.Timeout, s.TimingScope = brief, manifest.ScopeColdEndToEnd }, manifest.WorkerTimeouts{}, record.Timeout},
		{"its timeout", "", func(s *settings) { s.Timeout, s.TimingScope = brief, manifest.ScopeNone }, manifest.WorkerTimeouts{}, record.Timeout},
		{"worker-timeouts.execute", "", func(s *settings) { s.Timeout = time.Hour }, manifest.WorkerTimeouts{Execute: brief}, record.Deadline},
		{"worker-timeouts.hello", "hang", func(s *settings) { s.Timeout = time.Millisecond }, manifest.WorkerTimeouts{Hello: brief}, record.Deadline},
	} {
		b := newBench(t, method("AT_HELLO="+c.env), c.policy, worker.Options{Timeouts: c.deadlines})
		outcome := b.measure("hang")
		b.fails(outcome, c.cause, c.name)
		same(t, "limit", outcome.Failure.Limit, brief)
		same(t, "wall time", outcome.Measurement.WallTimeNS, nil)
	}
}

func TestAResultOutlivesASlowShutdown(t *testing.T) {
	t.Parallel()
	b := newBench(t, method("AT_EXIT=hang"), nil, worker.Options{Timeouts: manifest.WorkerTimeouts{Shutdown: 50 * time.Millisecond}})
	outcome := b.measure("pid")
	pid, _ := strconv.Atoi(b.value(outcome))
	same(t, "dead", dead(pid), true)
	same(t, "noted", bytes.Contains(outcome.Log, []byte("shutdown deadline")), true)
}

func TestTheTreeDiesWithItsAttempt(t *testing.T) {
	t.Parallel()
	for _, reuse := range []bool{false, true} {
		b := newBench(t, method(), func(s *settings) { s.WorkerReuse = reuse })
		for _, ending := range []string{"calls", "raise", "exit:1"} {
			file := filepath.Join(t.TempDir(), "pid")
			b.measure("daemon:"+file, ending)
			same(t, "dead after "+ending, dead(pidIn(t, file)), true)
		}
	}
}

func TestCancellationRecordsNothing(t *testing.T) {
	t.Parallel()
	b := newBench(t, method(), nil)
	file := filepath.Join(t.TempDir(), "pid")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	b.job.Parameters = script("daemon:"+file, "hang")
	done := make(chan error)
	go func() {
		_, err := b.pool.Measure(ctx, &b.job)
		done <- err
	}()
	pid := pidIn(t, file)
	cancel()
	same(t, "cancelled", errors.Is(<-done, context.Canceled), true)
	eventually(t, "the daemon to die", func() bool { return dead(pid) })
}

// serveEngine takes one measurement, of the steps in its arguments.
func serveEngine() {
	pool := worker.NewPool(worker.Options{Dir: os.Args[1]})
	policy, err := pool.Resolve(context.Background(), manifest.DefaultExecutionPolicy())
	must(err)
	job := &worker.Job{Program: method(), Policy: policy, Inputs: worker.Inputs{Parameters: script(os.Args[2:]...)}}
	_, err = pool.Measure(context.Background(), job)
	if errors.Is(err, worker.ErrSuspended) {
		os.Exit(7)
	}
}

func startEngine(t *testing.T, dir, temp string, do ...string) *exec.Cmd {
	engine := exec.Command(method().Argv[0], append([]string{dir}, do...)...)
	engine.Env = []string{"AS=engine", "TMPDIR=" + temp}
	must(engine.Start())
	t.Cleanup(func() { _ = engine.Process.Kill() })
	return engine
}

func TestNothingOutlivesAKilledEngine(t *testing.T) {
	t.Parallel()
	dir, temp, file := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "pid")
	b := newBench(t, method(), nil, worker.Options{Dir: dir})
	engine := startEngine(t, dir, temp, "daemon:"+file, "hang")
	pidIn(t, file)
	tree := append(proc.Descendants(engine.Process.Pid), pidIn(t, file))
	b.check(engine.Process.Kill())
	_ = engine.Wait()
	for _, pid := range tree {
		eventually(t, "the tree to die", func() bool { return dead(pid) })
	}
	left, _ := os.ReadDir(temp)
	same(t, "temporary folders", len(left), 0)

	b.measure()
	left, _ = os.ReadDir(dir)
	same(t, "folders once the next pool has started", len(left), 1)
}

func TestASuspendedEngineDistrustsItsClock(t *testing.T) {
	t.Parallel()
	newBench(t, nil, nil)
	gate := t.TempDir()
	engine := startEngine(t, t.TempDir(), t.TempDir(), "shell:cd "+gate+"; sleep 0.1; echo $$ > pid; until [ -e open ]; do sleep 0.01; done")
	shell := pidIn(t, filepath.Join(gate, "pid"))
	must(engine.Process.Signal(syscall.SIGSTOP))
	eventually(t, "the engine to stop", func() bool { return stopped(engine.Process.Pid) })
	must(os.WriteFile(filepath.Join(gate, "open"), nil, 0o644))
	eventually(t, "the method to end", func() bool { return dead(shell) })
	time.Sleep(time.Second)
	must(engine.Process.Signal(syscall.SIGCONT))
	_ = engine.Wait()
	same(t, "the engine's report", engine.ProcessState.ExitCode(), 7)
}

func TestAProcessKilledWhileIdleIsNobodysFault(t *testing.T) {
	t.Parallel()
	b := newBench(t, method(), func(s *settings) { s.WorkerReuse = true })
	pid, _ := strconv.Atoi(b.value(b.measure("pid")))
	b.check(syscall.Kill(pid, syscall.SIGKILL))
	eventually(t, "the worker to die", func() bool { return dead(pid) })
	b.gives(b.measure("calls"), "1")
}

func TestAFullDiskIsNotTheMethodsFault(t *testing.T) {
	t.Parallel()
	b := newBench(t, method(), nil)
	b.job.Parameters = script("raise:no_space")
	_, err := b.pool.Measure(t.Context(), &b.job)
	same(t, "no space", errors.Is(err, syscall.ENOSPC), true)
}
