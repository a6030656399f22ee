package cli

import (
	"bytes"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

func model(t *testing.T) *kong.Application {
	parser, err := newParser(&grammar{}, io.Discard, nil)
	if err != nil {
		t.Fatal(err)
	}
	return parser.Model
}

func TestEveryCommandAndFlagIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	check := func(heading string, flags []*kong.Flag, others []*kong.Node) {
		_, section, found := strings.Cut(string(page), "\n## "+heading+"\n")
		if section, _, _ = strings.Cut(section, "\n## "); !found {
			t.Errorf("there is no section %s", heading)
		}
		for _, flag := range flags {
			if flag.Name != "help" && !regexp.MustCompile("--"+flag.Name+"[^a-z-]").MatchString(section) {
				t.Errorf("%s lacks --%s", heading, flag.Name)
			}
		}
		for _, match := range regexp.MustCompile("(?m)^\\| `(--[a-z-]+)").FindAllStringSubmatch(section, -1) {
			if !slices.Contains(flagNames(flags), match[1]) {
				t.Errorf("%s has no flag %s", heading, match[1])
			}
		}
		for _, child := range others {
			if !strings.Contains(section, child.Path()) {
				t.Errorf("%s lacks %s", heading, child.Path())
			}
		}
	}
	app := model(t)
	check("Global flags", app.Flags, nil)
	for _, command := range app.Children {
		if !command.Hidden {
			check("`"+command.Name+"`", command.Flags, command.Children)
		}
	}
}

func TestEveryCommandFailsInItsOwnSchema(t *testing.T) {
	for _, command := range model(t).Children {
		if command.Hidden {
			continue
		}
		var out bytes.Buffer
		status := newSession(nil, &out, io.Discard).run([]string{command.Name, "--no-such-flag", "--output=json"})
		if status != exitUsage || !strings.Contains(out.String(), `"command":"`+command.Name+`","ok":false`) {
			t.Errorf("%s: exit %d with %s", command.Name, status, &out)
		}
		if err := validate(command.Name, &out); err != nil {
			t.Errorf("%s: %v", command.Name, err)
		}
	}
}

func validate(name string, output io.Reader) error {
	text, err := schemaText(name)
	if err != nil {
		return err
	}
	document, badSchema := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	value, badOutput := jsonschema.UnmarshalJSON(output)
	compiler := jsonschema.NewCompiler()
	if err := errors.Join(badSchema, badOutput, compiler.AddResource("schema.json", document)); err != nil {
		return err
	}
	schema, err := compiler.Compile("schema.json")
	if err != nil {
		return err
	}
	return schema.Validate(value)
}

type brokenStream struct{}

func (brokenStream) Read([]byte) (int, error)  { panic("no such thing") }
func (brokenStream) Write([]byte) (int, error) { return 0, errors.New("no space left on device") }

func TestAPanicIsAnError(t *testing.T) {
	var log strings.Builder
	status := newSession(brokenStream{}, io.Discard, &log).run([]string{"debug", "canonical"})
	if status != exitUnable || !strings.Contains(log.String(), "internal error in metewand/exec/cli.brokenStream.Read") {
		t.Errorf("exit %d with %s", status, &log)
	}
}

func TestOutputThatCannotBeWrittenIsAnError(t *testing.T) {
	for _, args := range [][]string{{"version"}, {"version", "--output=json"}, {"schema", "seed"}} {
		var log strings.Builder
		if status := newSession(nil, brokenStream{}, &log).run(args); status != exitUnable || !strings.Contains(log.String(), "no space left") {
			t.Errorf("%v: exit %d with %s", args, status, &log)
		}
	}
}
