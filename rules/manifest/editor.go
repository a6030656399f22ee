package manifest

import _ "embed" // for the schema

//go:embed manifest.schema.json
var editorSchema string

// JSONSchema returns a JSON Schema of the manifest, for editors. It knows each
// key and its type; only [Load] checks what refers to what.
func JSONSchema() []byte { return []byte(editorSchema) }
