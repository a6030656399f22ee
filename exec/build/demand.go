package build

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"metewand/graph"
	"metewand/rules/manifest"
	"metewand/rules/record"
)

// A Demand is the work that a review found missing, and that can be handed out now.
type Demand struct {
	Chores []*Chore
	// Blocks are in plan order.
	Blocks []Block
	// Signature is the same for two reviews that wait for the same actions.
	Signature uint64
	// Failed is set where --fail-fast ends the build.
	Failed bool

	// background holds the rules that follow some chore's first step, and whose old actions may turn out to stand.
	background map[*rule]bool
}

// Met reports whether there is nothing more to hand out.
func (d *Demand) Met() bool { return d.Failed || len(d.Chores)+len(d.Blocks) == 0 }

// A Chore is untimed work that shares its first step, such as a dataset and all that is made from it.
type Chore struct {
	// Policy is that of the first experiment that needs it, or nil.
	Policy *manifest.ExecutionPolicy
	steps  []step
	known  []graph.ID
}

// Steps counts the configurations that the chore covers.
func (c *Chore) Steps() int { return len(c.steps) }

// A Block is the missing slots of one comparison block, which must run side by side.
type Block struct {
	*Lot
	// Past is the time of its actions, as far as past attempts tell. Unknown counts the others.
	Past                  time.Duration
	Measurements, Unknown int
	Slots                 int
	// Stopped is set if a task ended in the middle of it, which may happen again.
	Stopped bool

	number  int
	members []int // the candidates' positions
	known   []graph.ID
}

// A Lot is what the blocks of one dataset and problem configuration have in common.
type Lot struct {
	Experiment string
	Policy     *manifest.ExecutionPolicy
	// After lists the chores that must be done first.
	After []*Chore

	bases map[string]*basis
	known []graph.ID
}

// An assessment gathers a demand during a review.
type assessment struct {
	mu sync.Mutex
	Demand
	// thorough is set where the demand will be handed out, so that the depot must be stocked.
	thorough bool
	chores   map[graph.Key]*Chore
	stocked  map[graph.Digest]bool
	// claimed holds the measurements that some experiment has asked for. Another that shares them waits.
	claimed map[uint64]string
	// unmet holds the experiments with slots that wait.
	unmet map[string]bool
}

func newAssessment(thorough bool) *assessment {
	return &assessment{
		Demand:   Demand{background: map[*rule]bool{}},
		thorough: thorough, chores: map[graph.Key]*Chore{}, stocked: map[graph.Digest]bool{},
		claimed: map[uint64]string{}, unmet: map[string]bool{},
	}
}

// addChore adds a step to the chore that begins with the action of that key. Path is what it can build on.
func (a *assessment) addChore(first graph.Key, policy *manifest.ExecutionPolicy, next step, path []*node) *Chore {
	a.mu.Lock()
	defer a.mu.Unlock()
	chore := a.chores[first]
	if chore == nil {
		chore = &Chore{Policy: policy}
		a.chores[first], a.Chores = chore, append(a.Chores, chore)
		a.Signature += brief(first)
	}
	if next.Compile+next.Problem == "" || len(chore.steps) == 0 {
		chore.steps, chore.known = append(chore.steps, next), appendKnown(chore.known, path)
	}
	return chore
}

func appendKnown(known []graph.ID, path []*node) []graph.ID {
	for _, n := range path {
		if n.action != nil {
			known = append(known, n.action.ID)
		}
	}
	return known
}

// A shortfall is what a review has found missing in one group.
type shortfall struct {
	blocks []Block
	// waits is set if a slot is left to another experiment's task.
	waits bool
}

// assess enters the tasks as far as the stores take them, and notes the rest as missing.
func (e *experiment) assess(tasks []*task) error {
	for _, t := range tasks {
		stopped := e.coordinator.recallInterruptions(t)
		if t.Status() == record.Pending {
			e.addMissing(t, stopped)
		}
		if e.purpose == building {
			e.enter(t)
		}
	}
	e.assessment.Failed = e.assessment.Failed || e.FailFast && slices.ContainsFunc(tasks, e.justFailed)
	return e.ledger.commit()
}

func (e *experiment) addMissing(t *task, stopped bool) {
	c, short := t.candidate, &t.candidate.group.short
	e.assessment.Signature += brief(t.Needs()[0].Key)
	number := t.ImplementationRepetition*e.Definition.MeasurementRepetitions + t.MeasurementRepetition
	if t.needsMeasuring() && !e.claim(c, number) {
		short.waits = true
		return
	}
	if len(short.blocks) == 0 || short.blocks[len(short.blocks)-1].number != number {
		short.blocks = append(short.blocks, Block{number: number})
	}
	block := &short.blocks[len(short.blocks)-1]
	e.addMember(block, c, t.Remaining())
	if !t.needsMeasuring() {
		block.expect(len(t.Needs()), e.judging)
	}
	block.Stopped = block.Stopped || stopped
	for _, known := range t.Actions() {
		block.known = append(block.known, known.ID)
	}
	// A new measurement may well have an old result, which needs no new evaluation.
	for _, attempt := range t.stored.Attempts {
		if !attempt.Evaluation.IsZero() && attempt.Status == record.Accepted && t.needsMeasuring() {
			block.known = append(block.known, attempt.Evaluation)
		}
	}
}

func (e *experiment) addMember(block *Block, c *candidate, measurements int) {
	block.members, block.Slots, block.Measurements = append(block.members, c.Position), block.Slots+1, block.Measurements+measurements
	block.expect(measurements, cmp.Or(c.elapsed, e.typical[c.Implementation.Definition.Name]))
	block.Past += e.judging * time.Duration(measurements)
}

// expect adds some actions that each took so long, or zero if that is unknown.
func (b *Block) expect(count int, each time.Duration) {
	if b.Past += each * time.Duration(count); each == 0 {
		b.Unknown += count
	}
}

func (e *experiment) learnJudging(past map[graph.ID]*record.Action) {
	var total, count time.Duration
	for _, action := range past {
		if action.Kind == record.Evaluate {
			total, count = total+action.Elapsed, count+1
		}
	}
	if count > 0 {
		e.judging = total / count
	}
}

// claim reports whether it falls to this experiment to measure a candidate in a block.
func (e *experiment) claim(c *candidate, block int) bool {
	if len(e.Selection.Experiments) == 1 {
		return true
	}
	repetitions := e.Definition.MeasurementRepetitions
	// The seed covers the dataset, the problem's configuration and the implementation repetition.
	same := brief(c.execute.key) ^ brief(c.group.Dataset.ID.Digest) + c.group.Seed(block/repetitions).Value() + uint64(block%repetitions)
	if owner, taken := e.assessment.claimed[same]; taken {
		return owner == e.name
	}
	e.assessment.claimed[same] = e.name
	return true
}

// demandGroup adds what a group lacks to the demand, once its slots have been assessed.
func (e *experiment) demandGroup(ctx context.Context, g *group) error {
	unstaged := slices.DeleteFunc(slices.Clone(g.candidates), func(c *candidate) bool { return !c.open || c.bench != nil })
	if len(unstaged) > 0 || len(g.short.blocks) > 0 || g.short.waits {
		e.assessment.unmet[e.name] = true
	}
	if len(unstaged)+len(g.short.blocks) == 0 {
		return nil
	}
	lot := &Lot{Policy: e.Definition.ExecutionPolicy, Experiment: e.name, bases: map[string]*basis{}}
	if err := e.demandChores(ctx, g, lot); err != nil {
		return err
	}
	// What was measured before may turn out to stand once its inputs are made, so it waits for them.
	if !e.Remeasure && slices.ContainsFunc(unstaged, func(c *candidate) bool { return c.elapsed > 0 }) {
		return nil
	}
	for _, block := range e.withUnstaged(g.short.blocks, unstaged) {
		block.Lot = lot
		e.assessment.Blocks = append(e.assessment.Blocks, block)
	}
	return nil
}

// withUnstaged adds every slot of some candidates to a group's blocks.
func (e *experiment) withUnstaged(blocks []Block, unstaged []*candidate) (all []Block) {
	if len(unstaged) == 0 {
		return blocks
	}
	for number := range e.Definition.ImplementationRepetitions * e.Definition.MeasurementRepetitions {
		block := Block{number: number}
		if len(blocks) > 0 && blocks[0].number == number {
			block, blocks = blocks[0], blocks[1:]
		}
		for _, c := range unstaged {
			if e.claim(c, number) {
				e.addMember(&block, c, e.mostPoints(c))
			}
		}
		if block.Slots > 0 {
			all = append(all, block)
		}
	}
	return all
}

// mostPoints returns the most measurements that one slot of a candidate can take.
func (e *experiment) mostPoints(c *candidate) int {
	if binding := e.Definition.ObservationPolicy.Binding(c.Implementation.Definition.Name); binding != nil && binding.Delivery == manifest.FreshSequence {
		return len(binding.Controls)
	}
	return 1
}
