package render

import (
	"slices"

	"github.com/mattn/go-runewidth"
)

const (
	tableIndent = 2
	columnGap   = 2
)

// A column gives way in a narrow terminal by shrinking to its roomy width, then by
// leaving if it is optional, and last by shrinking as far as it takes.
type column struct {
	title    string
	right    bool // aligned
	roomy    int  // zero where the text must not be cut
	optional int  // the highest leaves first; zero stays
	width    int  // zero once it has left
}

// A row is either cells or a heading.
type row struct {
	cells   []Span
	heading []Span
}

type table struct {
	columns []column
	rows    []row
}

func (t *table) add(cells ...Span)     { t.rows = append(t.rows, row{cells: cells}) }
func (t *table) heading(spans ...Span) { t.rows = append(t.rows, row{heading: spans}) }

// table writes t within the terminal's width, less the columns that are empty.
// It returns the titles of those for which there was no room.
func (p *Printer) table(t *table) (dropped []string) {
	t.measure()
	dropped = t.fit(p.width())
	titles := make([]Span, len(t.columns))
	for i, c := range t.columns {
		titles[i] = Dim.Text(c.title)
	}
	if slices.ContainsFunc(titles, func(title Span) bool { return title.text != "" }) {
		p.Line(t.line(titles)...)
	}
	for _, r := range t.rows {
		if r.heading != nil {
			p.Wrap(0, r.heading...)
		} else {
			p.Line(t.line(r.cells)...)
		}
	}
	return dropped
}

func (t *table) measure() {
	for _, r := range t.rows {
		for i, cell := range r.cells {
			if c := &t.columns[i]; cell.text != "" {
				c.width = max(c.width, cell.width(), Plain.Text(c.title).width())
			}
		}
	}
}

func (t *table) excess(limit int) int {
	total := tableIndent - columnGap
	for _, c := range t.columns {
		if c.width > 0 {
			total += c.width + columnGap
		}
	}
	return total - limit
}

func (t *table) fit(limit int) (dropped []string) {
	const cramped = 8
	natural := slices.Clone(t.columns)
	t.shrink(limit, func(c column) int { return c.roomy })
	for t.excess(limit) > 0 {
		var next *column
		for i := range t.columns {
			if c := &t.columns[i]; c.width > 0 && c.optional > 0 && (next == nil || c.optional >= next.optional) {
				next = c
			}
		}
		if next == nil {
			break
		}
		next.width, dropped = 0, append(dropped, next.title)
	}
	t.shrink(limit, func(column) int { return cramped })
	for i := range t.columns { // what left may have freed more than was needed
		if c := &t.columns[i]; c.width > 0 {
			c.width = min(natural[i].width, c.width+max(-t.excess(limit), 0))
		}
	}
	slices.Reverse(dropped)
	return dropped
}

func (t *table) shrink(limit int, least func(column) int) {
	for i := range slices.Backward(t.columns) {
		if c := &t.columns[i]; c.roomy > 0 {
			c.width = min(c.width, max(least(*c), c.width-t.excess(limit)))
		}
	}
}

func (t *table) line(cells []Span) []Span {
	line := []Span{spaces(tableIndent)}
	for i, cell := range cells {
		c := t.columns[i]
		if c.width == 0 {
			continue
		}
		cell.text = elide(cell.text, c.width)
		if padding := spaces(c.width - cell.width()); c.right {
			line = append(line, padding, cell, spaces(columnGap))
		} else {
			line = append(line, cell, padding, spaces(columnGap))
		}
	}
	return trimmed(line)
}

// elide cuts from the middle, since names that start alike tend to differ at the end.
func elide(text string, width int) string {
	whole := runewidth.StringWidth(text)
	if whole <= width {
		return text
	}
	tail := (width - 1) / 2
	return runewidth.Truncate(text, width-1-tail, "") + "…" + runewidth.TruncateLeft(text, whole-tail, "")
}
