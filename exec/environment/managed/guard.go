package managed

import (
	"context"
	_ "embed"
	"slices"
	"sync"
)

//go:embed faithful.py
var faithfulScript string

// guard returns a function that reports whether any installed file has been written since an environment
// was found, even if that was undone. Bytecode may be written, but only as Python itself would.
func (j *job) guard(ctx context.Context, found *prepared) (altered func() bool) {
	ctx = context.WithoutCancel(ctx) // The check precedes each commit, also that of an interrupted build.
	var mu sync.Mutex
	last := found.seen
	return func() bool {
		mu.Lock()
		defer mu.Unlock()
		now, err := sweep(found.Roots)
		if err != nil || now.stamps != last.stamps || now.allStamps != last.allStamps && !j.isFaithful(ctx, found.Python, now.bytecodeSince(last)) {
			return true
		}
		last = now
		return false
	}
}

// bytecodeSince returns the paths of the bytecode that was written after an earlier survey.
func (s *survey) bytecodeSince(earlier *survey) (paths []string) {
	known := make(map[sighting]bool, len(earlier.bytecode))
	for _, file := range earlier.bytecode {
		known[file] = true
	}
	for _, file := range s.bytecode {
		if !known[file] {
			paths = append(paths, file.path)
		}
	}
	return paths
}

// isFaithful has an environment's Python, if it has one, compare bytecode with its sources.
func (j *job) isFaithful(ctx context.Context, python string, paths []string) bool {
	if isMissing(python) {
		return true
	}
	const mostArguments = 200
	for some := range slices.Chunk(paths, mostArguments) {
		if _, _, err := (&tool{python, j.folder, nil, j}).run(ctx, append([]string{"-I", "-S", "-B", "-W", "ignore", "-c", faithfulScript}, some...)...); err != nil {
			return false
		}
	}
	return true
}
