package schema

import (
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"metewand/rules/value"
)

// object checks the members of a mapping or the columns of a table.
func (c *checker) object(rule *jsonschema.Schema, v value.Value, covered evaluated) error {
	for i, key := range v.Keys {
		matched, err := c.member(rule, key, v.Items[i])
		if err != nil {
			return err
		} else if matched {
			covered.mark(i)
		}
	}
	if err := requireFields(v, rule.Required); err != nil {
		return err
	}
	if err := checkCount(len(v.Keys)+v.Omitted, rule.MinProperties, rule.MaxProperties, "fields"); err != nil {
		return err
	}
	for _, key := range v.Keys {
		if err := c.dependents(rule, key, v, covered); err != nil {
			return err
		}
	}
	if rule.UnevaluatedProperties != nil {
		for i, key := range v.Keys {
			if !covered[i] {
				if err := c.check(rule.UnevaluatedProperties, v.Items[i], nil); err != nil {
					return within(key, err)
				}
				covered.mark(i)
			}
		}
	}
	return nil
}

// member checks one member, and reports whether any rule was about it.
func (c *checker) member(rule *jsonschema.Schema, key string, member value.Value) (bool, error) {
	if rule.PropertyNames != nil {
		if err := c.check(rule.PropertyNames, value.Value{Kind: value.String, Text: key}, nil); err != nil {
			return false, within(key, err)
		}
	}
	rules := make([]*jsonschema.Schema, 0, 2)
	if property := rule.Properties[key]; property != nil {
		rules = append(rules, property)
	}
	for pattern, property := range rule.PatternProperties {
		if pattern.MatchString(key) {
			rules = append(rules, property)
		}
	}
	if len(rules) == 0 {
		if rule.AdditionalProperties == false {
			return false, unknownField(key, slices.Collect(maps.Keys(rule.Properties)))
		}
		if additional, isRule := rule.AdditionalProperties.(*jsonschema.Schema); isRule {
			rules = append(rules, additional)
		}
	}
	for _, property := range rules {
		if err := c.check(property, member, nil); err != nil {
			return false, within(key, err)
		}
	}
	return len(rules) > 0 || rule.AdditionalProperties != nil, nil
}

func requireFields(v value.Value, names []string) error {
	for _, name := range names {
		// What was abridged may hold the field.
		if v.Omitted == 0 && !slices.Contains(v.Keys, name) {
			missing := &Mismatch{Path: []string{name}, Message: "is missing"}
			if len(v.Keys) > 0 {
				missing.Hint = "the fields given are " + list(v.Keys)
			}
			return missing
		}
	}
	return nil
}

// dependents applies what the presence of one key asks of the whole object.
func (c *checker) dependents(rule *jsonschema.Schema, key string, v value.Value, covered evaluated) error {
	names, schema := rule.DependentRequired[key], rule.DependentSchemas[key]
	switch older := rule.Dependencies[key].(type) {
	case []string:
		names = slices.Concat(names, older)
	case *jsonschema.Schema:
		schema = older
	}
	if err := requireFields(v, names); err != nil || schema == nil {
		return err
	}
	return c.check(schema, v, covered)
}
