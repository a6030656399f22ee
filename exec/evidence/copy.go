package evidence

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"metewand/cache/disk"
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
	err = to.control("BEGIN")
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

func (t table) copy(ctx context.Context, to, from *database, order string) error {
	values, columns := make([]any, len(t.types)), make([]any, len(t.types))
	for i := range values {
		columns[i] = &values[i]
	}
	head := "INSERT OR IGNORE INTO " + t.name + " (" + t.columns + ")"
	return from.scan("SELECT "+t.columns+" FROM "+t.name+" ORDER BY "+order, nil, columns, func() error {
		if err := ctx.Err(); err != nil || !t.fits(values) {
			return err
		}
		return to.insert(head, len(values), values)
	})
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

// rescue reads a table from both ends, each as far as the damage.
func (t table) rescue(ctx context.Context, to, from *database) error {
	if _, err := from.first("SELECT "+t.columns+" FROM "+t.name+" LIMIT 0", nil); err != nil {
		return nil // the description of the table is lost
	}
	err := t.copy(ctx, to, from, t.order)
	if isDamage(err) {
		err = t.copy(ctx, to, from, strings.ReplaceAll(t.order, ",", " DESC,")+" DESC")
	}
	if isDamage(err) {
		return nil
	}
	return err
}

// salvage replaces a damaged database by one with all the rows that can still be read.
func salvage(ctx context.Context, dir string) (err error) {
	s, err := newStore(dir)
	if err != nil {
		return err
	}
	folder, err := lockFolder(s.dir, unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return errors.New("a build has the evidence open; verify again when it has ended")
	} else if err != nil {
		return err
	}
	draft := disk.TempName(s.dir)
	defer func() { err = errors.Join(err, disk.RemoveAll(draft), folder.Close()) }()

	if err := s.openReader(); err != nil && !isDamage(err) {
		return errors.Join(err, s.close())
	}
	err = writeCopy(draft, func(to *database, t table) error {
		if s.db == nil {
			return nil
		}
		// This lets SQLite read a file that is shorter than its header says.
		_ = s.db.control("PRAGMA writable_schema = ON")
		return t.rescue(ctx, to, s.db)
	})
	if err := errors.Join(err, s.close()); err != nil {
		return describe(dir, err)
	}
	path := filepath.Join(s.dir, databaseFile)
	if err := setAside(s.dir, path, path+logSuffix, path+indexSuffix); err != nil {
		return describe(dir, err)
	}
	return describe(dir, disk.Rename(draft, path))
}
