package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"metewand/rules/diag"
	"metewand/rules/record"
	"metewand/rules/spell"
)

// plainInterval spaces the lines of a log, which nobody wants four times a second.
const plainInterval = 5 * time.Second

// A Monitor shows a build's events: as a block that is redrawn in a terminal,
// and as plain lines elsewhere. It has no timer and draws only when it is given
// an event, so the build decides when it works. It is not safe for concurrent use.
type Monitor struct {
	printer   *Printer
	progress  *record.Progress
	transfers map[string]record.Transfer
	drawn     []int // the width of each line of the block on screen
	nextLine  time.Duration
}

// NewMonitor returns a monitor that draws with p.
func NewMonitor(p *Printer) *Monitor {
	return &Monitor{printer: p, transfers: map[string]record.Transfer{}, nextLine: time.Second}
}

// Show takes one event.
func (m *Monitor) Show(event record.Event) {
	m.erase()
	switch {
	case event.Diagnostic != nil:
		m.printer.Diagnostics(diag.List{*event.Diagnostic})
	case event.Failure != nil:
		message, _, _ := strings.Cut(event.Failure.Message, "\n")
		m.fitted(Red.Textf("%s: ", event.Failure.Cause), Plain.Textf("%s: %s", event.Failure.Subject, message))
	case event.Transfer != nil:
		m.transfer(*event.Transfer)
	case event.Progress != nil:
		m.progress = event.Progress
		if !m.printer.live && m.progress.Elapsed >= m.nextLine {
			m.nextLine = m.progress.Elapsed + max(plainInterval, m.progress.Elapsed/20)
			m.plainLine()
		}
	}
	if m.printer.live {
		m.draw()
	}
	_ = m.printer.Flush() // a build goes on without its audience
}

// Close clears the block.
func (m *Monitor) Close() {
	m.erase()
	_ = m.printer.Flush()
}

func (m *Monitor) transfer(t record.Transfer) {
	if _, known := m.transfers[t.What]; !m.printer.live && (t.Done || !known) {
		m.printer.Line(Plain.Text(transferPhrase(t)))
	}
	if m.transfers[t.What] = t; t.Done {
		delete(m.transfers, t.What)
	}
}

func transferPhrase(t record.Transfer) string {
	switch {
	case t.Done:
		return fmt.Sprintf("%s: %s, done", t.What, Bytes(t.Bytes))
	case t.TotalBytes > 0:
		return fmt.Sprintf("%s: %s of %s", t.What, Bytes(t.Bytes), Bytes(t.TotalBytes))
	}
	return fmt.Sprintf("%s: %s", t.What, Bytes(t.Bytes))
}

func (m *Monitor) headline() string {
	slots := m.progress.Slots
	text := fmt.Sprintf("%s/%s slots", spell.Comma(settled(slots)), spell.Comma(slots.Total))
	if slots.Failed > 0 {
		text += ", " + spell.Comma(slots.Failed) + " failed"
	}
	text += ", " + span(m.progress.Elapsed)
	if m.progress.Remaining > 0 {
		text += ", about " + span(m.progress.Remaining) + " left"
	}
	return text
}

func settled(slots record.SlotCounts) int { return slots.Accepted + slots.Failed + slots.Excluded }

// stages gives a name and a phrase for each thing under way.
func (m *Monitor) stages() (stages [][2]string) {
	for _, kind := range record.Kinds() {
		if text := actionPhrase(m.progress.Actions[kind]); text != "" {
			stages = append(stages, [2]string{string(kind), text})
		}
	}
	if tasks := m.progress.Tasks; tasks != nil {
		stages = append(stages, [2]string{"tasks", fmt.Sprintf("%d queued, %d running, %d done", tasks.Queued, tasks.Running, tasks.Done)})
	}
	if len(m.progress.Running) > 0 {
		stages = append(stages, [2]string{"running", spell.Listed(m.progress.Running, 2)})
	}
	return stages
}

func (m *Monitor) plainLine() {
	parts := []string{m.headline()}
	for _, stage := range m.stages() {
		parts = append(parts, stage[0]+" "+stage[1])
	}
	m.printer.Line(Plain.Text(strings.Join(parts, "; ")))
}

func (m *Monitor) draw() {
	const barWidth, mostTransfers = 20, 3
	line := func(spans ...Span) { m.drawn = append(m.drawn, m.fitted(spans...)) }
	if m.progress != nil {
		filled := min(barWidth, barWidth*settled(m.progress.Slots)/max(m.progress.Slots.Total, 1))
		line(Green.Text(strings.Repeat("━", filled)), Dim.Text(strings.Repeat("─", barWidth-filled)),
			Bold.Text(" "+m.headline()), Dim.Text(" "+m.progress.Experiment))
		for _, stage := range m.stages() {
			line(Dim.Textf("  %-12s", stage[0]), Plain.Text(stage[1]))
		}
	}
	for _, what := range slices.Sorted(maps.Keys(m.transfers))[:min(len(m.transfers), mostTransfers)] {
		line(Plain.Text("  " + transferPhrase(m.transfers[what])))
	}
}

// fitted writes one line, cut so that it cannot wrap, and returns its width.
func (m *Monitor) fitted(spans ...Span) (width int) {
	limit := m.printer.width() - 1
	for i := range spans {
		if width >= limit {
			spans = spans[:i]
			break
		}
		spans[i].text = runewidth.Truncate(spans[i].text, limit-width, "…")
		width += spans[i].width()
	}
	m.printer.Line(spans...)
	return width
}

func (m *Monitor) erase() {
	if len(m.drawn) == 0 {
		return
	}
	rows, columns := 0, m.printer.width()
	for _, width := range m.drawn {
		rows += 1 + max(width-1, 0)/columns // a window that shrank has wrapped them
	}
	// Line by line: tmux answers "erase below" at the top of the screen by scrolling the screen into its history.
	fmt.Fprint(m.printer.out, "\r\x1b[K", strings.Repeat("\x1b[A\x1b[K", rows))
	m.drawn = m.drawn[:0]
}
