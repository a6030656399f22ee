package schema

import (
	"slices"
	"strings"
)

// A Role says what a keyword's value is.
type Role uint8

// The roles.
const (
	Unknown    Role = iota
	Literal         // taken as it is
	Set             // a list whose order means nothing
	Annotation      // never affects a verdict
	Subschemas      // a schema, or a list of them
	SchemaMap       // a mapping of names to schemas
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

// RoleOf returns the role of a keyword.
func RoleOf(keyword string) Role {
	for i, keywords := range [...]string{literalKeywords, setKeywords, annotationKeywords, subschemaKeywords, schemaMapKeywords} {
		for known := range strings.SplitSeq(keywords, " ") {
			if known == keyword {
				return Literal + Role(i)
			}
		}
	}
	return Unknown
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
