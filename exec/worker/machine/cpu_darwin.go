package machine

import (
	"cmp"
	"runtime"

	"golang.org/x/sys/unix"
)

func cpuModel() string {
	model, _ := unix.Sysctl("machdep.cpu.brand_string")
	return cmp.Or(model, runtime.GOARCH)
}

func cpuCount() int { return runtime.NumCPU() }
