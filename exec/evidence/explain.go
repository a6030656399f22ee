package evidence

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"metewand/graph"
	"metewand/rules/record"
)

const (
	// attemptsShown keeps the lineage of a candidate or a long trajectory readable.
	attemptsShown = 50
	// logShown is above what an attempt keeps, and bounds what an archive could claim.
	logShown = 2 << 20
)

// Explain returns the lineage of the slot, candidate, attempt, trajectory or action with this
// identity, or the only one that starts so. An unknown or ambiguous one is a diag.List.
func (s *Store) Explain(text string) (*record.Lineage, error) {
	return view(s, func(db *database) (*record.Lineage, error) {
		id, err := db.resolve(text)
		if err != nil {
			return nil, err
		}
		lineage := &record.Lineage{ID: id, Candidates: []record.Candidate{}, Attempts: []record.PastAttempt{}, Actions: []record.ExplainedAction{}}
		if err := db.addAttempts(lineage); err != nil {
			return nil, err
		}
		actions, err := db.actionsBehind(lineage)
		for i := 0; i < len(actions) && err == nil; i++ {
			var explained record.ExplainedAction
			explained, err = s.explainAction(db, actions[i])
			lineage.Actions = append(lineage.Actions, explained)
		}
		return lineage, err
	})
}

// namesOf lists the identities that lead to an attempt.
func namesOf(attempt *record.Attempt) []graph.ID {
	names := append(citations(attempt), attempt.ID, attempt.Slot, attempt.Candidate)
	if attempt.Point != nil {
		names = append(names, attempt.Point.Trajectory)
	}
	return names
}

func (db *database) addAttempts(lineage *record.Lineage) error {
	var rows []attemptRow
	total := 0
	keepLatest := func() {
		slices.SortFunc(rows, byAge)
		rows = slices.Delete(rows, 0, max(0, len(rows)-attemptsShown))
	}
	err := db.scanAttempts("", nil, func(row *attemptRow) error {
		if row.fault == nil && row.standing != setAsideAttempt && slices.Contains(namesOf(&row.Attempt), lineage.ID) {
			if rows, total = append(rows, *row), total+1; len(rows) == 2*attemptsShown {
				keepLatest()
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	keepLatest()
	lineage.MoreAttempts = total - len(rows)
	candidates := []graph.ID{lineage.ID}
	for _, row := range rows {
		page := []listedAttempt{{attemptRow: row}}
		if err := db.rankAttempts(page, []int64{page[0].key.candidate}, row.key.repetition+1); err != nil {
			return err
		}
		lineage.Attempts = append(lineage.Attempts, record.PastAttempt{Attempt: row.Attempt, Current: page[0].rank > 0})
		candidates = union(candidates, row.Candidate)
	}
	for _, id := range candidates {
		candidate, err := db.candidate(id)
		if err != nil {
			return err
		}
		if candidate != nil {
			lineage.Candidates = append(lineage.Candidates, candidate.Candidate)
		}
	}
	return nil
}

// actionsBehind returns the actions that a lineage cites, and those that made their inputs.
func (db *database) actionsBehind(lineage *record.Lineage) ([]*record.Action, error) {
	ids := []graph.ID{lineage.ID}
	for i := range lineage.Attempts {
		ids = append(ids, citations(&lineage.Attempts[i].Attempt)...)
	}
	found := map[graph.ID]*record.Action{}
	if err := db.loadActions(found, ids); err != nil {
		return nil, err
	}
	makers, err := db.makers()
	if err != nil {
		return nil, err
	}
	for i := range lineage.Attempts {
		attempt := &lineage.Attempts[i].Attempt
		for _, maker := range makers.behind(attempt, found[attempt.Measurement], found[attempt.Evaluation]) {
			found[maker.ID] = maker
		}
	}
	makers.addAncestors(found)
	return slices.SortedFunc(maps.Values(found), func(a, b *record.Action) int {
		kinds := record.Kinds()
		return cmp.Or(slices.Index(kinds, a.Kind)-slices.Index(kinds, b.Kind), a.StartedAt.Compare(b.StartedAt),
			strings.Compare(a.ID.String(), b.ID.String()))
	}), nil
}

func (s *Store) explainAction(db *database, action *record.Action) (record.ExplainedAction, error) {
	recipe, recipeErr := db.recipe(short(action.Recipe))
	loaded, loadedErr := db.footprint(short(action.Footprint))
	explained := record.ExplainedAction{
		Action: *action, Inputs: append([]graph.Part{}, recipe.Parts...), Loaded: append(record.Footprint{}, loaded...),
	}
	if action.Log != nil {
		explained.LogText = s.logText(*action.Log)
		action.Log.Data = nil
	}
	dropBytes(action.Output)
	if action.Measurement != nil {
		for _, point := range action.Measurement.Trace {
			dropBytes(point.Snapshot)
		}
	}
	return explained, cmp.Or(unlessRecordDamage(recipeErr), unlessRecordDamage(loadedErr))
}

func dropBytes(tree graph.Tree) {
	for i := range tree {
		tree[i].Data = nil
	}
}

// logText never fails, since the rest of a lineage is most wanted when something is amiss.
func (s *Store) logText(log graph.File) string {
	var text []byte
	file, err := s.artifacts.OpenFile(log)
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(file, logShown))
		err = cmp.Or(err, file.Close())
	}
	if err != nil {
		return fmt.Sprintf("[the log cannot be read: %v; run `metewand verify`]\n", err)
	}
	return strings.ToValidUTF8(string(text), "\uFFFD")
}
