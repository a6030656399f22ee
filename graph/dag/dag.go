// Package dag holds the graph of a build's definitions and targets. Slots stay
// out of it: they are too many, and their dependencies are regular.
package dag

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dominikbraun/graph"

	"metewand/graph/label"
)

// A Node is one definition.
type Node struct {
	Label  label.Label
	Detail string        // a short remark for drawings
	Needs  []label.Label // what it depends on directly
}

// A Graph is a set of nodes with no cycle.
type Graph struct {
	nodes graph.Graph[string, Node]
	order []Node
}

// A CycleError lists nodes that all depend on each other.
type CycleError struct{ Members []label.Label }

func (e *CycleError) Error() string {
	return fmt.Sprintf("%v depend on each other in a cycle", e.Members)
}

// New links nodes. It fails with a [*CycleError] if any needs itself.
func New(nodes []Node) (*Graph, error) {
	g := &Graph{nodes: graph.New(func(n Node) string { return n.Label.String() }, graph.Directed())}
	for _, node := range nodes {
		if err := g.nodes.AddVertex(node); err != nil {
			return nil, fmt.Errorf("%s: %w", node.Label, err)
		}
	}
	for _, node := range nodes {
		for _, need := range node.Needs {
			if need == node.Label {
				return nil, &CycleError{[]label.Label{need}}
			}
			err := g.nodes.AddEdge(node.Label.String(), need.String())
			if err != nil && !errors.Is(err, graph.ErrEdgeAlreadyExists) {
				return nil, fmt.Errorf("%s needs %s: %w", node.Label, need, err)
			}
		}
	}
	if err := g.refuseCycles(); err != nil {
		return nil, err
	}
	roots := make([]label.Label, len(nodes))
	for i, node := range nodes {
		roots[i] = node.Label
	}
	g.order = g.Closure(roots)
	return g, nil
}

func (g *Graph) refuseCycles() error {
	components, err := graph.StronglyConnectedComponents(g.nodes)
	if err != nil {
		return err
	}
	cycles := map[string][]string{} // by first member, so that the same one is always reported
	for _, members := range components {
		if len(members) > 1 {
			slices.Sort(members)
			cycles[members[0]] = members
		}
	}
	if len(cycles) == 0 {
		return nil
	}
	cycle := &CycleError{}
	for _, member := range cycles[slices.Min(slices.Collect(maps.Keys(cycles)))] {
		node, _ := g.nodes.Vertex(member) // a component lists only vertices
		cycle.Members = append(cycle.Members, node.Label)
	}
	return cycle
}

// Nodes returns every node, each after those that it needs.
func (g *Graph) Nodes() []Node { return g.order }

// Match returns the labels that a pattern stands for, in the order of [Graph.Nodes].
func (g *Graph) Match(pattern label.Pattern) []label.Label {
	var labels []label.Label
	for _, node := range g.order {
		if pattern.Matches(node.Label) {
			labels = append(labels, node.Label)
		}
	}
	return labels
}

// Closure returns the roots that are in g and all that they need, each node
// after its needs. The library's own sorts are quadratic.
func (g *Graph) Closure(roots []label.Label) []Node {
	var order []Node
	seen := map[label.Label]bool{}
	var visit func(labels []label.Label)
	visit = func(labels []label.Label) {
		for _, l := range labels {
			if node, err := g.nodes.Vertex(l.String()); err == nil && !seen[l] {
				seen[l] = true
				visit(node.Needs)
				order = append(order, node)
			}
		}
	}
	visit(roots)
	return order
}
