package schema

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"metewand/rules/diag"
)

// FromFields makes a shape from compact fields: each is a type's name, or a
// mapping of JSON Schema keywords and "optional". The problems' paths start
// with the field's name. The shape is nil if there are any.
func FromFields(fields map[string]any, options Options) (*Shape, []Problem) {
	e := expander{options: options, surelyValid: true}
	root := map[string]any{"type": "object"}
	e.properties(root, fields, nil, true)
	if len(e.problems) > 0 {
		return nil, e.problems
	}
	shape, problems := compile(root, options, true, e.surelyValid)
	for i, problem := range problems {
		if problem.File == "" && len(problem.Path) > 0 {
			problems[i].Path = problem.Path[1:] // less "properties"
		}
	}
	return shape, problems
}

// An expander rewrites compact fields as JSON Schema.
type expander struct {
	options  Options
	problems []Problem
	// surelyValid holds while nothing was seen that the library could refuse.
	surelyValid bool
}

func (e *expander) report(path []string, onKey bool, hint, format string, args ...any) {
	e.problems = append(e.problems, Problem{Path: slices.Clone(path), OnKey: onKey, Message: fmt.Sprintf(format, args...), Hint: hint})
}

// properties expands fields into rule. Only at the top are they required unless optional.
func (e *expander) properties(rule, fields map[string]any, path []string, top bool) {
	properties := make(map[string]any, len(fields))
	required, _ := rule["required"].([]any)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		field, optional := fields[name], !top
		if keywords, isMapping := field.(map[string]any); isMapping {
			if flag, given := keywords["optional"]; given {
				var isFlag bool
				if optional, isFlag = flag.(bool); !isFlag {
					e.report(append(path, name, "optional"), false, "write true or false", "optional must be a boolean")
				}
				keywords = maps.Clone(keywords)
				delete(keywords, "optional")
				field = keywords
			}
		}
		properties[name] = e.field(field, append(path, name))
		if !optional && !slices.Contains(required, any(name)) {
			required = append(required, name)
		}
	}
	rule["properties"] = properties
	if len(required) > 0 {
		rule["required"] = required
	}
}

func (e *expander) field(field any, path []string) any {
	rule := map[string]any{}
	switch field := field.(type) {
	case string:
		e.types(rule, field, path)
	case map[string]any:
		for keyword, argument := range field {
			e.keyword(rule, keyword, argument, append(path, keyword))
		}
		if properties, given := field["properties"].(map[string]any); given {
			e.properties(rule, properties, append(path, "properties"), false)
		}
	default:
		if _, isBoolean := field.(bool); isBoolean && len(path) > 1 {
			return field
		}
		e.report(path, false, e.options.FieldHint, "a field is a type's name or a mapping of JSON Schema keywords")
	}
	return rule
}

func (e *expander) keyword(rule map[string]any, keyword string, argument any, path []string) {
	members, isMapping := argument.(map[string]any)
	items, isList := argument.([]any)
	e.surelyValid = e.surelyValid && (keyword == "type" || keyword == "items") && !isList
	switch role := RoleOf(keyword); {
	case keyword == "type":
		e.types(rule, argument, path)
	case keyword == "$comment": // would displace tableMark
	case keyword == "required" && !isList:
		e.report(path, false, "a field is required unless it has optional: true", "required lists the fields of an object")
	case role == Unknown && len(path) == 2 && slices.Contains(e.options.Keywords, keyword):
	case role == Unknown:
		hint := "a field takes JSON Schema keywords, such as type, minimum or items"
		if known, found := diag.Closest(keyword, slices.Concat(Keywords(), e.options.Keywords, []string{"optional"})); found && known != keyword {
			hint = fmt.Sprintf("did you mean %q?", known)
		}
		e.report(path, true, hint, "unknown key %.60q in the field %q", keyword, path[0])
	case role == Subschemas && isList:
		expanded := make([]any, len(items))
		for i, item := range items {
			expanded[i] = e.field(item, append(path, strconv.Itoa(i)))
		}
		rule[keyword] = expanded
	case role == Subschemas:
		rule[keyword] = e.field(argument, path)
	case role == SchemaMap && isMapping && keyword != "properties":
		expanded := map[string]any{}
		for name, member := range members {
			expanded[name] = e.field(member, append(path, name))
		}
		rule[keyword] = expanded
	default:
		rule[keyword] = argument
	}
}

func (e *expander) types(rule map[string]any, argument any, path []string) {
	names, isList := argument.([]any)
	if !isList {
		names = []any{argument}
	}
	var types []any
	for _, item := range names {
		name, _ := item.(string)
		switch {
		case item == nil && isList, name == "null":
			types = append(types, "null")
		case name == "any":
			return
		case name == "table":
			types, rule["$comment"] = append(types, "object"), tableMark
		case slices.Contains(TypeNames(), name):
			types = append(types, name)
		default:
			e.report(path, false, typeHint(name), "unknown type %.60s", spell(item))
		}
	}
	rule["type"] = append([]any{}, types...)
}

func typeHint(name string) string {
	elsewhere := map[string]string{
		"float": "number", "double": "number", "numeric": "number", "real": "number", "int": "integer",
		"bool": "boolean", "logical": "boolean", "str": "string", "text": "string", "character": "string",
		"list": "array", "vector": "array", "matrix": "array", "ndarray": "array",
		"dict": "object", "map": "object", "mapping": "object", "dataframe": "table", "data.frame": "table",
	}
	if known, found := elsewhere[name]; found {
		name = known
	}
	return diag.Suggest(name, TypeNames())
}
