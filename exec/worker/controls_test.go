package worker_test

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"metewand/exec/worker"
	"metewand/exec/worker/machine"
	"metewand/fixtures/need"
	"metewand/rules/manifest"
	"metewand/rules/record"
)

func TestResolvingTheStart(t *testing.T) {
	t.Parallel()
	b := newBench(t, nil, nil)
	for _, c := range []struct {
		want   string
		adjust func(*settings)
	}{
		{"fork", nil},
		{"fork", func(s *settings) { s.GPUs = new(0) }},
		{"fork", func(s *settings) { s.Threads, s.WorkerStart = 2, manifest.StartFork }},
		{"spawn", func(s *settings) { s.Threads = 2 }},
		{"spawn", func(s *settings) { s.WorkerStart = manifest.StartSpawn }},
		{"spawn", cold},
		{"reuse", func(s *settings) { s.WorkerReuse = true }},
	} {
		b.policy(c.adjust)
		same(t, "start", b.job.Policy.Start, c.want)
	}
}

func TestThePolicySetsTheThreads(t *testing.T) {
	t.Parallel()
	b := newBench(t, method("OMP_NUM_THREADS=9"), func(s *settings) { s.Threads = 3 })
	b.gives(b.measure("getenv:OMP_NUM_THREADS"), "3")
	b.gives(b.measure("getenv:NUMBA_NUM_THREADS"), "3")
}

func TestSeatsGetDifferentCores(t *testing.T) {
	t.Parallel()
	b := newBench(t, method(), nil)
	cores, seen := machine.Cores(), map[string]bool{}
	b.policy(func(s *settings) { s.CPUs, s.MaxConcurrency = 1, len(cores) })
	for b.job.Seat = range min(2, len(cores)) {
		outcome := b.measure("shell:grep Cpus_allowed_list /proc/self/status")
		same(t, "enforced", outcome.Measurement.Controls["cpus"].Enforced, true)
		same(t, "one core", strings.ContainsAny(string(outcome.Log), ",-"), false)
		seen[string(outcome.Log)] = true
	}
	same(t, "different cores", len(seen), min(2, len(cores)))

	b.policy(func(s *settings) { s.CPUs = len(cores) + 1 })
	same(t, "too many enforced", b.job.Policy.Controls["cpus"].Enforced, false)
	required := b.job.Policy.ExecutionPolicy
	required.Enforcement = manifest.Required
	if _, err := b.pool.Resolve(t.Context(), &required); err == nil || !strings.Contains(err.Error(), "cpus") {
		t.Errorf("got %v, want a refusal that names cpus", err)
	}
}

func TestGPUs(t *testing.T) {
	t.Setenv("PATH", folder(t, "nvidia-smi", `#!/bin/sh
case $1 in *name) printf 'Small\nLarge\nLarge\n' ;; *uuid) printf 'GPU-aa\nGPU-bb\nGPU-cc\n' ;; esac`))
	t.Setenv("CUDA_VISIBLE_DEVICES", "2,GPU-b")
	b := newBench(t, method(), nil)
	plain := b.job.Policy.Platform
	b.gives(b.measure("getenv:CUDA_VISIBLE_DEVICES"), "unset")
	b.policy(func(s *settings) { s.GPUs = new(0) })
	b.gives(b.measure("getenv:CUDA_VISIBLE_DEVICES"), "")

	b.policy(func(s *settings) { s.GPUs, s.MaxConcurrency = new(1), 2 })
	same(t, "platform", b.job.Policy.Platform, plain+" + Large")
	same(t, "start", b.job.Policy.Start, "spawn")
	for seat, want := range []string{"2", "GPU-b"} {
		b.job.Seat = seat
		b.gives(b.measure("getenv:CUDA_VISIBLE_DEVICES"), want)
	}
	b.policy(func(s *settings) { s.GPUs = new(3) })
	same(t, "three of two", b.job.Policy.Controls["gpus"].Enforced, false)
	t.Setenv("PATH", t.TempDir())
	b.policy(func(s *settings) { s.GPUs = new(1) })
	same(t, "without nvidia-smi", b.job.Policy.Controls["gpus"].Enforced, false)
	same(t, "a named platform", newBench(t, nil, nil, worker.Options{Platform: "lab"}).job.Policy.Platform, "lab")
}

// listen returns the address of a server of the test's own.
func listen(t *testing.T) string {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	t.Cleanup(func() { _ = server.Close() })
	return server.Addr().String()
}

// enforced ends a test on a machine that cannot enforce its policy.
func (b *bench) enforced() {
	if why := b.job.Policy.Unenforced; len(why) > 0 {
		b.Skip("cannot enforce " + why[0])
	}
}

func TestOffline(t *testing.T) {
	t.Parallel()
	b, connect := newBench(t, method(), nil), "connect:"+listen(t)
	b.gives(b.measure(connect), "true")
	b.policy(func(s *settings) { s.Network = false })
	b.enforced()
	b.gives(b.measure(connect), "false")
}

func sandboxed(s *settings) { s.Isolation = manifest.IsolationSandbox }

func TestASandboxShowsOnlyTheDeclared(t *testing.T) {
	t.Parallel()
	need.Program(t, "bwrap")
	shown, secret := folder(t, "package", "shown", "project/notes", "private"), folder(t, "notes", "secret")
	first, second := folder(t, "data.json", "first"), folder(t, "data.json", "second")
	program, connect := method(), "connect:"+listen(t)
	program.Mounts, program.Snapshot = append(program.Mounts, shown), folder(t, "table", "listed")
	b := newBench(t, program, sandboxed, worker.Options{Private: []string{filepath.Join(shown, "project")}})
	b.enforced()
	same(t, "isolated", b.job.Policy.Isolated(), true)
	b.job.DatasetDir = first
	for step, want := range map[string]string{
		"read:table": "listed", "read:$DATA/data.json": "first", "read:" + shown + "/package": "shown", connect: "true",
		"read:" + secret + "/notes": "unreadable", "read:" + shown + "/project/notes": "unreadable",
		"canwrite:$DATA/data.json": "false", "canwrite:" + shown + "/package": "false", "canwrite:$TMP/file": "true",
	} {
		b.gives(b.measure(step), want)
	}
	b.gives(b.measure("write:$TMP/file", "shell:touch $HOME/file /dev/shm/file"), "{}")
	b.gives(b.measure("shell:! test -e $TMP/file -o -e $HOME/file -o -e /dev/shm/file"), "{}")
	outcome := b.measure("hold:100", "write:$OUT/plot")
	same(t, "artifact", contents(outcome.Output.Dir, "plot"), "written")
	same(t, "peak", *outcome.Measurement.PeakMemoryBytes >= 100<<20, true)

	b.job.DatasetDir = second
	b.gives(b.measure("read:"+first+"/data.json"), "unreadable")
	b.policy(func(s *settings) { sandboxed(s); s.Network = false })
	b.gives(b.measure(connect), "false")
	b.fails(b.measure("exit:3"), record.WorkerCrashed, "status 3")
}

func TestABrokenSandboxIsNotClaimed(t *testing.T) {
	for _, path := range []string{t.TempDir(), folder(t, "bwrap", "#!/bin/sh\necho no namespaces >&2; exit 1")} {
		t.Setenv("PATH", path)
		b := newBench(t, method(), sandboxed)
		same(t, "isolated", b.job.Policy.Isolated(), false)
		same(t, "enforced", b.measure().Measurement.Controls["isolation"].Enforced, false)
		if _, err := os.Stat(filepath.Join(path, "bwrap")); err == nil {
			same(t, "the reason is given", strings.HasSuffix(b.job.Policy.Unenforced[0], "no namespaces"), true)
		}
	}
}

func TestRAndCommandsRunInASandbox(t *testing.T) {
	t.Parallel()
	need.Program(t, "bwrap")
	rscript := need.R(t)
	program := command(t, `exec "$@"`, rscript, "-e", `cat(solve(matrix(4)), file = commandArgs(TRUE))`, "{output_dir}/result.json")
	program.Mounts = []string{filepath.Dir(filepath.Dir(rscript))}
	b := newBench(t, program, func(s *settings) { cold(s); sandboxed(s) })
	b.enforced()
	outcome := b.run()
	b.value(outcome)
	same(t, "result", contents(outcome.Output.Dir, "data.json"), "0.25")
}
