// Package render shows typed records to people. All text goes through a
// [Printer], which is the one place where escape sequences are written: those
// in users' text are made visible instead.
package render

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

// A Style is the parameters of an ANSI graphic rendition.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// A Span is text in one style.
type Span struct {
	style Style
	text  string
}

// Text returns a span in which control characters are spelled out.
func (s Style) Text(text string) Span { return Span{s, visible(text)} }

// Textf formats a span.
func (s Style) Textf(format string, args ...any) Span { return s.Text(fmt.Sprintf(format, args...)) }

func (s Span) width() int { return runewidth.StringWidth(s.text) }

func visible(text string) string {
	hidden := func(c rune) bool {
		return unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c) || c == '\u2028' || c == '\u2029'
	}
	if utf8.ValidString(text) && !strings.ContainsFunc(text, hidden) {
		return text
	}
	var shown strings.Builder
	for _, c := range text {
		if hidden(c) {
			shown.WriteString(strings.Trim(strconv.QuoteRune(c), "'"))
		} else {
			shown.WriteRune(c)
		}
	}
	return shown.String()
}

// A Printer writes lines to a terminal or a pipe. The first failure to write is kept for [Printer.Flush].
type Printer struct {
	out      *bufio.Writer
	terminal *os.File // nil for a pipe or a file
	live     bool     // the terminal may be drawn on
	colour   bool
	columns  int      // zero for no limit
	log      *Printer // where diagnostics go
}

// NewPrinter returns a printer that suits out and the conventional variables.
func NewPrinter(out io.Writer, getenv func(string) string) *Printer {
	p := &Printer{out: bufio.NewWriterSize(out, 32<<10)}
	p.log = p
	p.columns, _ = strconv.Atoi(getenv("COLUMNS"))
	if file, isFile := out.(*os.File); isFile && term.IsTerminal(int(file.Fd())) {
		p.terminal, p.live = file, getenv("TERM") != "dumb" && slices.Contains([]string{"", "0", "false"}, getenv("CI"))
		p.colour = p.live && getenv("NO_COLOR") == ""
	}
	return p
}

// WithLog makes log the printer of p's asides, and returns p.
func (p *Printer) WithLog(log *Printer) *Printer {
	p.log = log
	return p
}

// Terminal reports whether a person is watching.
func (p *Printer) Terminal() bool { return p.terminal != nil }

// width is asked each time, since a window can be resized during a build.
func (p *Printer) width() int {
	const narrowest, unlimited = 20, 1 << 20
	columns := p.columns
	if p.terminal != nil {
		if measured, _, err := term.GetSize(int(p.terminal.Fd())); err == nil && measured > 0 {
			columns = measured
		}
	}
	if columns <= 0 {
		return unlimited
	}
	return max(columns, narrowest)
}

// Write passes bytes on unchanged, for output that is meant for programs.
func (p *Printer) Write(data []byte) (int, error) { return p.out.Write(data) }

// Flush writes out what is buffered.
func (p *Printer) Flush() error { return p.out.Flush() }

// Line writes spans and ends the line.
func (p *Printer) Line(spans ...Span) {
	for _, span := range spans {
		if p.colour && span.style != Plain && span.text != "" {
			fmt.Fprintf(p.out, "\x1b[%sm%s\x1b[0m", span.style, span.text)
		} else {
			fmt.Fprint(p.out, span.text)
		}
	}
	fmt.Fprintln(p.out)
}

// Linef writes a plain sentence, wrapped to the terminal.
func (p *Printer) Linef(format string, args ...any) { p.Wrap(0, Plain.Textf(format, args...)) }

// Wrap writes spans indented, breaking between words where the terminal is too
// narrow. A command in backquotes stays on one line, so that it can be copied.
func (p *Printer) Wrap(indent int, spans ...Span) {
	const hanging = 2
	limit, used, line := p.width(), indent, []Span{spaces(indent)}
	for _, span := range spans {
		for _, word := range words(span.text) {
			if used > indent+hanging && used+runewidth.StringWidth(strings.TrimRight(word, " ")) > limit {
				p.Line(trimmed(line)...)
				used, line = indent+hanging, []Span{spaces(indent + hanging)}
			}
			if last := &line[len(line)-1]; last.style == span.style {
				last.text += word
			} else {
				line = append(line, Span{span.style, word})
			}
			used += runewidth.StringWidth(word)
		}
	}
	p.Line(trimmed(line)...)
}

// words cuts text after each space that is not within backquotes.
func words(text string) (list []string) {
	start, quoted := 0, false
	for at, c := range text {
		if c == '`' {
			quoted = !quoted && strings.Contains(text[at+1:], "`")
		} else if c == ' ' && !quoted {
			list, start = append(list, text[start:at+1]), at+1
		}
	}
	return append(list, text[start:])
}

// Block writes text of several lines, such as a traceback, indented and unwrapped.
func (p *Printer) Block(indent int, style Style, text string) {
	for _, line := range lines(text) {
		p.Line(trimmed([]Span{spaces(indent), style.Text(line)})...)
	}
}

func lines(text string) []string {
	text = strings.NewReplacer("\r\n", "\n", "\t", "    ").Replace(text)
	if text = strings.TrimRight(text, "\n"); text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}

func spaces(n int) Span { return Span{Plain, strings.Repeat(" ", max(n, 0))} }

// trimmed drops the spaces that end a line.
func trimmed(line []Span) []Span {
	for len(line) > 0 {
		last := &line[len(line)-1]
		if last.text = strings.TrimRight(last.text, " "); last.text != "" {
			break
		}
		line = line[:len(line)-1]
	}
	return line
}
