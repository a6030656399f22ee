package manifest

import (
	"cmp"
	"math"
	"math/big"
	"strconv"

	"metewand/graph/canon"
	"metewand/rules/manifest/document"
)

// mostPoints bounds a schedule, which is expanded when it is read.
const mostPoints = 100_000

// A controlField is a field of a fresh sequence's controls.
type controlField struct {
	at     *node // its first mention
	points int   // that have it
}

// alwaysControls reports whether every point gives a field. A faulty binding gets the benefit of the doubt.
func (b *Binding) alwaysControls(field string) bool {
	return b != nil && b.Delivery != BufferedProfile && b.fields[field].points == len(b.Controls)
}

func (l *loader) schedule(at *node, b *Binding) {
	s := l.section(at, at, "the schedule", scheduleKeys)
	kind, _ := l.choice(s.require("kind", "add kind: geometric, linear or explicit"), "kind", "geometric", "linear", "explicit")
	var values []float64
	switch kind {
	case "":
		return
	case "explicit":
		s.refuse("field start ratio step count", "to an explicit schedule")
		l.explicitControls(s.require("controls", "add controls: [{iterations: 1}, {iterations: 10}]"), b)
		return
	case "geometric":
		s.refuse("step controls", "to a geometric schedule")
		values = l.geometric(s)
	case "linear":
		s.refuse("ratio controls", "to a linear schedule")
		values = l.linear(s)
	}
	field, ok := l.word(s.require("field", "name what the method reads from context.control, as in field: iterations"), "field")
	if !ok {
		return
	}
	l.checkName(s.get("field"))
	b.fields = map[string]controlField{field: {s.get("field"), len(values)}}
	for _, number := range values {
		b.Controls = append(b.Controls, append(canon.AppendNumber([]byte(`{"`+field+`":`), number), '}'))
	}
}

func (l *loader) explicitControls(list *node, b *Binding) {
	b.fields = map[string]controlField{}
	seen := map[string]bool{}
	for _, item := range l.someItems(list, "controls") {
		if item.Kind != document.Mapping || len(item.Entries) == 0 {
			l.fail(item, "wrong_type", "write it like {iterations: 10}", "a control must be a mapping with at least one field")
			continue
		}
		_, control, ok := l.literal(item)
		if ok && seen[string(control)] {
			l.fail(item, "duplicate_value", "remove one", "the schedule has %.60s twice", control)
		}
		seen[string(control)] = true
		b.Controls = append(b.Controls, control)
		for _, entry := range item.Entries {
			l.checkName(entry.Key)
			field := b.fields[entry.Key.Text]
			b.fields[entry.Key.Text] = controlField{cmp.Or(field.at, entry.Key), field.points + 1}
		}
	}
}

func (l *loader) pointCount(s *section) (int64, bool) {
	return l.integer(s.require("count", "say how many points there are at most"), "count", 1, mostPoints)
}

func (l *loader) linear(s *section) (values []float64) {
	s.require("start", "give the first value")
	count, _ := l.pointCount(s)
	if steps := l.progression(s, max(count, 1)); steps != nil {
		for i := range count {
			values = append(values, steps.at(i))
		}
	}
	return values
}

// geometric gives start × ratio^i. Values that grow from an integer are
// rounded to integers and raised, if need be, above the one before.
func (l *loader) geometric(s *section) (values []float64) {
	before := l.errors
	start, ratio := l.positive(s, "start", "give the first value"), l.positive(s, "ratio", "give the factor between points, as in ratio: 2")
	count, _ := l.pointCount(s)
	if l.errors > before {
		return nil
	}
	whole := start == math.Trunc(start) && ratio > 1
	// Wide enough that 0.1 × 0.1 × 0.1 rounds to 0.001, and the same on every processor.
	const precision = 256
	exact, _, _ := big.ParseFloat(strconv.FormatFloat(start, 'g', -1, 64), 10, precision, big.ToNearestEven)
	factor, _, _ := big.ParseFloat(strconv.FormatFloat(ratio, 'g', -1, 64), 10, precision, big.ToNearestEven)
	for previous := 0.0; int64(len(values)) < count; exact.Mul(exact, factor) {
		number, _ := exact.Float64()
		if whole {
			number = max(math.Round(number), previous+1)
		}
		if canon.CheckNumber(number) != nil || number == 0 {
			l.fail(s.get("count"), "out_of_domain", "lower count to "+strconv.Itoa(len(values)), "point %d of the schedule is outside the value domain", len(values)+1)
			return nil
		} else if number == previous {
			l.fail(s.get("ratio"), "duplicate_value", "choose a ratio further from 1", "the schedule repeats the value %v", number)
			return nil
		}
		values, previous = append(values, number), number
	}
	return values
}

func (l *loader) positive(s *section, key, hint string) float64 {
	number, ok := l.number(s.require(key, hint), key)
	if ok && number <= 0 {
		l.fail(s.get(key), "invalid_value", "raise it", "the %s of a geometric schedule must be above zero", key)
	}
	return number
}

func (l *loader) checkSchedule(at *node) (checks CheckSchedule) {
	if at == nil {
		return CheckSchedule{Every: 1}
	}
	s := l.section(at, at, "the check-schedule", checkScheduleKeys)
	switch key := s.oneOf("every", "indices", "kind"); key {
	case "":
		s.lacks("its rule", "write {every: 10}, {indices: [1, 5]} or {kind: geometric, start: 1, ratio: 2, count: 10}")
	case "every":
		s.refuse("start ratio count", "beside every")
		checks.Every, _ = l.integer(s.get(key), key, 1, canon.MaxInteger)
	case "indices":
		s.refuse("start ratio count", "beside indices")
		checks.Indices = l.risingIndices(s.get(key))
	case "kind":
		l.choice(s.get(key), "kind", "geometric")
		values := l.geometric(s)
		if len(values) > 0 && (values[0] != math.Trunc(values[0]) || s.get("ratio").Number <= 1) {
			l.fail(at, "invalid_value", "give it a whole start and a ratio above 1", "a check-schedule must give whole, rising indices")
		}
		for _, index := range values {
			checks.Indices = append(checks.Indices, int64(index))
		}
	}
	return checks
}

func (l *loader) risingIndices(list *node) (indices []int64) {
	for _, item := range l.someItems(list, "indices") {
		index, ok := l.integer(item, "an index", 0, canon.MaxInteger)
		if last := len(indices) - 1; ok && last >= 0 && index <= indices[last] {
			l.fail(item, "invalid_value", "list each once, in order", "the indices must rise, but %d follows %d", index, indices[last])
		} else if ok {
			indices = append(indices, index)
		}
	}
	return indices
}
