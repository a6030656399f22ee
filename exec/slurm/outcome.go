package slurm

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// An outcome is what went wrong in a round, each thing once.
type outcome struct {
	// errors are the tasks' own, and faults are what befell them.
	errors, faults []string
	// differences kept tasks from measuring, and doubts keep the driver from using what they measured.
	differences, doubts []string
}

func (d *driver) conclude(r *round) (o outcome, err error) {
	timedOut := false
	for number, t := range r.tasks {
		for _, ended := range t.runs {
			if ended.ending == nil {
				continue
			}
			objections := ended.ending.Objections
			if o.differences = appendNew(o.differences, objections.Differences...); ended.ending.Error != "" {
				o.errors = appendNew(o.errors, fmt.Sprintf("on node %s: %s", ended.node, ended.ending.Error))
			}
			if objections.Platform != "" {
				o.faults = appendNew(o.faults, fmt.Sprintf("node %s is not %q", ended.node, objections.Expected))
				err = errors.Join(err, d.noteOddNode(ended.node, objections))
			}
		}
		if !t.finished() {
			o.faults, timedOut = appendNew(o.faults, r.fault(number)), timedOut || t.state == "TIMEOUT"
		}
	}
	if timedOut {
		d.longest, d.stretch = d.longest/2, min(2*d.stretch, 64)
	}
	return o, err
}

// fault describes the end of a task that did not finish.
func (r *round) fault(number int) string {
	t := r.tasks[number]
	text := "a task left the queue"
	if t.state != "" {
		text = "a task ended as " + t.state
	}
	log, unwritten := os.ReadFile(r.dir.path(logsDir, strconv.Itoa(number)))
	switch {
	case len(t.runs) > 0:
		text += " on node " + t.runs[len(t.runs)-1].node
	case unwritten != nil && t.state != "CANCELLED":
		return text + " and wrote no log; the nodes must see " + string(r.dir) + ", or --slurm-dir must name a folder that they do"
	}
	if len(t.runs) > 0 && t.runs[len(t.runs)-1].ending != nil {
		return text
	}
	const tail = 2000
	return strings.TrimSpace(text + "\n" + strings.ToValidUTF8(string(log[max(0, len(log)-tail):]), ""))
}

// triesAllowed says how many rounds in a row may bring nothing. Only a fault may not come again.
func (o outcome) triesAllowed() int {
	switch {
	case len(o.faults) > 0:
		return mostTries
	case len(o.doubts) > 0:
		return 2 // the first may have overlapped an upgrade
	}
	return 1
}

// warnings says why there is another round.
func (o outcome) warnings() (texts []string) {
	for _, trouble := range slices.Concat(o.faults, o.errors) {
		texts = append(texts, "submitting again what is left, since "+trouble)
	}
	if changes := slices.Concat(o.differences, o.doubts); len(changes) > 0 {
		texts = append(texts, "submitting again what is left, since this changed under the jobs: "+strings.Join(changes, "; "))
	}
	return texts
}

func (o outcome) giveUp(what string) error {
	lines := slices.Concat([]string{what}, o.errors, o.faults)
	if changes := slices.Concat(o.differences, o.doubts); len(changes) > 0 {
		lines = append(lines, "the compute nodes and this host do not see the same software: "+strings.Join(changes, "; "),
			"use an environment on the shared filesystem, or run metewand itself in a job")
	}
	return errors.New(strings.Join(append(lines, "all that was finished is kept, and the next build tries again"), "\n"))
}

// appendNew keeps a list short and free of repeats.
func appendNew(list []string, texts ...string) []string {
	const most = 5
	for _, text := range texts {
		if len(list) < most && !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}

func plural(n int, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}

func abridged(jobs []string) string {
	if len(jobs) > 3 {
		return jobs[0] + " … " + jobs[len(jobs)-1]
	}
	return strings.Join(jobs, ", ")
}
