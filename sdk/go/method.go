package metewand

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"syscall"
	"time"

	"metewand/sdk/protocol"
)

// An Exclusion says that a method cannot do a configuration. It is no failure.
type Exclusion = protocol.Exclusion

// A Method is the role of an implementation. Only Function is required.
type Method[Data, State, Output any] struct {
	// Applicable returns nil where the method applies. It is asked only if the manifest says `applicable: true`.
	Applicable func(data Data, c *Context) (*Exclusion, error)
	// Prepare is timed in every scope but execute_only. Without it, State must be Data.
	Prepare  func(data Data, c *Context) (State, error)
	Function func(state State, c *Context) (Output, error)
	// Convert makes the result. Without it, the output is the result.
	Convert func(output Output, c *Context) (any, error)
	// Reset runs before the process serves another execution.
	Reset func(state State, c *Context) error
}

// Function is the role of an implementation that is one function.
func Function[Data, Result any](solve func(data Data, c *Context) (Result, error)) Role {
	return Method[Data, Data, Result]{Function: solve}
}

func (Method[Data, State, Output]) name() protocol.Role { return protocol.ImplementationRole }

func (m Method[Data, State, Output]) handlers() map[protocol.Type]handler {
	return map[protocol.Type]handler{protocol.Applicable: m.applicable, protocol.Execute: m.execute}
}

func (m Method[Data, State, Output]) applicable(c *call) (*protocol.Reply, error) {
	if m.Applicable == nil {
		return nil, errors.New("the manifest says applicable: true, but the Method has no Applicable")
	}
	data, err := input[Data](c, "data", c.request.DatasetDir)
	if err != nil {
		return nil, err
	}
	exclusion, err := m.Applicable(data, c.context)
	return &protocol.Reply{Type: protocol.Result, Exclusion: exclusion}, err
}

func (m Method[Data, State, Output]) execute(c *call) (*protocol.Reply, error) {
	state, err := m.prepare(c)
	if err != nil {
		return nil, err
	}
	if m.Reset != nil {
		c.reset = func() error { return m.Reset(state, c.context) }
	}
	output, elapsed, err := m.timed(state, c.context)
	if err = cmp.Or(err, c.context.Trace.err); err != nil {
		return nil, err
	}
	result := any(output)
	if m.Convert != nil {
		if result, err = m.Convert(output, c.context); err != nil {
			return nil, err
		}
	}
	reply, err := c.result("result", result)
	reply.ImplementationTimeNS, reply.ChildrenPeakBytes = new(int64(elapsed)), childrenPeak()
	return reply, err
}

// prepare does all that comes before Function, and waits for the engine where it was asked to.
func (m Method[Data, State, Output]) prepare(c *call) (state State, err error) {
	if m.Function == nil {
		return state, errors.New("the Method has no Function")
	}
	data, err := input[Data](c, "data", c.request.DatasetDir)
	if err == nil {
		err = c.pauseAt(protocol.BeforePrepare)
	}
	if err != nil {
		return state, err
	}
	if m.Prepare != nil {
		state, err = m.Prepare(data, c.context)
	} else if same, isState := any(&data).(*State); isState {
		state = *same
	} else {
		err = fmt.Errorf("the Method needs a Prepare to turn its data, a %T, into its state, a %T", data, state)
	}
	if err != nil {
		return state, err
	}
	return state, c.pauseAt(protocol.BeforeExecute)
}

func (m Method[Data, State, Output]) timed(state State, c *Context) (output Output, elapsed time.Duration, err error) {
	began := time.Now()
	c.Trace.origin = began
	defer func() { // also on a panic, so that the points before it are kept
		ended := time.Now()
		c.Trace.finish(ended)
		elapsed = ended.Sub(began)
	}()
	output, err = m.Function(state, c)
	return output, 0, err
}

func childrenPeak() int64 {
	var usage syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage) != nil {
		return 0
	}
	if runtime.GOOS == "darwin" {
		return usage.Maxrss
	}
	return usage.Maxrss << 10
}
