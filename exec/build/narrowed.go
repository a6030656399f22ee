package build

import (
	"context"

	"metewand/exec/evidence"
	"metewand/graph"
	"metewand/graph/label"
	"metewand/rules/plan"
	"metewand/rules/record"
)

// surveyUnselected goes through the candidates that the evidence has and a narrowed build leaves out.
// It returns those that are still in the plan, and the outdated among them, so that
// the table never sets new results beside stale ones. The others join their open groups.
func (e *experiment) surveyUnselected(ctx context.Context, states map[graph.ID]*evidence.CandidateState, open []*group) (planned []record.Candidate, stale []graph.ID, err error) {
	if !e.Partial || len(states) == 0 {
		return nil, nil, nil
	}
	whole, problems := plan.Select(e.Manifest, []string{label.Label{Kind: plan.ExperimentTargets, Name: e.name}.String()}, nil)
	if len(problems) > 0 {
		return nil, nil, problems
	}
	groups, bases := make(map[[2]graph.ID]*group, len(open)), map[pairing]*basis{}
	for _, g := range open {
		groups[[2]graph.ID{g.Dataset.ID, g.Problem.ID}] = g
	}
	for c := range whole.Experiments[0].Candidates() {
		state := states[c.ID]
		if state == nil {
			continue
		}
		declared := c.Record()
		declared.Basis = state.Basis
		if planned = append(planned, declared); state.Counts.Pending == state.Counts.Total {
			continue
		}
		pair := pairing{c.Group.Dataset.Definition, c.Implementation.Definition}
		if _, asked := bases[pair]; !asked {
			bases[pair] = e.basisIfAny(ctx, pair)
		}
		if bases[pair] == nil || e.outdated(state, bases[pair]) {
			stale = append(stale, c.ID)
		} else if g := groups[[2]graph.ID{c.Group.Dataset.ID, c.Group.Problem.ID}]; g != nil {
			g.unselected = append(g.unselected, state)
		}
	}
	return planned, stale, ctx.Err()
}

// basisIfAny returns nil for what cannot be resolved. That cannot be vouched for, but need not stop this build.
func (e *experiment) basisIfAny(ctx context.Context, pair pairing) *basis {
	if e.cast.resolve(ctx, append(datasetParts(pair.dataset), methodParts(pair.method)...)...) != nil {
		return nil
	}
	made, err := e.basis(pair)
	if err != nil {
		return nil
	}
	return made
}
