package schema

import (
	"slices"
	"strings"
)

// A role says what a keyword's value is.
type role uint8

const (
	unknown    role = iota
	literal         // taken as it is
	set             // a list whose order means nothing
	annotation      // never affects a verdict
	subschemas      // a schema, or a list of them
	schemaMap       // a mapping of names to schemas
)

// The keywords of JSON Schema 2020-12, and those of earlier drafts that the library reads.
const (
	literalKeywords = "$id $ref $anchor $dynamicRef $dynamicAnchor $vocabulary $schema $recursiveRef $recursiveAnchor const " +
		"minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength pattern minItems maxItems " +
		"uniqueItems minContains maxContains minProperties maxProperties dependentRequired dependencies"
	setKeywords        = "type enum required"
	annotationKeywords = "title description default examples $comment deprecated readOnly writeOnly format " +
		"contentEncoding contentMediaType contentSchema"
	subschemaKeywords = "items prefixItems additionalItems contains unevaluatedItems additionalProperties propertyNames " +
		"unevaluatedProperties not if then else allOf anyOf oneOf"
	schemaMapKeywords = "properties patternProperties dependentSchemas $defs definitions"
)

func roleOf(keyword string) role {
	for i, keywords := range [...]string{literalKeywords, setKeywords, annotationKeywords, subschemaKeywords, schemaMapKeywords} {
		for known := range strings.SplitSeq(keywords, " ") {
			if known == keyword {
				return literal + role(i)
			}
		}
	}
	return unknown
}

// Keywords lists the JSON Schema keywords that a field may have.
func Keywords() []string {
	return slices.Concat(strings.Fields(literalKeywords), strings.Fields(setKeywords), strings.Fields(annotationKeywords),
		strings.Fields(subschemaKeywords), strings.Fields(schemaMapKeywords))
}

// TypeNames lists the types of compact fields.
func TypeNames() []string {
	return []string{"number", "integer", "boolean", "string", "array", "object", "table", "any"}
}

// tableMark is the $comment of an object that must be a table. It is the one
// place where the library carries a word of ours through compilation.
const tableMark = "metewand:table"
