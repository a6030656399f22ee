package report

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"

	"metewand/exec/report/markup"
	"metewand/rules/spell"
)

const (
	// rowsInView are written as HTML, for a reader with no scripts. The script has them all.
	rowsInView = 25
	// mostMetricColumns is past what anyone scrolls through.
	mostMetricColumns = 40
)

// A column gives each line's text, and for a number the value to sort by.
type column struct {
	title string
	text  func(*comparison, *line) string
	key   func(*line) float64
}

// columns leaves out those that would be empty.
func (s *section) columns() []column {
	columns := []column{
		{title: "Configuration", text: func(c *comparison, _ *line) string { return c.title }},
		{title: "Method", text: func(_ *comparison, l *line) string { return l.name }},
	}
	numeric := func(title string, key func(*line) float64, spell func(float64) string) {
		columns = append(columns, column{title, func(_ *comparison, l *line) string { return spell(key(l)) }, key})
	}
	numeric("Accepted", func(l *line) float64 { return float64(l.outcomes[accepted]) }, func(n float64) string { return spell.Comma(int(n)) })
	columns = append(columns, column{title: "Not accepted", text: func(_ *comparison, l *line) string { return l.outcomes.trouble() }})
	if race := s.race(); race != nil {
		ratio := func(l *line) float64 {
			if standing, stands := race.standings[l]; stands {
				return standing.gap.Mid
			}
			return math.NaN()
		}
		numeric("Median", func(l *line) float64 { return quartiles(l.times).Mid }, spellTime)
		numeric("IQR", (*line).interquartileRange, spellTime)
		if len(s.methods.all) > 1 {
			numeric("Ratio", ratio, spellRatio)
			columns = append(columns, column{"95% interval", func(_ *comparison, l *line) string { return spellInterval(race.standings[l].gap) }, ratio})
		}
	}
	for _, metric := range first(s.metrics, mostMetricColumns) {
		columns = append(columns, column{metric, func(_ *comparison, l *line) string { return l.spellMean(metric) }, func(l *line) float64 { return l.mean(metric).Mid }})
	}
	return slices.DeleteFunc(columns, func(column column) bool {
		return !slices.ContainsFunc(s.comparisons.all, func(c *comparison) bool {
			return slices.ContainsFunc(c.lines.all, func(l *line) bool { return column.text(c, l) != "" })
		})
	})
}

func (l *line) interquartileRange() float64 {
	if len(l.times) < 2 {
		return math.NaN()
	}
	spread := quartiles(l.times)
	return spread.High - spread.Low
}

func (s *section) tableCells() (cells int) {
	width := len(s.columns())
	for range s.lines {
		cells += width
	}
	return cells
}

// tableData is what the script shows. Most cells repeat, so a row holds indices.
type tableData struct {
	// Cells holds each text, with the value to sort by if it is a number.
	Cells [][]any `json:"cells"`
	Rows  [][]int `json:"rows"`
}

func newTableData(comparisons []*comparison, columns []column) (data tableData) {
	type cell struct {
		column int
		text   string
	}
	known := map[cell]int{}
	for _, c := range comparisons {
		for _, l := range c.lines.all {
			row := make([]int, len(columns))
			for i, column := range columns {
				text := column.text(c, l)
				at, found := known[cell{i, text}]
				if !found {
					at, known[cell{i, text}] = len(data.Cells), len(data.Cells)
					data.Cells = append(data.Cells, []any{markup.Printable(text)})
					if column.key != nil && text != "" && !math.IsNaN(column.key(l)) {
						data.Cells[at] = append(data.Cells[at], json.Number(sortKey(column.key(l))))
					}
				}
				row[i] = at
			}
			data.Rows = append(data.Rows, row)
		}
	}
	return data
}

// sortKey spells a number as JSON, in which one that is too large reads as infinite.
func sortKey(x float64) string {
	switch {
	case math.IsInf(x, 1):
		return "1e999"
	case math.IsInf(x, -1):
		return "-1e999"
	}
	return strconv.FormatFloat(x, 'g', 8, 64)
}

func (p *page) table(s *section) {
	columns, all := s.columns(), s.comparisons.all
	shown := evenly(all, max(int(p.cellShare*float64(len(all))), 1))
	data := newTableData(shown, columns)
	class := func(c column) string {
		if c.key != nil {
			return "n"
		}
		return ""
	}
	p.Printf(`<h3>Table</h3><div class="results"><div class="scroll"><table><thead><tr>`)
	for _, c := range columns {
		p.Printf(`<th class="%s">%s`, class(c), c.title)
	}
	p.Printf(`<tbody>`)
	for _, row := range first(data.Rows, rowsInView) {
		p.Printf("\n<tr>")
		for i, at := range row {
			p.Printf(`<td class="%s">%s`, class(columns[i]), data.Cells[at][0])
		}
	}
	encoded, _ := json.Marshal(data) // it holds only text and valid numbers; and < is escaped, so no text can end the element
	p.Printf(`</table></div><script type="application/json">%s</script></div>`, markup.Trusted(encoded))
	if note := thinned(rowsInView, len(data.Rows), "lines", "since scripts are off"); note != "" {
		p.Printf(`<noscript><p class="note">%s</p></noscript>`, note)
	}
	note := thinned(len(shown), len(all), "configurations", atEvenSteps) + thinned(mostMetricColumns, len(s.metrics), "metrics", theFirst)
	if len(s.metrics) > 0 {
		note += "Metrics are means of the valid results, ± one standard error over " + s.pooledOver() + " where there are several."
		if s.profile {
			note += " They are taken at each trajectory's last point."
		}
	}
	p.note(note)
}
