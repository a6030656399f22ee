package evidence_test

import (
	"strconv"
	"syscall"
	"testing"
	"time"

	"metewand/cache/disk"
	"metewand/exec/evidence"
	"metewand/exec/evidence/evidencetest"
)

const benchmarkSlots = 100_000

// cpu returns the processor time that work takes, which other programs disturb less than they do the clock.
func cpu(b *testing.B, work func()) time.Duration {
	var before, after syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &before))
	work()
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &after))
	return time.Duration(after.Utime.Nano() + after.Stime.Nano() - before.Utime.Nano() - before.Stime.Nano())
}

// BenchmarkSlots commits 100,000 slots, 500 at a time, and reads them back.
func BenchmarkSlots(b *testing.B) {
	spent := map[string]time.Duration{}
	for b.Loop() {
		lab := evidencetest.New(b)
		candidates := lab.Declare(benchmarkSlots/5, "a", "b", "c", "d", "e")
		var batches []evidence.Batch
		for slot := range benchmarkSlots {
			if batches = append(batches, lab.Measure(candidates[slot%5], slot/5, `{"error":0.123456789}`)); len(batches) == 500 {
				batch := evidencetest.Join(batches...)
				spent["commit"] += cpu(b, func() { check(b, lab.Turn.Commit(batch)) })
				batches = nil
			}
		}
		spent["status"] += cpu(b, func() { same(b, "accepted", lab.Slots().Accepted, benchmarkSlots) })
		spent["rows"] += cpu(b, func() {
			for _, err := range lab.Store.Rows(evidence.Query{}) {
				check(b, err)
			}
		})
		spent["commit"] += cpu(b, lab.Close)
		b.ReportMetric(float64(disk.Size(lab.Dir))/benchmarkSlots, "B/slot")
	}
	for name, total := range spent {
		b.ReportMetric(total.Seconds()*1e6/benchmarkSlots/float64(b.N), name+"-µs/slot")
	}
}

// BenchmarkSmallCandidates reads the rows of 10,000 candidates that have one each.
func BenchmarkSmallCandidates(b *testing.B) {
	lab, methods := evidencetest.New(b), make([]string, 10_000)
	for i := range methods {
		methods[i] = strconv.Itoa(i)
	}
	lab.Fill(lab.Declare(1, methods...))
	var spent time.Duration
	for b.Loop() {
		spent += cpu(b, func() { same(b, "rows", rowCount(lab, evidence.Query{}), len(methods)) })
	}
	b.ReportMetric(spent.Seconds()*1e6/float64(len(methods)*b.N), "cpu-µs/row")
}

func BenchmarkCreate(b *testing.B) {
	var spent time.Duration
	for b.Loop() {
		spent += cpu(b, func() { evidencetest.New(b).Close() })
	}
	b.ReportMetric(spent.Seconds()*1e3/float64(b.N), "cpu-ms/op")
}
