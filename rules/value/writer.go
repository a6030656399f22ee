package value

import (
	"bufio"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"
)

// WriteFile makes a file in sink out of what content writes.
func WriteFile(sink Sink, name string, content func(io.Writer) error) error {
	file, err := sink.Create(name)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, bufferBytes)
	if err = content(buffered); err == nil {
		err = buffered.Flush()
	}
	return errors.Join(err, file.Close())
}

// A Writer streams a value into a sink. Its user supplies canonical text, and it
// supplies the arrays. After a failure its methods do nothing, and [Write] returns it.
type Writer struct {
	sink  Sink
	text  io.Writer
	stem  string
	files map[string]int
	err   error
}

// Write makes the value that content describes.
func Write(sink Sink, content func(*Writer) error) error {
	return WriteFile(sink, DataFile, func(text io.Writer) error {
		w := Writer{sink: sink, text: text, stem: "value", files: map[string]int{}}
		if err := content(&w); err != nil {
			return err
		}
		return w.err
	})
}

// Write adds canonical text.
func (w *Writer) Write(text []byte) (n int, err error) {
	if w.err == nil {
		n, w.err = w.text.Write(text)
	}
	return n, w.err
}

// Printf adds canonical text.
func (w *Writer) Printf(format string, args ...any) {
	_, w.err = fmt.Fprintf(w, format, args...)
}

// Field starts a member of the top-level mapping, after which its files are named.
func (w *Writer) Field(key string) {
	w.Printf("%s:", AppendString(nil, Key(key)))
	stem := strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '_'
	}, key)
	w.stem = stem[:min(len(stem), 64)]
}

// Array adds a dense array, whose little-endian elements content writes.
func (w *Writer) Array(layout Layout, content func(io.Writer) error) {
	if w.err != nil {
		return
	}
	var err error
	if layout.Count()*int64(layout.DType.Size()) <= InlineBytes {
		w.Printf(`{"$mw":"array","data":"`)
		encoder := base64.NewEncoder(base64.StdEncoding, w)
		if err = content(encoder); err == nil {
			err = encoder.Close()
		}
		w.Printf(`","dtype":"%s",%s}`, layout.DType, layout.orderAndShape())
	} else {
		folded := strings.ToLower(w.stem)
		name := fmt.Sprintf("data.%s.%d.npy", w.stem, w.files[folded])
		w.files[folded]++
		err = WriteFile(w.sink, name, func(file io.Writer) error {
			if _, err := file.Write(layout.npyHeader()); err != nil {
				return err
			}
			return content(file)
		})
		w.Printf(`{"$mw":"array","dtype":"%s","file":"%s",%s}`, layout.DType, name, layout.orderAndShape())
	}
	if err != nil {
		w.err = err
	}
}

// Strings adds an array of strings, which content writes with commas between them.
func (w *Writer) Strings(layout Layout, content func(io.Writer) error) {
	w.Printf(`{"$mw":"array","dtype":"string",%s,"values":[`, layout.orderAndShape())
	if w.err == nil {
		w.err = content(w)
	}
	w.Printf("]}")
}

// Err returns the first failure so far.
func (w *Writer) Err() error { return w.err }

func (l Layout) orderAndShape() string {
	order := "C"
	if l.columnMajor() {
		order = "F"
	}
	return `"order":"` + order + `","shape":[` + l.joinShape(",") + `]`
}
