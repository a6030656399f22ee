package manifest

import (
	"encoding/json"

	"metewand/graph/canon"
	"metewand/rules/manifest/document"
	"metewand/rules/schema"
	"metewand/rules/spell"
)

// faultyAxis stands in for one that was reported, so that its parameter does not seem to lack a value.
func faultyAxis() *Axis { return &Axis{values: []json.RawMessage{json.RawMessage("null")}} }

// axis reads the values that an experiment or a case gives a parameter.
func (l *loader) axis(all *Parameters, name string, at *node) *Axis {
	switch at.Kind {
	case document.List:
		l.fail(at, "wrong_type", "write {grid: [...]} to try each, or {value: [...]} for one value that is a list", "a list is ambiguous as the value of %q", name)
		return faultyAxis()
	case document.Mapping:
	default:
		return l.listAxis(all, name, []*node{at})
	}
	s := l.section(at, at, "the values of "+name, axisKeys)
	switch s.oneOf("value", "grid", "range") {
	case "value":
		return l.listAxis(all, name, []*node{s.get("value")})
	case "grid":
		return l.listAxis(all, name, l.someItems(s.get("grid"), "the grid"))
	case "range":
		return l.rangeAxis(all, name, s.get("range"))
	}
	l.fail(at, "missing_key", "write {value: {…}} for one value that is a mapping", "the values of %q need one of value, grid and range", name)
	return faultyAxis()
}

func (l *loader) listAxis(all *Parameters, name string, items []*node) *Axis {
	axis, seen := &Axis{}, make(map[string]bool, len(items))
	for _, item := range items {
		plain, encoded, ok := l.literal(item)
		if !ok || !l.fits(all, name, item, plain) {
			continue
		}
		if seen[string(encoded)] {
			l.fail(item, "duplicate_value", "remove one, and use repetitions to run it again", "the grid of %q has %.60s twice", name, encoded)
			continue
		}
		seen[string(encoded)] = true
		axis.values = append(axis.values, encoded)
	}
	if len(axis.values) == 0 {
		return faultyAxis()
	}
	return axis
}

func (l *loader) fits(all *Parameters, name string, at *node, plain any) bool {
	err := all.Shape.CheckField(name, schema.FromJSON(plain))
	if err != nil {
		l.mismatch(at, 1, "the parameters of "+all.owner, err)
	}
	return err == nil
}

func (l *loader) rangeAxis(all *Parameters, name string, at *node) *Axis {
	s := l.section(at, at, "the range of "+name, rangeKeys)
	count, ok := l.integer(s.require("count", "say how many values it has"), "count", 1, canon.MaxInteger)
	if count > MaxSlots {
		l.fail(s.get("count"), "limit", "lower it", "a range of %s values is past the limit of %s slots", spell.Comma(count), spell.Comma(MaxSlots))
		return faultyAxis()
	}
	steps := l.progression(s, max(count, 1))
	if !ok || steps == nil {
		return faultyAxis()
	}
	field, _ := all.Shape.Field(name)
	for i := int64(0); i < count && l.fits(all, name, at, steps.at(i)); i++ {
		if field.Interval && i == 1 {
			i = max(i, count-2)
		}
	}
	return &Axis{steps: steps}
}

// progression reads start and step, which default to 0 and 1. It returns nil after an error.
func (l *loader) progression(s *section, count int64) *progression {
	before, step := l.errors, 1.0
	start, _ := l.number(s.get("start"), "start")
	if s.has("step") {
		step, _ = l.number(s.get("step"), "step")
	}
	if l.errors > before {
		return nil
	}
	steps := newProgression(start, step, count)
	if err := canon.CheckNumber(steps.at(count - 1)); err != nil {
		l.fail(s.place("count"), "out_of_domain", "lower count or step", "%s ends outside the value domain: %v", s.what, err)
		return nil
	}
	if !steps.isDistinct() {
		l.fail(s.place("step"), "duplicate_value", "use a larger step", "%s repeats a value, since its step is zero or too small", s.what)
		return nil
	}
	return steps
}
