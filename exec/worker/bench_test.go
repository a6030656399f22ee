package worker_test

import (
	"slices"
	"testing"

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
				slices.Sort(walls)
				b.ReportMetric(float64(walls[len(walls)/2]), "wall-ns")
			})
		}
	}
}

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
