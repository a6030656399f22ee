package manifest

import (
	"bytes"
	"errors"
	"io"

	"metewand/rules/decode"
	"metewand/rules/manifest/document"
	"metewand/rules/value"
)

var errNotSmall = errors.New("it is too large for a reference case: an array may have 16 KiB, and the whole 8 MiB")

// decodeSmall returns the text of a file's value, which must need no files of its own.
func decodeSmall(content []byte, format decode.Format) ([]byte, error) {
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
	var sink memorySink
	_, err := decode.Decode(decode.Source{Open: open}, decode.Options{Format: format}, &sink)
	return sink.text.data, err
}

// A memorySink takes data.json and refuses any other file.
type memorySink struct{ text memoryFile }

func (s *memorySink) Create(name string) (io.WriteCloser, error) {
	if name != value.DataFile {
		return nil, errNotSmall
	}
	s.text.data = nil
	return &s.text, nil
}

func (s *memorySink) Scratch() (value.Scratch, error) { return &memoryFile{}, nil }

type memoryFile struct{ data []byte }

func (f *memoryFile) Write(p []byte) (int, error) { return f.WriteAt(p, int64(len(f.data))) }

func (f *memoryFile) WriteAt(p []byte, offset int64) (int, error) {
	end := offset + int64(len(p))
	if end > document.MaxBytes {
		return 0, errNotSmall
	}
	f.data = append(f.data, make([]byte, max(0, int(end)-len(f.data)))...)
	return copy(f.data[offset:], p), nil
}

func (f *memoryFile) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(f.data).ReadAt(p, offset)
}

func (f *memoryFile) Close() error { return nil }
