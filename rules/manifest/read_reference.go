package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"metewand/rules/decode"
	"metewand/rules/manifest/document"
	"metewand/rules/schema"
	"metewand/rules/value"
)

// defaultTolerance forgives the rounding of a few operations on doubles, and no more.
const defaultTolerance = 1e-12

func (l *loader) referenceCases(list *node, p *Problem) (cases []*ReferenceCase) {
	names := map[string]bool{}
	for i, item := range l.items(list, "reference-cases") {
		s := l.section(item, item, "the reference case", referenceCaseKeys)
		c := &ReferenceCase{Definition: Definition{fmt.Sprintf("case %d", i+1), item.Position()}}
		s.word("name", &c.Name)
		l.claimName(names, s.place("name"), "reference case", c.Name)
		if !s.broken {
			l.referenceCase(s, c, p)
		}
		cases = append(cases, c)
	}
	return cases
}

func (l *loader) referenceCase(s *section, c *ReferenceCase, p *Problem) {
	c.Dataset = l.shapedData(s, "dataset", p.Dataset)
	if s.require("result", "give the result that the evaluator is to judge") != nil {
		c.Result = l.shapedData(s, "result", p.Result)
	}
	c.ProblemParameters = l.referenceParameters(s, &p.Parameters)
	s.choice("expected-verdict", &c.ExpectedVerdict, "invalid", "reached", "not_reached", "not_required")
	if !s.has("expected-metrics") && !s.has("expected-verdict") {
		s.lacks("an expectation", "add expected-metrics or expected-verdict")
	}
	var metrics value.Value
	c.ExpectedMetrics, metrics = l.data(s.get("expected-metrics"))
	if metrics.Kind != value.Mapping && c.ExpectedMetrics != nil {
		l.wrongType(s.get("expected-metrics"), "expected-metrics", "a mapping", "write each as NAME: value")
	}
	for i, name := range metrics.Keys {
		at := s.get("expected-metrics")
		if key := at.Entry(name).Key; !p.Metrics.Admits(name) && key != nil {
			l.unknownMetric(key, p)
		} else if err := p.Metrics.CheckField(name, metrics.Items[i]); err != nil {
			l.mismatch(at, 0, "the expected metrics", err)
		}
	}
	c.Tolerance = Tolerance{defaultTolerance, defaultTolerance}
	if s.has("metric-tolerance") {
		c.Tolerance = Tolerance{}
		tolerance := l.section(s.get("metric-tolerance"), s.at, "metric-tolerance", toleranceKeys)
		tolerance.nonNegative("absolute", &c.Tolerance.Absolute)
		tolerance.nonNegative("relative", &c.Tolerance.Relative)
	}
}

func (l *loader) unknownMetric(at *node, p *Problem) {
	l.fail(at, "unknown_name", cmp.Or(l.suggest(at.Text, p.Metrics.Fields()), "declare it under metrics"), "%s has no metric %.60q", p.Parameters.owner, at.Text)
}

// referenceParameters settles on one configuration: as given, or else by default.
func (l *loader) referenceParameters(s *section, all *Parameters) json.RawMessage {
	var space Space
	for _, p := range all.List {
		if p.fallback != nil {
			space = append(space, Dimension{p.Name, &Axis{values: []json.RawMessage{p.fallback}}})
		} else if p.Values != nil && p.Values.Len() == 1 {
			space = append(space, Dimension{p.Name, p.Values})
		}
	}
	before := l.errors
	space = l.override(space, all, s.get("problem-parameters"), func(all *Parameters, name string, at *node) *Axis {
		if len(at.Entries) == 1 && at.Get("value") != nil { // as an experiment spells it
			at = at.Get("value")
		}
		return l.listAxis(all, name, []*node{at})
	})
	if l.errors == before {
		l.checkSpace(space, all, s.at, "problem-parameters")
	}
	return space.At(0)
}

func (l *loader) shapedData(s *section, key string, shape *schema.Shape) json.RawMessage {
	encoded, parsed := l.data(s.get(key))
	if encoded != nil {
		if err := shape.Check(parsed, nil); err != nil {
			l.mismatch(s.place(key), 0, "the reference case's "+key, err)
		}
	}
	return encoded
}

// data reads a value that is given inline or by its path. An absent one is an
// empty mapping. The encoding is nil after an error.
func (l *loader) data(at *node) (json.RawMessage, value.Value) {
	if at == nil {
		return json.RawMessage("{}"), value.Value{Kind: value.Mapping}
	}
	before := l.errors
	text, err := l.dataText(at)
	if l.errors > before {
		return nil, value.Value{}
	}
	var parsed value.Value
	if err == nil {
		text, err = value.Canonical(text)
	}
	if err == nil {
		parsed, err = value.Parse(text, nil)
	}
	if err != nil {
		l.fail(at, "invalid_value", "give it inline, or as a small JSON, YAML, CSV, NumPy or libsvm file", "cannot read the value: %s", cause(err))
		return nil, parsed
	}
	return text, parsed
}

func (l *loader) dataText(at *node) ([]byte, error) {
	if extension := path.Ext(at.Text); at.Kind == document.String && extension != ".yaml" && extension != ".yml" {
		return l.dataFile(at)
	} else if at.Kind == document.String {
		if at = l.documentAt(at); at == nil {
			return nil, errors.New("the file is faulty")
		}
	}
	return json.Marshal(l.plain(at, dataNumber))
}

// dataFile decodes a file as a dataset would be, or a value's folder.
func (l *loader) dataFile(at *node) ([]byte, error) {
	name, ok := l.projectPath(at, at.Text)
	if !ok {
		return nil, fs.ErrNotExist
	}
	if inner := path.Join(name, value.DataFile); l.exists(inner) {
		name = inner
	}
	format, known := decode.FormatOf(name)
	if !known {
		return nil, fmt.Errorf("the name %q does not tell the format", name)
	}
	content, err := l.read(name)
	if err != nil {
		return nil, err
	} else if len(content) > document.MaxBytes {
		return nil, errors.New("the file is larger than the limit of 8 MiB")
	}
	return decodeSmall(content, format)
}
