package python

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"metewand/graph"
	"metewand/sdk"
)

const outlineSpace = "python-outline/1"

// analyzerDigest covers the modules that make outlines.
var analyzerDigest = sync.OnceValue(func() (key graph.Key) {
	files, _ := fs.Glob(sdk.Python(), path.Join(sdkPackage, analyzePrefix+"*.py")) // The pattern is valid.
	for _, file := range files {
		key = key.With(sdkDigest(path.Base(file)).String())
	}
	return key
})

// An outline is what _analyze.py makes of one file. Its digests leave out comments and layout.
type outline struct {
	Whole string `json:"whole"`
	// Top is all that runs on import: everything but Functions and Script.
	Top unit `json:"top"`
	// Functions are the definitions that do nothing but bind a name.
	Functions map[string]unit `json:"functions"`
	// Script is what runs only under `if __name__ == "__main__"`.
	Script unit `json:"script"`

	Error *struct {
		Message string `json:"message"`
		Line    int    `json:"line"`
		Column  int    `json:"column"`
		Source  string `json:"source"`
	} `json:"error"`
}

// imports reports whether the file imports a top-level module anywhere.
func (o *outline) imports(name string) bool {
	return slices.ContainsFunc(append(slices.Collect(maps.Values(o.Functions)), o.Top), func(code unit) bool {
		return slices.ContainsFunc(code.Imports, func(statement importation) bool {
			top, _, _ := strings.Cut(statement.Module, ".")
			return top == name
		})
	})
}

// A unit is code that is keyed as one piece.
type unit struct {
	Digest string   `json:"digest"`
	Names  []string `json:"names"` // global names with their attributes, as in "np.linalg.solve"
	Words  []string `json:"words"` // all names and attributes, also those in strings
	// Value marks a constant, a class or a decorated function.
	Value   bool          `json:"value"`
	Imports []importation `json:"imports"`
	Folders [][]string    `json:"folders"` // the strings in each call that extends sys.path
	Sees    sight         `json:"sees"`
}

// An importation is `import Module [as As]` or `from Module import Name as As`.
type importation struct {
	Module string `json:"module"` // with leading dots, if relative
	Name   string `json:"name"`
	As     string `json:"as"`
	// Whole marks a call of import_module, whose result may be used in any way.
	// With Prefix, Module is only the start of the name.
	Whole  bool `json:"whole"`
	Prefix bool `json:"prefix"`
}

// sight is how much code can see without naming it.
type sight int

const (
	ownFile  sight = iota + 1 // globals(), eval
	allFiles                  // sys.modules, frames
	allText                   // inspect.getsource
)

func (in *Interpreter) outline(ctx context.Context, file graph.File) (*outline, error) {
	return in.outlines.Do(file.Digest, func() (*outline, error) {
		key := in.build.With(analyzerDigest().String(), file.Digest.String()).String()
		stored, found := in.cache.Memo(outlineSpace, key)
		if !found {
			text, err := in.project.Bytes(file)
			if err != nil {
				return nil, err
			}
			answers, err := ask[json.RawMessage](ctx, &in.helper, "analyze", append([]byte{}, text...))
			if err != nil {
				return nil, fmt.Errorf("parsing %s: %w", file.Path, in.fault(err))
			}
			stored = answers[0]
			in.cache.SetMemo(outlineSpace, key, stored)
		}
		parsed := new(outline)
		return parsed, json.Unmarshal(stored, parsed)
	})
}
