// Package decode turns the files that people have into values
// (docs/datasets.md), in bounded memory. Where a file could be read in two ways
// it stops and names the key to set: a silent misread is the worst outcome.
package decode

import (
	"errors"
	"io"
	"strconv"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"metewand/rules/value"
)

// Version belongs in the key of a decoded dataset. It rises when some file comes
// to be read differently.
const Version = 1

// A Source is a file to decode.
type Source struct {
	// Name is the file's base name. Only Raw uses it, as the name that workers find.
	Name string
	// Open returns the bytes from their start. It is called once for each pass,
	// and must give the same bytes each time.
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

// Decode writes the value of source into sink, and returns notes on what it
// inferred, such as `delimiter: ";"`. After an error, discard what sink received.
func Decode(source Source, options Options, sink value.Sink) (notes []string, err error) {
	return nil, errors.ErrUnsupported
}

func encodingNamed(name string) encoding.Encoding {
	found, _ := htmlindex.Get(name)
	return found
}
