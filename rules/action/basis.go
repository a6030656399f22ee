package action

import (
	"strings"

	"metewand/graph"
	"metewand/rules/manifest"
	"metewand/rules/plan"
	"metewand/rules/record"
)

// A Basis binds all that decides the slots of one method on one dataset
// definition and is known before anything runs. Parameter values and seeds are
// left to the candidate's identity. It is the key of no action: while it holds,
// a build passes over settled slots, and when it moves, its parts say why.
type Basis struct{ graph.Recipe }

// roleSeparator stands between a part's role and its own name. No role contains it.
const roleSeparator = ": "

// A Role names one worker of a benchmark, as "execute fista".
type Role string

// NewRole names the worker that runs one kind of action for a definition.
func NewRole(kind record.Kind, subject string) Role { return Role(string(kind) + " " + subject) }

// JudgeRole covers the settings that decide how results are judged, but enter no action's key.
const JudgeRole Role = "judge"

// SplitPart returns the role and the name of a part of a basis.
func SplitPart(name string) (Role, string) {
	role, rest, _ := strings.Cut(name, roleSeparator)
	return Role(role), rest
}

// NewBasis starts a basis with the rules of a method and its evaluator.
func NewBasis(experiment *plan.Experiment, method *manifest.Implementation, code, evaluator Code, conditions Conditions, deadlines manifest.WorkerTimeouts) *Basis {
	definition, problem := experiment.Definition, experiment.Definition.Problem
	basis := &Basis{graph.Recipe{Kind: "basis"}}

	execute := executeAnyConfiguration(code, experiment, method, conditions)
	execute.Add("parameter types", typesOf(method.Parameters))
	execute.Add("problem parameter types", typesOf(problem.Parameters))
	if timeout := definition.ExecutionPolicy.Timeout; timeout > 0 {
		execute.Add(PolicyPrefix+TimeoutControl, timeout.String())
	}
	basis.Include(NewRole(record.Execute, method.Name), execute)
	basis.Include(NewRole(record.Evaluate, problem.Name), evaluateAnyConfiguration(evaluator, problem))

	var judging graph.Recipe
	judging.Add("the observation policy", definition.ObservationPolicy.Digest().String())
	judging.Add("worker-timeouts", graph.Sum([]byte(marshal(deadlines))).String())
	basis.Include(JudgeRole, judging)
	return basis
}

// Include adds the parts of a recipe that the slots depend on.
func (b *Basis) Include(role Role, recipe graph.Recipe) {
	for _, part := range recipe.Parts {
		b.Add(string(role)+roleSeparator+part.Name, part.Value)
	}
}

// IncludeDataset adds the recipe of a dataset, or of one of its ancestors.
func (b *Basis) IncludeDataset(dataset *manifest.Dataset, recipe graph.Recipe) {
	role := NewRole(record.Materialize, dataset.Name)
	b.Include(role, recipe)
	b.Add(string(role)+roleSeparator+"parameter types", typesOf(dataset.Parameters))
}

func typesOf(parameters manifest.Parameters) string {
	return graph.Sum(parameters.Shape.Outline()).String()
}
