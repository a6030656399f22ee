package protocol

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"
)

// MaxFrame is the size of the longest frame, without its newline.
const MaxFrame = 1 << 20

// ErrBadFrame is wrapped by every error about the bytes of a frame.
var ErrBadFrame = errors.New("bad frame")

var errTooLong = fmt.Errorf("%w: it is longer than the limit of 1 MiB (%d bytes); larger values travel as files", ErrBadFrame, MaxFrame)

// readSize keeps the buffer small for the usual frames of a few hundred bytes.
const readSize = 4 << 10

// readyLine comes with every measurement, and is spared the general decoder.
const readyLine = `{"type":"ready"}`

// A Reader reads frames. An error of the underlying reader, such as a timeout,
// loses nothing: the next Read carries on.
type Reader struct {
	source  io.Reader
	buffer  []byte
	start   int // of the next frame in buffer
	scanned int // bytes after start that hold no newline
}

// NewReader returns a Reader of the frames in source.
func NewReader(source io.Reader) *Reader { return &Reader{source: source} }

// Read decodes the next frame into a *[Request] or a *[Reply]. It returns
// [io.EOF] after the last frame, and [io.ErrUnexpectedEOF] within one.
func (r *Reader) Read(frame any) error {
	line, err := r.line()
	if err != nil {
		return err
	}
	if reply, isReply := frame.(*Reply); isReply && string(line) == readyLine {
		reply.Type = Ready
		return nil
	}
	if !utf8.Valid(line) {
		return fmt.Errorf("%w: it is not UTF-8: %.80q", ErrBadFrame, line)
	}
	if !bytes.HasPrefix(bytes.TrimLeft(line, " \t"), []byte("{")) {
		return fmt.Errorf("%w: it is not a JSON object: %.80q", ErrBadFrame, line)
	}
	if err := json.Unmarshal(line, frame); err != nil {
		return fmt.Errorf("%w: %w: %.80q", ErrBadFrame, err, line)
	}
	return nil
}

// Buffered returns the number of bytes that were read but not yet decoded.
func (r *Reader) Buffered() int { return len(r.buffer) - r.start }

func (r *Reader) line() ([]byte, error) {
	for {
		unread := r.buffer[r.start:]
		if at := bytes.IndexByte(unread[r.scanned:], '\n'); at >= 0 {
			end := r.scanned + at
			if end > MaxFrame {
				return nil, errTooLong
			}
			r.start, r.scanned = r.start+end+1, 0
			return unread[:end], nil
		}
		if r.scanned = len(unread); r.scanned > MaxFrame {
			return nil, errTooLong
		}
		if err := r.fill(); err != nil {
			return nil, err
		}
	}
}

func (r *Reader) fill() error {
	if r.start > 0 {
		r.buffer, r.start = r.buffer[:copy(r.buffer, r.buffer[r.start:])], 0
	}
	r.buffer = slices.Grow(r.buffer, readSize)
	n, err := r.source.Read(r.buffer[len(r.buffer):cap(r.buffer)])
	r.buffer = r.buffer[:len(r.buffer)+n]
	switch {
	case n > 0:
		return nil
	case errors.Is(err, io.EOF) && len(r.buffer) > 0:
		return io.ErrUnexpectedEOF
	}
	return err
}

// Append adds frame, a *[Request] or a *[Reply], and its newline to buffer.
func Append(buffer []byte, frame any) ([]byte, error) {
	extended := bytes.NewBuffer(buffer)
	encoder := json.NewEncoder(extended)
	encoder.SetEscapeHTML(false) // a value's bytes must arrive as they are
	if err := encoder.Encode(frame); err != nil {
		return buffer, fmt.Errorf("%w: %w", ErrBadFrame, err)
	}
	if extended.Len()-len(buffer)-1 > MaxFrame {
		return buffer, errTooLong
	}
	return extended.Bytes(), nil
}

// Write sends frame, a *[Request] or a *[Reply], in one write.
func Write(w io.Writer, frame any) error {
	line, err := Append(nil, frame)
	if err != nil {
		return err
	}
	_, err = w.Write(line)
	return err
}
