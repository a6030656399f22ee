package manifest

import (
	"slices"

	"metewand/rules/manifest/document"
	"metewand/rules/schema"
)

// parameters reads the declarations of a section, in either spelling.
func (l *loader) parameters(s *section) Parameters {
	shape, source := l.shape(s, shapeKeys{compact: "parameters", full: "parameter-schema", parameters: true})
	parameters := Parameters{Shape: shape, full: s.has("parameter-schema"), owner: s.what}
	parameters.faulty = s.broken || shape == nil && (parameters.full || s.has("parameters"))
	if shape == nil {
		return parameters
	}
	root := source
	if !parameters.full || s.has("parameters") { // as compact fields expand
		key := *source
		key.Text = "properties"
		root = &node{Entries: []document.Entry{{Key: &key, Value: source}}}
	}
	keys := map[string]*node{}
	for _, entry := range entriesOf(root.Get("properties")) {
		keys[entry.Key.Text] = entry.Key
	}
	heeded := map[*node]bool{}
	for _, name := range shape.Fields() {
		d := declaration{key: keys[name]}
		if d.key == nil { // reached through $ref or allOf
			d.key = new(*s.entry("parameter-schema").Key)
			d.key.Text = name
		}
		d.Field, _ = shape.Field(name)
		for _, place := range d.Places() {
			file := l.documents[place.File]
			if place.File == source.Position().File {
				file = root
			} else if file == nil { // a metaschema
				continue
			}
			rule := file.Follow(place.Path)
			d.rules = append(d.rules, rule)
			for _, entry := range entriesOf(rule) {
				heeded[entry.Key] = true
			}
		}
		parameters.List = append(parameters.List, l.parameter(&parameters, d))
	}
	eachKeyword(root, func(key *node) {
		if hasWord(declarationKeys, key.Text) && !heeded[key] {
			l.warn(key, "conflict", "move it to the parameter itself, under the schema's properties", "%q has no effect here", key.Text)
		}
	})
	return parameters
}

// A declaration is a parameter with the rules that always apply to it, its own first.
type declaration struct {
	schema.Field
	key   *node
	rules []*node
}

// stating returns the first rule that has one of the keywords, or nil.
func (d declaration) stating(keywords ...string) *node {
	for _, rule := range d.rules {
		if slices.ContainsFunc(keywords, func(keyword string) bool { return rule.Get(keyword) != nil }) {
			return rule
		}
	}
	return nil
}

func (l *loader) parameter(all *Parameters, d declaration) *Parameter {
	l.checkName(d.key)
	p := &Parameter{Name: d.Name, Type: d.Type, Optional: !d.Required, Pos: d.key.Position()}
	if p.Type == "table" {
		l.fail(d.rules[0], "invalid_schema", "use object or array, or make it a dataset", "a parameter cannot be a table")
	}
	p.Replicate, _ = l.boolean(d.stating("replicate").Get("replicate"), "replicate")
	if given := d.stating("default").Get("default"); given != nil {
		p.Values = l.listAxis(all, d.Name, []*node{given})
		p.fallback = p.Values.At(0)
	}
	rule := d.stating("grid", "range")
	switch grid, steps := rule.Get("grid"), rule.Entry("range"); {
	case grid != nil && steps.Key != nil:
		l.fail(steps.Key, "conflict", "keep one of them", `the parameter %q has both "grid" and "range"`, d.Name)
		fallthrough
	case grid != nil:
		p.Values = l.listAxis(all, d.Name, l.someItems(grid, "the grid"))
	case steps.Key != nil:
		p.Values = l.rangeAxis(all, d.Name, steps.Value)
	}
	return p
}
