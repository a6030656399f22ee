// Package value reads and writes the encoding in which datasets, results and
// metrics cross languages (docs/values.md). Whatever takes a stream works in
// bounded memory.
package value

import (
	"slices"
	"strconv"
)

const (
	// Version is the version of the encoding.
	Version = 1
	// DataFile is the name of a value's JSON text within its folder.
	DataFile = "data.json"
	// InlineBytes is the size up to which an array is written inside the text.
	// In base64 it still fits a file that travels inline.
	InlineBytes = 16 << 10
	// MaxDepth is the deepest nesting of JSON that a value may have.
	MaxDepth = 64

	tagKey        = "$mw"
	maxDimensions = 32
)

// A Kind is what a [Value] is, once tags are understood.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	Boolean
	Integer
	Float // also NaN and ±Inf
	String
	List
	Mapping
	Array
	Sparse
	Table
	Factor
)

// String names the kind as a message would, with its article.
func (k Kind) String() string {
	return [...]string{"null", "a boolean", "an integer", "a number", "a string", "a list", "a mapping",
		"an array", "a sparse matrix", "a table", "a factor"}[k]
}

// A Value is the light form of a value: its structure and scalars, with arrays
// described but not loaded.
type Value struct {
	Kind   Kind
	Bool   bool
	Number float64 // of an Integer (rounded, if huge) or a Float
	Text   string  // of a String; the exact digits of an Integer
	// Keys names the Items of a Mapping, in sorted order, or of a Table, in its own.
	Keys []string
	// Items holds the elements of a List or of a string or object Array, the members
	// of a Mapping, the columns of a Table, the levels of a Factor, and the data,
	// indices and indptr of a Sparse.
	Items []Value
	// Omitted counts the Items, or bytes of Text, that [Read] left out of a huge value.
	Omitted int
	// Layout describes an Array, a Sparse, the codes of a Factor, or a Table (whose
	// Shape is rows and columns).
	Layout *Layout
}

// A Layout says how the elements of an array are stored.
type Layout struct {
	DType   DType
	Shape   []int64
	Fortran bool // the first index varies fastest; of a Sparse, it is CSC

	base64 string
	file   string
}

// Len returns the number of elements of a List, members of a Mapping, or the
// first length of anything with a Layout, whether or not some were omitted.
func (v Value) Len() int {
	if v.Layout != nil {
		return int(v.Layout.Shape[0])
	}
	return len(v.Items) + v.Omitted
}

// Field returns a member of a Mapping or a column of a Table.
func (v Value) Field(key string) (Value, bool) {
	if at := slices.Index(v.Keys, key); at >= 0 {
		return v.Items[at], true
	}
	return Value{}, false
}

// An Error is a fault in a value, as opposed to one in reading or writing it.
type Error struct {
	Line, Column int    // from 1, columns in bytes; 0 when unknown
	Path         string // such as "fit.beta[3]"; empty at the top
	Message      string
}

func (e *Error) Error() string {
	text := e.Message
	if e.Path != "" {
		text = e.Path + ": " + text
	}
	if e.Line > 0 {
		text = "line " + strconv.Itoa(e.Line) + ", column " + strconv.Itoa(e.Column) + ": " + text
	}
	return text
}
