package metewand_test

import (
	"fmt"
	"math"

	metewand "metewand/sdk/go"
)

// One program is the dataset, a method and the evaluator of a benchmark.
func Example() {
	type square struct {
		Area float64 `json:"area"`
	}
	type root struct {
		Side float64 `json:"side"`
	}
	generate := func(c *metewand.Context) (square, error) {
		return square{1 + 99*c.Rand().Float64()}, nil
	}
	newton := func(data square, c *metewand.Context) (root, error) {
		var parameters struct{ Steps int }
		err := c.Parameters.Decode(&parameters)
		x := data.Area
		for step := range parameters.Steps {
			x = (x + data.Area/x) / 2
			if !c.Trace.Record(step+1, func() any { return root{x} }, nil) {
				break
			}
		}
		return root{x}, err
	}
	evaluate := func(data square, result root, _ *metewand.Context) (metewand.Evaluation, error) {
		return metewand.Evaluation{Metrics: map[string]float64{"residual": math.Abs(result.Side*result.Side - data.Area)}}, nil
	}
	metewand.Serve(metewand.Dataset(generate), metewand.Function(newton), metewand.Evaluator(evaluate))
}

func ExampleDense_At() {
	byColumns := metewand.Dense[float64]{Shape: []int{2, 3}, Fortran: true, Data: []float64{1, 2, 3, 4, 5, 6}}
	fmt.Println(byColumns.At(0, 1), byColumns.At(1, 2))
	// Output: 3 6
}
