// Package metewand turns Go functions into a `worker:` program.
//
// A program calls [Serve] with the roles that it plays: [Dataset], [Derived],
// [Preparation], [Function] or [Method], and [Evaluator]. Their inputs and outputs
// are ordinary Go types, and inputs are converted before the clock starts.
//
//	null                 nil; NaN where a float is wanted
//	boolean, string      bool, string
//	number               any integer or float type; an integer must fit exactly
//	list                 a slice
//	mapping              a struct, or a map with string keys
//	dense array          [Dense]; with one dimension, also a slice of numbers or booleans
//	sparse matrix        [Sparse]
//	table                [Table]; also read as a struct or a map of its columns
//	factor               [Factor]; also read as a slice of its labels
//	anything             any, or a [Value] to decode later
//
// Struct fields are named by their `json` tags. One that the value lacks is an
// error, unless it is a pointer or is tagged omitempty.
//
// Every call gets inputs of its own and may overwrite them. Large arrays of the
// wanted type are mapped copy-on-write rather than copied, and are valid until the
// call, or the Reset that follows it, has returned.
package metewand
