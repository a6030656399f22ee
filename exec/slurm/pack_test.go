package slurm

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"metewand/exec/build"
	"metewand/rules/manifest"
)

func blocksOf(count int, each build.Block) []build.Block {
	each.Lot = &build.Lot{Experiment: "main", Policy: manifest.DefaultExecutionPolicy()}
	return slices.Repeat([]build.Block{each}, count)
}

func TestTasksArePackedByExpectedDuration(t *testing.T) {
	for name, test := range map[string]struct {
		blocks []build.Block
		tasks  int
	}{
		"known to be short":      {blocksOf(2000, build.Block{Past: time.Millisecond, Slots: 1}), 1},
		"known to be long":       {blocksOf(50, build.Block{Past: time.Hour, Slots: 5}), 50},
		"few, with no past":      {blocksOf(6, build.Block{Unknown: 2, Slots: 2}), 6},
		"many, with no past":     {blocksOf(400, build.Block{Unknown: 5, Slots: 5}), 24},
		"more than a site takes": {blocksOf(100_000, build.Block{Past: time.Hour, Slots: 1}), mostTasks},
	} {
		if got := len(packBlocks(test.blocks, longestTask)); got != test.tasks {
			t.Errorf("%s: %d tasks, want %d", name, got, test.tasks)
		}
	}
}

func TestABlockThatStoppedATaskGoesAlone(t *testing.T) {
	blocks := blocksOf(9, build.Block{Past: time.Millisecond, Slots: 1})
	blocks[3].Stopped = true
	var sizes []int
	for _, l := range packBlocks(blocks, longestTask) {
		sizes = append(sizes, len(l.blocks))
	}
	if !slices.Equal(sizes, []int{3, 1, 5}) {
		t.Errorf("tasks of %v blocks", sizes)
	}
}

// Whichever arrays have ended, those that are free to run stay within the limit, and belong to one wave.
func TestArraysKeepToTheLimits(t *testing.T) {
	policies := []*manifest.ExecutionPolicy{nil, manifest.DefaultExecutionPolicy()}
	wave := rapid.SliceOfN(rapid.Map(rapid.SampledFrom(policies), func(p *manifest.ExecutionPolicy) load { return load{policy: p} }), 0, 40)
	rapid.Check(t, func(t *rapid.T) {
		d := &driver{site: site{arraySize: rapid.IntRange(0, 8).Draw(t, "size")}, running: rapid.IntRange(1, 30).Draw(t, "limit")}
		chores, blocks := wave.Draw(t, "chores"), wave.Draw(t, "blocks")
		arrays, tasks := d.layOut("test", chores, blocks), 0
		for _, a := range arrays {
			if a.First != tasks || a.Count > max(1, d.site.arraySize) || a.throttle < 1 {
				t.Fatalf("%+v after %d tasks", a, tasks)
			}
			tasks += a.Count
		}
		if tasks != len(chores)+len(blocks) {
			t.Fatalf("%d tasks in %+v", tasks, arrays)
		}
		for ended := map[int]bool{}; len(ended) < len(arrays); {
			var free []int
			running, waves := 0, map[bool]bool{}
			for i, a := range arrays {
				if !ended[i] && !slices.ContainsFunc(a.after, func(earlier int) bool { return !ended[earlier] }) {
					free, running, waves[a.First < len(chores)] = append(free, i), running+min(a.throttle, a.Count), true
				}
			}
			if running > d.running || len(waves) != 1 {
				t.Fatalf("arrays %v of %+v run together", free, arrays)
			}
			ended[rapid.SampledFrom(free).Draw(t, "ends")] = true
		}
	})
}

func TestThePolicyBecomesTheRequest(t *testing.T) {
	policy := &manifest.ExecutionPolicy{MaxConcurrency: 2, Threads: 1, CPUs: 4, GPUs: new(1), Memory: 1 << 30, Timeout: 10 * time.Minute, WarmupRuns: 1}
	many := load{policy: policy, blocks: make([]build.Block, 1), measurements: 100, expected: 5 * time.Minute}
	evaluations := load{policy: policy, blocks: make([]build.Block, 1), expected: 5 * time.Minute}
	for _, test := range []struct {
		load    load
		user    sbatchOptions
		stretch int
		want    string
	}{
		{many, nil, 1, "--cpus-per-task=8 --mem=2560M --gres=gpu:2 --time=40"},
		{evaluations, nil, 3, "--cpus-per-task=8 --mem=2560M --gres=gpu:2 --time=60"},
		{many, sbatchOptions{"--mem-per-cpu=1G", "-G1", "-t5"}, 1, "--cpus-per-task=8"},
		{load{policy: &manifest.ExecutionPolicy{Threads: 3, GPUs: new(0)}}, nil, 1, "--cpus-per-task=3"},
		{load{}, nil, 1, "--cpus-per-task=1"},
	} {
		if got := strings.Join(request([]load{test.load}, test.user, test.stretch), " "); got != "--nodes=1 --ntasks=1 "+test.want {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
}

func TestTimeLimitsAreReadAsSbatchDoes(t *testing.T) {
	for text, want := range map[string]string{
		"90": "1h30m0s", "2:30": "2m30s", "1:02:03": "1h2m3s", "1-2": "26h0m0s", "0-1:30": "1h30m0s", "1-0:0:5": "24h0m5s", "UNLIMITED": "0s", "1:2:3:4": "0s",
	} {
		if got := (sbatchOptions{"-t1", "--time=" + text}).timeLimit().String(); got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
}

func TestOddNodesJoinTheUsersExclusions(t *testing.T) {
	d := &driver{sbatch: sbatchOptions{"-xgpu[1-2]"}, oddNodes: []string{"n7"}, site: defaultSite}
	const want = "[-xgpu[1-2] --exclude=gpu[1-2],n7 --parsable --job-name=a --array=0-4%2 --dependency=afterany:12]"
	if got := fmt.Sprint(d.arguments(array{Name: "a", Count: 5, throttle: 2, after: []int{1}}, []string{"11", "12"})); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheSmallerLimitOnArraysHolds(t *testing.T) {
	const config = "ClusterName             = big\nMaxArraySize            = 100001\nSchedulerParameters     = bf_continue,max_array_tasks=500,defer\n"
	if got := parseSite(config); got != (site{"big", 500}) {
		t.Errorf("got %+v", got)
	}
}

func TestQuotedWordsStayText(t *testing.T) {
	for _, word := range []string{"", "a b", "it's", `"$(exit 1)" \`, "`exit 1`", "two\nlines", "*", "~", "#", "é%j"} {
		if got, err := exec.Command("sh", "-c", "printf '%s|' "+quote(word)).Output(); err != nil || string(got) != word+"|" {
			t.Errorf("%q came back as %q (%v)", word, got, err)
		}
	}
}
