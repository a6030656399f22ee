package slurm

import (
	"time"

	"metewand/exec/build"
	"metewand/rules/manifest"
)

const (
	// guess is what a measurement with no past, or a step of a chore, is taken to cost. It errs
	// on the long side: needless tasks waste seconds, but one that is overfull can take days.
	guess = 10 * time.Second
	// slotCost covers a slot's fork, evaluation and record.
	slotCost = 5 * time.Millisecond

	// A task should be long beside its start, and short enough to fit the gaps in a cluster's schedule.
	shortestTask, longestTask = 20 * time.Second, 15 * time.Minute
	// Work that allows it is spread over fewestTasks. Above mostTasks, which sites limit too, tasks grow instead.
	fewestTasks, mostTasks = 16, 2000
)

// A load is the work of one task: a probe, some chores, or some blocks of one experiment.
type load struct {
	policy *manifest.ExecutionPolicy // nil where no experiment needs the chores
	probe  string                    // an experiment that has the policy
	chores []*build.Chore
	blocks []build.Block

	expected     time.Duration
	measurements int
}

// pack shares a demand out, in order, among tasks that are expected to take at most longest.
func pack(demand *build.Demand, longest time.Duration) (chores, blocks []load) {
	var total time.Duration
	for _, chore := range demand.Chores {
		total += choreTime(chore)
	}
	target := targetFor(total, longest)
	for _, chore := range demand.Chores {
		if last := len(chores) - 1; last < 0 || chores[last].policy != chore.Policy || chores[last].expected+choreTime(chore) > target {
			chores = append(chores, load{policy: chore.Policy})
		}
		last := &chores[len(chores)-1]
		last.chores, last.expected = append(last.chores, chore), last.expected+choreTime(chore)
	}
	return chores, packBlocks(demand.Blocks, longest)
}

func packBlocks(blocks []build.Block, longest time.Duration) (loads []load) {
	var total time.Duration
	for _, block := range blocks {
		total += blockTime(block)
	}
	target := targetFor(total, longest)
	for len(blocks) > 0 {
		next, count := load{policy: blocks[0].Policy}, 0
		for _, block := range blocks {
			// A block that stopped a task goes alone, so that it cannot keep stopping the rest.
			apart := block.Experiment != blocks[0].Experiment || block.Stopped || blocks[0].Stopped
			if count > 0 && (apart || next.expected+blockTime(block) > target) {
				break
			}
			count, next.expected, next.measurements = count+1, next.expected+blockTime(block), next.measurements+block.Measurements
		}
		next.blocks, blocks = blocks[:count], blocks[count:]
		loads = append(loads, next)
	}
	return loads
}

func targetFor(total, longest time.Duration) time.Duration {
	return max(min(max(total/fewestTasks, shortestTask), longest), total/mostTasks)
}

func choreTime(chore *build.Chore) time.Duration { return guess * time.Duration(chore.Steps()) }

func blockTime(block build.Block) time.Duration {
	each := guess
	if timeout := block.Policy.Timeout; timeout > 0 {
		each = min(each, timeout)
	}
	return block.Past + each*time.Duration(block.Unknown) + slotCost*time.Duration(block.Slots)
}
