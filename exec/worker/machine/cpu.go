// Package machine describes the hardware, and tells how busy other programs keep it.
package machine

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"metewand/exec/worker/proc"
)

// Platform names the CPU model and count and the given GPUs, as in
// "AMD EPYC 7763 x128 + NVIDIA A100". The count is the machine's, so that a
// narrower affinity does not make it another platform.
func Platform(gpus []GPU) string {
	name := fmt.Sprintf("%s x%d", strings.Join(strings.Fields(cpuModel()), " "), cpuCount())
	for _, gpu := range gpus {
		name += " + " + gpu.Model
	}
	return name
}

// Cores lists the CPUs that this process may pin workers to. One thread of each
// physical core comes first, so that seats share a core only when they must.
func Cores() []int {
	cpus := proc.Allowed()
	rank := map[int]int{}
	for _, cpu := range cpus {
		rank[cpu] = slices.Index(cpuList(fmt.Sprintf("cpu%d/topology/thread_siblings_list", cpu)), cpu)
	}
	slices.SortStableFunc(cpus, func(a, b int) int { return cmp.Compare(rank[a], rank[b]) })
	return cpus
}

// cpuList reads one of the kernel's lists of CPUs. A missing one is empty.
func cpuList(name string) []int {
	text, _ := os.ReadFile("/sys/devices/system/cpu/" + name)
	return parseCPUList(string(text))
}

func parseCPUList(text string) (cpus []int) {
	for span := range strings.SplitSeq(strings.TrimSpace(text), ",") {
		from, to, _ := strings.Cut(span, "-")
		first, err := strconv.Atoi(from)
		last, _ := strconv.Atoi(to)
		for cpu := first; err == nil && cpu <= max(first, last); cpu++ {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}
