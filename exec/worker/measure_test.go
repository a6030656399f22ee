package worker_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"metewand/exec/worker"
	"metewand/rules/manifest"
	"metewand/rules/record"
	"metewand/sdk/protocol"
)

func TestReuseNeedsASuccessfulReset(t *testing.T) {
	t.Parallel()
	b := newBench(t, method(), func(s *settings) { s.WorkerReuse, s.WarmupRuns = true, 2 })
	first := b.measure("calls")
	b.gives(first, "3")
	same(t, "start", first.Measurement.WorkerStart, "reuse")
	b.gives(b.measure("calls"), "6")
	b.fails(b.measure("failreset"), record.WorkerError, "cannot reset")

	b.policy(func(s *settings) { s.WorkerReuse = true })
	b.gives(b.measure("failreset", "calls"), "1")
	b.gives(b.measure("calls"), "1")
	b.gives(b.measure("calls"), "2")
	b.job.Owner = "another"
	b.gives(b.measure("calls"), "1")
}

func TestObservationsAreShared(t *testing.T) {
	t.Parallel()
	b := newBench(t, method("AT_HELLO=observe:blas"), nil)
	first, second, third := b.measure("observe:lapack"), b.measure("observe:lapack"), b.measure()
	same(t, "pointer", first.Observed, second.Observed)
	same(t, "names", names(first.Observed)+", "+names(third.Observed), "blas lapack, blas")
}

func TestALogKeepsBothEnds(t *testing.T) {
	t.Parallel()
	b := newBench(t, method(), nil)
	outcome := b.measure("print:first", "flood:200", "print:last")
	b.gives(outcome, "{}")
	head, tail, _ := bytes.Cut(outcome.Log, []byte("\n[208666635 bytes omitted]\n"))
	same(t, "sizes", [2]int{len(head), len(tail)}, [2]int{512 << 10, 512 << 10})
	same(t, "ends", bytes.HasPrefix(head, []byte("first\n")) && bytes.HasSuffix(tail, []byte("last\n")), true)
}

func TestFilesNeverReachTheNextMeasurement(t *testing.T) {
	t.Parallel()
	for _, reuse := range []bool{false, true} {
		program := method()
		program.Snapshot, program.Overlays = folder(t, "lib/table", "origin!", "built", "stale"), []string{folder(t, "built", "fresh")}
		b := newBench(t, program, func(s *settings) { s.WorkerReuse = reuse })
		b.gives(b.measure("read:built"), "fresh")
		for _, path := range []string{"new", "lib/new", "$OUT/new"} {
			b.gives(b.measure("write:"+path, "read:"+path), "written")
			b.gives(b.measure("read:"+path), "unreadable")
		}
		for _, damage := range []string{"write:lib/table", "shell:rm -r lib", "shell:touch -r lib/table x; echo 123456 > lib/table; touch -r x lib/table"} {
			b.gives(b.measure(damage), "{}")
			b.gives(b.measure("read:lib/table"), "origin!")
		}
		same(t, "the snapshot", contents(program.Snapshot, "lib/table"), "origin!")
	}
}

func TestArtifactsAreHandedOver(t *testing.T) {
	t.Parallel()
	b := newBench(t, method(), func(s *settings) { s.WarmupRuns = 1 })
	same(t, "folder of a plain result", b.measure().Output.Dir, "")
	outcome := b.measure("shell:echo once >> $OUT/plot")
	same(t, "artifact", contents(outcome.Output.Dir, "plot"), "once\n")
	b.check(outcome.Release())
	same(t, "after release", contents(outcome.Output.Dir, "plot"), "")
}

func TestTheColdClockCoversTheStart(t *testing.T) {
	t.Parallel()
	b := newBench(t, method("AT_HELLO=sleep:100"), func(s *settings) { s.TimingScope, s.WorkerReuse = manifest.ScopeColdEndToEnd, true })
	b.pool.WarmFor(&b.job)
	m := b.measure("sleep:50").Measurement
	same(t, "covered", time.Duration(*m.WallTimeNS) >= 150*time.Millisecond, true)
	same(t, "start", m.WorkerStart, "spawn")
	same(t, "reuse enforced", m.Controls["worker_reuse"].Enforced, false)
}

func TestAnUntimedStudyHasNoTimes(t *testing.T) {
	t.Parallel()
	b := newBench(t, method(), func(s *settings) { s.TimingScope = manifest.ScopeNone })
	m := b.measure().Measurement
	same(t, "times", [3]*int64{m.WallTimeNS, m.CPUTimeNS, m.ImplementationTimeNS}, [3]*int64{})
	same(t, "evidence", m.Resources.CPUTime, record.Unavailable)
}

func TestAnEnvelopeWaitsForWarmingUp(t *testing.T) {
	t.Parallel()
	b := newBench(t, method(), func(s *settings) { s.WorkerReuse = true })
	b.measure()
	loaded := filepath.Join(t.TempDir(), "loaded")
	b.pool.Warm(nativeProgram(protocol.EvaluatorRole, "AT_HELLO=sleep:100 write:"+loaded))
	b.gives(b.measure("read:"+loaded), "written")
}

func TestABufferedTrace(t *testing.T) {
	t.Parallel()
	b := newBench(t, method(), func(s *settings) { s.WarmupRuns = 1 })
	b.job.Trace = &protocol.TracePlan{MaxPoints: 3}
	outcome := b.measure()
	b.gives(outcome, "{}")
	if len(outcome.Trace) != 3 {
		t.Fatalf("got the points %+v", outcome.Trace)
	}
	same(t, "no snapshot", outcome.Trace[0].Snapshot, nil)
	same(t, "inline snapshot", string(outcome.Trace[1].Snapshot.JSON), "2")
	same(t, "snapshot with files", contents(outcome.Trace[2].Snapshot.Dir, "data.json"), "3")
	same(t, "clock", *outcome.Measurement.InstrumentedTimeNS, 40)
	same(t, "stop", outcome.Measurement.TraceStop, record.StopMaxTracePoints)

	b.job.Trace.MaxPoints = 2
	b.fails(b.measure(), record.ProtocolError, "max-trace-points")
	b.job.Program, b.job.Trace.MaxPoints = method("SNAPSHOT_PREFIX=../work/../../"), 0
	b.fails(b.measure(), record.MalformedResult, "not a folder in the trace's")
}

func TestEvaluationsKeepTheirOwnLogsAndFailures(t *testing.T) {
	t.Parallel()
	for _, capabilities := range []string{"CAN=batch", "CAN="} {
		b := newBench(t, nil, nil)
		var results []worker.Value
		for i := range 150 {
			results = append(results, worker.Value{JSON: script("print:"+strings.Repeat("x", i*i), "calls")})
		}
		results[70].JSON = script("print:raised", "raise")
		results[80].JSON = script("print:crashed", "exit:1")
		results[90] = worker.Value{Dir: folder(t, "data.json", string(script("print:filed", "calls")))}
		outcomes, err := b.pool.Evaluate(t.Context(), nativeProgram(protocol.EvaluatorRole, capabilities), worker.Inputs{}, results...)
		b.check(err)
		same(t, "outcomes", len(outcomes), len(results))
		b.fails(outcomes[70], record.EvaluatorError, "singular")
		b.fails(outcomes[80], record.EvaluatorError, "status 1")
		b.gives(outcomes[79], "80")
		b.gives(outcomes[149], "69")
		for i, outcome := range outcomes {
			want, special := map[int]string{70: "raised", 80: "crashed", 90: "filed"}[i]
			if !special {
				want = strings.Repeat("x", i*i)
			}
			if string(outcome.Log) != want+"\n" {
				t.Fatalf("%s: log %d has %d bytes, want %d", capabilities, i, len(outcome.Log), len(want)+1)
			}
		}
	}
}

func command(t *testing.T, text string, arguments ...string) *worker.Program {
	return &worker.Program{Command: true, Argv: append([]string{"./solve"}, arguments...), Env: []string{"PATH=/usr/bin:/bin"},
		Snapshot: folder(t, "solve", "#!/bin/sh\n"+text)}
}

func cold(s *settings) { s.TimingScope = manifest.ScopeColdEndToEnd }

func TestACommand(t *testing.T) {
	t.Parallel()
	b := newBench(t, command(t, `out=$1; shift; printf '%s|' "$@" > "$out"`, "{output_dir}/result.json",
		"{dataset_dir}", "--tol={parameters.tol}", "{parameters.name}", "{seed}", "{small_seed}", "{control.n}", "{{seed}}"), cold)
	b.job.Inputs = worker.Inputs{Parameters: []byte(`{"tol":1e-6,"name":"a $b"}`), Seed: new(uint64(5 << 22)), DatasetDir: "/data"}
	b.job.Control = []byte(`{"n":8}`)
	outcome := b.run()
	b.value(outcome)
	same(t, "arguments", contents(outcome.Output.Dir, "data.json"), "/data|--tol=1e-6|a $b|20971520|5|8|{seed}|")
	m := outcome.Measurement
	same(t, "measured", *m.WallTimeNS > 0 && *m.CPUTimeNS > 0 && *m.PeakMemoryBytes > 0, true)
}

func TestACommandsFailures(t *testing.T) {
	t.Parallel()
	b := newBench(t, command(t, "echo no licence >&2; exit 2"), cold)
	b.fails(b.run(), record.WorkerError, "status 2: no licence")
	b.job.Program = command(t, "")
	b.fails(b.run(), record.MalformedResult, "without writing {output_dir}/result.json")
	b.job.Program = command(t, "kill -SEGV $$")
	b.fails(b.run(), record.WorkerCrashed, "SIGSEGV")
	b.job.Program = &worker.Program{Command: true, Argv: []string{"./absent"}}
	b.fails(b.run(), record.WorkerCrashed, "`sources`")
	b.job.Program = &worker.Program{Command: true, Argv: []string{"absent"}, Env: []string{"PATH=" + t.TempDir()}}
	b.fails(b.run(), record.WorkerCrashed, "not on PATH")
}

func TestRunGivesTheWorkingFolder(t *testing.T) {
	t.Parallel()
	b := newBench(t, command(t, "echo built >> out"), nil)
	for range 2 {
		outcome, err := b.pool.Run(t.Context(), b.job.Program)
		b.check(err)
		same(t, "output", contents(outcome.Output.Dir, "out"), "built\n")
	}
	_, err := os.Stat(filepath.Join(b.job.Program.Snapshot, "out"))
	same(t, "missing from the snapshot", os.IsNotExist(err), true)
}
