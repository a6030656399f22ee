package record

import (
	"encoding"
	"encoding/json"
	"maps"
	"reflect"
	"strings"
	"time"

	"metewand/graph"
)

type schema = map[string]any

// Schema returns the JSON Schema of what encoding/json makes of the type of
// example. It is derived from the type, so the two cannot drift. Objects stay
// open, since later versions may add fields. A field that marshals itself names
// its JSON types in a tag, as in `schema:"number,string"`.
func Schema(title string, example any) ([]byte, error) {
	root := reflect.TypeOf(example)
	for root.Kind() == reflect.Pointer {
		root = root.Elem()
	}
	document := schemaOf(root, map[reflect.Type]bool{})
	document["$schema"] = "https://json-schema.org/draft/2020-12/schema"
	document["title"] = title
	return json.MarshalIndent(document, "", "  ")
}

func schemaOf(t reflect.Type, enclosing map[reflect.Type]bool) schema {
	if t.Kind() == reflect.Pointer {
		return schemaOf(t.Elem(), enclosing)
	}
	if known := knownSchema(t); known != nil {
		return known
	}
	switch t.Kind() {
	case reflect.Bool:
		return schema{"type": "boolean"}
	case reflect.String:
		return schema{"type": "string"}
	case reflect.Float32, reflect.Float64:
		return schema{"type": "number"}
	case reflect.Slice, reflect.Array:
		return schema{"type": "array", "items": memberSchema(t.Elem(), enclosing)}
	case reflect.Map:
		return schema{"type": "object", "additionalProperties": memberSchema(t.Elem(), enclosing)}
	case reflect.Struct:
		return structSchema(t, enclosing)
	case reflect.Interface:
		return schema{}
	default:
		return schema{"type": "integer"}
	}
}

// memberSchema is the schema of a value that is written even when it is nil.
func memberSchema(t reflect.Type, enclosing map[reflect.Type]bool) schema {
	member := schemaOf(t, enclosing)
	if kind := t.Kind(); kind != reflect.Pointer && kind != reflect.Slice && kind != reflect.Map {
		return member
	}
	if name, typed := member["type"]; typed {
		member["type"] = []any{name, "null"}
	}
	if values, listed := member["enum"].([]any); listed {
		member["enum"] = append(values, nil)
	}
	return member
}

func knownSchema(t reflect.Type) schema {
	switch reflect.Zero(t).Interface().(type) {
	case time.Time:
		return schema{"type": "string", "format": "date-time"}
	case graph.ID:
		return schema{"type": "string", "pattern": "^(mw1-[a-z-]+-[0-9a-f]{64})?$"}
	case graph.Digest, graph.Key:
		return schema{"type": "string", "pattern": "^[0-9a-f]{64}$"}
	case []byte:
		return schema{"type": "string", "contentEncoding": "base64"}
	case Kind:
		return enum(Materialize, Prepare, Compile, Applicable, Execute, Evaluate)
	case Status:
		return enum(Accepted, Failed, Interrupted, Excluded, Pending)
	case Verdict:
		return enum(Invalid, Reached, NotReached, NotRequired)
	case Completeness:
		return enum(Complete, Partial, Unavailable)
	case Guarantee:
		return enum(Development, Locked, Isolated)
	case Cause:
		return enum(WorkerError, WorkerCrashed, ProtocolError, Timeout, Deadline, MemoryLimit,
			MalformedResult, EvaluatorError, InvalidResult, TargetNotReached, DependencyFailed)
	case StopReason:
		return enum(StopTarget, StopSchedule, StopPatience, StopMaxObservations, StopMaxActiveTime,
			StopMaxTracePoints, StopMaxBufferBytes, StopCompleted, StopFailure)
	case json.Marshaler:
		return schema{}
	case encoding.TextMarshaler:
		return schema{"type": "string"}
	}
	return nil
}

func enum(values ...any) schema { return schema{"type": "string", "enum": values} }

func structSchema(t reflect.Type, enclosing map[reflect.Type]bool) schema {
	if enclosing[t] {
		return schema{"type": "object"}
	}
	enclosing[t] = true
	defer delete(enclosing, t)
	properties, always := schema{}, map[string]bool{}
	addFields(t, true, properties, always, enclosing)
	maps.DeleteFunc(always, func(_ string, present bool) bool { return !present })
	return schema{"type": "object", "properties": properties, "required": sortedKeys(always)}
}

// addFields takes embedded structs first, so that the outer fields shadow theirs.
func addFields(t reflect.Type, present bool, properties schema, always map[string]bool, enclosing map[reflect.Type]bool) {
	var own []reflect.StructField
	for field := range t.Fields() {
		inner, pointer := field.Type, field.Type.Kind() == reflect.Pointer
		if pointer {
			inner = inner.Elem()
		}
		if tag := field.Tag.Get("json"); field.Anonymous && tag == "" && inner.Kind() == reflect.Struct {
			addFields(inner, present && !pointer, properties, always, enclosing)
		} else if field.IsExported() && tag != "-" {
			own = append(own, field)
		}
	}
	for _, field := range own {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			name = field.Name
		}
		optional := strings.Contains(options, "omit")
		always[name] = present && !optional
		switch types := field.Tag.Get("schema"); {
		case types != "":
			properties[name] = schema{"type": strings.Split(types, ",")}
		case optional:
			properties[name] = schemaOf(field.Type, enclosing)
		default:
			properties[name] = memberSchema(field.Type, enclosing)
		}
	}
}
