package action

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"metewand/graph/canon"
	"metewand/rules/manifest"
)

// Spell returns canonical parameters as workers get them: a value of type
// number has a point or an exponent, so that it is read as a float.
func Spell(declared manifest.Parameters, values json.RawMessage) json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(values, &members) != nil {
		return values
	}
	text := []byte{'{'}
	for i, name := range slices.Sorted(maps.Keys(members)) {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(text, canon.Quote(name)...), ':')
		text = appendSpelled(text, members[name], outlineOf(declared, name))
	}
	return append(text, '}')
}

// An outline is the part of a declaration that decides how numbers are spelled.
type outline struct {
	Type       string              `json:"type"`
	Items      *outline            `json:"items"`
	Properties map[string]*outline `json:"properties"`
}

func outlineOf(declared manifest.Parameters, name string) *outline {
	parameter := declared.Find(name)
	if parameter == nil {
		return nil
	}
	var whole outline
	nested := parameter.Type == "array" || parameter.Type == "object"
	if nested && json.Unmarshal(declared.Shape.Outline(), &whole) == nil {
		return whole.Properties[name]
	}
	return &outline{Type: parameter.Type}
}

func appendSpelled(text []byte, value json.RawMessage, shape *outline) []byte {
	var items []json.RawMessage
	var members map[string]json.RawMessage
	switch {
	case shape == nil:
	case shape.Type == "number" && len(bytes.Trim(value, "-0123456789")) == 0:
		return append(append(text, value...), ".0"...)
	case shape.Items != nil && value[0] == '[' && json.Unmarshal(value, &items) == nil:
		spelled := make([][]byte, len(items))
		for i, item := range items {
			spelled[i] = appendSpelled(nil, item, shape.Items)
		}
		return append(append(append(text, '['), bytes.Join(spelled, []byte{','})...), ']')
	case shape.Properties != nil && value[0] == '{' && json.Unmarshal(value, &members) == nil:
		var spelled [][]byte
		for _, name := range slices.Sorted(maps.Keys(members)) {
			spelled = append(spelled, appendSpelled(append(canon.Quote(name), ':'), members[name], shape.Properties[name]))
		}
		return append(append(append(text, '{'), bytes.Join(spelled, []byte{','})...), '}')
	}
	return append(text, value...)
}
