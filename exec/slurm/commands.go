package slurm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// call runs one of Slurm's programs. An error holds what it said.
func call(ctx context.Context, input, program string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, program, args...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &stdout, &stderr
	// The user's defaults for these two would hide jobs from us.
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "SQUEUE_") || strings.HasPrefix(variable, "SCANCEL_") || strings.HasPrefix(variable, "SBATCH_WAIT=")
	})
	// Ctrl-C must not end an sbatch whose job is on its way into the queue.
	command.SysProcAttr, command.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
	switch err := command.Run(); {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("--executor slurm needs the program %s, which is not on PATH; run metewand on the cluster's login node", program)
	case err != nil:
		return "", fmt.Errorf("%s failed (%v):\n%s", program, err, strings.TrimSpace(stderr.String()))
	}
	return stdout.String(), nil
}

// A site is what the cluster's configuration says.
type site struct {
	name string
	// arraySize is zero where job arrays are turned off.
	arraySize int
}

var defaultSite = site{arraySize: 1001}

func askSite(ctx context.Context) (site, error) {
	text, err := call(ctx, "", "scontrol", "show", "config")
	return parseSite(text), err
}

func parseSite(text string) site {
	setting := func(pattern string) string {
		if match := regexp.MustCompile("(?m)" + pattern).FindStringSubmatch(text); match != nil {
			return match[1]
		}
		return ""
	}
	s := defaultSite
	s.name = setting(`^ClusterName\s*= (\S+)`)
	if size, err := strconv.Atoi(setting(`^MaxArraySize\s*= (\d+)`)); err == nil {
		s.arraySize = size
	}
	if tasks, err := strconv.Atoi(setting(`^SchedulerParameters\s*=.*\bmax_array_tasks=(\d+)`)); err == nil {
		s.arraySize = min(s.arraySize, tasks)
	}
	return s
}

// sbatch returns the number of the job. It outlasts an interruption, which then finds the job to cancel.
func sbatch(ctx context.Context, args []string, script string) (string, error) {
	answer, err := call(context.WithoutCancel(ctx), script, "sbatch", args...)
	if err != nil {
		return "", err
	}
	// A site's wrapper may say more than --parsable asks for.
	numbers := regexp.MustCompile(`(?m)(\d+)(?:;\S+)?\s*$`).FindAllStringSubmatch(answer, -1)
	if len(numbers) == 0 {
		return "", fmt.Errorf("sbatch named no job, but said:\n%s", strings.TrimSpace(answer))
	}
	return numbers[len(numbers)-1][1], nil
}

// A listing is what squeue says of one task. The zero listing is that of a task that it has forgotten.
type listing struct{ state, reason string }

func (l listing) live() bool {
	const final = "BOOT_FAIL CANCELLED COMPLETED DEADLINE FAILED NODE_FAIL OUT_OF_MEMORY PREEMPTED REVOKED TIMEOUT"
	return l.state != "" && !slices.Contains(strings.Fields(final), l.state)
}

// stuck reports whether a task waits for something that time alone will not bring.
func (l listing) stuck() bool {
	return l.state == "PENDING" && stuckReasons.MatchString(l.reason)
}

var stuckReasons = regexp.MustCompile(`(?i)held|^Partition|^BadConstraints|^Invalid|NeverSatisfied|PerJob`)

// An element names a task to Slurm: by its job's name and its index in the array.
type element struct {
	job   string
	index int
}

var thisUser = "--user=" + strconv.Itoa(os.Getuid())

func squeue(ctx context.Context, names []string) (map[element]listing, error) {
	text, err := call(ctx, "", "squeue", thisUser, "--all", "--array", "--noheader", "--states=all", "--format=%j|%K|%T|%r", "--name="+strings.Join(names, ","))
	listed := map[element]listing{}
	for line := range strings.Lines(text) {
		if fields := strings.SplitN(strings.TrimSpace(line), "|", 4); len(fields) == 4 {
			index, _ := strconv.Atoi(fields[1]) // a job that is no array has N/A
			listed[element{fields[0], index}] = listing{fields[2], fields[3]}
		}
	}
	return listed, err
}

func scancel(ctx context.Context, name string) error {
	_, err := call(ctx, "", "scancel", thisUser, "--name="+name)
	return err
}
