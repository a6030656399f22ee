package document

import (
	"fmt"

	"gopkg.in/yaml.v3"

	"metewand/rules/diag"
)

// A builder turns yaml.v3's tree into ours. It counts what aliases would
// expand to and never expands them, so an alias bomb costs only its text.
type builder struct {
	source   *source
	problems diag.List
	anchored map[*yaml.Node]*built // a nil entry is still being built
	nodes    int
	stopped  bool // by a limit
}

type built struct {
	node         *Node
	size, height int
}

func (b *builder) report(at *Node, code, message, hint string) {
	b.problems = append(b.problems, at.Diagnostic(code, message, hint))
}

// admit counts nodes that reach down to the given depth, and stops at the limits.
func (b *builder) admit(at *Node, nodes, depth int) bool {
	switch b.nodes += nodes; {
	case b.stopped:
	case b.nodes > MaxNodes:
		b.report(at, "limit", tooManyNodes, fewerNodes)
	case depth > MaxDepth:
		b.report(at, "limit", tooDeep, "flatten the value")
	default:
		return true
	}
	b.stopped = true
	return false
}

func (b *builder) nodeAt(from *yaml.Node) *Node {
	return &Node{source: b.source, line: from.Line, column: from.Column}
}

// build converts a node that lies within depth lists and mappings.
func (b *builder) build(from *yaml.Node, depth int) built {
	if from.Kind == yaml.AliasNode {
		return b.alias(from, depth)
	}
	result, before := built{node: b.nodeAt(from)}, b.nodes
	if from.Kind != yaml.ScalarNode {
		depth++
	}
	if !b.admit(result.node, 1, depth) {
		return result
	}
	if from.Anchor != "" {
		b.anchored[from] = nil
	}
	switch from.Kind {
	case yaml.SequenceNode:
		result.height = 1 + b.list(result.node, from, depth)
	case yaml.MappingNode:
		result.height = 1 + b.mapping(result.node, from, depth)
	default:
		b.scalar(result.node, from)
	}
	b.checkTag(result.node, from)
	result.size = b.nodes - before
	if from.Anchor != "" {
		b.anchored[from] = new(result)
	}
	return result
}

func (b *builder) alias(from *yaml.Node, depth int) built {
	target, here := b.anchored[from.Alias], b.nodeAt(from)
	if target == nil && !b.stopped {
		b.report(here, "syntax", fmt.Sprintf("the alias *%s lies within its own anchor", from.Value), "a value cannot hold itself")
	}
	if target == nil || !b.admit(here, target.size, depth+target.height) {
		return built{node: here}
	}
	return *target
}

func (b *builder) list(node *Node, from *yaml.Node, depth int) (height int) {
	node.Kind, node.Items = List, make([]*Node, len(from.Content))
	for i, item := range from.Content {
		child := b.build(item, depth)
		node.Items[i], height = child.node, max(height, child.height)
	}
	return height
}

func (b *builder) mapping(node *Node, from *yaml.Node, depth int) (height int) {
	node.Kind, node.Entries = Mapping, make([]Entry, 0, len(from.Content)/2)
	keys := make(map[string]*Node, len(from.Content)/2)
	var merged *Node
	for i := 0; i+1 < len(from.Content) && !b.stopped; i += 2 {
		key, value := b.key(from.Content[i], depth), b.build(from.Content[i+1], depth)
		height = max(height, value.height)
		if key.Kind == Invalid {
			continue
		}
		if first := keys[key.Text]; first != nil {
			b.report(key, "duplicate_key", fmt.Sprintf("duplicate key %.60q, first given on line %d", key.Text, first.line), duplicateHint(key.Text))
			continue
		}
		keys[key.Text] = key
		if from.Content[i].Tag == "!!merge" {
			merged = value.node
		} else {
			node.Entries = append(node.Entries, Entry{key, value.node})
		}
	}
	if merged != nil && !b.stopped {
		b.merge(node, merged, keys)
	}
	return height
}

func duplicateHint(key string) string {
	if key == "<<" {
		return "merge several mappings with <<: [*a, *b]"
	}
	return "remove or rename one of them"
}

func (b *builder) key(from *yaml.Node, depth int) *Node {
	if from.Kind == yaml.ScalarNode && from.Anchor == "" {
		key := b.nodeAt(from)
		key.Kind, key.Text = String, from.Value
		b.admit(key, 1, depth)
		return key
	}
	key := b.build(from, depth).node
	if key.Kind == List || key.Kind == Mapping {
		key = b.nodeAt(from)
		b.report(key, "syntax", "a key must be plain text", "quote text that starts with [ or {")
	}
	return key
}

// merge adds the entries that node lacks. Of several mappings, the first wins.
func (b *builder) merge(node, merged *Node, keys map[string]*Node) {
	others := []*Node{merged}
	if merged.Kind == List {
		others = merged.Items
	}
	for _, other := range others {
		if other.Kind != Mapping && other.Kind != Invalid {
			b.report(keys["<<"], "syntax", "<< merges mappings, but this is "+other.String(), "give it the alias of a mapping, or a list of them")
		}
		for _, entry := range other.Entries {
			if keys[entry.Key.Text] == nil {
				keys[entry.Key.Text] = entry.Key
				node.Entries = append(node.Entries, entry)
			}
		}
	}
}

func (b *builder) checkTag(node *Node, from *yaml.Node) {
	if from.Style&yaml.TaggedStyle == 0 || node.Kind == Invalid {
		return
	}
	kinds := map[string]Kind{
		"!!null": Null, "!!bool": Boolean, "!!int": Number, "!!float": Number, "!!str": String, "!!seq": List, "!!map": Mapping,
	}
	if kind, known := kinds[from.Tag]; !known {
		b.report(node, "syntax", fmt.Sprintf("the tag %.40s is not in YAML's core schema", from.Tag), "remove it, or quote text that starts with !")
	} else if kind != node.Kind || from.Tag == "!!int" && !node.IsInteger() {
		b.report(node, "syntax", fmt.Sprintf("the tag %s does not fit %s", from.Tag, node), "remove the tag")
	} else {
		return
	}
	*node = *b.nodeAt(from)
}
