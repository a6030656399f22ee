// Package protocol defines what the engine and a worker say to each other.
//
// A frame is one JSON object on one line of UTF-8, of at most [MaxFrame] bytes,
// with a "type". Unknown fields are ignored, and absent ones are zero. The
// worker reads a [Request] from descriptor 3 and writes a [Reply] to descriptor
// 4. Both are pipes, which may be opened again as /dev/fd/N. Standard input is
// empty; standard output and error are the log, which the worker flushes before
// it answers. The working folder is a private copy of the worker's sources. At
// the end of its requests the worker exits.
//
// The least that a worker does (> is a request, < a reply):
//
//	> hello      < hello, once its code is loaded; or error
//	> execute    < result or error     (or materialize, prepare, applicable or
//	  ...                               evaluate, as its role has it; repeated)
//
// The rest is optional, and used only if the worker's hello lists the [Capability].
//
// With [CanPause], an execute request that has a pause is answered in two steps,
// and the engine's clock runs from start to result:
//
//	> execute    < ready (or error)
//	> start      < result or error
//
// With [CanFork] the worker is a template:
//
//	> fork       < forked (or error)
//
// The template loads the inputs of the enclosed call unless it holds them from
// the last one, reaps without waiting any earlier fork that has ended, forks,
// answers, and reads its next request. It never waits for a fork. The fork
// treats the enclosed call as its first request, reads further ones from
// descriptor 5, and writes all its replies to descriptor 6. It does not exit
// after a result: the engine reads its resources and then kills it. Only one
// fork of a template uses those descriptors at a time. A template that has become
// unfit for forking answers [Unsupported], and is then sent the call itself.
//
// A warm-up is an ordinary execute whose result is dropped. Between two
// executes in one process comes, with [CanReset]:
//
//	> reset      < done or error
//
// Two replies answer no request. An observed frame may come at any time before
// an answer, and is best sent early, since it then survives a crash. Work that
// should stay off the clock goes after the answer: a result or error with
// "more" is followed by any observed and trace frames, and then by done.
//
// The engine measures time and resources from outside. It never trusts a
// worker to end itself or its children.
package protocol

// Version is the version of the protocol. Both sides must speak the same one.
const Version = 1

// The descriptors that a worker inherits. It should keep them from the programs it starts.
const (
	RequestFD     = 3
	ReplyFD       = 4
	ForkRequestFD = 5
	ForkReplyFD   = 6
)

// DataFile is the file in a value's folder that holds its JSON.
const DataFile = "data.json"

// MaxInline is the size up to which a worker should send a value inside its
// reply rather than write it to [DataFile].
const MaxInline = 32 << 10

// Type names a frame.
type Type string

// The requests. Hello is also a reply.
const (
	Hello       Type = "hello"
	Materialize Type = "materialize"
	Prepare     Type = "prepare" // the problem's shared preparation, not a method's callback
	Applicable  Type = "applicable"
	Execute     Type = "execute"
	Evaluate    Type = "evaluate"
	Start       Type = "start"
	Reset       Type = "reset"
	Fork        Type = "fork"
)

// The replies.
const (
	Result   Type = "result"
	Error    Type = "error"
	Ready    Type = "ready"
	Forked   Type = "forked"
	Observed Type = "observed"
	Trace    Type = "trace"
	Done     Type = "done"
)

// Role says which requests a worker will get.
type Role string

// The roles.
const (
	DatasetRole        Role = "dataset"        // materialize
	PreparationRole    Role = "preparation"    // prepare
	ImplementationRole Role = "implementation" // execute, applicable
	EvaluatorRole      Role = "evaluator"      // evaluate
)

// A Capability is an optional part of the protocol.
type Capability string

// The capabilities.
const (
	// CanPause honours [Request.Pause]. Without it the clock also covers reading
	// the inputs, and the scope execute_only is refused.
	CanPause Capability = "pause"
	// CanFork serves fork requests. Without it each measurement gets a new process.
	CanFork Capability = "fork"
	// CanReset serves reset requests, and so allows worker-reuse. The engine
	// leaves the request out where hello named callbacks and reset is not one.
	CanReset Capability = "reset"
	// CanTrace honours [Request.Trace].
	CanTrace Capability = "trace"
	// CanBatch takes an evaluator's [Request.Result] inline and honours
	// [Request.LogMark]. The engine then sends requests without awaiting answers.
	CanBatch Capability = "batch"
	// CanAffinity honours [Request.CPUs], and so lets the engine keep it to one core while it waits.
	CanAffinity Capability = "affinity"
)
