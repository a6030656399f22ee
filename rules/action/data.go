package action

import (
	"encoding/json"
	"strconv"

	"metewand/graph"
	"metewand/rules/decode"
	"metewand/rules/manifest"
	"metewand/rules/plan"
	"metewand/rules/record"
)

// Generate is the rule of a dataset that a function makes.
func Generate(code Code) graph.Recipe { return newRecipe(record.Materialize, "generate/1", code) }

// GenerateKey binds a configuration's parameters and seed, and its parent's seed and content.
func GenerateKey(recipe graph.Key, dataset *plan.Dataset, parent graph.Digest) graph.Key {
	key := recipe.With(string(Spell(dataset.Definition.Parameters, dataset.Parameters)), dataset.Seed.Digest.String())
	if dataset.Parent != nil {
		key = key.With(dataset.Parent.Seed.Digest.String(), parent.String())
	}
	return key
}

// Decode is the rule of a dataset that is read from a file, a folder or a
// download with the given content. Only a raw file's name is seen by workers.
func Decode(content graph.Digest, name string, options decode.Options) graph.Recipe {
	recipe := newRecipe(record.Materialize, "decode/"+strconv.Itoa(decode.Version), nil)
	recipe.Add("content", content.String())
	recipe.Add("format", marshal(options))
	if options.Format == decode.Raw {
		recipe.Add("file name", name)
	}
	return recipe
}

// Empty is the rule of the dataset of experiments that name none.
func Empty() graph.Recipe { return newRecipe(record.Materialize, manifest.EmptyDataset, nil) }

// Literal is the rule of a dataset that is written out in a reference case. Its key adds the text.
func Literal() graph.Recipe { return newRecipe(record.Materialize, "literal/1", nil) }

// Admit is the rule that checks a dataset against a problem's shape and hides
// its evaluator-only fields. As an action, it tells what methods see of a
// dataset even where the dataset's bytes are not at hand.
func Admit(problem *manifest.Problem) graph.Recipe {
	recipe := newRecipe(record.Materialize, "admit/1", nil)
	addShape(&recipe, "dataset shape", problem.Dataset)
	if len(problem.EvaluatorOnly) > 0 {
		recipe.Add("evaluator-only", marshal(problem.EvaluatorOnly))
	}
	return recipe
}

// AdmitKey binds the whole dataset's content.
func AdmitKey(recipe graph.Key, dataset graph.Digest) graph.Key { return recipe.With(dataset.String()) }

// Prepare is the rule of a problem's shared preparation.
func Prepare(code Code) graph.Recipe { return newRecipe(record.Prepare, "prepare/1", code) }

// PrepareKey binds the problem's parameters and the content of what methods see of the dataset.
func PrepareKey(recipe graph.Key, problem plan.Problem, visible graph.Digest) graph.Key {
	return recipe.With(string(Spell(problem.Definition.Parameters, problem.Parameters)), visible.String())
}

// marshal encodes plain settings, for which encoding cannot fail.
func marshal(settings any) string {
	text, _ := json.Marshal(settings)
	return string(text)
}
