package worker_test

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"metewand/exec/worker"
	"metewand/fixtures/need"
	"metewand/sdk/protocol"
)

// BenchmarkMeasure gives what one measurement costs in all (ns/op), and the
// median time that it reports (wall-ns), which for an empty method is the floor.
func BenchmarkMeasure(b *testing.B) {
	for _, method := range []struct{ name, code string }{
		{"nothing", "def function(data, context): return {}"},
		{"numpy", `import numpy as np
X, y = np.sin(np.arange(4000.0)).reshape(200, 20), np.ones(200)
def function(data, context): return {"beta": np.linalg.solve(X.T @ X + np.eye(20), X.T @ y)}`},
	} {
		for _, start := range []string{"reuse", "fork", "spawn"} {
			b.Run(method.name+"/"+start, func(b *testing.B) {
				need.Python(b, "numpy")
				bench := newBench(b, python(b, protocol.ImplementationRole, method.code), starts()[start])
				bench.value(bench.run())
				var walls []int64
				for b.Loop() {
					walls = append(walls, *bench.run().Measurement.WallTimeNS)
				}
				b.ReportMetric(median(walls), "wall-ns")
			})
		}
	}
}

// BenchmarkRecord gives the cost of trace.record where no check is due.
func BenchmarkRecord(b *testing.B) {
	const calls = 10_000
	code := fmt.Sprintf(`def function(data, context):
    for k in range(1, %d + 1):
        context.trace.record(k, snapshot=dict, gap=0.5)
    return {}`, calls)
	bench := newBench(b, python(b, protocol.ImplementationRole, code), nil)
	var times []int64
	for b.Loop() {
		bench.job.Trace = &protocol.TracePlan{Every: 2 * calls, MaxPoints: 2 * calls}
		outcome := bench.run()
		bench.value(outcome)
		times = append(times, *outcome.Measurement.ImplementationTimeNS)
	}
	b.ReportMetric(median(times)/calls, "ns/record")
}

// solve takes about 20 ms. Run as a script, it times its one call by hand.
const solve = `import time
import numpy as np
X, y = np.sin(np.arange(200000.0)).reshape(1000, 200), np.ones(1000)
def function(data, context):
    beta = np.zeros(200)
    for _ in range(%d):
        beta -= 1e-6 * (X.T @ (X @ beta - y))
    return {"beta": beta}
if __name__ == "__main__":
    began = time.perf_counter_ns()
    function(None, None)
    print(time.perf_counter_ns() - began)`

// BenchmarkFidelity measures a 20 ms solve in turn with the same call timed by
// hand in a new process, and gives both medians and their ratio.
func BenchmarkFidelity(b *testing.B) {
	interpreter := need.Python(b, "numpy")
	byHand := func(b *testing.B, code string) int64 {
		script := exec.CommandContext(b.Context(), interpreter, "-c", code)
		script.Env = []string{"OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1"}
		printed, err := script.Output()
		took, unreadable := strconv.ParseInt(strings.TrimSpace(string(printed)), 10, 64)
		if err := errors.Join(err, unreadable); err != nil {
			b.Fatal(err)
		}
		return took
	}
	const trialSteps = 1000
	trial := fmt.Sprintf(solve, trialSteps)
	took := min(byHand(b, trial), byHand(b, trial), byHand(b, trial))
	code := fmt.Sprintf(solve, max(1, trialSteps*int64(20*time.Millisecond)/took))
	for _, start := range []string{"reuse", "fork", "spawn"} {
		b.Run(start, func(b *testing.B) {
			bench := newBench(b, python(b, protocol.ImplementationRole, code), starts()[start])
			bench.value(bench.run())
			var walls, hands []int64
			for b.Loop() {
				hands = append(hands, byHand(b, code))
				walls = append(walls, *bench.run().Measurement.WallTimeNS)
			}
			b.ReportMetric(median(walls), "wall-ns")
			b.ReportMetric(median(hands), "by-hand-ns")
			b.ReportMetric(median(walls)/median(hands), "ratio")
		})
	}
}

func median(times []int64) float64 { return float64(slices.Sorted(slices.Values(times))[len(times)/2]) }

// BenchmarkEvaluate gives the cost of a batch of a hundred empty evaluations.
func BenchmarkEvaluate(b *testing.B) {
	bench := newBench(b, python(b, protocol.EvaluatorRole, "def function(data, result, context): return {}"), nil)
	results := slices.Repeat([]worker.Value{{JSON: []byte("{}")}}, 100)
	for b.Loop() {
		outcomes, err := bench.pool.Evaluate(b.Context(), bench.job.Program, worker.Inputs{}, results...)
		bench.check(err)
		bench.value(outcomes[0])
	}
}
