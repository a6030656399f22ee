package decode

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"metewand/rules/diag"
	"metewand/rules/value"
)

// A table is read twice: to learn what its columns hold, and then to write them.
type table struct {
	*decoder
	text    func() io.Reader
	top     layout
	columns []*column
	rows    int64
	mark    byte
	missing wordSet
}

func (d *decoder) table(text func() io.Reader) (err error) {
	t := table{decoder: d, text: text}
	if t.top, err = d.layout(text); err != nil {
		return err
	}
	if usual := map[Format]string{CSV: ",", TSV: "\t"}[d.Format]; d.Delimiter == "" && t.top.delimiter != usual && t.top.width > 1 {
		d.note("delimiter: %q", t.top.delimiter)
	}
	if above := t.header().line - 1; d.SkipRows == nil && above > 0 {
		d.note("skip-rows: %d", above)
	}
	for _, step := range []func() error{t.checkLikeness, t.name, t.survey, t.settle} {
		if err := step(); err != nil {
			return err
		}
	}
	return t.write()
}

func (t *table) header() row { return t.top.rows[t.top.header] }

func (t *table) hasHeader() bool { return t.Header == nil || *t.Header }

func (t *table) name() error {
	header := t.header()
	var names []string
	taken := map[string]bool{}
	for i, c := range header.cells {
		name := strings.TrimSpace(c.text)
		if name == "" || !t.hasHeader() {
			name = "column_" + strconv.Itoa(i+1)
		}
		if taken[name] {
			return fault(header.line, "rename one, or set skip-rows or header", "two columns are named %.60q", name)
		}
		names, taken[name] = append(names, name), true
		t.columns = append(t.columns, &column{name: name, declared: slices.Contains(t.TextColumns, name)})
	}
	for _, name := range t.TextColumns {
		if !taken[name] {
			return fault(header.line, diag.Suggest(name, names), "text-columns names %.60q, but the table has no such column", name)
		}
	}
	return nil
}

// eachRow passes over the rows of data, each with a cell for every column.
func (t *table) eachRow(use func(row) error) (blanks int, err error) {
	header := t.header()
	rows, least := readRows(t.text(), t.top.delimiter, header.line-1), header.width()
	if t.hasHeader() {
		rows.next()
	}
	for rows.next() {
		if count := len(rows.cells); count < least || rows.width() > len(t.columns) {
			return 0, t.ragged(rows.row)
		}
		for len(rows.cells) < len(t.columns) {
			rows.cells = append(rows.cells, cell{})
		}
		if err := use(rows.row); err != nil {
			return 0, err
		}
	}
	return rows.blanks, rows.err
}

func (t *table) ragged(r row) error {
	hint := "give it a cell for each column or remove it, or set delimiter or skip-rows"
	if len(r.cells) > len(t.columns) {
		hint = "quote cells that hold the delimiter, name every column, or set delimiter, decimal or skip-rows"
	}
	return fault(r.line, hint, "%q divides this row into %d, but the header on line %d into %d",
		t.top.delimiter, len(r.cells), t.header().line, len(t.columns))
}

func (t *table) survey() error {
	var footer sighting
	header := t.header()
	blanks, err := t.eachRow(func(r row) error {
		if t.hasHeader() && len(t.columns) > 1 && sameTexts(r.cells[:len(t.columns)], header.cells) {
			return fault(r.line, "remove it", "the header is repeated")
		}
		for i, c := range t.columns {
			c.observe(r.line, r.cells[i], &t.Options)
		}
		if footer = (sighting{}); t.rows > 0 && t.isFooter(r) {
			footer.see(r.line, r.cells[0].text)
		}
		t.rows++
		return nil
	})
	switch {
	case err != nil:
		return err
	case t.rows == 0:
		return fault(header.line, "check skip-rows, or set header: false", "the table has a header but no rows")
	case footer.seen():
		return t.columns[0].fault(footer, "remove it, or keep it as data with "+t.columns[0].asText(), "%.40q seems to start a total or a note below the table")
	case blanks > 0:
		t.note("blank rows left out: %d", blanks)
	}
	return nil
}

func (t *table) isFooter(r row) bool {
	if t.columns[0].declared || len(t.columns) == 1 {
		return false
	}
	first := strings.TrimSuffix(strings.ToLower(r.cells[0].text), ":")
	return slices.Contains([]string{"total", "totals", "grand total", "sum", "summe", "gesamt"}, first) && r.has(isNumber) ||
		r.afterBlank && r.width() == 1 && !isNumber(first)
}

func (t *table) settle() (err error) {
	var numeric []*column
	for i, c := range t.columns {
		if err := c.classify(); err != nil {
			return err
		}
		switch {
		case t.header().cells[i].text == "" && int64(c.missing) == t.rows && c.missingWords == 0:
			c.kind = unnamedEmptyColumn
		case t.header().cells[i].text == "" && t.hasHeader() && i >= t.header().width():
			return fault(t.header().line, "name it, or set skip-rows or delimiter", "column %d has values but no name", i+1)
		case c.kind == floatColumn:
			numeric = append(numeric, c)
		case c.kind == textColumn && c.words+c.booleans == 0 && !c.declared:
			t.note("the column %.60q is text, to keep the zeros of %.40q", c.name, c.padded.text)
		}
	}
	if t.mark, err = t.decimalMark(numeric, t.top.delimiter); err != nil {
		return err
	}
	for _, c := range numeric {
		if err := c.refine(t.mark); err != nil {
			return err
		}
	}
	t.missing, err = t.missingWords(t.columns)
	return err
}

// dtype returns the type of a column's array, or "" if it is written as a list.
func (c *column) dtype() value.DType {
	switch {
	case c.kind == integerColumn:
		return value.Int64
	case c.kind == floatColumn:
		return value.Float64
	case c.kind == booleanColumn && c.missing == 0:
		return value.Bool
	}
	return ""
}

func (t *table) isMissing(c *column, cell cell, text string) bool {
	if c.kind != textColumn {
		return text == "" || slices.Contains(t.MissingValues, text) || missingWord(text) != 0 || strings.EqualFold(text, "nan")
	}
	return cell.text == "" || slices.Contains(t.MissingValues, text) ||
		!c.declared && (!cell.quoted || !c.maybeMissing.seen() && c.numbers > 0) && t.missing&missingWord(text) != 0
}

// quietNaN has the bits of NumPy's and C's NaN, which Go's has not.
const quietNaN = 0x7ff8 << 48

// appendCell appends an element of a column's array or list.
func (t *table) appendCell(out []byte, c *column, cell cell) ([]byte, error) {
	text := strings.TrimSpace(cell.text)
	missing, truth := t.isMissing(c, cell, text), strings.EqualFold(text, "true")
	switch dtype := c.dtype(); {
	case dtype == value.Float64 && missing:
		return binary.LittleEndian.AppendUint64(out, quietNaN), nil
	case dtype == value.Float64:
		plain, _ := spell(out, text, t.mark)
		number, err := strconv.ParseFloat(string(plain[len(out):]), 64)
		return binary.LittleEndian.AppendUint64(out, math.Float64bits(number)), err
	case dtype == value.Int64:
		plain, _ := spell(out, text, t.mark)
		number, err := strconv.ParseInt(string(plain[len(out):]), 10, 64)
		return binary.LittleEndian.AppendUint64(out, uint64(number)), err
	case dtype == value.Bool && truth:
		return append(out, 1), nil
	case dtype == value.Bool:
		return append(out, 0), nil
	case missing:
		return append(out, "null"...), nil
	case c.kind == booleanColumn:
		return strconv.AppendBool(out, truth), nil
	}
	return value.AppendString(out, cell.text), nil
}

func (t *table) write() error {
	buffers := columnBuffers{spool: t.spool(), pieces: make([][]byte, len(t.columns))}
	room, first := make([]byte, 0, 256), true
	_, err := t.eachRow(func(r row) (err error) {
		for i, c := range t.columns {
			if room = room[:0]; !first && c.dtype() == "" {
				room = append(room, ',')
			}
			if room, err = t.appendCell(room, c, r.cells[i]); err != nil {
				return c.fault(sighting{r.line, r.cells[i].text}, "mend it, or set "+c.asText(), "%.40q is too large for a double")
			}
			buffers.add(i, room)
		}
		first = false
		return nil
	})
	if err != nil {
		return err
	}
	buffers.flush()
	return value.Write(t.sink, func(w *value.Writer) error { return t.writeColumns(w, &buffers) })
}

func (t *table) writeColumns(w *value.Writer, buffers *columnBuffers) (err error) {
	w.Printf("{")
	w.Field("table")
	w.Printf(`{"$mw":"table","columns":[`)
	separator := ""
	for _, c := range t.columns {
		opening := fmt.Sprintf(`%s{"name":%s,"values":`, separator, value.AppendString(nil, c.name))
		switch {
		case c.kind == unnamedEmptyColumn:
			err = buffers.next(io.Discard)
		case c.dtype() == "":
			w.Printf("%s[", opening)
			err, separator = buffers.next(w), ","
			w.Printf("]}")
		default:
			w.Printf("%s", opening)
			w.Array(value.Layout{DType: c.dtype(), Shape: []int64{t.rows}}, buffers.next)
			w.Printf("}")
			separator = ","
		}
		if err != nil {
			return err
		}
	}
	w.Printf(`],"rows":%d}}`, t.rows)
	return nil
}
