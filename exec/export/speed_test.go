package export_test

import (
	"io"
	"testing"

	"metewand/exec/evidence/evidencetest"
	"metewand/exec/export"
)

// BenchmarkWrite exports 10,000 rows.
func BenchmarkWrite(b *testing.B) {
	lab := evidencetest.New(b)
	lab.Fill(lab.Declare(5000, "a", "b"))
	for _, format := range []export.Format{export.JSONL, export.CSV, export.Parquet} {
		b.Run(string(format), func(b *testing.B) {
			for b.Loop() {
				_, err := export.Write(b.Context(), lab.Store, io.Discard, export.Options{Format: format})
				check(b, err)
			}
		})
	}
}
