// Package heap puts off the first garbage collection. Import it for that effect.
//
// Our libraries allocate about 4 MB before main, which is just where Go first
// collects. A short command would pay for that, to free what its exit is about to.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"

	_ "metewand/exec/worker/warden" // A warden takes over before this, and keeps its small heap.
)

// firstPercent scales Go's least heap of 4 MB to 32 MB, which a build with nothing to do stays under.
const firstPercent = 800

// Go initializes a package once its imports are, so with these few this runs before the costly ones.
func init() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(firstPercent)
	// The first collection finds this garbage, which is too large to share a block with a value that lives on.
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
