package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"metewand/exec/cli/render"
	"metewand/rules/diag"
	"metewand/rules/manifest"
	"metewand/rules/record"
)

type schemaCommand struct {
	Name string `arg:"" optional:"" help:"manifest, row, event, candidate, seed, or a command. Without it, the names are listed."`
}

type schemaReport struct {
	envelope
	Names []string `json:"names"`
}

// blankReports holds the report of each command as it is when the command got nowhere.
func blankReports() map[string]document {
	return map[string]document{
		"init": &initReport{}, "check": &checkReport{}, "plan": &planReport{},
		"build": &buildReport{standing: noStanding()}, "status": &statusReport{standing: noStanding()},
		"explain": &explainReport{}, "graph": &graphReport{}, "export": &exportReport{}, "report": &pageReport{},
		"lock": &lockReport{Environments: []string{}}, "verify": &verifyReport{}, "gc": &gcReport{}, "archive": &shipmentReport{}, "import": &shipmentReport{},
		"schema": &schemaReport{}, "completion": &completionReport{}, "version": &versionReport{}, "debug": &envelope{},
	}
}

func blankReport(command string) document {
	if blank, known := blankReports()[command]; known {
		return blank
	}
	return &envelope{}
}

const manifestSchema = "manifest"

// schemaExamples gives a value of each type that is written as JSON.
func schemaExamples() map[string]any {
	examples := map[string]any{"row": record.Row{}, "event": record.Event{}, "candidate": plannedCandidate{}, "seed": derivedSeed{}}
	for command, blank := range blankReports() {
		examples[command] = blank
	}
	return examples
}

func schemaNames() []string {
	return append([]string{manifestSchema}, slices.Sorted(maps.Keys(schemaExamples()))...)
}

// Run prints a schema as it is in every form of output, since it is JSON already.
func (c *schemaCommand) Run(s *session) error {
	if c.Name == "" {
		r := &schemaReport{Names: schemaNames()}
		return s.finish(r, nil, func(out *render.Printer) { out.Block(0, render.Plain, strings.Join(r.Names, "\n")) })
	}
	text, err := schemaText(c.Name)
	if err != nil {
		return err
	}
	if s.Output == jsonlOutput {
		return s.writeJSON(json.RawMessage(text))
	}
	_, err = fmt.Fprintf(s.out, "%s\n", bytes.TrimSpace(text))
	return err
}

func schemaText(name string) ([]byte, error) {
	if name == manifestSchema {
		return manifest.JSONSchema(), nil
	}
	example, known := schemaExamples()[name]
	if !known {
		return nil, refusal("bad_usage", fmt.Sprintf("there is no schema %.60q", name), diag.Suggest(name, schemaNames()))
	}
	return record.Schema("metewand "+name, example)
}
