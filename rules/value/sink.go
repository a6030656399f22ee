package value

import "io"

// A Sink receives the files of a value. Package exec/folder has one on disk.
type Sink interface {
	// Create starts a file of the value.
	Create(name string) (io.WriteCloser, error)
	// Scratch returns working space, which is no part of the value.
	Scratch() (Scratch, error)
}

// A Scratch is a temporary file that disappears when it is closed.
type Scratch interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
}
