package evidence

import (
	"maps"
	"slices"

	"metewand/graph"
	"metewand/rules/action"
	"metewand/rules/record"
)

// makers indexes by content the actions that made datasets, prepared values and programs.
// Keys bind the content of their inputs and not who made it, so content is the only link.
type makers struct {
	datasets, prepared, compiled map[graph.Digest][]*record.Action
}

func (db *database) makers() (makers, error) {
	m := makers{map[graph.Digest][]*record.Action{}, map[graph.Digest][]*record.Action{}, map[graph.Digest][]*record.Action{}}
	byKind := map[record.Kind]map[graph.Digest][]*record.Action{record.Materialize: m.datasets, record.Prepare: m.prepared, record.Compile: m.compiled}
	var recipes []int64
	err := db.scanBodies("recipes", func(id int64, body []byte) error {
		if kind, _, _ := recipeParts(body); byKind[record.Kind(kind)] != nil {
			recipes = append(recipes, id)
		}
		return nil
	})
	if err != nil {
		return m, err
	}
	const from = "actions WHERE recipe IN (SELECT value FROM json_each(?)) ORDER BY age"
	return m, db.scanActions(from, list(numbers(recipes)), func(row *actionRow) error {
		if row.intact() && row.Failure == nil && byKind[row.Kind] != nil {
			content := row.Output.Digest()
			byKind[row.Kind][content] = append(byKind[row.Kind][content], row.Action)
		}
		return nil
	})
}

// behind returns the actions that made the inputs of an attempt, as far as its
// measurement and evaluation, which may be nil, tell.
func (m makers) behind(attempt *record.Attempt, measurement, evaluation *record.Action) (found []*record.Action) {
	if measurement == nil || measurement.Measurement == nil {
		return nil
	}
	result := measurement.Output
	if point, trace := attempt.Point, measurement.Measurement.Trace; point != nil && point.Trace != nil && *point.Trace < len(trace) {
		result = trace[*point.Trace].Snapshot
	}
	dataset, origins := m.origins(measurement.Measurement.DatasetContent)
	found = appendLastBefore(found, origins, measurement)
	if evaluation == nil {
		return found
	}
	for prepared, actions := range m.prepared {
		inputs := action.EvaluateInputs(evaluation.Recipe, action.Data{Dataset: dataset, Prepared: prepared})
		if action.EvaluateKey(inputs, result) == evaluation.Key {
			return appendLastBefore(found, actions, measurement)
		}
	}
	return found
}

// addAncestors adds the actions whose outputs those in found ran on, and theirs in turn.
func (m makers) addAncestors(found map[graph.ID]*record.Action) {
	for pending := slices.Collect(maps.Values(found)); len(pending) > 0; pending = pending[1:] {
		user := pending[0]
		for _, content := range user.MadeFrom {
			_, origins := m.origins(content)
			alike := slices.Concat(origins, m.prepared[content], m.compiled[content])
			// A dataset may be the same as its parent.
			alike = slices.DeleteFunc(alike, func(maker *record.Action) bool { return maker.ID == user.ID })
			for _, maker := range appendLastBefore(nil, alike, user) {
				if found[maker.ID] == nil {
					found[maker.ID], pending = maker, append(pending, maker)
				}
			}
		}
	}
}

// origins looks past the admission of a dataset to a problem, which may have
// hidden fields, and returns the whole dataset with the actions that made it.
func (m makers) origins(seen graph.Digest) (whole graph.Digest, origins []*record.Action) {
	whole = seen
	for _, maker := range m.datasets[seen] {
		if source, admits := m.admitted(maker); admits {
			whole = source
		}
	}
	for _, maker := range m.datasets[whole] {
		if _, admits := m.admitted(maker); !admits {
			origins = append(origins, maker)
		}
	}
	return whole, origins
}

func (m makers) admitted(maker *record.Action) (graph.Digest, bool) {
	for content := range m.datasets {
		if action.AdmitKey(maker.Recipe, content) == maker.Key {
			return content, true
		}
	}
	return graph.Digest{}, false
}

// appendLastBefore chooses, among actions that gave the same bytes, the last that ran before their user.
func appendLastBefore(found, alike []*record.Action, user *record.Action) []*record.Action {
	if len(alike) == 0 {
		return found
	}
	chosen := alike[0]
	for _, maker := range alike {
		if maker.StartedAt.Before(user.StartedAt) {
			chosen = maker
		}
	}
	return append(found, chosen)
}
