package evidence

import (
	"metewand/graph"
	"metewand/rules/record"
)

// A rowMaker makes rows, and remembers the software of the recipes and footprints that it has seen.
type rowMaker struct {
	interpreters map[graph.Key]string
	packages     map[graph.Digest]map[string]string
}

func (m *rowMaker) entry(db *database, candidate listedCandidate, attempt *listedAttempt, actions map[graph.ID]*record.Action) (*Entry, error) {
	source := record.RowSource{
		Experiment: &candidate.of.Experiment, Candidate: &candidate.Candidate, Attempt: &attempt.Attempt,
		Measurement: actions[attempt.Measurement], Evaluation: actions[attempt.Evaluation],
		Current: attempt.rank > 0, Imported: attempt.imported && attempt.rank == 0,
	}
	var err error
	if measurement := source.Measurement; measurement != nil {
		if source.Interpreter, err = m.interpreter(db, measurement.Recipe); err != nil {
			return nil, err
		}
		if source.Packages, err = m.versions(db, measurement.Footprint); err != nil {
			return nil, err
		}
	}
	row, err := source.Row()
	return &Entry{Row: row, Measurement: source.Measurement}, err
}

func (m *rowMaker) interpreter(db *database, key graph.Key) (string, error) {
	name, known := m.interpreters[key]
	if known {
		return name, nil
	}
	recipe, err := db.recipe(short(key))
	for _, part := range recipe.Parts {
		if part.Name == "interpreter" {
			name = part.Value
		}
	}
	remember(&m.interpreters, key, name)
	return name, unlessRecordDamage(err)
}

func (m *rowMaker) versions(db *database, digest graph.Digest) (map[string]string, error) {
	if versions, known := m.packages[digest]; known {
		return versions, nil
	}
	footprint, err := db.footprint(short(digest))
	versions := map[string]string{}
	for _, use := range footprint {
		if use.Kind == "package" && use.Version != "" {
			versions[use.Name] = use.Version
		}
	}
	remember(&m.packages, digest, versions)
	return versions, unlessRecordDamage(err)
}
