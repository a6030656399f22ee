package cli

import (
	"metewand/exec/cli/render"
	"metewand/graph/dag"
)

type graphCommand struct {
	selector `embed:""`
	Format   string `enum:"dot,mermaid" default:"dot" placeholder:"FORMAT" help:"dot, for Graphviz, or mermaid."`
}

type graphReport struct {
	envelope
	Nodes  []graphNode `json:"nodes"` // each after its needs
	Format string      `json:"format"`
	Text   string      `json:"text"`
}

type graphNode struct {
	Target string   `json:"target"`
	Detail string   `json:"detail"`
	Needs  []string `json:"needs"`
}

func (c *graphCommand) Run(s *session) error {
	m, selection, err := c.resolve(s, s.project())
	if err != nil {
		return err
	}
	nodes := selection.Nodes()
	r := &graphReport{Nodes: make([]graphNode, len(nodes)), Format: c.Format, Text: dag.DOT(m.Name, nodes)}
	if c.Format == "mermaid" {
		r.Text = dag.Mermaid(nodes)
	}
	for i, node := range nodes {
		r.Nodes[i] = graphNode{node.Label.String(), node.Detail, make([]string, len(node.Needs))}
		for j, need := range node.Needs {
			r.Nodes[i].Needs[j] = need.String()
		}
	}
	return s.finish(r, nil, func(out *render.Printer) { out.Block(0, render.Plain, r.Text) })
}
