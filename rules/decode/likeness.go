package decode

import (
	"slices"
	"strings"
	"unicode"
)

// Where no column of numbers shows which row is the header, only likeness can: a
// header is unlike the rows below it, and a row of data is like them. That is too
// weak to choose by, so it only ever raises a doubt.

const (
	// mostNotes is how many lines as wide as the table are expected above its header.
	mostNotes = 5
	// leastRepeats is how often a column's values occur on average if they are categories.
	leastRepeats = 4
)

// checkLikeness refuses a header that may be a title or data, unless the manifest settles that.
func (t *table) checkLikeness() error {
	if !t.hasHeader() || t.top.headsNumbers(t.top.header) {
		return nil
	}
	if rival, found := t.top.rival(t.MissingValues); found && t.SkipRows == nil {
		return twoHeaders(rival, t.header())
	}
	if at := t.top.cellLikeData(t.top.header); at >= 0 && t.Header == nil {
		return mayBeData(t.header(), at, declareHeader)
	}
	return nil
}

// rival finds a row below the header that may be the true one.
func (l *layout) rival(missing []string) (row, bool) {
	isValue := func(text string) bool { return isData(text) || text != "" && slices.Contains(missing, text) }
	notes := true
	for at := l.header + 1; at <= l.header+mostNotes && at+1 < len(l.rows); at++ {
		r := l.rows[at]
		notes = notes && l.isNote(l.rows[at-1])
		recurs := slices.ContainsFunc(l.rows[at+1:], func(below row) bool { return sameTexts(below.cells, r.cells) })
		if l.isNote(r) || r.has(isValue) || recurs || l.cellLikeData(at) >= 0 {
			continue
		}
		if notes || l.followsOnlyGap(at) || at == l.header+1 && l.standsOut(at) {
			return r, true
		}
	}
	return row{}, false
}

// isNote reports whether a row is written for a reader: with gaps, labels, or a sentence's spaces that the table's rows lack.
func (l *layout) isNote(r row) bool {
	isLabel := func(text string) bool { return strings.HasSuffix(text, ":") }
	isSpaced := func(r row) bool {
		return len(r.cells) > 1 && !slices.ContainsFunc(r.cells[1:], func(c cell) bool { return !c.spaced })
	}
	isRemark := strings.HasPrefix(r.cells[0].text, "# ") // "#id" marks a header
	return !l.isWhole(r) || isRemark || isLabel(r.cells[0].text) || isSpaced(r) && !isSpaced(l.rows[len(l.rows)-1])
}

// followsOnlyGap reports whether the one empty line below the header is just above a row.
func (l *layout) followsOnlyGap(at int) bool {
	for i := l.header + 1; i < len(l.rows); i++ {
		if gap := l.rows[i].afterBlank || l.rows[i-1].width() == 0; gap != (i == at) {
			return false
		}
	}
	return true
}

// standsOut reports whether a row has a word above a column of dates or codes, or above a few categories.
func (l *layout) standsOut(at int) bool {
	isWord := func(text string) bool { return !isData(text) }
	lacksDigits := func(text string) bool { return !strings.ContainsFunc(text, unicode.IsDigit) }
	for column, below := range l.columnsBelow(at) {
		c := l.rows[at].cells[column]
		if c.text == "" || len(below) < 2 || !slices.ContainsFunc(below, isWord) { // a word among numbers has its own error
			continue
		}
		isCodes := !slices.ContainsFunc(below, lacksDigits) && len(below) >= 2*distinct(below, outlineOf)
		// In a few rows, one that differs from all the others is chance.
		isCategories := len(below) >= leastRepeats*max(2, distinct(below, strings.Clone))
		if isCodes && lacksDigits(c.text) || isCategories {
			return true
		}
	}
	return false
}

func distinct(texts []string, by func(string) string) int {
	seen := map[string]bool{}
	for _, text := range texts {
		seen[by(text)] = true
	}
	return len(seen)
}

// outlineOf is alike for the dates or codes of one column, and not for words that happen to have digits.
func outlineOf(text string) string {
	marks := []rune(patternOf(text))
	for i, c := range marks {
		if unicode.IsLetter(c) {
			marks[i] = 'a'
		}
	}
	return string(slices.Compact(marks))
}

// cellLikeData finds a cell of a row that is missing, or recurs below it but for its digits. It is -1 if there is none.
func (l *layout) cellLikeData(at int) int {
	for column, below := range l.columnsBelow(at) {
		c := l.rows[at].cells[column]
		pattern := patternOf(c.text)
		if missingWord(c.text) != 0 || slices.ContainsFunc(below, func(text string) bool { return patternOf(text) == pattern }) {
			return column
		}
	}
	return -1
}

func patternOf(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsDigit(c) {
			return '0'
		}
		return c
	}, text)
}

// columnsBelow lists the texts under each cell of a row. It passes over copies of the row, as a repeated header is.
func (l *layout) columnsBelow(at int) [][]string {
	columns := make([][]string, len(l.rows[at].cells))
	for _, r := range l.rows[at+1:] {
		if sameTexts(r.cells, l.rows[at].cells) {
			continue
		}
		for column, c := range r.cells[:min(len(r.cells), len(columns))] {
			if c.text != "" {
				columns[column] = append(columns[column], c.text)
			}
		}
	}
	return columns
}

func sameTexts(a, b []cell) bool {
	return slices.EqualFunc(a, b, func(x, y cell) bool { return x.text == y.text })
}
