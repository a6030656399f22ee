package manifest

import (
	"errors"
	"strings"

	"metewand/rules/manifest/document"
	"metewand/rules/schema"
)

// A shapeKeys names the two ways to declare one shape.
type shapeKeys struct {
	compact, full string
	open          bool // to fields that it does not declare
	parameters    bool
}

// shape reads a shape, and returns it with the node that declares it.
// The shape is nil if it is absent or faulty.
func (l *loader) shape(s *section, keys shapeKeys) (*schema.Shape, *node) {
	key := s.oneOf(keys.compact, keys.full)
	source, before := s.get(key), l.errors
	if key == keys.full && source.Kind == document.String {
		source = l.documentAt(source)
	}
	if source == nil {
		return nil, nil
	}
	options := schema.Options{File: source.Position().File, Read: l.readSchema, Closed: !keys.open, FieldHint: "write number, or {type: number}"}
	if keys.parameters {
		options.Keywords = strings.Fields(declarationKeys)
		options.FieldHint = "write {type: number, default: 0.1}, or {type: integer, grid: [1, 2]}"
	}
	var shape *schema.Shape
	var problems []schema.Problem
	if key == keys.full {
		shape, problems = schema.FromSchema(l.plain(source, l.schemaNumber), options)
		l.warnOfMisspeltKeywords(source)
	} else {
		l.entries(source, key, "write each field as NAME: TYPE; a JSON Schema, or its path, goes under "+keys.full)
		members, _ := l.plain(source, l.schemaNumber).(map[string]any)
		shape, problems = schema.FromFields(members, options)
	}
	for _, problem := range problems {
		l.schemaProblem(source, problem)
	}
	if l.errors > before {
		return nil, nil
	}
	return shape, source
}

// warnOfMisspeltKeywords can only warn: JSON Schema allows keywords that it does not know, and ignores them.
func (l *loader) warnOfMisspeltKeywords(rule *node) {
	eachKeyword(rule, func(key *node) {
		if schema.RoleOf(key.Text) != schema.Unknown {
			return
		}
		if hint, near := closestWord(key.Text, append(schema.Keywords(), strings.Fields(declarationKeys)...)...); near {
			l.warn(key, "unknown_key", hint, "%.60q is not a JSON Schema keyword, and has no effect", key.Text)
		}
	})
}

// eachKeyword visits the keys of a schema and of the schemas within it.
func eachKeyword(rule *node, visit func(key *node)) {
	for _, item := range rule.Items {
		eachKeyword(item, visit)
	}
	for _, entry := range rule.Entries {
		visit(entry.Key)
		switch schema.RoleOf(entry.Key.Text) {
		case schema.Subschemas:
			eachKeyword(entry.Value, visit)
		case schema.SchemaMap:
			for _, member := range entry.Value.Entries {
				eachKeyword(member.Value, visit)
			}
		}
	}
}

func (l *loader) readSchema(name string) (any, error) {
	if err := l.verify(name); err != nil {
		return nil, errors.New(cause(err))
	}
	root, err := l.document(name)
	if err != nil {
		return nil, errors.New(cause(err))
	} else if root == nil {
		return nil, errors.New("it is not valid JSON or YAML")
	}
	l.warnOfMisspeltKeywords(root)
	return l.plain(root, l.schemaNumber), nil
}

func (l *loader) schemaProblem(source *node, problem schema.Problem) {
	if other := l.documents[problem.File]; other != nil {
		source = other
	}
	at, code, hint := source.Follow(problem.Path), "invalid_schema", problem.Hint
	if last := len(problem.Path) - 1; problem.OnKey {
		if key := source.Follow(problem.Path[:last]).Entry(problem.Path[last]).Key; key != nil {
			at, code = key, "unknown_key"
			if _, isNumber := document.ParseNumber(key.Text); isNumber {
				hint = l.unknownKeyHint(key.Text, nil)
			}
		}
	}
	l.fail(at, code, spellingHint(at.Text, hint), "%s", problem.Message)
}

// mismatch reports a value's departure from its shape, at the part of the value that departs.
// The first skip steps of its path lead to the value itself.
func (l *loader) mismatch(value *node, skip int, role string, err error) {
	found, ok := errors.AsType[*schema.Mismatch](err)
	if !ok {
		l.fail(value, "invalid_schema", "mend the schema", "%s cannot be checked: %v", role, err)
		return
	}
	at, hint := value.Follow(found.Path[min(skip, len(found.Path)):]), found.Hint
	switch {
	case hint != "":
	case at.Kind == document.String && strings.HasPrefix(found.Message, "must be true or false"):
		hint = booleanHint
	case at.Kind == document.String && strings.Contains(found.Message, "number, but"):
		hint = numberHint(at)
	case at.Kind != document.List && at.Kind != document.Mapping && strings.HasPrefix(found.Message, "must be text"):
		hint = "put it in quotes"
	default:
		hint = "change the value, or its declaration"
	}
	l.fail(at, "invalid_value", hint, "in %s, %s %s", role, found.Subject(), found.Message)
}
