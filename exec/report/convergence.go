package report

import (
	"math"
	"slices"

	"metewand/exec/report/plot"
)

// An abscissa is what curves are drawn against: one clock, or one field of the control.
// Different ones never share a panel.
type abscissa struct {
	control string // empty for time
	clock   string
}

// traceIndex stands in for the control of a buffered profile.
const traceIndex = "trace index"

func (a abscissa) of(p *point) (float64, bool) {
	if a.control != "" {
		return lookUp(p.controls, a.control)
	}
	return p.seconds, p.clock == a.clock && !math.IsNaN(p.seconds)
}

func (a abscissa) axis() plot.Axis {
	switch {
	case a.control != "":
		return plot.Axis{Label: a.control, Log: true}
	case a.clock != "":
		return plot.Axis{Label: "instrumented time (" + a.clock + ")", Unit: plot.Seconds, Log: true}
	}
	return plot.Axis{Label: "wall time", Unit: plot.Seconds, Log: true}
}

// abscissas lists the clocks, and then the controls that move along some trajectory.
func (d *drawing) abscissas() (all []abscissa) {
	var clocks, controls []string
	for l := range d.lines {
		for _, s := range l.slots {
			for _, p := range s.points {
				if !math.IsNaN(p.seconds) && !slices.Contains(clocks, p.clock) {
					clocks = append(clocks, p.clock)
				}
				for _, control := range p.controls {
					if start, _ := lookUp(s.points[0].controls, control.Name); start != control.Value {
						controls = include(controls, control.Name)
					}
				}
			}
		}
	}
	for _, clock := range clocks {
		all = append(all, abscissa{clock: clock})
	}
	for _, control := range controls {
		all = append(all, abscissa{control: control})
	}
	return all
}

// An ordinate is a metric, or with a sign its distance from the extreme that was found.
type ordinate struct {
	metric string
	sign   float64
	axis   plot.Axis
	note   string
}

// ordinates lists what curves can show. The first is the one to see first.
func (d *drawing) ordinates(metric string) []ordinate {
	var values []float64
	for l := range d.lines {
		for _, s := range l.slots {
			for _, p := range s.points {
				y, _ := lookUp(p.metrics, metric)
				values = append(values, y)
			}
		}
	}
	plain := ordinate{metric: metric, axis: plot.Axis{Label: metric, Log: plot.SuitsLog(values)}}
	relative := ordinate{metric: metric, axis: plot.Axis{Log: true}}
	extreme := "best"
	if g, known := d.goals[metric]; known {
		relative.sign, relative.note = g.sign, "For "+metric+", "+g.String()+". "
	} else if relative.sign = d.trend(metric); relative.sign != 0 {
		extreme = map[float64]string{1: "lowest", -1: "highest"}[relative.sign]
		relative.note = "Nothing says which way is better for " + metric + ": this is the way in which the trajectories move. "
	} else {
		return []ordinate{plain}
	}
	relative.note += "The " + extreme + " value is taken over all methods and valid points, for each configuration and replicate. "
	if relative.axis.Label = metric + " − " + extreme + " found"; relative.sign < 0 {
		relative.axis.Label = extreme + " found − " + metric
	}
	if plain.axis.Log || relative.sign < 0 || d.follows(metric) && d.targeted() {
		return []ordinate{plain, relative}
	}
	return []ordinate{relative, plain}
}

// convergence shows the first metric against every abscissa, and one distance from the best against the first.
func (d *drawing) convergence() (figures []figure) {
	if !d.profile {
		return nil
	}
	abscissas := d.abscissas()
	var ordinates []ordinate
	companion := 1
	for _, metric := range d.metrics {
		own := d.ordinates(metric)
		if companion == 1 && len(ordinates) > 1 && own[0].sign != 0 { // a metric that levels off gains most from the subtraction
			companion = len(ordinates)
		}
		ordinates = append(ordinates, own...)
	}
	shown := first(abscissas, max(d.limits.metrics, 2))
	for i, y := range ordinates {
		for j, x := range shown {
			f := figure{kind: "convergence", title: y.axis.Label + " against " + x.axis().Label,
				folded:  i > 0 && (i != companion || j > 0) || j > 0 && shown[j-1].control != "",
				caption: thinned(len(shown), len(abscissas), "clocks and controls", theFirst)}
			figures = append(figures, d.curves(f, x, y)...)
		}
	}
	return figures
}

func (d *drawing) curves(f figure, x abscissa, y ordinate) []figure {
	shown := evenly(d.comparisons.all, d.panelLimit(f.folded))
	var panels []plot.Panel
	longest, lost, crossed := 0, 0, false
	var absent []string
	for _, c := range shown {
		panel := plot.Panel{Title: c.title}
		if d.follows(y.metric) && y.sign == 0 {
			panel.Target = d.target.Threshold
		}
		extremes := y.extremes(c)
		for _, l := range c.lines.all {
			course := newCourse(l, x, y, extremes)
			if course.length == 0 {
				absent = include(absent, l.name)
				continue
			}
			series := l.series(plot.Curve, course.median(d.limits.points, x.control != "")...)
			series.Failed = l.outcomes.faulty()
			panel.Series = append(panel.Series, series)
			longest, lost, crossed = max(longest, course.length), lost+course.lost, crossed || series.Failed
		}
		panels = append(panels, panel)
	}
	f.caption = "Medians over the trajectories, point by point, with a band and whiskers between the quartiles. " + y.note + f.caption
	if x.control == "" && x.clock == "" {
		f.caption += "Each point is a run of its own. "
	}
	if x.control == traceIndex {
		f.caption += "A run's final result has no index, and is not drawn. "
	}
	if crossed {
		f.caption += "A cross ends a method that failed or missed the target at least once. "
	}
	if len(absent) > 0 {
		f.caption += "Left out where they have no such points: " + listed(absent) + ". "
	}
	f.caption += notFinite(lost) + thinned(len(shown), len(d.comparisons.all), "configurations", atEvenSteps) +
		thinned(d.limits.points, longest, "points of a curve", "more closely at its start")
	y.axis.Shared = y.axis.Log
	return d.charts(f, x.axis(), y.axis, panels)
}
