package export

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"metewand/rules/record"
)

// A table flattens rows into columns. The fields of [record.Row] are always
// there, with their own types; mappings add the columns that the rows have.
//
// A cell is nil, a bool, an int64, a float64, a string, a time.Time, a []any of
// cells or, within a list, a map[string]any.
type table struct {
	fields  []field
	columns []*column
	byName  map[string]*column
	cells   []any
}

// A field is one of a row's, found by its index.
type field struct {
	name    string
	index   []int
	column  *column // nil for a mapping
	measure bool    // its strings may spell non-finite numbers

	// A mapping's last text, parsed, since most repeat from row to row.
	text   []byte
	parsed map[string]any
}

type column struct {
	name  string
	field int // for the order of columns
	at    int // in the cells
	shape shape
}

func newTable() *table {
	t := &table{byName: map[string]*column{}}
	t.addFields(reflect.TypeFor[record.Row](), "", nil)
	return t
}

func (t *table) addFields(structure reflect.Type, prefix string, index []int) {
	for member := range structure.Fields() {
		name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
		f := field{name: prefix + name, index: slices.Concat(index, member.Index), measure: strings.HasSuffix(name, "metrics")}
		inner := member.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch {
		case member.Anonymous:
			t.addFields(inner, prefix, f.index)
			continue
		case inner.Kind() == reflect.Struct && inner != reflect.TypeFor[time.Time]():
			t.addFields(inner, f.name+".", f.index)
			continue
		case inner.Kind() == reflect.Map, inner == reflect.TypeFor[json.RawMessage]():
		case inner.Kind() == reflect.Slice:
			f.column = t.column(f.name, len(t.fields))
			f.column.shape = shape{depth: 1, kind: text}
		default:
			f.column = t.column(f.name, len(t.fields))
			f.column.shape = shapeOf(cellOf(reflect.Zero(inner)))
		}
		t.fields = append(t.fields, f)
	}
}

func (t *table) column(name string, field int) *column {
	c := t.byName[name]
	if c == nil {
		c = &column{name: name, field: field, at: len(t.columns)}
		t.byName[name], t.columns, t.cells = c, append(t.columns, c), append(t.cells, nil)
	}
	return c
}

// learn widens the table to hold a row.
func (t *table) learn(row *record.Row) error {
	cells, err := t.flatten(row)
	for i, cell := range cells {
		t.columns[i].shape = t.columns[i].shape.join(shapeOf(cell))
	}
	return err
}

// arrange puts each mapping's columns in its place, by name.
func (t *table) arrange() {
	slices.SortFunc(t.columns, func(a, b *column) int { return cmp.Or(a.field-b.field, cmp.Compare(a.name, b.name)) })
	for i, c := range t.columns {
		c.at = i
	}
}

// flatten returns the cells of a row, which are valid until the next call.
func (t *table) flatten(row *record.Row) ([]any, error) {
	clear(t.cells)
	for i := range t.fields {
		f := &t.fields[i]
		value, err := reflect.ValueOf(row).Elem().FieldByIndexErr(f.index)
		switch {
		case err != nil: // it is within a null
		case f.column != nil:
			t.cells[f.column.at] = cellOf(value)
		default:
			if err := f.parse(value.Interface()); err != nil {
				return nil, err
			}
			t.spread(i, f.name, f.parsed)
		}
	}
	return t.cells, nil
}

func (f *field) parse(mapping any) (err error) {
	text, raw := mapping.(json.RawMessage)
	if !raw {
		if text, err = json.Marshal(mapping); err != nil {
			return err
		}
	}
	if bytes.Equal(text, f.text) {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	f.text, f.parsed = text, nil
	if err := decoder.Decode(&f.parsed); err != nil {
		return err
	}
	withNumbers(f.parsed, f.measure)
	return nil
}

func (t *table) spread(field int, prefix string, mapping map[string]any) {
	for _, key := range slices.Sorted(maps.Keys(mapping)) {
		name := prefix + "." + key
		if inner, nested := mapping[key].(map[string]any); nested && len(inner) > 0 {
			t.spread(field, name, inner)
			continue
		}
		c := t.column(name, field)
		for t.cells[c.at] != nil { // "a.b" met "b" within "a"
			c = t.column(c.name+"_", field)
		}
		t.cells[c.at] = mapping[key]
	}
}
