package evidence

import (
	"context"
	"database/sql"
	"encoding/binary"
	"encoding/json"
	"errors"
	"net/url"
	"strings"

	"modernc.org/sqlite"

	"metewand/graph"
)

// A database is one SQLite connection with its prepared statements. It is not
// safe for concurrent use, and a statement cannot be run inside its own scan.
type database struct {
	pool       *sql.DB
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	changes    int64 // rows written so far
	shared     sharedCache
}

// errStop ends a scan early.
var errStop = errors.New("stop")

func connect(path, options string) (*database, error) {
	address := url.URL{Scheme: "file", Path: path, RawQuery: options + "&_pragma=busy_timeout(" + patientTimeout + ")"}
	pool, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	conn, err := pool.Conn(context.Background())
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return &database{pool: pool, conn: conn, statements: map[string]*sql.Stmt{}}, nil
}

// keepLog leaves the write-ahead log and its index in place on closing. Readers
// can then take part in SQLite's locking without creating a file.
func (db *database) keepLog() error {
	return db.conn.Raw(func(conn any) error {
		_, err := conn.(sqlite.FileControl).FileControlPersistWAL("main", 1)
		return err
	})
}

func (db *database) close() (err error) {
	for _, statement := range db.statements {
		err = errors.Join(err, statement.Close())
	}
	return errors.Join(err, db.conn.Close(), db.pool.Close())
}

func (db *database) prepare(query string) (*sql.Stmt, error) {
	if statement, ok := db.statements[query]; ok {
		return statement, nil
	}
	statement, err := db.conn.PrepareContext(context.Background(), query)
	if err == nil {
		db.statements[query] = statement
	}
	return statement, err
}

// control runs statements that change no rows, such as BEGIN or a PRAGMA.
func (db *database) control(script string, args ...any) error {
	_, err := db.conn.ExecContext(context.Background(), script, args...)
	return err
}

// exec runs one INSERT, UPDATE or DELETE.
func (db *database) exec(query string, args ...any) error {
	statement, err := db.prepare(query)
	if err != nil {
		return err
	}
	result, err := statement.Exec(args...)
	if err != nil {
		return err
	}
	changed, err := result.RowsAffected()
	db.changes += changed
	return err
}

// scan reads each row of a query into columns and then calls visit.
func (db *database) scan(query string, args, columns []any, visit func() error) error {
	statement, err := db.prepare(query)
	if err != nil {
		return err
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		if err = rows.Scan(columns...); err != nil {
			err = damaged("a row", err)
		} else {
			err = visit()
		}
	}
	if errors.Is(err, errStop) {
		err = nil
	}
	return errors.Join(err, rows.Err(), rows.Close())
}

// first reads the first row of a query into columns, if there is one.
func (db *database) first(query string, args []any, columns ...any) (found bool, err error) {
	err = db.scan(query, args, columns, func() error {
		found = true
		return errStop
	})
	return found, err
}

// insert adds rows of the given width. Many rows to a statement cost half as
// much each, and a few fixed sizes keep the statements prepared.
func (db *database) insert(head string, width int, values []any) error {
	row := "(" + strings.Repeat("?,", width-1) + "?)"
	for _, rows := range [...]int{32, 1} {
		if len(values) < rows*width {
			continue
		}
		query := head + " VALUES " + strings.Repeat(row+",", rows-1) + row
		for ; len(values) >= rows*width; values = values[rows*width:] {
			if err := db.exec(query, values[:rows*width]...); err != nil {
				return err
			}
		}
	}
	return nil
}

func list(values ...any) []any { return values }

// numbers binds a list of any length to one parameter, for json_each.
func numbers(values []int64) string {
	if values == nil {
		return "[]" // json_each gives one row for null, and NOT IN a null is never true
	}
	text, _ := json.Marshal(values) // integers always marshal
	return string(text)
}

// short is the start of a digest as an integer, which makes a small and quick
// index. Whoever finds a record by it compares the whole digest.
func short[D ~[32]byte](digest D) int64 { return int64(binary.BigEndian.Uint64(digest[:])) }

// halves gives enough of an identity to be unique.
func halves(id graph.ID) (high, low int64) {
	return short(id.Digest), int64(binary.BigEndian.Uint64(id.Digest[8:]))
}
