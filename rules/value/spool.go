package value

import (
	"errors"
	"io"
)

// spoolBytes is what a spool holds in memory before it turns to scratch space.
const spoolBytes = 2 << 20

// A Spool is a growing run of bytes whose older part moves to a sink's scratch
// space. A failure to write is remembered, and returned by the next read.
type Spool struct {
	sink    Sink // nil keeps everything in memory
	scratch Scratch
	spilled int64
	tail    []byte
	err     error
}

// NewSpool returns an empty spool, which must be closed.
func NewSpool(sink Sink) *Spool { return &Spool{sink: sink} }

// Len returns the number of bytes written.
func (s *Spool) Len() int64 { return s.spilled + int64(len(s.tail)) }

// Append adds data to the end.
func (s *Spool) Append(data ...byte) {
	s.tail = append(s.tail, data...)
	if len(s.tail) < spoolBytes || s.sink == nil {
		return
	}
	if s.scratch == nil && s.err == nil {
		s.scratch, s.err = s.sink.Scratch()
	}
	if s.err == nil {
		_, s.err = s.scratch.WriteAt(s.tail, s.spilled)
	}
	s.spilled, s.tail = s.Len(), s.tail[:0]
}

// Write implements [io.Writer].
func (s *Spool) Write(data []byte) (int, error) {
	s.Append(data...)
	return len(data), s.err
}

// ReadAt implements [io.ReaderAt].
func (s *Spool) ReadAt(data []byte, offset int64) (n int, err error) {
	if s.err != nil {
		return 0, s.err
	}
	if offset < s.spilled {
		want := min(int64(len(data)), s.spilled-offset)
		if n, err = s.scratch.ReadAt(data[:want], offset); int64(n) < want {
			return n, err
		}
	}
	start := min(max(offset-s.spilled, 0), int64(len(s.tail)))
	if n += copy(data[n:], s.tail[start:]); n < len(data) {
		return n, io.EOF
	}
	return n, nil
}

// Section returns a reader of the bytes from start up to end.
func (s *Spool) Section(start, end int64) *io.SectionReader {
	return io.NewSectionReader(s, start, end-start)
}

// truncate forgets the bytes from length on.
func (s *Spool) truncate(length int64) {
	s.spilled = min(s.spilled, length)
	s.tail = s.tail[:length-s.spilled]
}

// appendFrom adds a part of another spool.
func (s *Spool) appendFrom(other *Spool, start, end int64) {
	if start >= other.spilled {
		s.Append(other.tail[start-other.spilled : end-other.spilled]...)
	} else if _, err := io.CopyN(s, other.Section(start, end), end-start); err != nil {
		s.err = err
	}
}

// Close releases the scratch space, and returns any failure to write.
func (s *Spool) Close() error {
	if s.scratch == nil {
		return s.err
	}
	return errors.Join(s.err, s.scratch.Close())
}
