// Package action holds one rule for each kind of action: the statement of what
// goes into its key.
//
// A recipe binds what the manifest and the code say, and is shared by many
// actions. A key adds what differs between them: seeds, repetitions, and the
// content (never the key) of their inputs, so that equal bytes stop a rebuild.
// Keys hold no path, host, time or release number.
package action

import (
	"encoding/json"
	"slices"
	"strconv"

	"metewand/graph"
	"metewand/rules/manifest"
	"metewand/rules/record"
	"metewand/rules/schema"
)

// The names of the parts that explanations word in their own way.
const (
	RulePart     = "rule"
	PlatformPart = "platform"
	PolicyPrefix = "policy "
)

// Code is the static identity of a worker: its code, callbacks or arguments, and environment.
type Code []graph.Part

// Data is the content of a call's inputs. Prepared is zero where the problem has no preparation.
type Data struct{ Dataset, Prepared graph.Digest }

// Key combines both contents.
func (d Data) Key() graph.Key { return graph.Key(d.Dataset).With(d.Prepared.String()) }

// newRecipe starts a recipe. Raise a rule's version only when its meaning
// changes, since that discards every user's results.
func newRecipe(kind record.Kind, rule string, code Code) graph.Recipe {
	recipe := graph.Recipe{Kind: string(kind), Parts: slices.Clone(code)}
	recipe.Add(RulePart, rule)
	return recipe
}

// addParameters binds values with their types, since 1 and 1.0 reach a worker differently.
func addParameters(recipe *graph.Recipe, name string, declared manifest.Parameters, values json.RawMessage) {
	recipe.Add(name, string(Spell(declared, values)))
}

func addShape(recipe *graph.Recipe, name string, shape *schema.Shape) {
	if shape != nil {
		recipe.Add(name, shape.Digest().String())
	}
}

// addNumber leaves zero out, so that a setting enters a key only when it is used.
func addNumber[N ~int | ~int64](recipe *graph.Recipe, name string, number N) {
	if number != 0 {
		recipe.Add(name, strconv.FormatInt(int64(number), 10))
	}
}
