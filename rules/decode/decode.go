// Package decode turns the files that people have into values
// (docs/datasets.md), in bounded memory. Where a file could be read in two ways
// it stops and names the key to set: a silent misread is the worst outcome.
package decode

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"metewand/rules/value"
)

// Version belongs in the key of a decoded dataset. It rises when some file comes
// to be read differently.
const Version = 2

// A Source is a file to decode.
type Source struct {
	// Name is the file's base name. Only Raw uses it, as the name that workers find.
	Name string
	// Open returns the bytes. It is called once.
	Open func() (io.ReadCloser, error)
}

// An Error is a fault in the file or the options. Any other error from [Decode]
// came from the source or the sink, and trying again may cure it.
type Error struct {
	Line    int // from 1; 0 when the fault is in no one line
	Message string
	Hint    string // the likely fix
}

func (e *Error) Error() string {
	text := e.Message
	if e.Line > 0 {
		text = "line " + strconv.Itoa(e.Line) + ": " + text
	}
	if e.Hint != "" {
		text += "; " + e.Hint
	}
	return text
}

func fault(line int, hint, format string, args ...any) *Error {
	return &Error{Line: line, Message: fmt.Sprintf(format, args...), Hint: hint}
}

// Decode writes the value of source into sink, and returns notes on what it
// inferred, such as `delimiter: ";"`. After an error, discard what sink received.
func Decode(source Source, options Options, sink value.Sink) (notes []string, err error) {
	if problems := options.Problems(); len(problems) > 0 {
		return nil, &Error{Message: problems[0].Message}
	}
	file, err := source.Open()
	if err != nil {
		return nil, err
	}
	d := decoder{Options: options, sink: sink}
	err = d.decode(source.Name, file)
	if malformed, ok := errors.AsType[*value.Error](err); ok {
		err = &Error{Message: malformed.Error()}
	}
	for _, spool := range d.spools {
		err = joinIfAny(err, spool.Close())
	}
	return d.notes, joinIfAny(err, file.Close())
}

func joinIfAny(err, cleanup error) error {
	if cleanup == nil || errors.Is(err, cleanup) {
		return err
	}
	return errors.Join(err, cleanup)
}

// A decoder is the state of one call of [Decode].
type decoder struct {
	Options
	sink   value.Sink
	notes  []string
	spools []*value.Spool
}

func (d *decoder) note(format string, args ...any) {
	d.notes = append(d.notes, fmt.Sprintf(format, args...))
}

// spool returns working space that lasts until the call ends.
func (d *decoder) spool() *value.Spool {
	d.spools = append(d.spools, value.NewSpool(d.sink))
	return d.spools[len(d.spools)-1]
}

func (d *decoder) decode(name string, file io.Reader) error {
	if d.Format == Raw {
		return d.raw(name, file)
	}
	content, err := decompress(file)
	if err != nil {
		return err
	}
	if d.Format == NPY {
		return value.Write(d.sink, func(w *value.Writer) error { return writeNPY(w, content) })
	}
	// The other formats take several passes, over one copy that cannot change between them.
	whole := d.spool()
	if _, err := io.Copy(whole, content); err != nil {
		return err
	}
	if whole.Len() == 0 {
		return &Error{Message: "the file is empty"}
	}
	if d.Format == NPZ {
		return d.npz(whole)
	}
	text, err := d.text(whole)
	if err != nil {
		return err
	}
	switch d.Format {
	case JSON:
		return value.Canonicalize(d.sink, text(), nil)
	case LibSVM:
		return d.libsvm(text())
	}
	return d.table(text)
}

// raw copies the file as it is, beside an empty value.
func (d *decoder) raw(name string, file io.Reader) error {
	if !fs.ValidPath(name) || name == "." || strings.ContainsAny(name, "/\x00") {
		name = "data"
		d.note("the file is named %q", name)
	}
	if name != value.DataFile {
		if err := value.Write(d.sink, func(w *value.Writer) error { w.Printf("{}"); return nil }); err != nil {
			return err
		}
	}
	return value.WriteFile(d.sink, name, copyOf(file))
}

func copyOf(r io.Reader) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, r)
		return err
	}
}

func all(spool *value.Spool) io.Reader { return spool.Section(0, spool.Len()) }
