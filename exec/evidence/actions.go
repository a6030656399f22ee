package evidence

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"metewand/graph"
	"metewand/rules/record"
)

// pageSize is the number of records that a stream holds at once.
const pageSize = 256

const actionColumns = "SELECT age, high, low, recipe, actions.key, common, damaged, body FROM "

// An actionRow is a stored action. Where it cannot be read, fault says why.
type actionRow struct {
	*record.Action
	age, high, low, recipe, key, common int64
	setAside                            bool
	fault                               error
}

func (row *actionRow) intact() bool { return row.fault == nil && !row.setAside }

// scanActions visits the rows that the rest of a query, from after FROM, selects.
func (db *database) scanActions(from string, args []any, visit func(*actionRow) error) error {
	var row actionRow
	var own []byte
	columns := list(&row.age, &row.high, &row.low, &row.recipe, &row.key, &row.common, &row.setAside, &own)
	return db.scan(actionColumns+from, args, columns, func() error {
		common, err := db.sharedBody(row.common)
		if unlessRecordDamage(err) != nil {
			return err
		}
		if row.Action, row.fault = nil, err; err == nil {
			row.Action, row.fault = record.DecodeAction(slices.Concat(common, own))
		}
		return visit(&row)
	})
}

func (w *writer) putActions(actions []*record.Action) error {
	const width = 7
	values := make([]any, 0, width*len(actions))
	var room []byte
	for _, action := range actions {
		if missing := w.artifacts.Missing(action.Artifacts()...); len(missing) > 0 {
			return fmt.Errorf("%s cites the file %s, which was not published", action.ID, missing[0].Path)
		}
		room = record.AppendAction(room[:0], action)
		common, own := record.SplitAction(room)
		shared, err := w.share(common)
		if err != nil {
			return err
		}
		high, low := halves(action.ID)
		values = append(values, high, low, short(action.Recipe), short(action.Key), shared, int64(0), slices.Clone(own))
		w.actions[action.ID] = action
	}
	before := w.changes
	err := w.insert("INSERT OR IGNORE INTO actions (high, low, recipe, key, common, damaged, body)", width, values)
	if err != nil || w.changes-before == int64(len(actions)) {
		return err
	}
	for row := range slices.Chunk(values, width) {
		err := w.exec(`UPDATE actions SET recipe = ?3, key = ?4, common = ?5, damaged = ?6, body = ?7 WHERE high = ?1 AND low = ?2
			AND (damaged OR NOT ?8 AND (recipe, key, common, body) IS NOT (?3, ?4, ?5, ?7))`, append(row, w.keepFirst)...)
		if err != nil {
			return err
		}
	}
	return nil
}

// Actions returns the intact actions of a recipe that have any of the keys, oldest first.
func (s *Store) Actions(recipe graph.Key, keys []graph.Key) (map[graph.Key][]*record.Action, error) {
	shorts := make([]int64, len(keys))
	for i, key := range keys {
		shorts[i] = short(key)
	}
	return view(s, func(db *database) (map[graph.Key][]*record.Action, error) {
		found := map[graph.Key][]*record.Action{}
		const from = "actions WHERE recipe = ? AND key IN (SELECT value FROM json_each(?)) ORDER BY key, age"
		return found, db.scanActions(from, list(short(recipe), numbers(shorts)), func(row *actionRow) error {
			if row.intact() && row.Recipe == recipe {
				found[row.Key] = append(found[row.Key], row.Action)
			}
			return nil
		})
	})
}

// ActionsByID returns those of the actions that are stored and intact.
func (s *Store) ActionsByID(ids []graph.ID) (map[graph.ID]*record.Action, error) {
	return view(s, func(db *database) (map[graph.ID]*record.Action, error) {
		found := make(map[graph.ID]*record.Action, len(ids))
		return found, db.loadActions(found, ids)
	})
}

// loadActions adds to found the intact actions that it lacks.
func (db *database) loadActions(found map[graph.ID]*record.Action, ids []graph.ID) error {
	var shorts []int64
	for _, id := range ids {
		if !id.IsZero() && found[id] == nil {
			shorts = append(shorts, short(id.Digest))
		}
	}
	if len(shorts) == 0 {
		return nil
	}
	return db.scanActions("actions WHERE high IN (SELECT value FROM json_each(?))", list(numbers(shorts)), func(row *actionRow) error {
		if row.intact() {
			found[row.ID] = row.Action
		}
		return nil
	})
}

// RecipeActions streams the intact actions of a recipe. The loop may use the store.
func (s *Store) RecipeActions(recipe graph.Key) iter.Seq2[*record.Action, error] {
	const from = "actions WHERE recipe = ? AND (key, age) > (?, ?) ORDER BY key, age LIMIT ?"
	return func(yield func(*record.Action, error) bool) {
		key, age := int64(math.MinInt64), int64(0)
		stream(s, yield, func(db *database) (page []*record.Action, more bool, err error) {
			err = db.scanActions(from, list(short(recipe), key, age, pageSize), func(row *actionRow) error {
				key, age, more = row.key, row.age, true
				if row.intact() && row.Recipe == recipe {
					page = append(page, row.Action)
				}
				return nil
			})
			return page, more, err
		})
	}
}

// stream yields page after page. It holds the store only while it reads one.
func stream[T any](s *Store, yield func(T, error) bool, next func(*database) (page []T, more bool, err error)) {
	for more := true; more; {
		page, err := view(s, func(db *database) (page []T, err error) {
			page, more, err = next(db)
			return page, err
		})
		if err != nil {
			var none T
			yield(none, err)
			return
		}
		for _, item := range page {
			if !yield(item, nil) {
				return
			}
		}
	}
}

// HasRecipe reports whether any action of the recipe is stored.
func (s *Store) HasRecipe(recipe graph.Key) (bool, error) {
	return view(s, func(db *database) (bool, error) {
		return db.first("SELECT 1 FROM actions WHERE recipe = ?", list(short(recipe)), new(int))
	})
}
