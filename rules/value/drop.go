package value

import (
	"bufio"
	"io"
	"maps"
	"slices"
)

// Drop copies the text of a value to w without the given top-level fields, and
// returns the files that only they cite. The columns of a table count as its
// fields, also where it is the field "table", as a CSV file's is. Any other value
// that is no mapping is copied whole.
func Drop(w io.Writer, text io.Reader, fields []string) (orphans []string, err error) {
	d := dropper{scanner: scanStream(text), out: bufio.NewWriter(w), fields: fields, cited: map[string]bool{}}
	if _, err := d.value(true); err != nil {
		return nil, err
	}
	if err := d.end(); err != nil {
		return nil, err
	}
	maps.DeleteFunc(d.cited, func(_ string, kept bool) bool { return kept })
	return slices.Sorted(maps.Keys(d.cited)), d.out.Flush()
}

// TableField is the field that holds the table of a CSV or TSV file.
const TableField = "table"

// Holds reports whether [Drop] would find a field in v, or might, where v is abridged.
func (v Value) Holds(field string) bool {
	table, _ := v.Field(TableField)
	return slices.Contains(v.Keys, field) || v.Omitted > 0 || table.Kind == Table && (table.Omitted > 0 || slices.Contains(table.Keys, field))
}

type dropper struct {
	scanner
	out       *bufio.Writer
	fields    []string
	cited     map[string]bool // whether a field that stays cites the file
	field     string          // the top-level one that is being copied
	columnsAt int             // the depth of the list of columns that count as fields, while within their table
	room      []byte
}

// emit writes what is kept. A failure shows in Flush.
func (d *dropper) emit(keep bool, data ...byte) {
	if keep {
		_, _ = d.out.Write(data)
	}
}

// value copies or skips a value, and returns its start if it is a string.
func (d *dropper) value(keep bool) (text []byte, err error) {
	switch d.peek() {
	case '{':
		return nil, d.object(keep)
	case '[':
		return nil, d.list(keep)
	case '"':
		d.emit(keep, '"')
		defer d.emit(keep, '"')
		d.text = d.text[:0]
		err := d.pieces(func(piece []byte) {
			d.text = append(d.text, piece[:min(len(piece), max(0, 256-len(d.text)))]...)
			d.room = appendEscaped(d.room[:0], piece)
			d.emit(keep, d.room...)
		})
		return d.text, err
	}
	word, _, _, err := d.word()
	d.emit(keep, word...)
	return nil, err
}

func (d *dropper) list(keep bool) error {
	d.emit(keep, '[')
	defer d.emit(keep, ']')
	written := false
	return d.each(']', func(int) error {
		hidden := d.depth == d.columnsAt && d.atHiddenColumn()
		keep := keep && !hidden
		d.emit(keep && written, ',')
		written = written || keep
		_, err := d.value(keep)
		return err
	})
}

// atHiddenColumn looks ahead at a column's name, which comes first in canonical text.
func (d *dropper) atHiddenColumn() bool {
	d.peek()
	return slices.ContainsFunc(d.fields, func(field string) bool {
		start := AppendString([]byte(`{"name":`), field)
		return d.has(len(start)) && slices.Equal(d.buf[d.pos:d.pos+len(start)], start)
	})
}

func (d *dropper) object(keep bool) error {
	d.emit(keep, '{')
	defer d.emit(keep, '}')
	var tag, file string
	written := false
	err := d.each('}', func(int) error {
		key, err := d.key()
		if err != nil {
			return err
		}
		if d.depth == 1 && tag == "" {
			d.field, d.columnsAt = key, 0
		}
		hidden := d.depth == 1 && tag == "" && slices.ContainsFunc(d.fields, func(field string) bool { return Key(field) == key })
		keep := keep && !hidden
		d.emit(keep && written, ',')
		written = written || keep
		d.room = append(AppendString(d.room[:0], key), ':')
		d.emit(keep, d.room...)
		text, err := d.value(keep)
		switch key {
		case tagKey:
			if tag = string(text); tag == "table" && (d.depth == 1 || d.depth == 2 && d.field == TableField) {
				d.columnsAt = d.depth + 1
			}
		case "file":
			file = string(text)
		}
		return err
	})
	if tag == "array" && file != "" {
		d.cited[file] = d.cited[file] || keep
	}
	return err
}
