// Package plan turns a manifest and some targets into what was asked for:
// configurations, candidates and slots, with their seeds and logical
// identities. Nothing is expanded until it is iterated.
//
// Seeds hash these identities, so their fields never change; docs/identities.md
// lists them. They are written from templates in key order, which is canonical
// because names, identities and digests are plain ASCII.
package plan

import (
	"encoding/json"
	"fmt"

	"metewand/graph"
	"metewand/graph/canon"
	"metewand/rules/manifest"
	"metewand/rules/seed"
)

// The kinds of identity of definitions and configurations.
const (
	DatasetDefinitionKind           = "dataset-definition"
	DatasetConfigurationKind        = "dataset-configuration"
	ProblemConfigurationKind        = "problem-configuration"
	ImplementationConfigurationKind = "implementation-configuration"
)

// A Dataset is one configuration of a dataset definition.
type Dataset struct {
	ID           graph.ID
	DefinitionID graph.ID
	Definition   *manifest.Dataset
	Parameters   json.RawMessage // canonical; Definition.Parameters has their types
	Seed         seed.Seed
	Parent       *Dataset // with from:
}

func newDataset(definition *manifest.Dataset, parameters json.RawMessage, parent *Dataset, experimentSeed int64) *Dataset {
	fields := fmt.Appendf(nil, `{"name":"%s"`, definition.Name)
	if parent != nil {
		fields = fmt.Appendf(fields, `,"parent":"%s"`, parent.ID)
	}
	d := &Dataset{Definition: definition, Parameters: parameters, Parent: parent}
	d.DefinitionID = graph.NewID(DatasetDefinitionKind, append(fields, '}'))
	d.Seed = seed.Dataset{Definition: d.DefinitionID, Parameters: parameters, ExperimentSeed: experimentSeed}.Seed()
	d.ID = graph.NewID(DatasetConfigurationKind, fmt.Appendf(nil,
		`{"definition":"%s","parameters":%s,"seed_digest":"%s"}`, d.DefinitionID, []byte(parameters), d.Seed.Digest))
	return d
}

// ParentParameters returns the parameters of d's ancestors as one canonical
// object, with keys such as "simulated.n". It is nil where they have none.
func (d *Dataset) ParentParameters() json.RawMessage {
	merged := map[string]any{}
	for ancestor := d.Parent; ancestor != nil; ancestor = ancestor.Parent {
		var own map[string]json.RawMessage
		_ = json.Unmarshal(ancestor.Parameters, &own) // a canonical object
		for name, value := range own {
			merged[ancestor.Definition.Name+"."+name] = value
		}
	}
	if len(merged) == 0 {
		return nil
	}
	object, _ := canon.Encode(merged) // of canonical values
	return object
}

// A Problem is one configuration of a problem.
type Problem struct {
	ID         graph.ID
	Definition *manifest.Problem
	Parameters json.RawMessage // canonical
}

// NewProblem returns the configuration with the given canonical parameters.
func NewProblem(definition *manifest.Problem, parameters json.RawMessage) Problem {
	return Problem{configurationID(ProblemConfigurationKind, definition.Name, parameters), definition, parameters}
}

// An Implementation is one configuration of a method.
type Implementation struct {
	ID         graph.ID
	Definition *manifest.Implementation
	Parameters json.RawMessage // canonical
}

func newImplementation(definition *manifest.Implementation, parameters json.RawMessage) Implementation {
	return Implementation{configurationID(ImplementationConfigurationKind, definition.Name, parameters), definition, parameters}
}

func configurationID(kind, name string, parameters []byte) graph.ID {
	return graph.NewID(kind, fmt.Appendf(nil, `{"name":"%s","parameters":%s}`, name, parameters))
}
