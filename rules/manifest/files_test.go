package manifest

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"metewand/rules/decode"
	"metewand/rules/diag"
)

const contracted = `
version: 1
name: reuse
problems:
  fit: {contract: contracts/fit.yaml, metrics: {error: number}}
implementations:
  a: {function: descent.py:solve, parameter-schema: contracts/parameters.json}
experiments:
  - {name: e, problem: fit, implementations: [a], implementation-parameters: {a: {order: {grid: [1, 2]}}}}
`

func contractFiles(replacements ...string) []string {
	return append([]string{
		"contracts/fit.yaml", `
evaluator: {function: judge.py:evaluate}
preparation: {function: problem.py:prepare}
result-schema: result.json
metric-schema: {properties: {replaced: {type: string}}}
reference-cases: [{dataset: small.csv, result: answer.json, expected-metrics: {error: 0}}]
`,
		"contracts/judge.py", "",
		"contracts/small.csv", "name\nonly\n",
		"contracts/answer.json", `{"w": [NaN, 1]}`,
		"contracts/result.json", `{"properties": {"w": {"$ref": "../shared.yaml#/$defs/vector"}}}`,
		"shared.yaml", "$defs: {vector: {type: array, items: {type: number}}, rate: {type: number, default: 0.5}}",
		"contracts/parameters.json", `{
			"properties": {"order": {"type": "integer"}, "rate": {"$ref": "../shared.yaml#/$defs/rate"}},
			"required": ["order"],
			"if": {"properties": {"order": {"minimum": 3}}}, "then": {"properties": {"rate": {"maximum": 0.1}}}}`,
	}, replacements...)
}

func TestContractsAndSchemasInFiles(t *testing.T) {
	m := mustLoad(t, project(contracted, contractFiles()...))
	p := m.Problems[0]
	same(t, "beside the contract", p.Evaluator.Callbacks[Function].File, "contracts/judge.py")
	same(t, "in the project's folder", p.Preparation.Callbacks[Function].File, "problem.py")
	same(t, "the problem's own key", p.Metrics.Fields(), []string{"error"})
	same(t, "outline", string(p.Result.Outline()), `{"properties":{"w":{"type":"array","items":{"type":"number"}}}}`)
	same(t, "table", string(p.ReferenceCases[0].Dataset), `{"table":{"$mw":"table","columns":[{"name":"name","values":["only"]}],"rows":1}}`)
	same(t, "result", string(p.ReferenceCases[0].Result), `{"w":[{"$mw":"nan"},1]}`)
	same(t, "defaults", spellSpace(m.Experiments[0].Cases[0].ImplementationSpaces["a"]), `{"order":1,"rate":0.5} {"order":2,"rate":0.5}`)
	same(t, "files", m.Files, []string{
		FileName, "contracts/fit.yaml", "contracts/result.json", "shared.yaml", "contracts/small.csv", "contracts/answer.json", "contracts/parameters.json",
	})
}

func TestValuesComeThroughReferences(t *testing.T) {
	const shared = `{"properties": {"n": {"$ref": "#/$defs/a%20size~1s"}}, "$defs": {"a size/s": {"default": 1, "grid": [2, 3], "replicate": true}}}`
	load := func(declared string) (*Manifest, diag.List) {
		const name = "100% é #1?.yaml" // schemas are known by URL
		return Load(project("", name, "version: 1\nname: a\nimplementations:\n  a: {function: data.py:f, "+declared+"}", "s.json", shared), name)
	}
	for declared, want := range map[string]string{
		"parameter-schema: s.json":                                               `{"n":2} {"n":3}`,
		"parameter-schema: {$ref: s.json}":                                       `{"n":2} {"n":3}`,
		"parameter-schema: {allOf: [{$ref: s.json}]}":                            `{"n":2} {"n":3}`,
		"parameter-schema: {$ref: s.json, properties: {n: {range: {count: 1}}}}": `{"n":0}`,
		"parameters: {n: {$ref: 'https://json-schema.org/draft/2020-12/schema', default: true, replicate: true}}": `{"n":true}`,
		"parameters: {n: {$ref: 's.json#/properties/n'}}":                                                         `{"n":2} {"n":3}`,
	} {
		m, diagnostics := load(declared)
		if len(diagnostics) > 0 {
			t.Fatalf("%s: %v", declared, diagnostics)
		}
		parameters := m.Implementations[0].Parameters
		same(t, declared, spellSpace(parameters.Space()), want)
		same(t, declared, parameters.List[0].Replicate, true)
	}
	_, diagnostics := load("parameter-schema: {properties: {n: {default: 1, anyOf: [{grid: [2]}]}}}")
	if len(diagnostics) != 1 || !strings.Contains(diagnostics.Error(), `"grid" has no effect here`) {
		t.Errorf("a grid that cannot apply gave %v", diagnostics)
	}
}

func TestMistakesInOtherFiles(t *testing.T) {
	for _, mistake := range []struct{ file, content, pointsAt, says string }{
		{"contracts/fit.yaml", "evaluater: {function: judge.py:f}", "evaluater", "contracts/fit.yaml:1:1"},
		{"contracts/fit.yaml", "evaluator: [", "", "contracts/fit.yaml:"},
		{"judge.py", "", "judge.py", "could be"},
		{"contracts/result.json", `{"$ref": "https://example.org/s.json"}`, `"https`, "never fetched"},
		{"contracts/result.json", `{"$schema": "https://example.org/s.json"}`, `"https`, "never fetched"},
		{"contracts/result.json", `{"$ref": "../../s.json"}`, `"../`, "outside the project"},
		{"contracts/result.json", `{"$ref": "file:///etc/passwd"}`, `"file`, "outside the project"},
		{"contracts/result.json", `{"$ref": "gone.json"}`, `"gone`, "does not exist"},
		{"contracts/result.json", `{"$ref": "#/$defs/gone"}`, `"#/`, "not found"},
		{"contracts/result.json", `{"properties": {"w": {"type": "vector"}}}`, `"vector"`, "invalid JSON Schema"},
		{"contracts/answer.json", `{"w": [1], "extra": 2}`, "answer.json", `"extra" is not a declared field`},
		{"contracts/answer.json", `{"w": `, "answer.json", "cannot read the value"},
		{FileName, contracted[:len(contracted)-8] + "3]}}}}", "e,", `{"order":3,"rate":0.5} break the schema`},
	} {
		t.Run(mistake.content, func(t *testing.T) {
			_, diagnostics := Load(project(contracted, contractFiles(mistake.file, mistake.content)...), FileName)
			expectOne(t, diagnostics, mistake.pointsAt, mistake.says)
		})
	}
}

func TestLinksMayNotLeaveTheProject(t *testing.T) {
	for target, leaves := range map[string]bool{"tables/../descent.py": false, "../data.py": true, "/srv/data.py": true, "tables/up/../x.py": true} {
		files := project(edited(t, "data.py:generate", "link.py:generate"))
		files["link.py"] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte(target)}
		files["tables/up"] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("..")}
		if _, diagnostics := Load(files, FileName); leaves {
			expectOne(t, diagnostics, "link.py", "outside the project")
		} else {
			same(t, target, len(diagnostics), 0)
		}
	}
}

// withOutside has one folder outside the project, ../images.
type withOutside struct{ fstest.MapFS }

func (w withOutside) StatOutside(name string) (fs.FileInfo, error) {
	if name != "../images" {
		return nil, fs.ErrNotExist
	}
	return w.Stat("tables")
}

func TestOnlyDataMayLieOutside(t *testing.T) {
	const houses = `data/houses.csv, delimiter: ";", missing-values: [NULL, -999]`
	source := mustLoad(t, withOutside{project(edited(t, houses, "../images/"))}).Datasets[1].Source
	same(t, "source", []any{source.File, source.Folder, source.Options.Format}, []any{"../images", true, decode.Raw})
	_, diagnostics := Load(withOutside{project(edited(t, houses, "/gone.csv"))}, FileName)
	expectOne(t, diagnostics, "/gone.csv", "does not exist")
}
