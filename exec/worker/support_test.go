package worker_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"metewand/exec/worker"
	"metewand/exec/worker/proc"
	"metewand/rules/manifest"
	"metewand/rules/record"
	"metewand/sdk/protocol"
)

// A bench is a pool, and the job that it is given next.
type bench struct {
	testing.TB
	pool *worker.Pool
	job  worker.Job
}

type settings = manifest.ExecutionPolicy

func newBench(t testing.TB, program *worker.Program, adjust func(*settings), options ...worker.Options) *bench {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("limits and resources need Linux")
	}
	chosen := append(options, worker.Options{})[0]
	if chosen.Dir == "" {
		chosen.Dir = t.TempDir()
	}
	b := &bench{TB: t, pool: worker.NewPool(chosen), job: worker.Job{Program: program}}
	t.Cleanup(func() { b.check(b.pool.Close(context.Background())) })
	b.policy(adjust)
	return b
}

func (b *bench) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) policy(adjust func(*settings)) {
	b.Helper()
	requested := manifest.DefaultExecutionPolicy()
	if adjust != nil {
		adjust(requested)
	}
	var err error
	b.job.Policy, err = b.pool.Resolve(b.Context(), requested)
	b.check(err)
}

func nativeProgram(role protocol.Role, env ...string) *worker.Program {
	self, err := os.Executable()
	must(err)
	// The race detector would otherwise sleep for a second at every exit.
	env = append(env, "AS=worker", "GORACE=atexit_sleep_ms=0", "PATH=/usr/bin:/bin")
	return &worker.Program{Role: role, Argv: []string{self}, Env: env, Mounts: []string{self}}
}

func method(env ...string) *worker.Program {
	return nativeProgram(protocol.ImplementationRole, append(env, "CAN=pause reset trace")...)
}

func script(do ...string) json.RawMessage {
	text, err := json.Marshal(steps{do})
	must(err)
	return text
}

// measure runs a native worker through the given steps.
func (b *bench) measure(do ...string) *worker.Outcome {
	b.Helper()
	b.job.Parameters = script(do...)
	return b.run()
}

func (b *bench) run() *worker.Outcome {
	b.Helper()
	outcome, err := b.pool.Measure(b.Context(), &b.job)
	b.check(err)
	return outcome
}

// value returns the JSON of an outcome that must have succeeded, without any quotes.
func (b *bench) value(outcome *worker.Outcome) string {
	b.Helper()
	if outcome.Failure != nil {
		b.Fatalf("failed: %+v\n%s", outcome.Failure, outcome.Log)
	}
	return strings.Trim(string(outcome.Output.JSON), `"`)
}

func (b *bench) gives(outcome *worker.Outcome, want string) {
	b.Helper()
	if got := b.value(outcome); got != want {
		b.Errorf("got %s, want %s", got, want)
	}
}

func (b *bench) fails(outcome *worker.Outcome, cause record.Cause, message string) {
	b.Helper()
	if f := outcome.Failure; f == nil || f.Cause != cause || !strings.Contains(f.Message, message) {
		b.Fatalf("got failure %+v, want %s with %q\n%.2000s", f, cause, message, outcome.Log)
	}
}

func same[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func folder(t testing.TB, namesAndTexts ...string) string {
	t.Helper()
	root := t.TempDir()
	for i := 0; i < len(namesAndTexts); i += 2 {
		path := filepath.Join(root, namesAndTexts[i])
		must(os.MkdirAll(filepath.Dir(path), 0o755))
		must(os.WriteFile(path, []byte(namesAndTexts[i+1]), 0o755))
	}
	return root
}

func contents(path ...string) string {
	text, _ := os.ReadFile(filepath.Join(path...)) // a missing file is empty
	return string(text)
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("waited a minute for %s", what)
		}
	}
}

// pidIn waits for a file that names a process.
func pidIn(t testing.TB, path string) (pid int) {
	t.Helper()
	eventually(t, path, func() bool {
		pid, _ = strconv.Atoi(strings.TrimSpace(contents(path)))
		return pid > 0
	})
	return pid
}

func dead(pid int) bool {
	stat, found := proc.ReadStat(pid)
	return !found || stat.Ended
}

func stopped(pid int) bool {
	return strings.Contains(contents("/proc", strconv.Itoa(pid), "stat"), ") T ")
}

func names(observed *worker.Observed) string {
	var all []string
	for _, item := range observed.All() {
		if item != protocol.Unreported {
			all = append(all, item.Name)
		}
	}
	return strings.Join(all, " ")
}
