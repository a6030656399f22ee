// Package export writes the rows of the evidence as JSON Lines, CSV or Parquet,
// in constant memory.
package export

import (
	"context"
	"errors"
	"io"

	"metewand/exec/evidence"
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

// Write exports the rows of store.
func Write(ctx context.Context, store *evidence.Store, out io.Writer, options Options) (Counts, error) {
	return Counts{}, errors.New("not written yet")
}
