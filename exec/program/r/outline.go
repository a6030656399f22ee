package r

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"metewand/graph"
	"metewand/rules/diag"
)

const outlineSpace = "r-outline/1"

// An outline is what R's parser finds in a file. Its digests do not depend on comments or layout.
type outline struct {
	Whole     string           `json:"whole"`
	Top       *unit            `json:"top"`       // all that runs as the file is sourced
	Functions map[string]*unit `json:"functions"` // those that are assigned once, at the top level
	Error     string           `json:"error"`     // in place of the others
}

// A unit is some code and what it mentions.
type unit struct {
	Digest   string   `json:"digest"`
	Names    []string `json:"names"`
	Strings  []string `json:"strings"`
	Packages []string `json:"packages"` // each a name, or name::object
	Reflects bool     `json:"reflects"` // whether it may find a function by a computed name
}

func (in *Interpreter) outline(ctx context.Context, file graph.File) (*outline, error) {
	return in.outlines.Do(file.Digest, func() (*outline, error) {
		key := in.build.With(sdkDigest().String(), file.Digest.String()).String()
		o := new(outline)
		if stored, found := in.cache.Memo(outlineSpace, key); found && json.Unmarshal(stored, o) == nil {
			return o, nil
		}
		text, err := in.project.Bytes(file)
		if err != nil {
			return nil, err
		}
		if err := in.ask(ctx, outlineScript, text, o); err != nil {
			return nil, fmt.Errorf("cannot parse %s with %s: %w", file.Path, in.launcher, err)
		}
		if o.Error == "" { // R has no SHA-256, so it gave the texts to hash.
			o.Whole, o.Top.Digest = sum(o.Whole), sum(o.Top.Digest)
			for _, function := range o.Functions {
				function.Digest = sum(function.Digest)
			}
		}
		stored, err := json.Marshal(o)
		in.cache.SetMemo(outlineSpace, key, stored)
		return o, err
	})
}

func sum(text string) string { return graph.Sum([]byte(text)).String() }

var parseError = regexp.MustCompile(`^<text>:(\d+):(\d+): (.*)`)

// warning places a syntax error, which R words as "<text>:LINE:COLUMN: MESSAGE" and the lines up to it.
func (o *outline) warning(file string) diag.Diagnostic {
	warning := diag.Diagnostic{Severity: diag.Warning, Code: "syntax_error", Message: o.Error, Position: diag.Position{File: file}}
	if match := parseError.FindStringSubmatch(o.Error); match != nil {
		warning.Message = match[3]
		warning.Line, _ = strconv.Atoi(match[1]) // They are digits.
		warning.Column, _ = strconv.Atoi(match[2])
		_, rest, _ := strings.Cut(o.Error, "\n"+match[1]+": ")
		warning.Source, _, _ = strings.Cut(rest, "\n")
	}
	return warning
}
