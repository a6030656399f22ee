package machine

import (
	"bufio"
	"fmt"
	"math"
	"os"
	"sync"
	"time"

	"metewand/exec/worker/proc"
)

const (
	// loadWindow is the shortest window that the kernel's 10 ms ticks resolve
	// well. It also bounds what sampling costs to a fraction of a percent.
	loadWindow = 200 * time.Millisecond
	// loadAge is how long before a measurement its window may begin.
	loadAge = 2 * time.Second
)

// A Load estimates how many cores other programs keep busy: all the machine's
// CPU time, less that of this process and its descendants. It samples only when
// called, so never beside a measurement. It is safe for concurrent use.
type Load struct {
	mu     sync.Mutex
	at     time.Time
	others time.Duration
	cores  *float64
}

// Begin opens a window, unless a recent one is open.
func (l *Load) Begin() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.at) > loadAge {
		l.others, _ = othersCPU()
		l.at, l.cores = time.Now(), nil
	}
}

// Cores returns the load in the latest window that was long enough, or nil.
func (l *Load) Cores() *float64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	if window := time.Since(l.at); window >= loadWindow {
		others, known := othersCPU()
		if known {
			l.cores = new(math.Round(100*max(0, float64(others-l.others)/float64(window))) / 100)
		}
		l.at, l.others = time.Now(), others
	}
	return l.cores
}

func othersCPU() (time.Duration, bool) {
	stat, err := os.Open("/proc/stat")
	if err != nil {
		return 0, false
	}
	defer func() { _ = stat.Close() }()
	var user, nice, system int64
	if _, err := fmt.Fscanf(bufio.NewReader(stat), "cpu %d %d %d", &user, &nice, &system); err != nil || user+system == 0 {
		return 0, false
	}
	ours := proc.TreeCPU(append([]int{os.Getpid()}, proc.Descendants(os.Getpid())...))
	return time.Duration(user+nice+system)*proc.Tick - ours, true
}
