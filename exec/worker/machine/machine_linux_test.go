package machine

import (
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestCPULists(t *testing.T) {
	for text, want := range map[string][]int{"0-2,8,10-11\n": {0, 1, 2, 8, 10, 11}, "3": {3}, "": nil} {
		if got := parseCPUList(text); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}

func TestCPUModels(t *testing.T) {
	for info, want := range map[string]string{
		"processor\t: 0\nmodel\t\t: 1\nmodel name\t: Fast: 3 GHz\n\nmodel name\t: Slow\n": "Fast: 3 GHz",
		"processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd0c\n":                    runtime.GOARCH + " 0x41 0xd0c",
	} {
		if got := parseCPUModel(strings.NewReader(info)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLoadIsWhatOthersUsedInAWindow(t *testing.T) {
	var load Load
	load.Begin()
	load.at = time.Now().Add(time.Hour)
	if cores := load.Cores(); cores != nil {
		t.Errorf("got %v before a window had passed", *cores)
	}
	// As if others had used three hours in the last one, which drowns what really runs.
	load.at, load.others = time.Now().Add(-time.Hour), load.others-3*time.Hour
	if cores := load.Cores(); cores == nil || *cores < 2.9 || *cores > 3.1 {
		t.Errorf("got %v, want 3", cores)
	}
}
