// Package cli is the command line: it reads flags, calls the packages that do
// the work, and shows their records as text or JSON. Each command has a file.
package cli

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"metewand/exec/slurm"
	"metewand/rules/diag"
)

// globals are the flags of every command. The tag "path" marks a value that, in
// a .metewandrc, is relative to that file.
type globals struct {
	Directory string `short:"C" placeholder:"DIR" help:"Start in DIR."`
	Manifest  string `path:"" placeholder:"FILE" help:"The manifest. Default: metewand.yaml, here or in a folder above."`
	Output    string `enum:"human,json,jsonl" default:"human" placeholder:"FORM" help:"The form of the output: human, json or jsonl."`
	OutputDir string `path:"" placeholder:"DIR" help:"The evidence. Default: metewand-out, beside the manifest."`
	CacheDir  string `path:"" placeholder:"DIR" help:"The disposable cache. Default: .metewand-cache, beside the manifest."`
}

type grammar struct {
	globals `embed:""`

	Init    initCommand    `cmd:"" help:"Start a new benchmark from a working example."`
	Check   checkCommand   `cmd:"" help:"Validate the manifest."`
	Plan    planCommand    `cmd:"" help:"List candidates, parameters, seeds and identities."`
	Build   buildCommand   `cmd:"" help:"Run what is missing, and show the comparison."`
	Status  statusCommand  `cmd:"" help:"Show the slots by state, and the comparison."`
	Explain explainCommand `cmd:"" help:"Say why things will run again, or show one record."`
	Graph   graphCommand   `cmd:"" help:"Draw the targets as DOT or Mermaid."`
	Export  exportCommand  `cmd:"" help:"Write the rows as JSON Lines, CSV or Parquet."`
	Report  reportCommand  `cmd:"" help:"Write one HTML page of figures and tables, which works offline."`

	Lock    lockCommand    `cmd:"" help:"Record what each environment holds in metewand.lock."`
	Verify  verifyCommand  `cmd:"" help:"Check every record and artifact of the evidence."`
	GC      gcCommand      `cmd:"" name:"gc" help:"Trim the cache and remove leftovers."`
	Archive archiveCommand `cmd:"" help:"Write the evidence as one file."`
	Import  importCommand  `cmd:"" help:"Merge an archive into the evidence."`

	Schema     schemaCommand     `cmd:"" help:"Print the JSON Schema of the manifest or of a record."`
	Completion completionCommand `cmd:"" help:"Print a completion script for a shell."`
	Version    versionCommand    `cmd:"" help:"Print the version."`
	Debug      debugCommand      `cmd:"" help:"Show canonical bytes and seeds."`
}

// Main runs the command in [os.Args] and returns its exit status.
func Main() int {
	s := newSession(os.Stdin, os.Stdout, os.Stderr)
	defer s.handleSignals()()
	return s.run(os.Args[1:])
}

func (s *session) run(args []string) (status int) {
	defer func() {
		if value := recover(); value != nil {
			status = s.conclude(internalError(value))
		}
	}()
	return s.conclude(s.dispatch(args))
}

func newParser(into *grammar, out io.Writer, exit func(int)) (*kong.Kong, error) {
	return kong.New(into, kong.Name("metewand"), kong.Writers(out, out), kong.Exit(exit),
		kong.Description("Compare computational methods, and run again only what changed."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true, NoExpandSubcommands: true}))
}

func (s *session) dispatch(args []string) error {
	var commands grammar
	helped := false
	parser, err := newParser(&commands, s.out, func(int) { helped = true })
	if err != nil {
		return err
	}
	if len(args) > 0 && args[0] == completeCommand {
		return s.complete(parser.Model, args[1:])
	}
	if len(args) > 0 && args[0] == slurm.TaskCommand {
		return s.runTask(args[1:])
	}
	s.Output = requestedOutput(args)
	parsed, err := parser.Parse(withConventions(args))
	var fault *kong.ParseError
	switch {
	case helped && len(args) == 0:
		return diag.Errorf("bad_usage", "a command is needed")
	case helped:
		return nil
	case errors.As(err, &fault):
		s.command = commandName(fault.Context)
		help := strings.Join(strings.Fields("metewand "+s.command+" --help"), " ")
		return refusal("bad_usage", err.Error(), "see `"+help+"`")
	case err != nil:
		return err
	}
	s.command = commandName(parsed)
	if err := applyDefaults(parsed, &commands.globals); err != nil {
		return err
	}
	s.globals = commands.globals
	return parsed.Run(s)
}

// withConventions accepts the spellings that people try first in any program.
func withConventions(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help":
		return append(slices.Clone(args[1:]), "--help")
	case args[0] == "--version":
		return append([]string{"version"}, args[1:]...)
	}
	return args
}

// requestedOutput finds --output without the parser, so that a mistake in the other flags is reported in that form.
func requestedOutput(args []string) string {
	form := os.Getenv(variablePrefix + "OUTPUT")
	for i, arg := range args {
		if value, joined := strings.CutPrefix(arg, "--output="); joined {
			form = value
		} else if arg == "--output" && i+1 < len(args) {
			form = args[i+1]
		}
	}
	return form
}

func commandName(parsed *kong.Context) string {
	if parsed != nil {
		for _, step := range parsed.Path {
			if step.Command != nil {
				return step.Command.Name
			}
		}
	}
	return ""
}
