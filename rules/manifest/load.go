package manifest

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"metewand/rules/diag"
	"metewand/rules/manifest/document"
)

// Version is the version of the manifest's format.
const Version = 1

// mostDiagnostics is past what anyone reads, and keeps a hostile file from filling memory.
const mostDiagnostics = 500

// An OutsideFS can also look at what lies outside the project. Given one, Load
// checks every file: dataset; otherwise, only those within the project.
type OutsideFS interface {
	fs.FS
	// StatOutside takes a path that is absolute, or relative to the project and starting with "..".
	StatOutside(name string) (fs.FileInfo, error)
}

// Load reads the manifest called name from fsys, whose root is the project's
// folder. The manifest is nil if any diagnostic is an error.
func Load(fsys fs.FS, name string) (*Manifest, diag.List) {
	l := &loader{fsys: fsys, manifest: &Manifest{}, documents: map[string]*node{}, checked: map[string]error{}}
	if root, err := l.document(name); err != nil {
		l.add(diag.Diagnostic{Severity: diag.Error, Code: "missing_file", Position: diag.Position{File: name},
			Message: "cannot read the manifest: " + cause(err), Hint: "metewand init writes one"})
	} else if root != nil {
		l.root(root)
	}
	diagnostics := l.diagnostics.Sorted()
	if l.errors > mostDiagnostics {
		diagnostics = append(diagnostics, diag.Diagnostic{Severity: diag.Note, Code: "limit",
			Message: fmt.Sprintf("only the first %d errors are shown", mostDiagnostics)})
	}
	if l.errors > 0 {
		return nil, diagnostics
	}
	return l.manifest, diagnostics
}

type node = document.Node

// A loader reads one manifest. It goes on after an error, and keeps a faulty
// definition under its name, so that each mistake is reported, and only once.
type loader struct {
	fsys        fs.FS
	manifest    *Manifest
	diagnostics diag.List
	errors      int
	documents   map[string]*node // by file; nil where unreadable
	checked     map[string]error // by path: why it is no file of the project

	datasets            index[*Dataset]
	problems            index[*Problem]
	implementations     index[*Implementation]
	executionPolicies   index[*ExecutionPolicy]
	observationPolicies index[*ObservationPolicy]
	environments        index[*Environment]
	slots               int64
}

func (l *loader) add(diagnostics ...diag.Diagnostic) {
	for _, diagnostic := range diagnostics {
		if diagnostic.Severity == diag.Error {
			l.errors++
		}
		if l.errors <= mostDiagnostics {
			l.diagnostics = append(l.diagnostics, diagnostic)
		}
	}
}

// fail reports an error at a node, unless the node was reported when it was parsed.
func (l *loader) fail(at *node, code, hint, format string, args ...any) {
	if at.Kind == document.Invalid {
		l.errors++
		return
	}
	l.add(at.Diagnostic(code, fmt.Sprintf(format, args...), hint))
}

func (l *loader) warn(at *node, code, hint, format string, args ...any) {
	warning := at.Diagnostic(code, fmt.Sprintf(format, args...), hint)
	warning.Severity = diag.Warning
	l.add(warning)
}

// suggest is [diag.Suggest], but spares the search once errors are no longer shown.
func (l *loader) suggest(word string, known []string) string {
	if l.errors > mostDiagnostics {
		return ""
	}
	return diag.Suggest(word, known)
}

func (l *loader) root(root *node) {
	if root.Kind == document.Null {
		l.fail(root, "missing_key", `start with "version: 1", or let metewand init write one`, "the manifest is empty")
		return
	}
	if l.isNewer(root.Get("version")) {
		return
	}
	top, m := l.section(withoutAnchorKeys(root), root, "the manifest", manifestKeys), l.manifest
	top.require("version", `add "version: 1"`)
	m.Name = l.name(top.require("name", "name the benchmark, as in name: lasso"))
	m.WorkerTimeouts = l.workerTimeouts(top.entry("worker-timeouts"))

	// Each kind refers only to those above it.
	m.Environments = l.environmentList(top.get("environments"))
	m.Datasets = l.datasetList(top.get("datasets"))
	m.Problems = l.problems.read(l, "problem", top.get("problems"), l.problem)
	m.Implementations = l.implementations.read(l, "implementation", top.get("implementations"), l.implementation)
	m.ExecutionPolicies = l.executionPolicies.read(l, "execution policy", top.get("execution-policies"), l.executionPolicy)
	m.ObservationPolicies = l.observationPolicies.read(l, "observation policy", top.get("observation-policies"), l.observationPolicy)
	m.Experiments = l.experimentList(top.get("experiments"))
}

// isNewer refuses a later format, whose keys it would be pointless to judge.
func (l *loader) isNewer(version *node) bool {
	switch {
	case version == nil, version.Kind == document.Number && version.Number == Version:
	case version.Kind == document.Number && version.Number > Version:
		l.fail(version, "version", "upgrade metewand", "this is version %.20s of the format, and this metewand reads only version %d", version.Text, Version)
		return true
	default:
		l.fail(version, "version", `write "version: 1"`, "the version must be the number %d, but is %s", Version, version)
	}
	return false
}

// withoutAnchorKeys drops the keys that start with "x-", which exist to hold anchors.
func withoutAnchorKeys(root *node) *node {
	kept := *root
	kept.Entries = slices.DeleteFunc(slices.Clone(root.Entries), func(entry document.Entry) bool {
		return strings.HasPrefix(entry.Key.Text, "x-")
	})
	return &kept
}
