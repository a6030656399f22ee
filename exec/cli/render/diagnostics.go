package render

import (
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"

	"metewand/rules/diag"
)

// Diagnostics writes each as a compiler would: the place, the cause, the source line and the fix.
func (p *Printer) Diagnostics(list diag.List) {
	styles := map[diag.Severity]Style{diag.Error: Red, diag.Warning: Yellow, diag.Note: Cyan}
	for _, d := range list {
		var place Span
		if d.File != "" {
			place = Bold.Text(d.Position.String() + ": ")
		}
		first, rest, _ := strings.Cut(d.Message, "\n")
		p.Wrap(0, place, styles[d.Severity].Textf("%s: ", d.Severity), Plain.Text(first))
		p.Block(2, Plain, rest)
		if d.Source != "" {
			p.sourceLine(d, styles[d.Severity])
		}
		if d.Hint != "" {
			first, rest, _ = strings.Cut(d.Hint, "\n")
			p.Wrap(2, Green.Text("hint: "), Plain.Text(first))
			p.Block(4, Plain, rest)
		}
	}
}

// Aside writes diagnostics to the log, so that in a terminal they follow what p has written.
func (p *Printer) Aside(list diag.List) {
	if len(list) > 0 && p.Flush() == nil {
		p.log.Diagnostics(list)
		_ = p.log.Flush() // the results matter more than their remarks
	}
}

func (p *Printer) sourceLine(d diag.Diagnostic, style Style) {
	const widest = 160 // a manifest written by a program may be one long line
	gutter := "  " + strconv.Itoa(d.Line)
	room := min(p.width(), widest) - len(gutter) - len(" | ")
	source := []rune(strings.ReplaceAll(d.Source, "\t", " "))
	at := min(max(d.Column-1, 0), len(source))
	before, after := visible(string(source[:at])), visible(string(source[at:]))
	if width := runewidth.StringWidth(before); width > room/2 && width+runewidth.StringWidth(after) > room {
		before = runewidth.TruncateLeft(before, width-room/2, "…")
	}
	p.Line(Dim.Text(gutter+" | "), Span{Plain, runewidth.Truncate(before+after, room, "…")})
	if d.Column > 0 {
		p.Line(spaces(len(gutter)), Dim.Text(" | "), spaces(runewidth.StringWidth(before)), style.Text("^"))
	}
}
