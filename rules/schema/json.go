package schema

import (
	"maps"
	"slices"

	"metewand/rules/value"
)

// FromJSON returns the value of plain JSON, as encoding/json decodes it. No key is taken for a tag.
func FromJSON(plain any) value.Value {
	switch plain := plain.(type) {
	case bool:
		return value.Value{Kind: value.Boolean, Bool: plain}
	case float64:
		return value.Value{Kind: value.Float, Number: plain}
	case string:
		return value.Value{Kind: value.String, Text: plain}
	case []any:
		v := value.Value{Kind: value.List}
		for _, item := range plain {
			v.Items = append(v.Items, FromJSON(item))
		}
		return v
	case map[string]any:
		v := value.Value{Kind: value.Mapping, Keys: slices.Sorted(maps.Keys(plain))}
		for _, key := range v.Keys {
			v.Items = append(v.Items, FromJSON(plain[key]))
		}
		return v
	}
	return value.Value{}
}

// equal compares as JSON Schema does, so 1 is 1.0. Arrays and tables equal nothing.
func equal(a, b value.Value) bool {
	switch a.Kind {
	case value.Integer, value.Float:
		return (b.Kind == value.Integer || b.Kind == value.Float) && a.Number == b.Number
	case value.Null, value.Boolean, value.String, value.List, value.Mapping:
		return a.Kind == b.Kind && a.Bool == b.Bool && a.Text == b.Text && a.Omitted+b.Omitted == 0 &&
			slices.Equal(a.Keys, b.Keys) && slices.EqualFunc(a.Items, b.Items, equal)
	}
	return false
}
