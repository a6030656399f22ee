// Package export writes the rows of the evidence as JSON Lines, CSV or Parquet,
// in constant memory.
package export

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"metewand/exec/evidence"
	"metewand/rules/diag"
	"metewand/rules/record"
)

// Format names a way to write rows.
type Format string

// The formats.
const (
	JSONL   Format = "jsonl"
	CSV     Format = "csv"
	Parquet Format = "parquet"
)

// ErrIncomplete is wrapped where complete evidence was required and a slot is pending or failed. Nothing was written.
var ErrIncomplete = errors.New("the evidence is not complete")

// Options says what to write and where.
type Options struct {
	Query evidence.Query
	// Format, if empty, follows the destination's extension, and is else JSON Lines.
	Format Format
	// Destination is the file to replace, atomically. If it is empty, rows go to the writer.
	Destination string
	// Results is a folder that gets each result, in a folder named by its measurement.
	Results         string
	RequireComplete bool
}

// Counts says what was written.
type Counts struct {
	Rows    int `json:"rows"`
	Results int `json:"results"`
}

// A sink takes rows in one format.
type sink interface {
	write(row *record.Row) error
	close() error
}

// Write exports the rows of a store. Tables read it twice, first to learn their
// columns, so it should come from [evidence.Read], which holds still.
func Write(ctx context.Context, store *evidence.Store, out io.Writer, options Options) (Counts, error) {
	if options.RequireComplete {
		if err := requireComplete(store, options.Query); err != nil {
			return Counts{}, err
		}
	}
	if options.Results != "" {
		if _, err := store.Destination(options.Results); err != nil {
			return Counts{}, err
		}
	}
	e := &exporter{ctx: ctx, store: store, Options: options}
	if options.Destination != "" {
		err := store.Deliver(options.Destination, e.writeTo)
		return e.counts, err
	}
	buffer := bufio.NewWriterSize(out, 64<<10)
	err := e.writeTo(buffer)
	if err == nil {
		err = buffer.Flush()
	}
	return e.counts, err
}

type exporter struct {
	Options
	ctx    context.Context
	store  *evidence.Store
	counts Counts
}

func (e *exporter) each(visit func(*evidence.Entry) error) error {
	for entry, err := range e.store.Rows(e.Query) {
		if err == nil {
			err = e.ctx.Err()
		}
		if err == nil {
			err = visit(entry)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *exporter) writeTo(out io.Writer) error {
	rows, err := e.open(out)
	if err != nil {
		return err
	}
	results := resultWriter{dir: e.Results, artifacts: e.store.Artifacts()}
	err = e.each(func(entry *evidence.Entry) error {
		e.counts.Rows++
		if e.Results != "" {
			if err := results.write(entry.Measurement); err != nil {
				return err
			}
		}
		return rows.write(&entry.Row)
	})
	if e.counts.Results = results.count; err != nil {
		return err
	}
	return rows.close()
}

func (e *exporter) format() Format {
	if e.Format != "" {
		return e.Format
	}
	if format := Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(e.Destination), "."))); format == CSV || format == Parquet {
		return format
	}
	return JSONL
}

func (e *exporter) open(out io.Writer) (sink, error) {
	format := e.format()
	if format == JSONL {
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		return jsonSink{encoder}, nil
	}
	if format != CSV && format != Parquet {
		return nil, diag.Errorf("bad_format", "%q is not a format; choose jsonl, csv or parquet", format)
	}
	table := newTable()
	if err := e.each(func(entry *evidence.Entry) error { return table.learn(&entry.Row) }); err != nil {
		return nil, err
	}
	table.arrange()
	if format == CSV {
		return newCSV(out, table)
	}
	return newParquet(out, table), nil
}

type jsonSink struct{ *json.Encoder }

func (s jsonSink) write(row *record.Row) error { return s.Encode(row) }

func (jsonSink) close() error { return nil }

func requireComplete(store *evidence.Store, query evidence.Query) error {
	status, err := store.Status(query.Experiments...)
	if err != nil {
		return err
	}
	switch slots := status.Slots; {
	case slots.Total == 0:
		return fmt.Errorf("%w: it has no slots; run `metewand build`", ErrIncomplete)
	case slots.Pending+slots.Failed > 0:
		return fmt.Errorf("%w: of %d slots, %d pending and %d failed", ErrIncomplete, slots.Total, slots.Pending, slots.Failed)
	}
	return nil
}
