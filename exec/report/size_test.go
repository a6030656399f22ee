package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"metewand/exec/evidence"
	"metewand/exec/evidence/evidencetest"
	"metewand/graph"
	"metewand/rules/record"
)

// shapes gives ways to have 100,000 rows.
func shapes() map[string]func() []*record.Row {
	return map[string]func() []*record.Row{
		"configurations": func() []*record.Row { return grid(1, 2000, 50, 1) },
		"experiments":    func() []*record.Row { return grid(200, 25, 10, 2) },
		"repetitions":    func() []*record.Row { return grid(1, 2, 5, 10_000) },
		"curves": func() (rows []*record.Row) {
			for i := range 500 {
				losses := make([]float64, 200)
				for j := range losses {
					losses[j] = math.Exp(-float64(j*(1+i%10)) / 100)
				}
				r := run{method: fmt.Sprint("method-", i/2%10), dataset: fmt.Sprintf(`"n":%d`, i/20), repetition: i % 2}
				for j, row := range r.trajectory(nil, losses...) {
					row.WallTimeNS, row.Control = new(int64(1e5*(1+j)*(1+i%7))), fmt.Appendf(nil, `{"iterations":%d}`, j)
					rows = append(rows, row)
				}
			}
			return rows
		},
	}
}

func TestAHundredThousandRowsFitInTenMegabytes(t *testing.T) {
	for _, name := range []string{"configurations", "experiments"} { // these must be thinned to fit
		t.Run(name, func(t *testing.T) {
			report, err := New(t.Context(), each(shapes()[name]()), Options{})
			check(t, err)
			if report.Rows != 100_000 || len(report.HTML) >= 10_000_000 || report.Figures == 0 || !strings.HasSuffix(report.HTML, "</html>\n") {
				t.Errorf("%d rows gave %d bytes with %d figures", report.Rows, len(report.HTML), report.Figures)
			}
			if !strings.Contains(report.HTML, "Thinned: ") {
				t.Error("the page does not say that it was thinned")
			}
			t.Log(len(report.HTML), "bytes,", report.Figures, "figures")
		})
	}
}

func BenchmarkReport(b *testing.B) {
	measure := func(b *testing.B, rows func(func(*record.Row, error) bool)) {
		for b.Loop() {
			report, err := New(b.Context(), rows, Options{})
			check(b, err)
			b.ReportMetric(float64(len(report.HTML))/1e6, "MB")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(shapes())) {
		b.Run(name, func(b *testing.B) { measure(b, each(shapes()[name]())) })
	}
	// Only these include the reading of the evidence, which costs more for a candidate than for a repetition.
	for _, draws := range []int{1, 20_000} {
		b.Run(fmt.Sprintf("evidence of %d candidates", 5*draws), func(b *testing.B) {
			lab := evidencetest.New(b)
			var candidates []record.Candidate
			for draw := range draws {
				for _, c := range lab.Candidates(20_000/draws, "a", "b", "c", "d", "e") {
					c.ID, c.Position = graph.NewID(record.CandidateKind, fmt.Append(nil, c.Implementation, draw)), len(candidates)
					c.DatasetParameters, c.Replicates = fmt.Appendf(nil, `{"draw":%d}`, draw), []string{"dataset.draw"}
					candidates = append(candidates, c)
				}
			}
			lab.Plan(candidates)
			lab.Fill(candidates)
			store, err := evidence.Read(lab.Dir)
			check(b, err)
			defer store.Close()
			measure(b, func(yield func(*record.Row, error) bool) {
				for entry, err := range store.Rows(evidence.Query{Imported: true}) {
					if check(b, err); !yield(&entry.Row, nil) {
						return
					}
				}
			})
		})
	}
}
