// Package manifest reads metewand.yaml into plain structs, with defaults
// applied, references resolved to pointers and every cross-check made.
//
// Paths are slash-separated and relative to the manifest's folder. JSON is
// canonical. The Digest methods ignore comments, order, labels and the spelling
// of numbers; they are fingerprints, and no part of an action's key.
package manifest

import (
	"encoding/json"
	"time"

	"metewand/rules/decode"
	"metewand/rules/diag"
	"metewand/rules/schema"
)

// FileName is the usual name of a manifest.
const FileName = "metewand.yaml"

// MaxSlots bounds the slots of all experiments together.
const MaxSlots = 5_000_000

// A Manifest is a whole benchmark. Its lists are in the order of the file.
type Manifest struct {
	Name                string
	Datasets            []*Dataset
	Problems            []*Problem
	Implementations     []*Implementation
	Experiments         []*Experiment
	ExecutionPolicies   []*ExecutionPolicy
	ObservationPolicies []*ObservationPolicy
	// Environments always includes the one named "local".
	Environments   []*Environment
	WorkerTimeouts WorkerTimeouts
	// Files lists what was read: the manifest, contracts, schemas and reference values.
	Files []string
}

// WorkerTimeouts are the operational deadlines of a worker's phases. Zero means none.
type WorkerTimeouts struct {
	Hello, Reset, Shutdown                  time.Duration
	Materialize, Prepare, Execute, Evaluate time.Duration
}

// A Definition is what every named entry has.
type Definition struct {
	Name string
	Pos  diag.Position `json:"-"`
}

func (d *Definition) definition() *Definition { return d }

type named interface{ definition() *Definition }

// Find returns the entry of a list that has the given name, or nil.
func Find[T named](list []T, name string) (found T) {
	for _, entry := range list {
		if entry.definition().Name == name {
			return entry
		}
	}
	return found
}

// Names returns the names of a list's entries, in order.
func Names[T named](list []T) []string {
	names := make([]string, len(list))
	for i, entry := range list {
		names[i] = entry.definition().Name
	}
	return names
}

// EmptyDataset names the versioned dataset of experiments that list none. No
// manifest can define it, since a name holds no full stop.
const EmptyDataset = "empty.v1"

// A Dataset has a Worker or a Source, or neither if it is the empty dataset.
type Dataset struct {
	Definition
	Worker     *Worker
	From       *Dataset // the parent whose data Worker transforms
	Source     *Source
	Parameters Parameters
}

// Lineage returns the dataset and then its ancestors. It is empty for nil.
func (d *Dataset) Lineage() (chain []*Dataset) {
	for ; d != nil; d = d.From {
		chain = append(chain, d)
	}
	return chain
}

// A Source is a file, folder or download that holds a dataset.
type Source struct {
	// File may be absolute or start with "..". It is empty where URL is set.
	File   string
	Folder bool // File is a folder, and its format is raw
	URL    string
	SHA256 string // lower-case hexadecimal; always set for a URL, optional for a file
	// Options always has a Format: as declared, or by extension.
	Options decode.Options
	Pos     diag.Position `json:"-"`
}

// A Problem is a contract and the code that judges results by it.
type Problem struct {
	Definition
	Parameters  Parameters
	Preparation *Worker // optional
	Evaluator   *Worker
	// A nil shape accepts anything.
	Dataset, Result, Metrics *schema.Shape
	EvaluatorOnly            []string        // sorted
	Semantics                json.RawMessage // an object; {} where there are none
	// NeedsVerdict says that Semantics states a rule by which the evaluator must judge.
	NeedsVerdict        bool
	AllowedTimingScopes []TimingScope     // sorted; ScopeNone is allowed without being listed
	InstrumentedScopes  map[string]string // what each clock covers
	ReferenceCases      []*ReferenceCase  `json:"-"`
}

// A ReferenceCase checks an evaluator against an answer known beforehand.
type ReferenceCase struct {
	Definition // Name is "case 1", "case 2"… unless it has one
	// Dataset, Result and ExpectedMetrics are objects in the value encoding,
	// with no arrays in files. Those given as paths have been read.
	Dataset, Result, ExpectedMetrics json.RawMessage
	ProblemParameters                json.RawMessage // resolved
	ExpectedVerdict                  string          // empty: any
	Tolerance                        Tolerance
}

// A Tolerance admits got where |got − want| ≤ Absolute + Relative × |want|.
type Tolerance struct{ Absolute, Relative float64 }

// An Implementation is one method.
type Implementation struct {
	Definition
	Label      string `json:"-"` // display only; may be empty
	Worker     *Worker
	Parameters Parameters
}

// An Experiment compares implementations on one problem.
type Experiment struct {
	Definition
	Problem                   *Problem
	Datasets                  []*Dataset // never empty: see EmptyDataset
	Implementations           []*Implementation
	Seed                      int64
	ImplementationRepetitions int
	MeasurementRepetitions    int
	ExecutionPolicy           *ExecutionPolicy   // never nil
	ObservationPolicy         *ObservationPolicy // never nil
	// Cases is never empty, and no two give the same candidate.
	Cases []*Case
	Slots int64 // counted without expansion; at most MaxSlots
}

// DefaultCase names the one case of an experiment that lists none.
const DefaultCase = "default"

// A Case holds the final choice of parameter values, made from the
// declarations, the experiment's axes and its own, and checked against the declarations.
type Case struct {
	Definition
	// Datasets and Implementations are the experiment's, unless the case narrows them.
	Datasets        []*Dataset        `json:"-"`
	Implementations []*Implementation `json:"-"`
	// DatasetSpaces has an entry, by name, for each dataset and each of its ancestors.
	DatasetSpaces        map[string]Space
	ProblemSpace         Space
	ImplementationSpaces map[string]Space
}
