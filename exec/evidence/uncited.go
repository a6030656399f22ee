package evidence

import (
	"maps"
	"slices"
)

// references holds the rows that are cited in each table of bodies.
type references struct{ recipes, footprints, shared map[int64]bool }

func (w *writer) dropHistory(found *garbage) error {
	for _, key := range found.attempts {
		if err := w.exec("DELETE FROM attempts WHERE (candidate, repetition, id) = (?, ?, ?)", key.args()...); err != nil {
			return err
		}
	}
	if err := w.exec("DELETE FROM actions WHERE high IN (SELECT value FROM json_each(?))", numbers(found.actions)); err != nil {
		return err
	}
	return w.dropUncited()
}

// dropUncited removes the descriptions that no record needs any more.
func (w *writer) dropUncited() error {
	for _, query := range []string{
		"DELETE FROM candidates WHERE NOT planned AND id NOT IN (SELECT candidate FROM attempts UNION SELECT candidate FROM slots)",
		"DELETE FROM experiments WHERE NOT active AND id NOT IN (SELECT experiment FROM candidates)",
	} {
		if err := w.exec(query); err != nil {
			return err
		}
	}
	cited := references{map[int64]bool{}, map[int64]bool{}, map[int64]bool{}}
	for _, mark := range []func(*database) error{cited.markActions, cited.markPlans, cited.markRecipes} {
		if err := mark(w.database); err != nil {
			return err
		}
	}
	w.shared = sharedCache{}
	for table, ids := range map[string]map[int64]bool{"recipes": cited.recipes, "footprints": cited.footprints, "shared": cited.shared} {
		kept := numbers(slices.Collect(maps.Keys(ids)))
		if err := w.exec("DELETE FROM "+table+" WHERE id NOT IN (SELECT value FROM json_each(?))", kept); err != nil {
			return err
		}
	}
	return nil
}

func (r references) markActions(db *database) error {
	return db.scanActions("actions", nil, func(row *actionRow) error {
		if row.fault != nil {
			return damaged("the action "+unnamed(row.high), row.fault)
		}
		r.shared[row.common], r.recipes[row.recipe], r.footprints[short(row.Footprint)] = true, true, true
		return nil
	})
}

func (r references) markPlans(db *database) error {
	err := db.scanCandidates("", nil, func(row *candidateRow) error {
		r.recipes[short(row.Basis)] = true
		return nil
	})
	if err != nil {
		return err
	}
	return db.scanSlots("", nil, func(slot *slotRow) error {
		r.shared[slot.grounds.id] = true
		for _, footprint := range slot.grounds.footprints {
			r.footprints[short(footprint)] = true
		}
		return slot.fault
	})
}

func (r references) markRecipes(db *database) error {
	return db.scanBodies("recipes", func(id int64, body []byte) error {
		if _, parts, _ := recipeParts(body); r.recipes[id] { // a damaged one has no parts
			for _, part := range parts {
				r.shared[part] = true
			}
		}
		return nil
	})
}
