package schema

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// A Field is what a shape declares about one top-level field.
type Field struct {
	Name string
	// Type is number, integer, boolean, string, array, object, table or any. Null is left aside.
	Type     string
	Required bool
	// Interval is set where evenly spaced numbers all fit if the first two and the last do.
	Interval bool

	rules []*jsonschema.Schema
}

// A Place is where a rule is written: a file of the project, and keys and indices within its schema.
type Place struct {
	File string
	Path []string
}

// Places lists the rules that always apply to the field, with each before those that it refers to.
func (f Field) Places() (places []Place) {
	unescape := strings.NewReplacer("~1", "/", "~0", "~").Replace
	for _, rule := range appliedAll(f.rules) {
		place := Place{File: fileOf(rule.Location)}
		_, pointer, _ := strings.Cut(rule.Location, "#")
		for _, step := range strings.Split(pointer, "/")[1:] {
			step, _ = url.PathUnescape(step) // the library escaped it
			place.Path = append(place.Path, unescape(step))
		}
		places = append(places, place)
	}
	return places
}

// Fields returns the names of the declared top-level fields, sorted.
func (s *Shape) Fields() []string {
	if s == nil {
		return nil
	}
	var names []string
	for _, field := range s.fields() {
		names = append(names, field.Name)
	}
	return names
}

// Field returns the declaration of a top-level field.
func (s *Shape) Field(name string) (Field, bool) {
	if s != nil {
		fields := s.fields()
		if i, found := slices.BinarySearchFunc(fields, name, func(f Field, name string) int { return strings.Compare(f.Name, name) }); found {
			return fields[i], true
		}
	}
	return Field{}, false
}

// Admits reports whether a value may have a top-level field of this name.
func (s *Shape) Admits(name string) bool {
	_, declared := s.Field(name)
	return s == nil || declared || !s.closed || !s.listsAllFields()
}

// RelatesFields reports whether fields that each pass [Shape.CheckField] could still fail together.
func (s *Shape) RelatesFields() bool {
	return s != nil && slices.ContainsFunc(applied(s.root(), false), func(part *jsonschema.Schema) bool {
		return branches(part) || part.Enum != nil || part.Const != nil || part.MinProperties != nil || part.MaxProperties != nil ||
			part.PropertyNames != nil || part.Bool != nil || !allows(part, "object") ||
			len(part.PatternProperties)+len(part.DependentRequired)+len(part.DependentSchemas)+len(part.Dependencies) > 0
	})
}

// listsAllFields reports whether the schema names its fields and gives no rule for others.
func (s *Shape) listsAllFields() bool {
	if s.compact {
		return true
	}
	return len(s.fields()) > 0 && !slices.ContainsFunc(applied(s.root(), true), func(part *jsonschema.Schema) bool {
		return len(part.PatternProperties) > 0 ||
			part.AdditionalProperties != nil && part.AdditionalProperties != false ||
			part.UnevaluatedProperties != nil && !isFalse(part.UnevaluatedProperties)
	})
}

func isFalse(rule *jsonschema.Schema) bool { return rule.Bool != nil && !*rule.Bool }

func fieldsOf(root *jsonschema.Schema) []Field {
	byName := map[string]Field{}
	for _, part := range applied(root, true) {
		for _, name := range slices.AppendSeq(slices.Clone(part.Required), maps.Keys(part.Properties)) {
			byName[name] = Field{Name: name}
		}
	}
	always := applied(root, false)
	fields := make([]Field, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		field := Field{Name: name, Interval: true, rules: rulesOfProperty(always, name)}
		field.Required = slices.ContainsFunc(always, func(part *jsonschema.Schema) bool { return slices.Contains(part.Required, name) })
		field.Type = typeOf(field.rules)
		for _, part := range appliedAll(field.rules) {
			field.Interval = field.Interval && !branches(part) && part.Enum == nil && part.Const == nil
		}
		fields = append(fields, field)
	}
	return fields
}

func rulesOfProperty(parts []*jsonschema.Schema, name string) (rules []*jsonschema.Schema) {
	for _, part := range parts {
		if rule := part.Properties[name]; rule != nil {
			rules = append(rules, rule)
		}
	}
	return rules
}

// applied lists the schemas that always apply to the same value as root, and
// with conditional those that may.
func applied(root *jsonschema.Schema, conditional bool) []*jsonschema.Schema {
	parts := []*jsonschema.Schema{root}
	for i := 0; i < len(parts); i++ {
		part := parts[i]
		next := append([]*jsonschema.Schema{part.Ref}, part.AllOf...)
		if conditional {
			next = slices.Concat(next, part.AnyOf, part.OneOf, []*jsonschema.Schema{part.Then, part.Else})
			next = slices.AppendSeq(next, maps.Values(part.DependentSchemas))
		}
		for _, other := range next {
			if other != nil && !slices.Contains(parts, other) {
				parts = append(parts, other)
			}
		}
	}
	return parts
}

func appliedAll(rules []*jsonschema.Schema) (parts []*jsonschema.Schema) {
	for _, rule := range rules {
		parts = append(parts, applied(rule, false)...)
	}
	return parts
}

// branches reports whether what a schema asks depends on the value.
func branches(rule *jsonschema.Schema) bool {
	return rule.Not != nil || rule.If != nil || len(rule.AnyOf)+len(rule.OneOf) > 0 || rule.DynamicRef != nil || rule.RecursiveRef != nil
}

// typeOf names the one type, besides null, that all the rules leave, or "any".
func typeOf(rules []*jsonschema.Schema) string {
	name := "any"
	for _, part := range appliedAll(rules) {
		types := slices.DeleteFunc(typeNames(part), func(name string) bool { return name == "null" })
		if slices.Contains(types, "number") {
			types = slices.DeleteFunc(types, func(name string) bool { return name == "integer" })
		}
		if len(types) == 1 && name != "integer" {
			name = types[0]
		}
	}
	return name
}

type outline struct {
	Type       string              `json:"type,omitempty"`
	Properties map[string]*outline `json:"properties,omitempty"`
	Items      *outline            `json:"items,omitempty"`
}

// outlineOf stops where a schema refers to one that encloses it.
func outlineOf(rules, enclosing []*jsonschema.Schema) *outline {
	// Deeper than results nest, and it bounds what references can multiply.
	const mostEnclosing = 16
	result := &outline{Type: strings.TrimPrefix(typeOf(rules), "any"), Properties: map[string]*outline{}}
	if len(enclosing) > mostEnclosing || slices.ContainsFunc(rules, func(rule *jsonschema.Schema) bool { return slices.Contains(enclosing, rule) }) {
		return result
	}
	parts := appliedAll(rules)
	enclosing = slices.Concat(enclosing, parts)
	var items []*jsonschema.Schema
	for _, part := range parts {
		for name := range part.Properties {
			result.Properties[name] = outlineOf(rulesOfProperty(parts, name), enclosing)
		}
		if prefix, rest := itemRules(part); rest != nil && len(prefix) == 0 {
			items = append(items, rest)
		}
	}
	if len(items) > 0 {
		result.Items = outlineOf(items, enclosing)
	}
	return result
}
