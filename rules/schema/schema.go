// Package schema checks values against the shapes that a manifest declares.
package schema

import (
	"encoding/json"
	"errors"

	"metewand/graph"
)

// A Shape describes a dataset, a result, metrics or parameters. It is safe for
// concurrent use. A nil Shape accepts anything.
type Shape struct{}

// Digest is stable under spelling, order and annotations. It is zero for a nil Shape.
func (s *Shape) Digest() graph.Digest { return graph.Digest{} }

// Check tells whether a value's data.json has the shape. It never reads the
// arrays that the value cites: their dtype and dimensions decide.
func (s *Shape) Check(data []byte) error { return errors.New("unimplemented") }

// Outline returns the shape as SDKs get it, so that R can tell a scalar from an
// array of one: nested objects with at most "type" (one name: number, integer,
// boolean, string, array, object or table), "properties" and "items".
// It is nil for a nil Shape.
func (s *Shape) Outline() json.RawMessage { return nil }

// Fields returns the names of the declared top-level fields, sorted.
func (s *Shape) Fields() []string { return nil }
