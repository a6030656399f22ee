package decode

import (
	"fmt"
	"slices"
	"strings"
)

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
				return twoHeaders(r, l.rows[i-1])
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
		return twoHeaders(l.rows[l.header+1], first)
	}
	if l.header > 0 && !first.afterBlank && !l.headsNumbers(l.header) && !isComment(l.rows[l.header-1]) && !first.has(isNumber) {
		return fault(first.line, "set skip-rows or delimiter", "both this line and line %d could be the header", l.rows[l.header-1].line)
	}
	return nil
}

func twoHeaders(lower, upper row) error {
	return fault(lower.line, fmt.Sprintf("set skip-rows: %d for this one, or skip-rows: %d for that", lower.line-1, upper.line-1),
		"both this line and line %d could be the header", upper.line)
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
	if l.header > 0 && l.delimiter == "," && l.width <= 3 {
		return mayBeData(header, at, `if there is one column, set decimal to "," or "."; otherwise set skip-rows or header`)
	}
	return mayBeData(header, at, declareHeader)
}

const declareHeader = "set header: true if it names the columns, or header: false if it is data, or skip-rows if it is a title"

func mayBeData(header row, at int, hint string) error {
	return fault(header.line, hint, "the first row of the table holds %.40q, so it may not be a header", header.cells[at].text)
}
