package graph_test

import (
	"reflect"
	"strings"
	"testing"

	"metewand/graph"
)

func TestIdentitiesReadBack(t *testing.T) {
	id := graph.NewID("dataset-configuration", []byte(`{"n":1}`))
	if parsed, err := graph.ParseID(id.String()); err != nil || parsed != id {
		t.Errorf("ParseID(%s) = %s, %v", id, parsed, err)
	}
	digits := strings.Repeat("a", 64)
	for _, text := range []string{"", "mw1-" + digits, "mw2-slot-" + digits, "mw1-slot-" + digits[1:], "mw1-slot-g" + digits[1:]} {
		if _, err := graph.ParseID(text); err == nil {
			t.Errorf("ParseID(%q) succeeded", text)
		}
	}
}

func TestFieldsOfAKeyDoNotRunTogether(t *testing.T) {
	var key graph.Key
	if key.With("ab", "c") == key.With("a", "bc") || key.With("") == key.With() {
		t.Error("different fields gave one key")
	}
}

func TestRecipesIgnoreOrderAndExplainChanges(t *testing.T) {
	recipe := func(parts ...graph.Part) graph.Recipe { return graph.Recipe{Kind: "execute", Parts: parts} }
	code, seed := graph.Part{Name: "code", Value: "1"}, graph.Part{Name: "seed", Value: "7"}
	if recipe(code, seed).Key() != recipe(seed, code).Key() {
		t.Error("the order of parts moved the key")
	}
	edited := recipe(graph.Part{Name: "code", Value: "2"}, graph.Part{Name: "tool", Value: "x"})
	want := []graph.Change{{Name: "code", Old: "1", New: "2"}, {Name: "seed", Old: "7"}, {Name: "tool", New: "x"}}
	if got := edited.Changes(recipe(code, seed)); !reflect.DeepEqual(got, want) {
		t.Errorf("changes = %v, want %v", got, want)
	}
	other, third := graph.Part{Name: "code", Value: "2"}, graph.Part{Name: "code", Value: "3"}
	want = []graph.Change{{Name: "code", Old: "1, 3", New: "2, 3"}}
	if got := recipe(other, third).Changes(recipe(code, third)); !reflect.DeepEqual(got, want) {
		t.Errorf("with a repeated name, changes = %v, want %v", got, want)
	}
	if got := recipe(code, other).Changes(recipe(other, code)); got != nil {
		t.Errorf("the order of parts gave the changes %v", got)
	}
}

func TestATreeIsItsContentWhereverThatIsKept(t *testing.T) {
	inline := graph.InlineFile("a", []byte("text"))
	stored, executable := inline, inline
	stored.Data, executable.Executable = nil, true
	if graph.NewTree(inline).Digest() != graph.NewTree(stored).Digest() {
		t.Error("moving bytes into a store changed the digest")
	}
	if graph.NewTree(inline).Digest() == graph.NewTree(executable).Digest() {
		t.Error("the mode did not change the digest")
	}
}

func TestValidateRefusesDamagedTrees(t *testing.T) {
	good := graph.InlineFile("a/b", []byte("text"))
	if err := graph.NewTree(good).Validate(); err != nil {
		t.Fatal(err)
	}
	swapped, cut := good, good
	swapped.Data, cut.Data = []byte("else"), []byte("te")
	for name, tree := range map[string]graph.Tree{
		"leaves":   {graph.InlineFile("../a", nil)},
		"absolute": {graph.InlineFile("/a", nil)},
		"repeated": {good, good},
		"swapped":  {swapped},
		"cut":      {cut},
	} {
		if tree.Validate() == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}
