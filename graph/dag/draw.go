package dag

import (
	"fmt"
	"strings"

	"metewand/graph/label"
)

// DOT draws nodes for Graphviz. An arrow points from a need to the node that
// needs it. Unlike the library's drawing, this one escapes text and has a fixed order.
func DOT(title string, nodes []Node) string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "&", "&amp;").Replace
	var text strings.Builder
	fmt.Fprintf(&text, "digraph \"%s\" {\n  rankdir=LR;\n  node [shape=box, style=rounded];\n", quote(title))
	for _, node := range nodes {
		fmt.Fprintf(&text, "  \"%s\" [label=\"%s\"];\n", quote(node.Label.String()), quote(node.caption()))
	}
	for _, node := range nodes {
		for _, need := range node.Needs {
			fmt.Fprintf(&text, "  \"%s\" -> \"%s\";\n", quote(need.String()), quote(node.Label.String()))
		}
	}
	return text.String() + "}\n"
}

// Mermaid draws nodes, which must come after their needs, as a Mermaid flowchart.
func Mermaid(nodes []Node) string {
	quote := strings.NewReplacer("#", "#35;", `"`, "#quot;", "<", "#lt;", ">", "#gt;", "&", "#amp;", "`", "#96;", "\n", "<br>").Replace
	var text strings.Builder
	text.WriteString("flowchart LR\n")
	numbers := map[label.Label]int{} // a name could be one of Mermaid's keywords
	for number, node := range nodes {
		numbers[node.Label] = number
		fmt.Fprintf(&text, "  n%d[\"%s\"]\n", number, quote(node.caption()))
		for _, need := range node.Needs {
			fmt.Fprintf(&text, "  n%d --> n%d\n", numbers[need], number)
		}
	}
	return text.String()
}

func (n Node) caption() string { return strings.TrimSuffix(n.Label.String()+"\n"+n.Detail, "\n") }
