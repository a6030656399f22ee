package slurm

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// An array is one job: some consecutive tasks of a round that make the same request.
type array struct {
	Name  string `json:"name"`
	First int    `json:"first"`
	Count int    `json:"count"`

	request []string
	// throttle is how many of its tasks may run at once, and after lists the arrays that must end first.
	throttle int
	after    []int
}

// layOut cuts waves of loads into arrays. A wave starts when the one before it
// has ended, and never has more than running tasks at once.
func (d *driver) layOut(name string, waves ...[]load) (arrays []array) {
	var before []int
	first := 0
	for _, loads := range waves {
		start := len(arrays)
		for len(loads) > 0 {
			count := 1
			for count < min(len(loads), d.site.arraySize) && loads[count].policy == loads[0].policy {
				count++
			}
			arrays = append(arrays, array{
				Name: fmt.Sprintf("metewand-%s-%d", name, len(arrays)), First: first, Count: count,
				request: request(loads[:count], d.sbatch, d.stretch), after: before,
			})
			loads, first = loads[count:], first+count
		}
		before = throttle(arrays, start, d.running)
	}
	return arrays
}

// throttle shares the limit among the arrays from start on, since Slurm only
// knows a limit for each. It returns those that nothing among them waits for.
func throttle(arrays []array, start, limit int) (last []int) {
	wave, tasks := arrays[start:], 0
	for _, a := range wave {
		tasks += a.Count
	}
	spare := max(0, limit-len(wave))
	for i := range wave {
		if wave[i].throttle = 1; spare > 0 && wave[i].Count > 1 {
			wave[i].throttle += spare * (wave[i].Count - 1) / (tasks - len(wave))
		}
		if i >= limit {
			wave[i].after = []int{start + i - limit}
		}
		if i >= len(wave)-limit {
			last = append(last, start+i)
		}
	}
	return last
}

// arguments returns those of sbatch. Ours come last, and so win. Jobs holds the numbers of the earlier arrays.
func (d *driver) arguments(a array, jobs []string) []string {
	args := slices.Clone(d.sbatch)
	if len(d.oddNodes) > 0 {
		excluded := d.oddNodes
		if own, _ := d.sbatch.last("exclude"); own != "" {
			excluded = append([]string{own}, excluded...)
		}
		args = append(args, "--exclude="+strings.Join(excluded, ","))
	}
	args = append(args, "--parsable", "--job-name="+a.Name)
	if span := fmt.Sprintf("--array=0-%d", a.Count-1); d.site.arraySize > 0 && a.throttle < a.Count {
		args = append(args, fmt.Sprintf("%s%%%d", span, a.throttle))
	} else if d.site.arraySize > 0 {
		args = append(args, span)
	}
	if len(a.after) > 0 {
		dependency := "--dependency=afterany"
		for _, earlier := range a.after {
			dependency += ":" + jobs[earlier]
		}
		args = append(args, dependency)
	}
	return args
}

// script opens the log itself, since sbatch would read % and \ in its path as patterns.
func (d *driver) script(a array, r roundDir) string {
	var text strings.Builder
	text.WriteString("#!/bin/sh\n")
	for _, option := range append(slices.Clip(a.request), "--output=/dev/null") {
		fmt.Fprintf(&text, "#SBATCH %s\n", option)
	}
	fmt.Fprintf(&text, "round=%s\n", quote(string(r)))
	if d.site.arraySize > 0 {
		fmt.Fprintf(&text, "task=$((%d + SLURM_ARRAY_TASK_ID))\n", a.First)
	} else {
		fmt.Fprintf(&text, "task=%d\n", a.First)
	}
	fmt.Fprintf(&text, `exec "$round/%s" %s "$round" "$task" >>"$round/%s/$task" 2>&1`+"\n", programName, TaskCommand, logsDir)
	return text.String()
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// quote spells a word for a POSIX shell.
func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
