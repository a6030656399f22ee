package schema

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"metewand/rules/value"
)

// itemRules returns the rules of the leading items and of the rest, however the draft spells them.
func itemRules(rule *jsonschema.Schema) (prefix []*jsonschema.Schema, rest *jsonschema.Schema) {
	switch items := rule.Items.(type) {
	case *jsonschema.Schema:
		return nil, items
	case []*jsonschema.Schema:
		if allowed, isFlag := rule.AdditionalItems.(bool); isFlag {
			return items, &jsonschema.Schema{Bool: &allowed}
		}
		rest, _ = rule.AdditionalItems.(*jsonschema.Schema)
		return items, rest
	}
	return rule.PrefixItems, rule.Items2020
}

// needsList reports whether a rule tells items apart, so that an array must be loaded to check it.
func needsList(rule *jsonschema.Schema) bool {
	prefix, _ := itemRules(rule)
	return len(prefix) > 0 || rule.Contains != nil || rule.UniqueItems || rule.UnevaluatedItems != nil || rule.Enum != nil || rule.Const != nil
}

func (c *checker) sequence(rule *jsonschema.Schema, v value.Value, covered evaluated) error {
	if err := checkCount(v.Len(), rule.MinItems, rule.MaxItems, "items"); err != nil {
		return err
	}
	prefix, rest := itemRules(rule)
	if v.Kind != value.List || v.Omitted > 0 {
		// Positions are unknown here, so only a rule for every item can be applied.
		if rest == nil || len(prefix) > 0 {
			return nil
		}
		return c.everyItem(rest, v)
	}
	for i, item := range v.Items {
		itemRule := rest
		if i < len(prefix) {
			itemRule = prefix[i]
		} else if rest == nil {
			break
		}
		if err := c.check(itemRule, item, nil); err != nil {
			return within(strconv.Itoa(i), err)
		}
		covered.mark(i)
	}
	return cmp.Or(c.contains(rule, v, covered), checkUnique(rule, v), c.unevaluatedItems(rule, v, covered))
}

func (c *checker) contains(rule *jsonschema.Schema, v value.Value, covered evaluated) error {
	if rule.Contains == nil {
		return nil
	}
	count := 0
	for i, item := range v.Items {
		if reason, err := c.try(rule.Contains, item, nil); err != nil {
			return err
		} else if reason == nil {
			count++
			covered.mark(i)
		}
	}
	return checkCount(count, cmp.Or(rule.MinContains, new(1)), rule.MaxContains, `items that fit "contains"`)
}

func checkUnique(rule *jsonschema.Schema, v value.Value) error {
	if !rule.UniqueItems {
		return nil
	}
	alike := map[string][]int{}
	for i, item := range v.Items {
		for _, earlier := range alike[sketch(item)] {
			if equal(v.Items[earlier], item) {
				return mismatch("must have no item twice, but items %d and %d are equal", earlier, i)
			}
		}
		alike[sketch(item)] = append(alike[sketch(item)], i)
	}
	return nil
}

// sketch is the same for equal values and seldom for others.
func sketch(v value.Value) string {
	if v.Kind == value.String {
		return v.Text
	}
	text := fmt.Append(nil, v.Number+0) // −0 + 0 is 0
	for _, item := range v.Items {
		text = append(append(text, ' '), sketch(item)...)
	}
	return string(text)
}

func (c *checker) unevaluatedItems(rule *jsonschema.Schema, v value.Value, covered evaluated) error {
	if rule.UnevaluatedItems == nil {
		return nil
	}
	for i, item := range v.Items {
		if !covered[i] {
			if err := c.check(rule.UnevaluatedItems, item, nil); err != nil {
				return within(strconv.Itoa(i), err)
			}
			covered.mark(i)
		}
	}
	return nil
}
