package report

import (
	"slices"
	"strings"

	"metewand/exec/report/plot"
)

// pooledOver says what a standard error counts as independent.
func (s *section) pooledOver() string {
	if len(s.replicates) == 0 {
		return "seeds"
	}
	return "the replicates of " + strings.Join(s.replicates, " and ")
}

// pooledMetrics shows each metric's mean with its standard error.
func (d *drawing) pooledMetrics() (figures []figure) {
	spread := false
	for l := range d.lines {
		for _, metric := range l.metrics {
			spread = spread || metric.StandardError != nil
		}
	}
	// With one draw and a clock, the figure against time shows the same and more.
	if d.profile || !spread && d.timed() {
		return nil
	}
	each := 2
	if len(d.metrics) == 3 {
		each = 3
	}
	for metrics := range slices.Chunk(d.metrics, each) {
		f := figure{kind: "metrics", title: strings.Join(metrics, ", ") + " by method", caption: "Values of the valid results. ",
			folded: len(figures) > 0 || d.targeted() && len(d.replicates) == 0}
		if spread {
			f.caption = "Means of the valid results, ± one standard error over " + d.pooledOver() + ". "
		}
		var columns []plot.Axis
		for _, metric := range metrics {
			columns = append(columns, d.metricAxis(metric))
		}
		figures = append(figures, d.strips(f, columns, slices.Clone, func(l *line) (cells []plot.Cell) {
			for _, metric := range metrics {
				cells = append(cells, plot.Cell{Estimate: l.mean(metric), Text: l.spellMean(metric)})
			}
			return cells
		})...)
	}
	return figures
}

// tradeOffs sets each metric against time.
func (d *drawing) tradeOffs() (figures []figure) {
	if d.profile || !d.timed() {
		return nil
	}
	for i, metric := range d.metrics {
		f := figure{kind: "metric-against-time", title: metric + " against time",
			folded: i > 0 || len(d.methods.all) == 1 || d.targeted() && d.goals[metric].sign == 0 && len(d.comparisons.all) > 6}
		shown := evenly(d.comparisons.all, d.panelLimit(f.folded))
		var panels []plot.Panel
		most, cloud := 0, min(d.limits.dots, 500)
		for _, c := range shown {
			panel := plot.Panel{Title: c.title}
			for _, l := range c.lines.all {
				if series, has := l.tradeOff(metric); has {
					most, series.Cloud = max(most, len(series.Cloud)), evenly(series.Cloud, cloud)
					panel.Series = append(panel.Series, series)
				}
			}
			panels = append(panels, panel)
		}
		f.caption = "Markers show the median time with its quartiles, and the mean with its standard error; faint dots are single runs. "
		if d.outcomes().faulty() {
			f.caption += "Runs that missed a target are included. A cross marks a method that failed or missed at least once. "
		}
		f.caption += thinned(len(shown), len(d.comparisons.all), "configurations", atEvenSteps) + thinned(cloud, most, "runs of a method", atEvenSteps)
		figures = append(figures, d.charts(f, plot.Axis{Label: "wall time", Unit: plot.Seconds, Log: true}, d.metricAxis(metric), panels)...)
	}
	return figures
}

func (l *line) tradeOff(metric string) (series plot.Series, has bool) {
	var times []float64
	var cloud [][2]float64
	for _, s := range l.slots {
		if y, found := lookUp(s.Metrics, metric); found {
			times, cloud = append(times, s.seconds), append(cloud, [2]float64{s.seconds, y})
		}
	}
	series = l.series(plot.Scatter, plot.Point{X: quartiles(times), Y: l.mean(metric)})
	series.Cloud, series.Failed = cloud, l.outcomes.faulty()
	return series, len(cloud) > 0
}
