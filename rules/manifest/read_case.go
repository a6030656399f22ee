package manifest

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// cases settles the experiment's cases, and returns the section of each.
func (l *loader) cases(s *section, e *Experiment) (sections []*section) {
	base := &Case{
		Definition: Definition{DefaultCase, e.Pos}, Datasets: e.Datasets, Implementations: e.Implementations,
		DatasetSpaces: map[string]Space{}, ImplementationSpaces: map[string]Space{},
	}
	for _, dataset := range withAncestors(e.Datasets) {
		base.DatasetSpaces[dataset.Name] = dataset.Parameters.Space()
	}
	for _, implementation := range e.Implementations {
		base.ImplementationSpaces[implementation.Name] = implementation.Parameters.Space()
	}
	if e.Problem != nil {
		base.ProblemSpace = e.Problem.Parameters.Space()
	}
	l.applyAxes(s, e, base)
	if !s.has("cases") {
		e.Cases = []*Case{base}
		return []*section{s}
	}
	names := map[string]bool{}
	for _, item := range l.someItems(s.get("cases"), "cases") {
		own := l.section(item, item, describeItem("case", item), caseKeys)
		c := l.narrowed(own, base)
		c.Definition = Definition{l.name(own.require("name", "add name: NAME")), own.place("name").Position()}
		l.claimName(names, own.place("name"), "case", c.Name)
		l.applyAxes(own, e, c)
		e.Cases, sections = append(e.Cases, c), append(sections, own)
	}
	return sections
}

func withAncestors(datasets []*Dataset) (all []*Dataset) {
	for _, dataset := range datasets {
		all = append(all, dataset.Lineage()...)
	}
	return all
}

// narrowed copies the experiment's choices for the members that a case keeps.
func (l *loader) narrowed(s *section, base *Case) *Case {
	c := &Case{
		Datasets:        subset(l, &l.datasets, s.get("datasets"), base.Datasets),
		Implementations: subset(l, &l.implementations, s.get("implementations"), base.Implementations),
		ProblemSpace:    base.ProblemSpace, DatasetSpaces: map[string]Space{}, ImplementationSpaces: map[string]Space{},
	}
	for _, dataset := range withAncestors(c.Datasets) {
		c.DatasetSpaces[dataset.Name] = base.DatasetSpaces[dataset.Name]
	}
	for _, implementation := range c.Implementations {
		c.ImplementationSpaces[implementation.Name] = base.ImplementationSpaces[implementation.Name]
	}
	return c
}

// subset returns those of the experiment's members that a list names, in the experiment's order.
func subset[T named](l *loader, x *index[T], list *node, all []T) []T {
	if list == nil {
		return all
	}
	chosen := Names(members(l, x, list))
	for _, item := range list.Items {
		if slices.Contains(chosen, item.Text) && !slices.Contains(Names(all), item.Text) {
			l.notAMember(item, x.kind, "the experiment")
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(member T) bool { return !slices.Contains(chosen, member.definition().Name) })
}

func (l *loader) notAMember(at *node, kind, of string) {
	l.fail(at, "unknown_name", "add it to "+kind+"s, or remove it here", "the %s %q is not part of %s", kind, at.Text, of)
}

// applyAxes lays the axes of an experiment or a case over the choices made so far.
func (l *loader) applyAxes(s *section, e *Experiment, c *Case) {
	if e.Problem != nil {
		c.ProblemSpace = l.override(c.ProblemSpace, &e.Problem.Parameters, s.get("problem-parameters"), l.axis)
	}
	overrideEach(s, &l.datasets, c.DatasetSpaces, func(d *Dataset) *Parameters { return &d.Parameters })
	overrideEach(s, &l.implementations, c.ImplementationSpaces, func(i *Implementation) *Parameters { return &i.Parameters })
}

func overrideEach[T named](s *section, x *index[T], spaces map[string]Space, parametersOf func(T) *Parameters) {
	l, key := s.l, x.kind+"-parameters"
	for _, entry := range l.entries(s.get(key), key, "write {NAME: {PARAMETER: value}}") {
		name := entry.Key.Text
		definition, defined := x.byName[name]
		space, used := spaces[name]
		switch {
		case used && defined:
			spaces[name] = l.override(space, parametersOf(definition), entry.Value, l.axis)
		case defined:
			l.notAMember(entry.Key, x.kind, s.what)
		default:
			hint, near := closestWord(name, slices.Collect(maps.Keys(spaces))...)
			if !near {
				hint = "name the " + x.kind + " first: {NAME: {PARAMETER: value}}"
			}
			l.fail(entry.Key, "unknown_name", hint, "unknown %s %.60q", x.kind, name)
		}
	}
}

// override returns space with the axes that a mapping gives in place of its own.
func (l *loader) override(space Space, all *Parameters, mapping *node, read func(*Parameters, string, *node) *Axis) Space {
	entries := l.entries(mapping, "the parameters of "+all.owner, "write each as NAME: value")
	if len(entries) == 0 {
		return space
	} else if all.faulty {
		l.errors++ // nothing may be concluded from this space
		return space
	}
	space = slices.Clone(space)
	for _, entry := range entries {
		name := entry.Key.Text
		if all.Find(name) == nil {
			l.unknownParameter(entry.Key, name, all)
			continue
		}
		dimension := Dimension{name, read(all, name, entry.Value)}
		if i, present := slices.BinarySearchFunc(space, name, func(d Dimension, name string) int { return strings.Compare(d.Name, name) }); present {
			space[i] = dimension
		} else {
			space = slices.Insert(space, i, dimension)
		}
	}
	return space
}

func (l *loader) unknownParameter(at *node, name string, all *Parameters) {
	l.fail(at, "unknown_name", cmp.Or(l.unknownKeyHint(name, all.Names()), "declare it under parameters"), "%s has no parameter %.60q", all.owner, name)
}
