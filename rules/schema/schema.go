// Package schema checks values against the shapes that a manifest declares.
//
// The jsonschema library validates schemas and resolves their references. The
// check itself is made here, over what the library compiled, because a value
// is more than JSON: it has arrays in files, tables and non-finite numbers.
package schema

import (
	"encoding/json"
	"io/fs"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"metewand/graph"
	"metewand/rules/value"
)

// A Shape describes a dataset, a result, metrics or parameters. It is safe for
// concurrent use. A nil Shape accepts anything.
type Shape struct {
	root   func() *jsonschema.Schema // compiles at the first call, unless that could fail
	digest func() graph.Digest
	// closed refuses undeclared fields, unless the schema itself says what becomes of them.
	closed bool
	// compact lets null stand for an optional field that is missing.
	compact bool

	fields func() []Field
	bounds sync.Map // *jsonschema.Schema to its []bound
}

// Digest is stable under spelling, order and annotations. It is zero for a nil Shape.
func (s *Shape) Digest() graph.Digest {
	if s == nil {
		return graph.Digest{}
	}
	return s.digest()
}

// MarshalText gives the digest, so that a shape counts in the encoding of what holds it.
func (s *Shape) MarshalText() ([]byte, error) { return s.Digest().MarshalText() }

// Check returns a [*Mismatch] if v lacks the shape, and any other error if
// files, which hold its large arrays, cannot be read. An array's dtype and
// dimensions decide, unless a rule is about its elements: then it is streamed.
func (s *Shape) Check(v value.Value, files fs.FS) error {
	if s == nil {
		return nil
	}
	if v.Kind != value.Mapping && v.Kind != value.Table && len(s.fields()) > 0 {
		return mismatch("must be a mapping with the fields %s, but is %s", list(s.Fields()), describe(v))
	}
	if s.closed && s.listsAllFields() {
		for _, key := range v.Keys {
			if _, declared := s.Field(key); !declared {
				return unknownField(key, s.Fields())
			}
		}
	}
	c := checker{shape: s, files: files}
	return c.check(s.root(), s.withoutMissing(v), nil)
}

// CheckField is [Shape.Check] for one field, as far as it can be judged alone.
func (s *Shape) CheckField(name string, v value.Value) error {
	field, _ := s.Field(name)
	if s.isMissing(name, v) {
		return nil
	}
	for _, rule := range field.rules {
		c := checker{shape: s}
		if err := c.check(rule, v, nil); err != nil {
			return within(name, err)
		}
	}
	return nil
}

func (s *Shape) isMissing(name string, v value.Value) bool {
	if s == nil || !s.compact || v.Kind != value.Null {
		return false
	}
	field, declared := s.Field(name)
	return declared && !field.Required
}

func (s *Shape) withoutMissing(v value.Value) value.Value {
	for i := len(v.Keys) - 1; i >= 0; i-- {
		if s.isMissing(v.Keys[i], v.Items[i]) {
			v.Keys, v.Items = append(v.Keys[:i:i], v.Keys[i+1:]...), append(v.Items[:i:i], v.Items[i+1:]...)
		}
	}
	return v
}

// Outline returns the shape as SDKs get it, so that R can tell a scalar from an
// array of one: nested objects with at most "type" (one name: number, integer,
// boolean, string, array, object or table), "properties" and "items".
// It is nil for a nil Shape.
func (s *Shape) Outline() json.RawMessage {
	if s == nil {
		return nil
	}
	encoded, _ := json.Marshal(outlineOf([]*jsonschema.Schema{s.root()}, nil)) // holds only text
	return encoded
}
