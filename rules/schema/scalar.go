package schema

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"metewand/rules/diag"
	"metewand/rules/value"
)

func typeNames(rule *jsonschema.Schema) []string {
	if rule.Types == nil {
		return nil
	}
	names := rule.Types.ToStrings()
	if i := slices.Index(names, "object"); i >= 0 && rule.Comment == tableMark {
		names[i] = "table"
	}
	return names
}

func describeTypes(rule *jsonschema.Schema) string {
	phrases := map[string]string{
		"null": "null", "boolean": "true or false", "integer": "a whole number", "number": "a number",
		"string": "text", "array": "an array", "object": "a mapping", "table": "a table",
	}
	names := typeNames(rule)
	for i, name := range names {
		names[i] = phrases[name]
	}
	return strings.Join(names, " or ")
}

// allows reports whether the type keyword lists a type, or is absent.
func allows(rule *jsonschema.Schema, name string) bool {
	if rule.Types == nil {
		return true
	}
	with := *rule.Types
	with.Add(name)
	return with == *rule.Types
}

func hasType(rule *jsonschema.Schema, v value.Value) bool {
	switch v.Kind {
	case value.Null:
		return allows(rule, "null")
	case value.Boolean:
		return allows(rule, "boolean")
	case value.Integer, value.Float:
		// R and C write whole numbers as 3.0.
		return allows(rule, "number") || allows(rule, "integer") && v.Number == math.Trunc(v.Number) && !math.IsInf(v.Number, 0)
	case value.String:
		return allows(rule, "string")
	case value.Mapping:
		return allows(rule, "object") && (rule.Comment != tableMark || holdsColumns(v))
	case value.Table:
		return allows(rule, "object")
	}
	return allows(rule, "array")
}

// holdsColumns reports whether a mapping is a table in all but name.
func holdsColumns(v value.Value) bool {
	return !slices.ContainsFunc(v.Items, func(column value.Value) bool {
		return column.Kind != value.List && column.Kind != value.Array && column.Kind != value.Factor || column.Len() != v.Items[0].Len()
	})
}

func checkChoices(rule *jsonschema.Schema, v value.Value) error {
	if rule.Const != nil && !equal(FromJSON(*rule.Const), v) {
		return mismatch("must be %.60s, but is %s", spell(*rule.Const), describe(v))
	}
	if rule.Enum == nil || slices.ContainsFunc(rule.Enum.Values, func(choice any) bool { return equal(FromJSON(choice), v) }) {
		return nil
	}
	var spelled, words []string
	for _, choice := range rule.Enum.Values {
		spelled = append(spelled, spell(choice))
		if word, isText := choice.(string); isText && v.Kind == value.String {
			words = append(words, word)
		}
	}
	found := &Mismatch{Message: "must be one of " + list(spelled) + ", but is " + describe(v)}
	if _, near := diag.Closest(v.Text, words); near {
		found.Hint = diag.Suggest(v.Text, words)
	}
	return found
}

// A bound is one limit on numbers.
type bound struct {
	words  string
	limit  float64
	broken func(number, limit float64) bool // false for NaN, which is the evaluator's to judge
}

// boundsOf converts a schema's limits once: the library keeps them as fractions.
func (s *Shape) boundsOf(rule *jsonschema.Schema) []bound {
	if known, found := s.bounds.Load(rule); found {
		return known.([]bound)
	}
	var bounds []bound
	add := func(limit *big.Rat, words string, broken func(number, limit float64) bool) {
		if limit != nil {
			rounded, _ := limit.Float64()
			bounds = append(bounds, bound{words, rounded, broken})
		}
	}
	add(rule.Minimum, "at least", func(number, limit float64) bool { return number < limit })
	add(rule.Maximum, "at most", func(number, limit float64) bool { return number > limit })
	add(rule.ExclusiveMinimum, "above", func(number, limit float64) bool { return number <= limit })
	add(rule.ExclusiveMaximum, "below", func(number, limit float64) bool { return number >= limit })
	add(rule.MultipleOf, "a multiple of", func(number, _ float64) bool {
		// By its shortest decimal, so that 0.3 is a multiple of 0.1.
		exact, finite := new(big.Rat).SetString(strconv.FormatFloat(number, 'g', -1, 64))
		return finite && !exact.Quo(exact, rule.MultipleOf).IsInt()
	})
	s.bounds.Store(rule, bounds)
	return bounds
}

func hasBounds(rule *jsonschema.Schema) bool {
	return rule.Minimum != nil || rule.Maximum != nil || rule.ExclusiveMinimum != nil || rule.ExclusiveMaximum != nil || rule.MultipleOf != nil
}

func (c *checker) number(rule *jsonschema.Schema, number float64) error {
	if !hasBounds(rule) {
		return nil
	}
	for _, bound := range c.shape.boundsOf(rule) {
		if bound.broken(number, bound.limit) {
			return mismatch("must be %s %s, but is %s", bound.words, spellNumber(bound.limit), spellNumber(number))
		}
	}
	return nil
}

func checkText(rule *jsonschema.Schema, v value.Value) error {
	if rule.Pattern != nil && v.Omitted == 0 && !rule.Pattern.MatchString(v.Text) {
		return mismatch("must match %q, but is %s", rule.Pattern, describe(v))
	}
	if rule.MinLength == nil && rule.MaxLength == nil {
		return nil
	}
	return checkCount(utf8.RuneCountInString(v.Text)+v.Omitted, rule.MinLength, rule.MaxLength, "characters")
}

func checkCount(count int, least, most *int, things string) error {
	switch {
	case least != nil && count < *least:
		return mismatch("must have at least %d %s, but has %d", *least, things, count)
	case most != nil && count > *most:
		return mismatch("must have at most %d %s, but has %d", *most, things, count)
	}
	return nil
}
