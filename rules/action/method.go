package action

import (
	"encoding/json"
	"strconv"

	"metewand/graph"
	"metewand/rules/manifest"
	"metewand/rules/plan"
	"metewand/rules/record"
)

// Compile is the rule of a method's compile step.
func Compile(code Code, platform string) graph.Recipe {
	recipe := newRecipe(record.Compile, "compile/1", code)
	recipe.Add(PlatformPart, platform)
	return recipe
}

// Applicable is the rule that asks a method whether it can do a configuration.
func Applicable(code Code, candidate *plan.Candidate) graph.Recipe {
	recipe := newRecipe(record.Applicable, "applicable/1", code)
	addMethodParameters(&recipe, candidate)
	return recipe
}

// Confine binds what is hidden from an untimed call of a method's code.
func Confine(recipe *graph.Recipe, sandbox, offline bool) {
	if sandbox {
		recipe.Add(PolicyPrefix+"isolation", string(manifest.IsolationSandbox))
	}
	if offline {
		recipe.Add(PolicyPrefix+"network", "false")
	}
}

// ApplicableKey binds the content that the method can see.
func ApplicableKey(recipe graph.Key, visible Data) graph.Key {
	return recipe.With(visible.Key().String())
}

// Execute is the rule of a candidate's measurements.
func Execute(code Code, candidate *plan.Candidate, conditions Conditions) graph.Recipe {
	recipe := executeAnyConfiguration(code, candidate.Group.Experiment, candidate.Implementation.Definition, conditions)
	addMethodParameters(&recipe, candidate)
	return recipe
}

func executeAnyConfiguration(code Code, experiment *plan.Experiment, method *manifest.Implementation, conditions Conditions) graph.Recipe {
	definition := experiment.Definition
	recipe := newRecipe(record.Execute, "execute/1", code)
	recipe.Add("implementation", method.Name)
	addShape(&recipe, "result shape", definition.Problem.Result)
	conditions.addTo(&recipe, definition.ExecutionPolicy)
	if definition.ExecutionPolicy.RunOrder == manifest.Randomized {
		recipe.Add("scheduling seed", experiment.SchedulingSeed.Digest.String())
	}
	if binding := definition.ObservationPolicy.Binding(method.Name); binding != nil && binding.Delivery == manifest.BufferedProfile {
		recipe.Add("instrumented-scope", binding.InstrumentedScope)
		recipe.Add("trace", marshal(NewTrace(definition.ObservationPolicy, binding)))
	}
	return recipe
}

func addMethodParameters(recipe *graph.Recipe, candidate *plan.Candidate) {
	method, problem := candidate.Implementation, candidate.Group.Problem
	addParameters(recipe, "parameters", method.Definition.Parameters, method.Parameters)
	addParameters(recipe, "problem parameters", problem.Definition.Parameters, problem.Parameters)
}

// ExecuteInputs adds to a recipe's key the content that all of a candidate's slots run on.
func ExecuteInputs(recipe graph.Key, visible Data, compiled graph.Digest) graph.Key {
	return recipe.With(visible.Key().String(), compiled.String())
}

// ExecuteKey is the key of a slot's measurement.
func ExecuteKey(inputs graph.Key, slot plan.Slot) graph.Key {
	return inputs.With(string(slot.Seed.Digest[:]), strconv.Itoa(slot.ImplementationRepetition), strconv.Itoa(slot.MeasurementRepetition))
}

// PointKey is the key of one point of a slot's fresh sequence. Each later point
// binds the identity of the first one's measurement, which is zero for the
// first itself, so that no cache can splice two trajectories together.
func PointKey(slot graph.Key, control json.RawMessage, first graph.ID) graph.Key {
	return slot.With(string(control), first.String())
}

// Evaluate is the rule that judges the results of one problem configuration.
func Evaluate(code Code, problem plan.Problem) graph.Recipe {
	recipe := evaluateAnyConfiguration(code, problem.Definition)
	addParameters(&recipe, "problem parameters", problem.Definition.Parameters, problem.Parameters)
	return recipe
}

func evaluateAnyConfiguration(code Code, problem *manifest.Problem) graph.Recipe {
	recipe := newRecipe(record.Evaluate, "evaluate/1", code)
	recipe.Add("semantics", string(problem.Semantics))
	addShape(&recipe, "metrics", problem.Metrics)
	return recipe
}

// EvaluateInputs adds to a recipe's key the whole dataset's content and the prepared content.
func EvaluateInputs(recipe graph.Key, whole Data) graph.Key { return recipe.With(whole.Key().String()) }

// EvaluateKey binds a result's content, with its files.
func EvaluateKey(inputs graph.Key, result graph.Tree) graph.Key {
	content := result.Digest()
	return inputs.With(string(content[:]))
}
