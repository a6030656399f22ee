package manifest

import (
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"metewand/rules/diag"
)

// checkLoad holds for any text: it gives a usable manifest, or errors with positions.
func checkLoad(t *testing.T, text string) {
	t.Helper()
	m, diagnostics := Load(project(text, contractFiles()...), FileName)
	if (m == nil) != diagnostics.HasErrors() {
		t.Fatalf("got the manifest %v with %v from %s", m, diagnostics, text)
	}
	for _, d := range diagnostics {
		if d.Severity != diag.Note && (d.Line < 1 || d.Column < 1) {
			t.Errorf("no position: %v", d)
		}
	}
	if m != nil {
		for _, e := range m.Experiments {
			if e.Slots < 1 || e.Digest().IsZero() {
				t.Errorf("an experiment has %d slots in %s", e.Slots, text)
			}
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(complete)
	f.Add(contracted)
	f.Add("x-a: &a {type: number}\nversion: 1\nname: n\nproblems: {p: {result-schema: {$ref: '#'}, metrics: {m: {<<: *a}}}}")
	f.Fuzz(checkLoad)
}

// Fuzzing seldom gets past the syntax, so this puts values of the wrong kind in every place.
func TestAWrongValueInAnyPlaceIsSurvived(t *testing.T) {
	for _, text := range []string{complete, contracted} {
		var root yaml.Node
		same(t, "parsing", yaml.Unmarshal([]byte(text), &root), nil)
		for places := slices.Clone(root.Content); len(places) > 0; places = places[1:] {
			place, original := places[0], *places[0]
			*place = yaml.Node{Kind: yaml.ScalarNode, Value: "HOLE"}
			holed, err := yaml.Marshal(&root)
			same(t, "writing", err, nil)
			for _, wrong := range []string{"null", "[{}]", "{}", "010", "x"} {
				checkLoad(t, strings.Replace(string(holed), "HOLE", wrong, 1))
			}
			*place = original
			for i, child := range place.Content {
				if place.Kind != yaml.MappingNode || i%2 == 1 {
					places = append(places, child)
				}
			}
		}
	}
}
