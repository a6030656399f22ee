package value

import (
	"errors"
	"io"
	"io/fs"
	"iter"
)

// Parse validates the text of a value and returns all of it. The headers of the
// .npy files that it cites are checked in files, which may be nil if there are none.
func Parse(data []byte, files fs.FS) (Value, error) { return Value{}, errors.ErrUnsupported }

// Read is [Parse] for the data.json in files, as a stream. Past some 50,000
// nodes it abridges: a list then keeps only its least and greatest numbers and
// the elements that differ in structure from those before, and sets Omitted.
func Read(files fs.FS) (Value, error) { return Value{}, errors.ErrUnsupported }

// Elements yields the elements of an Array or the labels of a Factor, last index
// fastest for C order and first for Fortran order, as a stream.
func (v Value) Elements(files fs.FS) iter.Seq2[Value, error] {
	return func(yield func(Value, error) bool) { yield(Value{}, errors.ErrUnsupported) }
}

// Plain turns the text of a value into plain JSON for export: non-finite numbers
// become "NaN", "Infinity" and "-Infinity", and arrays become nested lists.
func Plain(data []byte, files fs.FS) ([]byte, error) { return nil, errors.ErrUnsupported }

// Canonical validates JSON text that cites no files, and returns its canonical form.
func Canonical(data []byte) ([]byte, error) { return nil, errors.ErrUnsupported }

// Canonicalize is [Canonical] for text of any size, which may cite arrays in
// files. It writes data.json into sink, and nothing if the text is at fault.
func Canonicalize(sink Sink, text io.Reader, files fs.FS) error { return errors.ErrUnsupported }

// Drop copies the text of a value to w without the given top-level fields, and
// returns the files that only they cite. A value that is no mapping is copied whole.
func Drop(w io.Writer, text io.Reader, fields []string) (orphans []string, err error) {
	return nil, errors.ErrUnsupported
}
