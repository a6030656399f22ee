package schema

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"metewand/rules/value"
)

// A checker makes one check of one value.
type checker struct {
	shape *Shape
	files fs.FS
	// scope lists the schemas entered by reference, outermost first.
	scope []*jsonschema.Schema
}

// evaluated holds the positions in a value's Items that some keyword has
// covered. It is nil unless an unevaluated… keyword will ask.
type evaluated map[int]bool

func (e evaluated) mark(position int) {
	if e != nil {
		e[position] = true
	}
}

func (c *checker) check(rule *jsonschema.Schema, v value.Value, outer evaluated) error {
	if rule.Bool != nil {
		if *rule.Bool {
			return nil
		}
		return mismatch("is not allowed")
	}
	if !hasType(rule, v) {
		return mismatch("must be %s, but is %s", describeTypes(rule), describe(v))
	}
	var covered evaluated
	if outer != nil || rule.UnevaluatedProperties != nil || rule.UnevaluatedItems != nil {
		covered = evaluated{}
	}
	if needsList(rule) || covered != nil {
		var err error
		if v, err = c.asList(v); err != nil {
			return err
		}
	}
	if err := c.keywords(rule, v, covered); err != nil {
		return err
	}
	for position := range covered {
		outer.mark(position)
	}
	return nil
}

func (c *checker) keywords(rule *jsonschema.Schema, v value.Value, covered evaluated) error {
	if err := checkChoices(rule, v); err != nil {
		return err
	}
	if err := c.inPlace(rule, v, covered); err != nil {
		return err
	}
	switch v.Kind {
	case value.Integer, value.Float:
		return c.number(rule, v.Number)
	case value.String:
		return checkText(rule, v)
	case value.Mapping, value.Table:
		return c.object(rule, v, covered)
	case value.List, value.Array, value.Sparse, value.Factor:
		return c.sequence(rule, v, covered)
	}
	return nil
}

// inPlace applies the keywords that hand the same value to other schemas.
func (c *checker) inPlace(rule *jsonschema.Schema, v value.Value, covered evaluated) error {
	for _, target := range [...]*jsonschema.Schema{rule.Ref, rule.RecursiveRef, c.dynamicTarget(rule)} {
		if target != nil {
			if err := c.follow(target, v, covered); err != nil {
				return err
			}
		}
	}
	for _, part := range rule.AllOf {
		if err := c.check(part, v, covered); err != nil {
			return err
		}
	}
	if !branches(rule) {
		return nil
	}
	return cmp.Or(c.alternatives(rule.AnyOf, false, v, covered), c.alternatives(rule.OneOf, true, v, covered),
		c.negation(rule.Not, v), c.condition(rule, v, covered))
}

// errEndless is no Mismatch, so that it ends the check instead of one branch.
var errEndless = errors.New("the schema refers to itself without end")

func (c *checker) follow(target *jsonschema.Schema, v value.Value, covered evaluated) error {
	const referencesPerLevel = 8
	if len(c.scope) > referencesPerLevel*value.MaxDepth {
		return errEndless
	}
	c.scope = append(c.scope, target)
	err := c.check(target, v, covered)
	c.scope = c.scope[:len(c.scope)-1]
	return err
}

// dynamicTarget resolves $dynamicRef to the outermost schema entered that has its anchor.
func (c *checker) dynamicTarget(rule *jsonschema.Schema) *jsonschema.Schema {
	reference := rule.DynamicRef
	if reference == nil {
		return nil
	}
	if reference.Anchor != "" && reference.Ref.DynamicAnchor == reference.Anchor {
		for _, entered := range slices.Insert(slices.Clone(c.scope), 0, c.shape.root()) {
			if entered.DynamicAnchor == reference.Anchor {
				return entered
			}
		}
	}
	return reference.Ref
}

// try separates a value that does not fit from a failure to find out.
func (c *checker) try(rule *jsonschema.Schema, v value.Value, covered evaluated) (*Mismatch, error) {
	err := c.check(rule, v, covered)
	if found, ok := errors.AsType[*Mismatch](err); ok {
		return found, nil
	}
	return nil, err
}

func (c *checker) alternatives(rules []*jsonschema.Schema, exactlyOne bool, v value.Value, covered evaluated) error {
	var reasons []string
	for _, rule := range rules {
		reason, err := c.try(rule, v, covered)
		if err != nil {
			return err
		} else if reason != nil {
			reasons = append(reasons, reason.Subject()+" "+reason.Message)
		}
	}
	switch fitting := len(rules) - len(reasons); {
	case len(rules) > 0 && fitting == 0:
		return mismatch("fits none of its alternatives: %.400s", strings.Join(reasons, "; or "))
	case exactlyOne && fitting > 1:
		return mismatch("must fit exactly one alternative, but fits %d", fitting)
	}
	return nil
}

func (c *checker) negation(rule *jsonschema.Schema, v value.Value) error {
	if rule == nil {
		return nil
	}
	if reason, err := c.try(rule, v, nil); reason != nil || err != nil {
		return err
	}
	return mismatch(`is %s, which "not" forbids`, describe(v))
}

func (c *checker) condition(rule *jsonschema.Schema, v value.Value, covered evaluated) error {
	if rule.If == nil {
		return nil
	}
	reason, err := c.try(rule.If, v, covered)
	consequence := rule.Then
	if reason != nil {
		consequence = rule.Else
	}
	if err != nil || consequence == nil {
		return err
	}
	return c.check(consequence, v, covered)
}
