package build

import (
	"context"
	"maps"
	"slices"

	"metewand/graph"
	"metewand/rules/action"
	"metewand/rules/record"
)

// A Share is the work of one assistant: chores or blocks. It names candidates
// by position, so the assistant needs the coordinator's own manifest and selection.
type Share struct {
	Steps []step `json:"steps,omitempty"`
	// Experiment is that of the blocks.
	Experiment string          `json:"experiment,omitempty"`
	Blocks     []assignedBlock `json:"blocks,omitempty"`
	// Bases are the coordinator's, by pairing. An assistant measures nothing on any other.
	Bases     map[string]graph.Recipe `json:"bases,omitempty"`
	Platforms map[string]string       `json:"platforms"` // the [MachineKind] of each experiment
	// Sources holds the content of each file: dataset, which would otherwise be read once for each share.
	Sources map[string]graph.Digest `json:"sources,omitempty"`
}

type assignedBlock struct {
	Number     int   `json:"number"`
	Candidates []int `json:"candidates"`
}

// Hand makes a share of some chores, or of some blocks of one experiment. It sends
// the actions that they build on, and no others: all that an assistant lacks, it runs.
func (c *Coordinator) Hand(ctx context.Context, chores []*Chore, blocks []Block, supplies Parcel) (*Share, error) {
	share := &Share{Bases: map[string]graph.Recipe{}, Platforms: map[string]string{}, Sources: c.b.cast.sourceContents()}
	for name, conditions := range c.conditions {
		share.Platforms[name] = MachineKind(conditions)
	}
	known := map[graph.ID]bool{}
	know := func(ids []graph.ID) {
		for _, id := range ids {
			known[id] = true
		}
	}
	for _, chore := range chores {
		share.Steps = append(share.Steps, chore.steps...)
		know(chore.known)
	}
	for i, block := range blocks {
		share.Experiment, share.Blocks = block.Experiment, append(share.Blocks, assignedBlock{block.number, block.members})
		if know(block.known); i > 0 && block.Lot == blocks[i-1].Lot {
			continue
		}
		know(block.Lot.known)
		for pair, basis := range block.bases {
			share.Bases[pair] = basis.Recipe
		}
	}
	actions, err := c.b.evidence.ActionsByID(slices.Collect(maps.Keys(known)))
	if err != nil {
		return nil, err
	}
	return share, c.b.send(ctx, supplies, slices.Collect(maps.Values(actions)))
}

// SendBackground sends what every share of chores gets. It lets one stop at a
// step that comes out as before, though the keys of what follows are not known here.
func (c *Coordinator) SendBackground(ctx context.Context, demand *Demand, to Parcel) error {
	var actions []*record.Action
	for later := range demand.background {
		for stored, err := range c.b.evidence.RecipeActions(later.key) {
			if err != nil {
				return err
			}
			if stored.Failure == nil {
				actions = append(actions, stored)
			}
		}
	}
	return c.b.send(ctx, to, actions)
}

// sourceContents returns the content of each file: dataset that has been looked at.
func (c *cast) sourceContents() map[string]graph.Digest {
	c.mu.Lock()
	defer c.mu.Unlock()
	contents := map[string]graph.Digest{}
	for _, dataset := range c.b.Manifest.Datasets {
		name := ruleName{role: c.roles[action.NewRole(record.Materialize, dataset.Name)]}
		if known := c.rules[name]; known != nil && known.private {
			contents[dataset.Name] = known.content
		}
	}
	return contents
}
