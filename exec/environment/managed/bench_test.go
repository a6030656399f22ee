package managed

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// BenchmarkSweep is what an environment of 10,000 files adds to a build with nothing to do, and to each commit.
func BenchmarkSweep(b *testing.B) {
	root := b.TempDir()
	for i := range 10_000 {
		folder := filepath.Join(root, fmt.Sprint(i/20))
		if err := os.MkdirAll(folder, 0o777); err != nil {
			b.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprint(i)), nil, 0o666); err != nil {
			b.Fatal(err)
		}
	}
	for b.Loop() {
		if seen, err := sweep([]string{root}); err != nil || len(seen.files) != 10_000 {
			b.Fatal("files were missed:", err)
		}
	}
}
