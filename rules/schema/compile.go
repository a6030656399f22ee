package schema

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"metewand/graph"
)

// Options say where a schema stands and how it is to be read.
type Options struct {
	// File is the project's file that holds the schema. References are relative to it.
	File string
	// Read returns the document in another file. Its name is relative to the
	// project and may lead out of it. Nothing is ever fetched from a network.
	Read func(name string) (any, error)
	// Closed refuses the top-level fields that the schema does not declare.
	Closed bool
	// Keywords are the caller's own, which a compact field may also have.
	Keywords []string
	// FieldHint says how to write a compact field.
	FieldHint string
}

// A Problem is a fault in a schema.
type Problem struct {
	File    string   // empty for the schema that was given
	Path    []string // keys and indices
	OnKey   bool     // the last key is at fault, rather than its value
	Message string
	Hint    string
}

// FromSchema makes a shape from a JSON Schema. The shape is nil if there are problems.
func FromSchema(document any, options Options) (*Shape, []Problem) {
	return compile(document, options, false, false)
}

// projectURL stands for the project's folder. It has a folder of its own so
// that a reference which climbs out is not brought back in by the URL's root.
const projectURL = "file:///project/"

func compile(document any, options Options, compact, lazily bool) (*Shape, []Problem) {
	files := &loader{options: options, documents: map[string]any{}}
	files.location = projectURL + (&url.URL{Path: options.File}).EscapedPath()
	compiled := sync.OnceValues(func() (*jsonschema.Schema, error) {
		compiler := jsonschema.NewCompiler()
		compiler.DefaultDraft(jsonschema.Draft2020)
		compiler.UseLoader(files)
		if err := compiler.AddResource(files.location, document); err != nil {
			return nil, err
		}
		return compiler.Compile(files.location)
	})
	if !lazily {
		if _, err := compiled(); err != nil {
			return nil, files.problems(document, err)
		}
	}
	shape := &Shape{closed: options.Closed, compact: compact}
	shape.root = func() *jsonschema.Schema {
		root, _ := compiled()
		return root
	}
	shape.fields = sync.OnceValue(func() []Field { return fieldsOf(shape.root()) })
	shape.digest = sync.OnceValue(func() graph.Digest { return digestOf(shape, document, files.documents) })
	return shape, nil
}

// A loader gives the library the project's files, and nothing else.
type loader struct {
	options   Options
	location  string
	documents map[string]any
}

func (l *loader) Load(location string) (any, error) {
	if !strings.HasPrefix(location, "file:") {
		return nil, errors.New("schemas are never fetched from the network")
	}
	name := fileOf(location)
	if name == "" || l.options.Read == nil {
		return nil, errors.New("it is outside the project")
	}
	document, err := l.options.Read(name)
	l.documents[name] = document
	return document, err
}

// fileOf returns the project's file that a URL names, or "".
func fileOf(location string) string {
	location, _, _ = strings.Cut(location, "#")
	escaped, inside := strings.CutPrefix(location, projectURL)
	if name, err := url.PathUnescape(escaped); inside && err == nil {
		return name
	}
	return ""
}

// problems puts an error of the library where it belongs.
func (l *loader) problems(document any, err error) []Problem {
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if cause, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			return l.invalid(fileOf(invalid.URL), cause)
		}
	}
	problem := Problem{
		Path:    firstReference(document, ""),
		Message: "invalid JSON Schema: " + strings.NewReplacer(l.location, "", projectURL, "").Replace(err.Error()),
		Hint:    "a $ref names a part of the schema, as #/$defs/NAME, or a file of the project",
	}
	if unread, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		name := strings.TrimPrefix(strings.TrimPrefix(unread.URL, projectURL), "file:///")
		problem.Path = firstReference(document, name[strings.LastIndexByte(name, '/')+1:])
		problem.Message = fmt.Sprintf("cannot read the schema %q: %v", name, unread.Err)
		problem.Hint = "keep a copy in the project, and refer to it by a relative path"
	}
	return []Problem{problem}
}

// invalid reports one cause for each place that breaks the metaschema.
func (l *loader) invalid(file string, cause *jsonschema.ValidationError) (problems []Problem) {
	if len(cause.Causes) == 0 {
		if file == l.options.File {
			file = ""
		}
		text := cause.ErrorKind.LocalizedString(message.NewPrinter(language.English))
		if path := cause.InstanceLocation; len(path) > 0 {
			text = fmt.Sprintf("%.60q: %s", path[len(path)-1], text)
		}
		return []Problem{{File: file, Path: cause.InstanceLocation, Message: "invalid JSON Schema: " + text, Hint: "write it as JSON Schema 2020-12 defines"}}
	}
	for _, inner := range cause.Causes {
		for _, problem := range l.invalid(file, inner) {
			if !slices.ContainsFunc(problems, func(known Problem) bool { return slices.Equal(known.Path, problem.Path) }) {
				problems = append(problems, problem)
			}
		}
	}
	return problems
}

// firstReference returns the path of a $ref or $schema that mentions text, or nil.
func firstReference(document any, text string) []string {
	members, _ := document.(map[string]any)
	if items, isList := document.([]any); isList {
		members = map[string]any{}
		for i, item := range items {
			members[fmt.Sprint(i)] = item
		}
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if target, isText := members[key].(string); isText && (key == "$ref" || key == "$schema" && text != "") && strings.Contains(target, text) {
			return []string{key}
		}
		if path := firstReference(members[key], text); path != nil {
			return append([]string{key}, path...)
		}
	}
	return nil
}
