package slurm_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"metewand/fixtures/cluster"
	"metewand/fixtures/need"
	"metewand/fixtures/script"
)

// A bench runs the real binary beside a cluster.
type bench struct {
	*testing.B
	binary, conf, python string
}

func newBench(b *testing.B) bench {
	binary := filepath.Join(b.TempDir(), "metewand")
	if err := script.Build(binary); err != nil {
		b.Fatal(err)
	}
	return bench{b, binary, cluster.Start(b).Conf, need.Python(b, "numpy")}
}

// project writes a benchmark of five NumPy solves that each take under a millisecond.
func (b bench) project(datasets, repetitions int) string {
	root := b.TempDir()
	code, err := os.ReadFile("../../fixtures/bench/workload/work.py")
	if err != nil {
		b.Fatal(err)
	}
	text := fmt.Sprintf(`
version: 1
name: bench
environments: {local: {kind: local, python: %q}}
datasets:
  normal: {function: "work.py:generate", parameters: {draw: {type: integer, range: {start: 0, count: %d}, replicate: true}}}
problems:
  ridge: {result: {beta: array, method: any}, metrics: {error: number}, evaluator: {function: "work.py:evaluate"}}
implementations:
  lu: {function: "work.py:lu", parameters: {variant: {type: integer, grid: [1, 2, 3, 4, 5]}}}
experiments:
  - {name: main, problem: ridge, datasets: [normal], implementations: [lu], implementation-repetitions: %d}
`, b.python, datasets, repetitions)
	for name, content := range map[string][]byte{"metewand.yaml": []byte(text), "work.py": code} {
		if err := os.WriteFile(filepath.Join(root, name), content, 0o644); err != nil {
			b.Fatal(err)
		}
	}
	return root
}

// build returns the time and the peak memory in bytes of a build whose output has some text.
func (b bench) build(root, want string, flags ...string) (time.Duration, int64) {
	command := exec.Command(b.binary, append([]string{"build", "-C", root, "--output=json"}, flags...)...)
	command.Env = append(os.Environ(), "SLURM_CONF="+b.conf)
	start := time.Now()
	if output, err := command.CombinedOutput(); err != nil || !strings.Contains(string(output), want) {
		b.Fatalf("%v: %.4000s", err, output)
	}
	return time.Since(start), command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
}

// BenchmarkShortSlots compares first builds of 2,000 slots. The cluster, probe
// included, should stay within its allowance: twice the local time and 15 s.
func BenchmarkShortSlots(t *testing.B) {
	b := newBench(t)
	var local, spread time.Duration
	for b.Loop() {
		here, _ := b.build(b.project(10, 40), `"accepted":2000`)
		there, _ := b.build(b.project(10, 40), `"accepted":2000`, "--executor=slurm")
		local, spread = local+here, spread+there
	}
	b.ReportMetric(local.Seconds()/float64(b.N), "local-s")
	b.ReportMetric(spread.Seconds()/float64(b.N), "cluster-s")
	b.ReportMetric(2*local.Seconds()/float64(b.N)+15, "allowance-s")
}

// BenchmarkPlanMillionSlots packs 1,000,000 slots into tasks, which should stay under 1 GB.
func BenchmarkPlanMillionSlots(t *testing.B) {
	b := newBench(t)
	for _, datasets := range []int{100, 20_000} {
		t.Run(fmt.Sprint(5*datasets, " candidates"), func(t *testing.B) {
			b.B = t
			root := b.project(datasets, 200_000/datasets)
			var peak int64
			for b.Loop() {
				_, peak = b.build(root, `"pending":1000000`, "--executor=slurm", "--dry-run")
			}
			b.ReportMetric(float64(peak)/1e6, "peak-MB")
		})
	}
}
