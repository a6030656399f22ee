package manifest

import (
	"path"

	"metewand/rules/diag"
)

// Language says how a worker is started and spoken to.
type Language string

// The languages.
const (
	Python  Language = "python"
	R       Language = "r"
	Native  Language = "native"  // worker: a program that speaks the protocol
	Command Language = "command" // command: a program that knows nothing of it
)

// The keys of Worker.Callbacks. Only implementations have more than Function.
const (
	Function   = "function"
	Prepare    = "prepare"
	Convert    = "convert"
	Reset      = "reset"
	Applicable = "applicable"
)

// A Callback names a function in a file of the project.
type Callback struct {
	File   string
	Symbol string
	Pos    diag.Position `json:"-"`
}

func (c Callback) String() string { return c.File + ":" + c.Symbol }

// Language returns Python or R, by the file's extension, and "" for any other.
func (c Callback) Language() Language { return languageOf(c.File) }

func languageOf(file string) Language {
	switch path.Ext(file) {
	case ".py":
		return Python
	case ".R", ".r":
		return R
	}
	return ""
}

// A Worker is the code of one role: a dataset, preparation, evaluator or implementation.
type Worker struct {
	Language Language
	// Callbacks share the worker's language, but for Applicable, which runs as a
	// program of its own: see ApplicableWorker. Native and Command have no other.
	Callbacks         map[string]Callback
	Argv              []string // Native and Command; see ExpandCommand
	AnswersApplicable bool     `json:",omitempty"` // a Native worker is itself asked whether it applies
	Compile           *Compile
	Sources           []string // files, folders and doublestar patterns; sorted
	Tools             []string // sorted
	Environment       *Environment
	Pos               diag.Position `json:"-"`
}

// Compile is a command that makes a worker's program from its sources.
type Compile struct {
	Command []string
	Outputs []string // sorted
}

// ApplicableWorker returns the worker that says whether w applies, or nil if there is
// none: w itself, or one whose only callback is w's Applicable.
func (w *Worker) ApplicableWorker() *Worker {
	if w.AnswersApplicable {
		return w
	}
	callback, found := w.Callbacks[Applicable]
	if !found {
		return nil
	}
	alone := *w
	alone.Language, alone.Argv = callback.Language(), nil
	if len(w.Argv) > 0 { // Only a function's file can import what was compiled.
		alone.Compile = nil
	}
	alone.Callbacks = map[string]Callback{Applicable: callback}
	return &alone
}

// EnvironmentKind names the tool that provides an environment.
type EnvironmentKind string

// The kinds of environment.
const (
	Local     EnvironmentKind = "local"
	UV        EnvironmentKind = "uv"
	Pixi      EnvironmentKind = "pixi"
	Renv      EnvironmentKind = "renv"
	Nix       EnvironmentKind = "nix"
	Apptainer EnvironmentKind = "apptainer"
)

// DefaultEnvironment names the environment of every worker that names none.
const DefaultEnvironment = "local"

// An Environment is the software in which workers run. Its paths may lie outside the project.
type Environment struct {
	Definition `json:"-"`
	Kind       EnvironmentKind
	// Python and Rscript are a path or a name on PATH. Empty: python3 and Rscript.
	Python, Rscript  string
	Variables        map[string]string
	InheritVariables []string `json:"-"` // sorted; never keyed

	Project     string // uv, pixi and renv: the folder; default "."
	Flake       string // nix: the folder; default "."
	Installable string // nix; default ".#default"
	Image       string // apptainer
	SHA256      string // apptainer: the image's, in lower-case hexadecimal
}
