package decode

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
)

// How much of the top of a table settles its delimiter and header.
const (
	sampleRows  = 200
	sampleCells = 50_000
)

// A layout is the top of a table as one delimiter would split it.
type layout struct {
	delimiter string
	rows      []row
	width     int // the commonest count of cells
	support   int // the rows that have it
	header    int // in rows; the first of the data, if the table has no header
	err       error
}

// layout finds the delimiter and the header.
func (d *decoder) layout(text func() io.Reader) (layout, error) {
	delimiter, skip := d.Delimiter, 0
	if d.SkipRows != nil {
		skip = *d.SkipRows
	}
	// Excel reads and writes a first line that names the delimiter.
	if lines := scanLines(text()); lines.Scan() {
		if named, found := strings.CutPrefix(strings.Trim(lines.Text(), `"`), "sep="); found && named != "" && isDelimiter(named) {
			delimiter, skip = cmp.Or(delimiter, named), max(skip, 1)
		}
	}
	try := func(delimiter string) layout { return d.sample(readRows(text(), delimiter, skip)) }
	if delimiter != "" {
		l := try(delimiter)
		return l, l.err
	}
	candidates := []layout{try("\t"), try(";"), try("|"), try(",")}
	if chosen, err := d.choose(candidates); chosen.delimiter != "" {
		return chosen, err
	}
	if spaced := try(" "); spaced.width > 1 && spaced.support == len(spaced.rows)-spaced.header && spaced.rows[len(spaced.rows)-1].has(isNumber) {
		return spaced, fault(spaced.rows[0].line, `set delimiter: " ", or delimiter: "," if there is one column`, "the cells may be separated by spaces")
	}
	single := candidates[0]
	if d.Format == CSV && d.Decimal == "" && d.Thousands == "" {
		single = candidates[3]
	}
	return single, single.err
}

// choose returns the layout that makes a table of several columns, if one does.
func (d *decoder) choose(candidates []layout) (layout, error) {
	several := slices.DeleteFunc(slices.Clone(candidates), func(l layout) bool {
		// Under a header of one cell, commas that are declared part of numbers divide nothing.
		inNumbers := l.delimiter == "," && (d.Decimal != "" || d.Thousands != "") && len(l.rows) > 0 && len(l.rows[0].cells) == 1 && l.err != nil
		return l.width < 2 || inNumbers
	})
	if len(several) == 0 {
		return layout{}, nil
	}
	// One that splits more rows alike is the likelier, even if it then finds a fault.
	slices.SortStableFunc(several, func(a, b layout) int { return cmp.Compare(b.support, a.support) })
	best := several[0]
	for _, other := range several[1:] {
		switch {
		case other.support < best.support || other.err != nil || d.Format == TSV && best.delimiter == "\t":
		case best.err != nil:
			best = other
		default:
			return best, fault(best.rows[best.header].line, "set delimiter", "both %q and %q divide every row alike", best.delimiter, other.delimiter)
		}
	}
	return best, best.err
}

func (d *decoder) sample(rows *rowReader) layout {
	l := layout{delimiter: rows.delimiter}
	counts := map[int]int{}
	for cells := 0; len(l.rows) < sampleRows && (cells < sampleCells || len(l.rows) < 3) && rows.next(); {
		r := rows.row
		r.cells, cells = slices.Clone(r.cells), cells+len(r.cells)
		for _, c := range r.cells {
			cells += len(c.text) / 64
		}
		l.rows = append(l.rows, r)
		if counts[len(r.cells)]++; counts[len(r.cells)] > l.support || counts[len(r.cells)] == l.support && len(r.cells) > 1 {
			l.width, l.support = len(r.cells), counts[len(r.cells)]
		}
	}
	if len(l.rows) == 0 {
		l.err = cmp.Or(rows.err, error(fault(0, "", "the table has no rows")))
		return l
	}
	if d.SkipRows == nil {
		l.err = l.findHeader()
	}
	if l.err == nil && d.Header == nil {
		l.err = l.checkHeader()
	}
	if _, isFault := errors.AsType[*Error](rows.err); rows.err != nil && (!isFault || l.err != nil || len(l.rows) < 2) {
		l.err = rows.err
	}
	return l
}

func isData(text string) bool { return isNumber(text) || isBoolean(text) || missingWord(text) != 0 }

// findHeader passes over titles, notes and comments.
func (l *layout) findHeader() error {
	// Whatever a blank line parts from a whole header and its numbers is a preamble.
	for i := 1; i+1 < len(l.rows); i++ {
		r := l.rows[i]
		if above := l.rows[i-1]; i > 1 && above.width() == l.width && above.has(isData) && l.rows[i-2].width() == l.width {
			break
		}
		if r.afterBlank && l.isWhole(r) && !r.has(isData) && l.headsNumbers(i) && (i == 1 || !l.headsNumbers(0) || !l.isWhole(l.rows[0])) {
			if l.isWhole(l.rows[i-1]) && !l.rows[i-1].has(isData) && l.width > 1 {
				return fault(r.line, "set skip-rows", "both this line and line %d could be the header", l.rows[i-1].line)
			}
			l.header = i
			return nil
		}
	}
	for l.header+1 < len(l.rows) && l.isTitle(l.rows[l.header]) {
		l.header++
	}
	first := l.rows[l.header]
	if l.header+2 < len(l.rows) && l.rows[l.header+1].afterBlank && !l.rows[l.header+2].afterBlank && !l.rows[l.header+1].has(isData) {
		return fault(l.rows[l.header+1].line, "set skip-rows", "both this line and line %d could be the header", first.line)
	}
	if l.header > 0 && !first.afterBlank && !l.headsNumbers(l.header) && !isComment(l.rows[l.header-1]) && !first.has(isNumber) {
		return fault(first.line, "set skip-rows or delimiter", "both this line and line %d could be the header", l.rows[l.header-1].line)
	}
	return nil
}

func isComment(r row) bool { return strings.HasPrefix(r.cells[0].text, "#") }

// isWhole reports whether r names every column, but perhaps the first and those that are empty.
func (l *layout) isWhole(r row) bool {
	return r.width() >= l.rows[len(l.rows)-1].width() && r.width() <= l.width && r.width() > 0 &&
		!slices.ContainsFunc(r.cells[1:r.width()], func(c cell) bool { return c.text == "" })
}

func (l *layout) isTitle(r row) bool {
	wider := slices.ContainsFunc(l.rows, func(other row) bool { return other.width() > 1 })
	return l.width > 1 && wider && r.width() == 1 || isComment(r) && (len(r.cells) != l.width || l.width == 1)
}

// headsNumbers reports whether some cell of a row is a word with only data below it.
func (l *layout) headsNumbers(at int) bool {
	for column, c := range l.rows[at].cells {
		numbers, words := 0, 0
		for _, r := range l.rows[at+1:] {
			switch {
			case column >= len(r.cells) || r.cells[column].text == "":
			case isData(r.cells[column].text):
				numbers++
			default:
				words++
			}
		}
		if c.text != "" && !isData(c.text) && numbers > 0 && words == 0 {
			return true
		}
	}
	return false
}

// checkHeader refuses to take a row of data for the names of columns.
func (l *layout) checkHeader() error {
	header := l.rows[l.header]
	at := slices.IndexFunc(header.cells, func(c cell) bool { return isNumber(c.text) || isBoolean(c.text) })
	if at < 0 || l.header == 0 && l.headsNumbers(0) {
		return nil
	}
	hint := "set header: true if it names the columns, or header: false if it is data"
	if l.header > 0 && l.delimiter == "," && l.width <= 3 {
		hint = `if there is one column, set decimal to "," or "."; otherwise set skip-rows or header`
	} else {
		hint += ", or skip-rows if it is a title"
	}
	return fault(header.line, hint, "the first row of the table holds %.40q, so it may not be a header", header.cells[at].text)
}
