package metewand

import (
	"errors"

	"metewand/sdk/protocol"
)

// A Role is a part that a program plays in a benchmark.
type Role interface {
	name() protocol.Role
	handlers() map[protocol.Type]handler
}

// A handler answers one kind of request.
type handler func(*call) (*protocol.Reply, error)

// simpleRole serves one kind of request.
type simpleRole struct {
	role    protocol.Role
	request protocol.Type
	handle  handler
}

func (r simpleRole) name() protocol.Role { return r.role }

func (r simpleRole) handlers() map[protocol.Type]handler {
	return map[protocol.Type]handler{r.request: r.handle}
}

// Dataset is the role of a generator.
func Dataset[Data any](generate func(c *Context) (Data, error)) Role {
	return Derived(func(_ Value, c *Context) (Data, error) { return generate(c) })
}

// Derived is the role of a dataset that has `from:`.
func Derived[Parent, Data any](derive func(parent Parent, c *Context) (Data, error)) Role {
	return simpleRole{protocol.DatasetRole, protocol.Materialize, transform("dataset", derive)}
}

// Preparation is the role of a problem's shared, untimed preparation.
func Preparation[Data, Prepared any](prepare func(data Data, c *Context) (Prepared, error)) Role {
	return simpleRole{protocol.PreparationRole, protocol.Prepare, transform("prepared", prepare)}
}

func transform[In, Out any](what string, function func(In, *Context) (Out, error)) handler {
	return func(c *call) (*protocol.Reply, error) {
		data, err := input[In](c, "data", c.request.DatasetDir)
		if err != nil {
			return nil, err
		}
		output, err := function(data, c.context)
		if err != nil {
			return nil, err
		}
		return c.result(what, output)
	}
}

// A Verdict is an evaluator's judgement by the problem's rules.
type Verdict string

// The verdicts.
const (
	Invalid     Verdict = "invalid"
	Reached     Verdict = "reached"
	NotReached  Verdict = "not_reached"
	NotRequired Verdict = "not_required"
)

// An Evaluation is an evaluator's answer.
type Evaluation struct {
	Metrics any     // a struct or a map
	Verdict Verdict // may be left empty where the problem's semantics ask for none
}

// Evaluator is the role of a problem's judge. One process serves many calls, so evaluate must be pure.
func Evaluator[Data, Result any](evaluate func(data Data, result Result, c *Context) (Evaluation, error)) Role {
	return simpleRole{protocol.EvaluatorRole, protocol.Evaluate, func(c *call) (*protocol.Reply, error) {
		data, err := input[Data](c, "data", c.request.DatasetDir)
		result, unreadable := input[Result](c, "result", c.request.ResultDir)
		if err = errors.Join(err, unreadable); err != nil {
			return nil, err
		}
		evaluation, err := evaluate(data, result, c.context)
		if err != nil {
			return nil, err
		}
		if evaluation.Metrics == nil {
			evaluation.Metrics = object{}
		}
		metrics, err := new(writer).text(evaluation.Metrics)
		return &protocol.Reply{Type: protocol.Result, Value: metrics, Verdict: string(evaluation.Verdict)}, malformed("metrics", err)
	}}
}

// input reads a folder's value as a T.
func input[T any](c *call, what, dir string) (data T, err error) {
	value, err := reader{dir, &c.mapped}.load()
	if err == nil {
		err = value.Decode(&data)
	}
	return data, within(what, err)
}

// result writes a value, and returns the answer that gives it.
func (c *call) result(what string, value any) (*protocol.Reply, error) {
	text, err := (&writer{dir: c.request.OutputDir}).deliver(value)
	if err == nil && string(text) == "null" {
		err = errors.New("the function returned nil and no error")
	}
	return &protocol.Reply{Type: protocol.Result, Value: text}, malformed(what, err)
}
