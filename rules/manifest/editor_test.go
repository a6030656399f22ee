package manifest

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"
)

// keysByDefinition pairs each definition of the editors' schema with the keys that the reader takes there.
func keysByDefinition() map[string]string {
	return map[string]string{
		"": manifestKeys, "worker": workerKeys, "compile": compileKeys, "implementation": implementationKeys, "dataset": datasetKeys,
		"problem": problemKeys, "reference-case": referenceCaseKeys, "tolerance": toleranceKeys, "parameter": declarationKeys + " default",
		"axis": axisKeys, "range": rangeKeys, "case": caseKeys, "experiment": experimentKeys, "execution-policy": executionPolicyKeys,
		"observation-policy": observationPolicyKeys, "binding": bindingKeys, "schedule": scheduleKeys, "check-schedule": checkScheduleKeys,
		"environment": environmentKeys, "worker-timeouts": timeoutKeys,
	}
}

func TestTheEditorsSchemaHasEveryKeyAndNoOther(t *testing.T) {
	type definition struct {
		Properties  map[string]struct{ Description string }
		Definitions map[string]definition `json:"$defs"`
	}
	var root definition
	if err := json.Unmarshal(JSONSchema(), &root); err != nil {
		t.Fatal(err)
	}
	root.Definitions[""] = definition{Properties: root.Properties}
	for name, keys := range keysByDefinition() {
		properties := root.Definitions[name].Properties
		same(t, name, slices.Sorted(maps.Keys(properties)), slices.Sorted(strings.FieldsSeq(keys)))
		for key, property := range properties {
			if property.Description == "" {
				t.Errorf("%s of %s has no description", key, name)
			}
		}
	}
}

func TestTheEditorsSchemaAgreesWithTheReader(t *testing.T) {
	var document any
	compiler := jsonschema.NewCompiler()
	same(t, "decoding", json.Unmarshal(JSONSchema(), &document), nil)
	same(t, "adding", compiler.AddResource("manifest.json", document), nil)
	compiled := compiler.MustCompile("manifest.json")
	for text, valid := range map[string]bool{
		complete: true, contracted: true, edited(t, "label:", "lable:"): false, edited(t, "loss: number", "loss: float"): false,
	} {
		var manifest any
		same(t, "parsing", yaml.Unmarshal([]byte(text), &manifest), nil)
		if err := compiled.Validate(manifest); (err == nil) != valid {
			t.Errorf("valid is %v, but got %v", valid, err)
		}
	}
}

func TestTheManualHasEveryKeyAndAnExampleThatLoads(t *testing.T) {
	manual, err := os.ReadFile("../../docs/manifest.md")
	if err != nil {
		t.Fatal(err)
	}
	for name, keys := range keysByDefinition() {
		for key := range strings.FieldsSeq(keys) {
			if !strings.Contains(string(manual), "`"+key+"`") {
				t.Errorf("docs/manifest.md lacks the key %s of %q", key, name)
			}
		}
	}
	_, example, _ := strings.Cut(string(manual), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	same(t, "slots", mustLoad(t, project(example, "benchmark.py", "")).Experiments[0].Slots, 18)
}
