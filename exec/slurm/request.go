package slurm

import (
	"fmt"
	"math"
	"time"

	"metewand/rules/manifest"
)

const (
	// engineMemory is asked for beside the methods' own, for the task itself and its evaluator.
	engineMemory = 512 << 20
	// untimedAllowance is asked for beside the measurements' time, for starting, fetching data and evaluating.
	untimedAllowance = 5 * time.Minute
	// overrun is how many times its expected length a task may take before it is stopped and its rest submitted again.
	overrun = 3
)

// request returns the options that ask for what the loads' policy needs, but
// for those that the user's own replace. Stretch multiplies the time limit.
func request(loads []load, user sbatchOptions, stretch int) []string {
	policy := loads[0].policy
	if policy == nil {
		policy = manifest.DefaultExecutionPolicy()
	}
	options := []string{"--nodes=1", "--ntasks=1"}
	add := func(wanted bool, option string, rivals ...string) {
		if _, replaced := user.last(rivals...); wanted && !replaced {
			options = append(options, option)
		}
	}
	seats := max(1, policy.MaxConcurrency)
	add(true, fmt.Sprintf("--cpus-per-task=%d", coresPerSeat(policy)*seats), "cpus-per-task", "cpus-per-gpu")
	add(policy.Memory > 0, fmt.Sprintf("--mem=%dM", (policy.Memory*int64(seats)+engineMemory+1<<20-1)>>20), "mem", "mem-per-cpu", "mem-per-gpu")
	if policy.GPUs != nil {
		add(*policy.GPUs > 0, fmt.Sprintf("--gres=gpu:%d", *policy.GPUs*seats), "gres", "gpus", "gpus-per-node", "gpus-per-task")
	}
	var minutes float64
	for _, l := range loads {
		minutes = max(minutes, l.minutes())
	}
	const year = 365 * 24 * 60
	add(minutes > 0, fmt.Sprintf("--time=%.0f", min(math.Ceil(minutes*float64(stretch)), year)), "time")
	return options
}

func coresPerSeat(policy *manifest.ExecutionPolicy) int {
	if policy.CPUs > 0 {
		return policy.CPUs
	}
	return max(1, policy.Threads)
}

// minutes is the load's time limit, or zero to leave that to the partition. It
// lets any one measurement reach its timeout, but not all: few partitions would take that.
func (l load) minutes() float64 {
	switch {
	case l.probe != "":
		return untimedAllowance.Minutes()
	case len(l.blocks) == 0 || l.policy.Timeout == 0:
		return 0
	}
	each := l.policy.Timeout.Minutes() * float64(1+l.policy.WarmupRuns)
	return each*float64(min(1, l.measurements)) + overrun*l.expected.Minutes() + untimedAllowance.Minutes()
}
