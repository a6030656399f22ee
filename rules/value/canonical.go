package value

import (
	"errors"
	"io"
	"io/fs"
	"strconv"
)

// Canonical validates JSON text that cites no files, and returns its canonical form.
func Canonical(data []byte) ([]byte, error) {
	c := canonicalizer{scanner: scanner{buf: data}}
	if err := c.document(nil); err != nil {
		return nil, err
	}
	return c.out.tail, nil
}

// Canonicalize is [Canonical] for text of any size, which may cite arrays in
// files. It writes data.json into sink, and nothing if the text is at fault.
func Canonicalize(sink Sink, text io.Reader, files fs.FS) (err error) {
	c := canonicalizer{scanner: scanStream(text), out: Spool{sink: sink}, aside: Spool{sink: sink}}
	defer func() { err = errors.Join(err, c.out.Close(), c.aside.Close()) }()
	if err := c.document(files); err != nil {
		return err
	}
	return WriteFile(sink, DataFile, func(w io.Writer) error {
		_, err := io.Copy(w, c.out.Section(0, c.out.Len()))
		return err
	})
}

type canonicalizer struct {
	scanner
	out     Spool
	aside   Spool // members that wait to be put in order
	pending int   // the bytes of memory that open objects hold
	tagged  bool
	room    []byte
}

func (c *canonicalizer) document(files fs.FS) error {
	if err := c.value(); err != nil {
		return err
	}
	if err := c.end(); err != nil || !c.tagged {
		return err
	}
	p := parser{scanner: scanStream(c.out.Section(0, c.out.Len())), files: files, abridge: true}
	_, err := p.document()
	if fault, ok := errors.AsType[*Error](err); ok {
		fault.Line, fault.Column = 0, 0 // They are places in text that the user never saw.
	}
	return err
}

func (c *canonicalizer) value() error {
	switch c.peek() {
	case '{':
		return c.object()
	case '[':
		c.out.Append('[')
		defer c.out.Append(']')
		return c.each(']', func(index int) error {
			if index > 0 {
				c.out.Append(',')
			}
			if err := c.value(); err != nil {
				return within(err, "["+strconv.Itoa(index)+"]")
			}
			return nil
		})
	case '"':
		c.out.Append('"')
		defer c.out.Append('"')
		return c.pieces(func(piece []byte) {
			c.room = appendEscaped(c.room[:0], piece)
			c.out.Append(c.room...)
		})
	}
	word, kind, number, err := c.word()
	if kind == Float {
		c.room = appendFloat(c.room[:0], number)
		word, c.tagged = c.room, c.tagged || c.room[0] == '{'
	} else if string(word) == "-0" {
		word = word[1:]
	}
	c.out.Append(word...)
	return err
}

func (c *canonicalizer) object() error {
	c.out.Append('{')
	defer c.out.Append('}')
	sorter := sorter{c: c, start: c.out.Len(), sorted: true}
	err := c.each('}', func(index int) error {
		key, err := c.key()
		if err != nil {
			return err
		}
		if index > 0 {
			c.out.Append(',')
		}
		c.tagged = c.tagged || key == tagKey
		start := c.out.Len()
		c.room = append(AppendString(c.room[:0], key), ':')
		c.out.Append(c.room...)
		if err := c.value(); err != nil {
			return within(err, key)
		}
		sorter.add(member{key, start, c.out.Len()})
		return nil
	})
	if err != nil {
		return err
	}
	return sorter.finish()
}
