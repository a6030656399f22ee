package slurm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"metewand/exec/build"
	"metewand/graph"
	"metewand/rules/action"
	"metewand/rules/diag"
	"metewand/rules/manifest"
)

// A memo remembers how the nodes that a request lands on carry out a policy.
type memo struct {
	header
	Key        graph.Key         `json:"key"`
	Node       string            `json:"node"`
	Conditions action.Conditions `json:"conditions"`
}

// memoKey covers all that decides where a policy's tasks land, and what they find there.
func (d *driver) memoKey(requested *manifest.ExecutionPolicy) graph.Key {
	policy := *requested
	policy.Timeout, policy.RunOrder = 0, ""
	text, _ := json.Marshal(policy) // it holds only numbers and text
	key := graph.Key{}.With(d.site.name, d.build.Platform, string(text)).With(d.sbatch.placing()...)
	for _, name := range []string{"PARTITION", "CONSTRAINT", "GRES", "GPUS", "RESERVATION"} {
		key = key.With(os.Getenv("SBATCH_" + name))
	}
	return key
}

func (d *driver) memoPath(key graph.Key) string {
	return filepath.Join(d.exchange.platforms(), key.String()[:16]+".json")
}

// recallPlatforms fills in the conditions that are remembered, and returns a probe for each of the others.
func (d *driver) recallPlatforms() (probes []load, err error) {
	d.conditions, d.memos = map[string]action.Conditions{}, map[graph.Key]memo{}
	for _, e := range d.build.Selection.Experiments {
		policy := e.Definition.ExecutionPolicy
		key := d.memoKey(policy)
		var m memo
		switch found, err := readJSON(d.memoPath(key), &m); {
		case err != nil:
			return nil, err
		case found && m.Key == key:
			d.conditions[e.Definition.Name], d.memos[key] = m.Conditions, m
		case !slices.ContainsFunc(probes, func(l load) bool { return d.memoKey(l.policy) == key }):
			probes = append(probes, load{policy: policy, probe: e.Definition.Name})
		}
	}
	return probes, nil
}

func (d *driver) knowsPlatforms() bool {
	return len(d.conditions) == len(d.build.Selection.Experiments)
}

// learnPlatforms sends a probe wherever nothing is remembered.
func (d *driver) learnPlatforms(ctx context.Context) error {
	var last outcome
	for tries := 0; ; tries++ {
		probes, err := d.recallPlatforms()
		if err != nil || len(probes) == 0 {
			return err
		}
		if tries == mostTries || len(last.errors) > 0 {
			return last.giveUp("cannot probe the compute nodes")
		}
		d.say(diag.Note, "slurm_probe", "asking a compute node what it is; the answer is remembered", "")
		r, err := d.newRound(ctx, probes)
		if err == nil {
			last, err = d.play(ctx, r)
		}
		if err != nil {
			return err
		}
	}
}

// assumePlatforms is for a forecast, which may not probe. It takes the nodes to be like this host in all but their name.
func (d *driver) assumePlatforms(ctx context.Context) (err error) {
	scratch, err := os.MkdirTemp("", "metewand-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	for _, e := range d.build.Selection.Experiments {
		if _, known := d.conditions[e.Definition.Name]; known {
			continue
		}
		d.say(diag.Note, "slurm_probe", "the compute nodes' platform is not known yet, so every timing counts as missing; a build probes it first", "")
		policy := *e.Definition.ExecutionPolicy
		policy.Enforcement = manifest.BestEffort
		if d.conditions[e.Definition.Name], err = build.Probe(ctx, &policy, cmp.Or(d.build.Platform, "the cluster's"), scratch); err != nil {
			return err
		}
	}
	return nil
}

// noteOddNode keeps later tasks off a node that is not of the expected kind. If it is the
// very node that was probed, the hardware has been replaced, and what is remembered is dropped.
func (d *driver) noteOddNode(node string, objections build.Objections) error {
	for key, m := range d.memos {
		if build.MachineKind(m.Conditions) != objections.Expected {
			continue
		}
		if m.Node == node && !d.reprobed {
			d.reprobed = true
			d.say(diag.Warning, "platform_changed", fmt.Sprintf("node %s was %q and is now %q, so timings are taken anew", node, objections.Expected, objections.Platform), "")
			return os.Remove(d.memoPath(key))
		}
		if m.Node != node && !slices.Contains(d.oddNodes, node) {
			d.oddNodes = append(d.oddNodes, node)
			d.say(diag.Warning, "mixed_hardware",
				fmt.Sprintf("the hardware is mixed: node %s is %q, but node %s is %q; %s measures nothing, and its work goes to other nodes",
					m.Node, objections.Expected, node, objections.Platform, node),
				"choose one kind of node with --slurm-option=--constraint=FEATURE or --partition; to probe again, delete "+d.memoPath(key))
		}
	}
	return nil
}
