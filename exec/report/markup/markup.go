// Package markup writes HTML and SVG in which text stays text: whatever is not
// typed as [Trusted] is escaped. Unlike html/template, it costs nothing at start-up.
package markup

import (
	"fmt"
	"strings"
	"unicode"
)

// Trusted is markup that is written as it is.
type Trusted string

// A Writer collects markup.
type Writer struct{ text strings.Builder }

// Printf adds markup. Arguments other than numbers and [Trusted] are escaped, which
// suits both content and attributes in double quotes.
func (w *Writer) Printf(format Trusted, args ...any) {
	safe := make([]any, len(args))
	for i, arg := range args {
		switch arg.(type) {
		case Trusted, int, float64:
			safe[i] = arg
		default:
			safe[i] = escape(fmt.Sprint(arg))
		}
	}
	fmt.Fprintf(&w.text, string(format), safe...)
}

// Markup returns what was written.
func (w *Writer) Markup() Trusted { return Trusted(w.text.String()) }

// Sprintf is [Writer.Printf] for one piece.
func Sprintf(format Trusted, args ...any) Trusted {
	var w Writer
	w.Printf(format, args...)
	return w.Markup()
}

// Printable replaces the characters that XML forbids, with which a saved figure would
// not open, and drops those that could reverse the figures beside a name.
func Printable(text string) string {
	return strings.Map(func(c rune) rune {
		switch {
		case unicode.IsControl(c) && c != '\n' && c != '\t', c == 0xFFFE, c == 0xFFFF:
			return unicode.ReplacementChar
		case c > unicode.MaxASCII && unicode.Is(unicode.Bidi_Control, c):
			return -1
		}
		return c
	}, text)
}

func escape(text string) string {
	var out strings.Builder
	for _, c := range Printable(text) {
		if strings.ContainsRune(`&<>"'`, c) {
			fmt.Fprintf(&out, "&#%d;", c)
		} else {
			out.WriteRune(c)
		}
	}
	return out.String()
}
