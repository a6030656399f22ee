package build

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"metewand/exec/worker"
	"metewand/graph"
	"metewand/rules/action"
	"metewand/rules/manifest"
	"metewand/rules/plan"
	"metewand/rules/record"
)

// An Assignment is a share, and the way to and from its [Coordinator].
type Assignment struct {
	Share *Share
	// Supplies are the coordinator's parcel, those of the chores that it waited for, and those of earlier tries.
	Supplies []Parcel
	Courier  Courier
	// Host is the name under which its actions are recorded.
	Host string
}

// Objections say why an assistant left some of its share undone.
type Objections struct {
	// Platform is this machine's [MachineKind], if the coordinator expected another.
	Platform string `json:"platform,omitempty"`
	Expected string `json:"expected,omitempty"`
	// Differences are those in code, software or controls.
	Differences []string `json:"differences,omitempty"`
}

// An assistant does one share.
type assistant struct {
	*builder
	Assignment
	objections Objections
	// unstaged is set if the inputs of some block were missing or did not hold.
	unstaged bool
	dispatch *dispatch
	// groups holds those of the share, by experiment and the position of each candidate.
	groups   map[string]map[int]*plan.Group
	datasets map[graph.ID]*plan.Dataset
}

// Assist does a share, and sends back each action as it is finished. Its cache
// should be empty and its own. The options need a Depot, and their evidence is left alone.
func Assist(ctx context.Context, options Options, assignment Assignment) (Objections, error) {
	b := newBuilder(options, assisting)
	a := &assistant{builder: b, Assignment: assignment, dispatch: newDispatch(ctx, b, assignment.Courier)}
	b.host, b.assistant, b.saveInterval = cmp.Or(assignment.Host, b.host), a, dispatchInterval
	a.locate()
	err := b.within(ctx, func(ctx context.Context) error {
		b.remote = newSharing(b, b.Depot)
		for _, parcel := range a.Supplies {
			if err := b.receive(ctx, parcel, func(*record.Action, bool) {}); err != nil {
				return err
			}
		}
		err := b.inTurn(ctx, a.work)
		if a.unstaged {
			a.objections.Differences = append(a.objections.Differences, b.doubts.take()...)
		}
		return cmp.Or(err, b.progress.unavailable())
	})
	return a.objections, err
}

// Probe tells how this machine would carry out a policy. Dir is for temporary files.
func Probe(ctx context.Context, requested *manifest.ExecutionPolicy, platform, dir string) (action.Conditions, error) {
	pool := worker.NewPool(worker.Options{Dir: dir, Platform: platform})
	policy, err := pool.Resolve(ctx, requested)
	if err := cmp.Or(err, pool.Close(ctx)); err != nil {
		return action.Conditions{}, err
	}
	return (&experiment{policy: policy}).conditions(), nil
}

// MachineKind names a platform, and the controls that it cannot enforce.
func MachineKind(conditions action.Conditions) string {
	kind := conditions.Platform
	for _, name := range slices.Sorted(maps.Keys(conditions.Controls)) {
		if !conditions.Controls[name].Enforced {
			kind += ", " + name + " not enforced"
		}
	}
	return kind
}

// locate expands the plan once, and keeps only what the share names.
func (a *assistant) locate() {
	a.groups, a.datasets = map[string]map[int]*plan.Group{}, map[graph.ID]*plan.Dataset{}
	for _, planned := range a.Selection.Experiments {
		a.groups[planned.Definition.Name] = map[int]*plan.Group{}
	}
	for _, block := range a.Share.Blocks {
		a.groups[a.Share.Experiment][block.Candidates[0]] = nil
	}
	for _, next := range a.Share.Steps {
		if len(next.Candidates) > 0 {
			a.groups[next.Experiment][next.Candidates[0]] = nil
		} else if !next.Dataset.IsZero() {
			a.datasets[next.Dataset] = nil
		}
	}
	for _, planned := range a.Selection.Experiments {
		wanted := a.groups[planned.Definition.Name]
		left := len(wanted)
		for g := range planned.Groups() {
			if left == 0 {
				break
			}
			for _, c := range g.Candidates {
				if _, named := wanted[c.Position]; named {
					wanted[c.Position], left = g, left-1
				}
			}
		}
	}
	if len(a.datasets) > 0 {
		for dataset := range a.Selection.Datasets() {
			if _, named := a.datasets[dataset.ID]; named {
				a.datasets[dataset.ID] = dataset
			}
		}
	}
}

func (a *assistant) work(ctx context.Context) error {
	a.objections, a.unstaged = Objections{}, false
	for _, next := range a.Share.Steps {
		if err := a.progress.setAside(a.doStep(ctx, next)); err != nil {
			return err
		}
	}
	if len(a.Share.Blocks) == 0 {
		return nil
	}
	e, err := a.experimentNamed(ctx, a.Share.Experiment)
	if err != nil || e.timed() && !a.onPlatform(e) {
		return err
	}
	groups, err := a.assignedGroups(ctx, e)
	if err != nil {
		return err
	}
	for window := range slices.Chunk(groups, windowGroups) {
		if err := e.work(ctx, window); err != nil {
			return err
		}
		for _, g := range window {
			a.unstaged = a.unstaged || slices.ContainsFunc(g.candidates, func(c *candidate) bool { return c.open && c.bench == nil })
		}
	}
	return nil
}

func (a *assistant) experimentNamed(ctx context.Context, name string) (*experiment, error) {
	at := slices.IndexFunc(a.Selection.Experiments, func(e *plan.Experiment) bool { return e.Definition.Name == name })
	return a.newExperiment(ctx, a.Selection.Experiments[at])
}

// onPlatform objects if this machine is not of the kind that the coordinator expects for an experiment.
func (a *assistant) onPlatform(e *experiment) bool {
	if here, expected := MachineKind(e.conditions()), a.Share.Platforms[e.name]; here != expected {
		a.objections.Platform, a.objections.Expected = here, expected
		return false
	}
	return true
}

// assignedGroups returns the share's groups, in which only the assigned candidates are open.
func (a *assistant) assignedGroups(ctx context.Context, e *experiment) (groups []*group, err error) {
	for _, block := range a.Share.Blocks {
		planned := a.groups[e.name][block.Candidates[0]]
		if len(groups) == 0 || groups[len(groups)-1].Group != planned {
			groups = append(groups, &group{Group: planned})
		}
		g := groups[len(groups)-1]
		g.assigned = append(g.assigned, block)
	}
	for i, g := range groups {
		members := map[int]bool{}
		for _, block := range g.assigned {
			for _, position := range block.Candidates {
				members[position] = true
			}
		}
		narrowed, parts := slices.Clone(g.Candidates), append(datasetParts(g.Dataset.Definition), problemParts(g.Problem.Definition)...)
		narrowed = slices.DeleteFunc(narrowed, func(c *plan.Candidate) bool { return !members[c.Position] })
		for _, c := range narrowed {
			parts = append(parts, methodParts(c.Implementation.Definition)...)
		}
		if err := a.cast.resolve(ctx, parts...); err != nil {
			return nil, err
		}
		if groups[i], err = e.surveyGroup(g.Group, narrowed, nil); err != nil {
			return nil, err
		}
		groups[i].assigned = g.assigned
		for _, c := range groups[i].candidates {
			c.open = a.agrees(e, c)
		}
	}
	return groups, nil
}

// agrees objects if a candidate is not made of what the coordinator saw.
func (a *assistant) agrees(e *experiment, c *candidate) bool {
	changes := c.basis.Changes(a.Share.Bases[pairing{c.group.Dataset.Definition, c.Implementation.Definition}.String()])
	if len(changes) > 0 && !a.onPlatform(e) {
		return false
	}
	for _, change := range changes {
		if text := word(change).text; !slices.Contains(a.objections.Differences, text) {
			a.objections.Differences = append(a.objections.Differences, text)
		}
	}
	return len(changes) == 0
}
