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
	if lines := scanLines(text()); lines.Scan() {
		if d.SkipRows == nil && strings.HasPrefix(lines.Text(), "```") {
			return layout{}, fault(1, "remove it, and the one that closes it", "this is a Markdown code fence")
		}
		// Excel reads and writes a first line that names the delimiter.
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
