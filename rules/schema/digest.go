package schema

import (
	"encoding/json"
	"slices"
	"strings"

	"metewand/graph"
)

func digestOf(shape *Shape, document any, referenced map[string]any) graph.Digest {
	files := map[string]any{}
	for name, other := range referenced {
		files[name] = essence(other)
	}
	return graph.Sum([]byte(spell(map[string]any{
		"schema": essence(document), "files": files, "closed": shape.closed, "compact": shape.compact,
	})))
}

// essence returns a schema without its annotations, and with its sets in order.
// Unknown keywords stay, since a reference may lead into them.
func essence(schema any) any {
	switch schema := schema.(type) {
	case []any:
		rules := make([]any, len(schema))
		for i, rule := range schema {
			rules[i] = essence(rule)
		}
		return rules
	case map[string]any:
		kept := map[string]any{}
		for keyword, argument := range schema {
			if role := RoleOf(keyword); role != Annotation || argument == tableMark {
				kept[keyword] = essenceOfArgument(role, argument)
			}
		}
		return kept
	}
	return schema
}

func essenceOfArgument(role Role, argument any) any {
	switch role {
	case Subschemas:
		return essence(argument)
	case SchemaMap:
		members, _ := argument.(map[string]any)
		rules := map[string]any{}
		for name, rule := range members {
			rules[name] = essence(rule)
		}
		return rules
	case Set:
		items, isList := argument.([]any)
		if !isList {
			return []any{argument}
		}
		return slices.SortedFunc(slices.Values(items), func(a, b any) int { return strings.Compare(spell(a), spell(b)) })
	}
	return argument
}

// spell returns part of a schema as JSON, with its keys sorted.
func spell(part any) string {
	text, _ := json.Marshal(part) // a schema holds nothing that JSON lacks
	return string(text)
}
