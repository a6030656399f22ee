package decode

import (
	"bufio"
	"io"
	"slices"
	"strings"
	"unicode"
)

const maxColumns = 65_536

type cell struct {
	text   string // less the spaces around it, unless they are in quotes
	quoted bool
	spaced bool // from the delimiter before it
}

type row struct {
	line       int
	cells      []cell
	afterBlank bool
}

// width counts the cells up to the last that holds something.
func (r row) width() int {
	width := len(r.cells)
	for width > 0 && r.cells[width-1].text == "" {
		width--
	}
	return width
}

func (r row) has(test func(string) bool) bool {
	return slices.ContainsFunc(r.cells, func(c cell) bool { return test(c.text) })
}

// A rowReader splits delimited text. Unlike encoding/csv it bounds a row, tells
// which cells were quoted, and allows a quote inside a bare cell (5" disk)
// without also letting an unclosed one swallow the file.
type rowReader struct {
	row
	lines     *bufio.Scanner
	delimiter string
	skip      int // lines at the top
	read      int
	blanks    int // that had rows after them
	err       error
}

func readRows(text io.Reader, delimiter string, skip int) *rowReader {
	return &rowReader{lines: scanLines(text), delimiter: delimiter, skip: skip}
}

func (r *rowReader) nextLine() (string, bool) {
	if !r.lines.Scan() {
		r.err = linesError(r.lines, r.read)
		return "", false
	}
	r.read++
	return r.lines.Text(), true
}

// next moves to the next row that is not blank. Its cells last until the next call.
func (r *rowReader) next() bool {
	for blanks := 0; r.err == nil; {
		line, more := r.nextLine()
		if !more {
			break
		}
		if r.read <= r.skip {
			continue
		}
		r.line, r.cells = r.read, r.cells[:0]
		if r.err = r.split(line); r.err != nil {
			break
		}
		// A lone "" is how a missing value is written in a table of one column.
		if r.width() > 0 || len(r.cells) == 1 && r.cells[0].quoted {
			r.afterBlank, r.blanks = blanks > 0, r.blanks+blanks
			return true
		}
		blanks++
	}
	return false
}

func (r *rowReader) trim(text string) string {
	return strings.TrimLeftFunc(text, func(c rune) bool { return unicode.IsSpace(c) && !strings.ContainsRune(r.delimiter, c) })
}

func (r *rowReader) split(line string) (err error) {
	for more := true; more; {
		if r.delimiter == " " { // Spaces that align columns count as one.
			line = strings.Trim(line, " ")
		}
		c := cell{spaced: strings.HasPrefix(line, " ")}
		if line, c.quoted = strings.CutPrefix(r.trim(line), `"`); c.quoted {
			if c.text, line, err = r.quoted(line); err != nil {
				return err
			}
			if line, more = strings.CutPrefix(r.trim(line), r.delimiter); !more && line != "" {
				return fault(r.read, `double each quote inside a quoted cell (""), or set delimiter`, "%.20q follows a closing quote", line)
			}
		} else {
			c.text, line, more = strings.Cut(line, r.delimiter)
			c.text = strings.TrimSpace(c.text)
		}
		if r.cells = append(r.cells, c); len(r.cells) > maxColumns {
			return fault(r.line, "save it as .npy", "a table is limited to %d columns", maxColumns)
		}
	}
	return nil
}

// quoted reads on to the closing quote, and returns the cell and what follows it.
func (r *rowReader) quoted(line string) (text, rest string, err error) {
	var content strings.Builder
	for held := 0; ; {
		before, after, found := strings.Cut(line, `"`)
		content.WriteString(before)
		if found && !strings.HasPrefix(after, `"`) {
			return content.String(), after, nil
		}
		if found {
			content.WriteByte('"')
			line = after[1:]
			continue
		}
		content.WriteByte('\n')
		line, found = r.nextLine()
		if held += len(line) + 1; r.err != nil {
			return "", "", r.err
		} else if !found || held > maxLine {
			return "", "", fault(r.line, `close it, or quote the cell and double the quote ("")`, "a quote is never closed")
		}
	}
}
