package evidence

import (
	"context"
	"errors"
	"math"
	"strings"
)

// A table is copied column by column. Each letter of types is an integer, a
// flag, a text or bytes, and rows that break them are damaged.
type table struct{ name, columns, types, order string }

func copiedTables() []table {
	return []table{
		{"experiments", "id, name, active, body", "itfb", "id"},
		{"candidates", "id, digest, experiment, position, planned, elapsed, body", "ibiifib", "id"},
		{"slots", "candidate, origin, repetition, body", "iiib", "candidate, origin, repetition"},
		{"attempts", "candidate, repetition, id, age, standing, body", "iiiiib", "candidate, repetition, id"},
		{"actions", "age, high, low, recipe, key, common, damaged, body", "iiiiiifb", "age"},
		{"recipes", "id, body", "ib", "id"},
		{"footprints", "id, body", "ib", "id"},
		{"shared", "id, body", "ib", "id"},
	}
}

// What belonged to a lost row goes too, or it would pass for that of the next row with the same number.
const tidyCopy = `
DELETE FROM candidates WHERE experiment NOT IN (SELECT id FROM experiments);
DELETE FROM slots WHERE candidate NOT IN (SELECT id FROM candidates);
DELETE FROM attempts WHERE candidate NOT IN (SELECT id FROM candidates);
UPDATE lease SET attempts = (SELECT ifnull(max(age), 0) FROM attempts);
COMMIT`

// writeCopy makes at path a database, without leases or seals, and has fill copy each table into it.
func writeCopy(path string, fill func(to *database, t table) error) error {
	if err := createDatabase(path); err != nil {
		return err
	}
	to, err := connect(path, "mode=rw")
	if err != nil {
		return err
	}
	err = to.control("PRAGMA cache_size = -16384; BEGIN")
	for _, t := range copiedTables() {
		if err == nil {
			err = fill(to, t)
		}
	}
	if err == nil {
		err = to.control(tidyCopy)
	}
	return errors.Join(err, to.close())
}

func (t table) copy(ctx context.Context, to, from *database) error {
	_, err := t.copyRange(ctx, to, from, t.order, math.MinInt64, math.MaxInt64)
	return err
}

// copyRange copies the rows whose first column is within bounds, and returns the greatest that it reached.
func (t table) copyRange(ctx context.Context, to, from *database, order string, low, high int64) (reached int64, err error) {
	values, columns := make([]any, len(t.types)), make([]any, len(t.types))
	for i := range values {
		columns[i] = &values[i]
	}
	first, _, _ := strings.Cut(t.columns, ",")
	query := "SELECT " + t.columns + " FROM " + t.name + " WHERE " + first + " BETWEEN ? AND ? ORDER BY " + order
	head := "INSERT OR IGNORE INTO " + t.name + " (" + t.columns + ")"
	reached = low
	err = from.scan(query, list(low, high), columns, func() error {
		if err := ctx.Err(); err != nil || !t.fits(values) {
			return err
		}
		reached = max(reached, values[0].(int64))
		return to.insert(head, len(values), values)
	})
	return reached, err
}

func (t table) fits(values []any) bool {
	for i, value := range values {
		var ok bool
		switch t.types[i] {
		case 'i':
			_, ok = value.(int64)
		case 'f':
			ok = value == int64(0) || value == int64(1)
		case 't':
			_, ok = value.(string)
		default:
			_, ok = value.([]byte)
		}
		if !ok {
			return false
		}
	}
	return true
}
