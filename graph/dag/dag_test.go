package dag_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"metewand/graph/dag"
	"metewand/graph/label"
)

func named(name string) label.Label { return label.Label{Kind: "k", Name: name} }

// nodes reads "a:bc" as a node a that needs b and c.
func nodes(specs ...string) (list []dag.Node) {
	for _, spec := range specs {
		name, needs, _ := strings.Cut(spec, ":")
		node := dag.Node{Label: named(name)}
		for _, need := range needs {
			node.Needs = append(node.Needs, named(string(need)))
		}
		list = append(list, node)
	}
	return list
}

func names(list []dag.Node) (text string) {
	for _, node := range list {
		text += node.Label.Name
	}
	return text
}

func TestNeedsComeFirst(t *testing.T) {
	g, err := dag.New(nodes("a:bc", "b:d", "c:d", "d", "e"))
	if err != nil {
		t.Fatal(err)
	}
	if all, some := names(g.Nodes()), names(g.Closure([]label.Label{named("c"), named("b")})); all != "dbcae" || some != "dcb" {
		t.Errorf("got %s and %s, want dbcae and dcb", all, some)
	}
}

func TestCyclesAreRefused(t *testing.T) {
	for want, specs := range map[string][]string{"[//k:a]": {"a:a"}, "[//k:b //k:c]": {"a:b", "b:c", "c:b", "d:e", "e:d"}} {
		var cycle *dag.CycleError
		if _, err := dag.New(nodes(specs...)); !errors.As(err, &cycle) || fmt.Sprint(cycle.Members) != want {
			t.Errorf("%v: got %v, want the cycle %s", specs, err, want)
		}
	}
}

func TestDrawingsKeepTextAsText(t *testing.T) {
	list := nodes("b", "a:b")
	list[0].Detail = `x"]; <i>\`
	for drawing, wanted := range map[string][]string{
		dag.DOT("t", list): {`[label="//k:b\nx\"]; <i>\\"];`, `"//k:b" -> "//k:a";`},
		dag.Mermaid(list):  {`n0["//k:b<br>x#quot;]; #lt;i#gt;\"]`, "n0 --> n1"},
	} {
		for _, want := range wanted {
			if !strings.Contains(drawing, want) {
				t.Errorf("%s lacks %s", drawing, want)
			}
		}
	}
}
