package report

import (
	"fmt"
	"slices"
	"strings"

	"metewand/exec/report/plot"
)

const (
	// mostColoured is about as many curves as an eye can follow.
	mostColoured = 10
	// mostSeries bounds a panel, with the muted ones.
	mostSeries = 100
	// These fill about a page of a paper.
	panelsPerFigure = 9
	stripsPerFigure = 50
)

// part names one of the figures into which a long one is cut.
func part(title string, number, count int) string {
	if count == 1 {
		return title
	}
	return fmt.Sprintf("%s (%d of %d)", title, number+1, count)
}

func span(from, to string, parts int) string {
	if parts == 1 {
		return ""
	}
	return strings.Join(include(nil, from, to), " … ")
}

// charts lays panels out in figures like f, of which all but the first are folded.
func (d *drawing) charts(f figure, x, y plot.Axis, panels []plot.Panel) (figures []figure) {
	panels = slices.DeleteFunc(panels, func(p plot.Panel) bool { return len(p.Series) == 0 })
	f.caption += d.mute(panels)
	lost := 0
	for _, panel := range panels {
		for _, series := range panel.Series {
			for _, point := range series.Points {
				if !plot.Finite(point.Y.Mid) {
					lost++
				}
			}
		}
	}
	f.caption += notFinite(lost)
	pages := slices.Collect(slices.Chunk(panels, panelsPerFigure))
	for i, page := range pages {
		title := part(f.title, i, len(pages))
		chart := plot.Chart{Heading: d.heading(title), X: x, Y: y, Panels: page, Others: "other methods"}
		figures = append(figures, figure{f.kind, title, f.caption, span(page[0].Title, page[len(page)-1].Title, len(pages)), chart.SVG(), f.folded || i > 0})
	}
	return figures
}

// mute leaves their colours to the leading methods only, and says so.
func (d *drawing) mute(panels []plot.Panel) string {
	present := map[plot.Style]bool{}
	for _, panel := range panels {
		for _, series := range panel.Series {
			present[series.Style] = true
		}
	}
	if len(present) <= mostColoured {
		return ""
	}
	rank := map[plot.Style]int{}
	for _, m := range d.ranked {
		if present[m.style] {
			rank[m.style] = len(rank)
		}
	}
	const coloured = 6
	for i := range panels {
		panels[i].Series = slices.DeleteFunc(panels[i].Series, func(s plot.Series) bool { return rank[s.Style] >= mostSeries })
		for j := range panels[i].Series {
			if series := &panels[i].Series[j]; rank[series.Style] >= coloured {
				series.Style, series.Cloud = plot.Muted, nil
			}
		}
	}
	return fmt.Sprintf("The first %d methods of the overview are in colour; point at a grey one for its name. ", coloured) +
		thinned(mostSeries, len(present), "methods", theFirst)
}

// panelLimit gives a folded figure less room than one in view.
func (d *drawing) panelLimit(folded bool) int {
	if folded {
		return min(d.limits.panels, 2*panelsPerFigure)
	}
	return d.limits.panels
}

// strips makes figures like f with a group of rows for each comparison.
func (d *drawing) strips(f figure, columns []plot.Axis, order func([]*line) []*line, cells func(*line) []plot.Cell) (figures []figure) {
	const axisRows = 3
	widest := 0
	for _, c := range d.comparisons.all {
		widest = max(widest, len(c.lines.all))
	}
	rows := min(widest, d.limits.strips)
	shown := evenly(d.comparisons.all, max(d.limits.strips/(rows+axisRows), 1))
	f.caption += thinned(len(shown), len(d.comparisons.all), "configurations", atEvenSteps) + thinned(rows, widest, "methods", theFirst)
	each := max(stripsPerFigure/(rows+axisRows), 1)
	count := (len(shown) + each - 1) / each
	for page := range slices.Chunk(shown, (len(shown)+count-1)/count) {
		title := part(f.title, len(figures), count)
		strips, lost := plot.Strips{Heading: d.heading(title), Columns: columns}, 0
		for _, c := range page {
			group := plot.Group{Title: c.title}
			for _, l := range first(order(c.lines.all), rows) {
				row := plot.Row{Name: l.name, Style: l.style, Cells: cells(l), Warning: l.outcomes.trouble()}
				for _, cell := range row.Cells {
					if cell.Text != "" && !plot.Finite(cell.Estimate.Mid) {
						lost++
					}
				}
				group.Rows = append(group.Rows, row)
			}
			strips.Groups = append(strips.Groups, group)
		}
		contents := span(page[0].title, page[len(page)-1].title, count)
		figures = append(figures, figure{f.kind, title, f.caption + notFinite(lost), contents, strips.SVG(), f.folded || len(figures) > 0})
	}
	return figures
}

// metricAxis is logarithmic where that suits the means of the metric.
func (d *drawing) metricAxis(metric string) plot.Axis {
	var means []float64
	for l := range d.lines {
		means = append(means, l.mean(metric).Mid)
	}
	return plot.Axis{Label: d.metricLabel(metric), Log: plot.SuitsLog(means)}
}

func (d *drawing) metricLabel(metric string) string {
	switch sign := d.goals[metric].sign; {
	case sign > 0:
		return metric + " (lower is better)"
	case sign < 0:
		return metric + " (higher is better)"
	}
	return metric
}

func (d *drawing) timeAxis() plot.Axis {
	axis := abscissa{clock: d.clock}.axis()
	if d.targeted() {
		axis.Label += " to the target"
	}
	return axis
}

func (l *line) series(form plot.Form, points ...plot.Point) plot.Series {
	return plot.Series{Name: l.name, Style: l.style, Form: form, Points: points}
}
