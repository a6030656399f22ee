package metewand

import (
	"encoding/json"
	"errors"
	"math/rand/v2"

	"metewand/sdk/protocol"
)

// A Context holds what a call may know besides its data. What the role does not
// have is an empty mapping or an empty path; asking for a seed that it lacks fails the call.
type Context struct {
	Parameters        Value // the dataset's or the method's; the other roles get the problem's
	ProblemParameters Value
	Prepared          Value // what the problem's preparation returned
	Control           Value // where a fresh sequence stands in its schedule: {"sweeps": 4}
	Semantics         Value // the problem's rules, for an evaluator

	DatasetDir, ProblemDir string // read-only
	OutputDir              string // files written here are kept as artifacts
	ResultDir              string // where an evaluator finds those of the method

	// Trace takes the points of a buffered profile.
	Trace *Trace

	seed, parentSeed *uint64
}

func newContext(request *protocol.Request, mapped *mappings) (*Context, error) {
	c := &Context{
		DatasetDir: request.DatasetDir, ProblemDir: request.ProblemDir, OutputDir: request.OutputDir, ResultDir: request.ResultDir,
		Trace: newTrace(request.Trace), seed: request.Seed, parentSeed: request.ParentSeed,
	}
	var err error
	c.Prepared, err = reader{request.ProblemDir, mapped}.load()
	for target, text := range map[*Value]json.RawMessage{
		&c.Parameters: request.Parameters, &c.ProblemParameters: request.ProblemParameters,
		&c.Control: request.Control, &c.Semantics: request.Semantics,
	} {
		var unreadable error
		*target, unreadable = reader{}.parse(text)
		err = errors.Join(err, unreadable)
	}
	return c, err
}

// Seed returns the 53-bit seed of a dataset or a method.
func (c *Context) Seed() uint64 {
	if c.seed == nil {
		panic("only a dataset and a method have a seed: a preparation, Applicable and an evaluator must be deterministic")
	}
	return *c.seed
}

// ParentSeed returns the seed of the dataset that this one is made from.
func (c *Context) ParentSeed() uint64 {
	if c.parentSeed == nil {
		panic("only a dataset with from: has a parent's seed")
	}
	return *c.parentSeed
}

// SmallSeed returns the top 31 bits of [Context.Seed].
func (c *Context) SmallSeed() uint64 { return protocol.SmallSeed(c.Seed()) }

// ParentSmallSeed returns the top 31 bits of [Context.ParentSeed].
func (c *Context) ParentSmallSeed() uint64 { return protocol.SmallSeed(c.ParentSeed()) }

// Rand returns a new generator that starts from [Context.Seed].
func (c *Context) Rand() *rand.Rand { return rand.New(rand.NewPCG(c.Seed(), 0)) }
