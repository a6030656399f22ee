package report

import (
	"cmp"
	"slices"

	"metewand/exec/report/plot"
)

// A sweep is a numeric parameter, with the groups of comparisons that differ in it alone.
type sweep struct {
	parameter
	groups index[string, sweepGroup]
	widest int
}

type sweepGroup struct {
	title  string
	values []float64
	at     map[float64]*comparison
}

// sweeps lists the dataset's parameters before the problem's, and the finer grids first.
func (d *drawing) sweeps() []*sweep {
	var sweeps index[string, sweep]
	for _, c := range d.comparisons.all {
		for i, p := range c.shown {
			if !p.numeric {
				continue
			}
			others := slices.Delete(slices.Clone(c.shown), i, i+1)
			s, _ := sweeps.get(p.id())
			g, fresh := s.groups.get(c.caseName + "\x00" + c.dataset + "\x00" + keyOf(others))
			if fresh {
				*g = sweepGroup{title: d.title(c, others), at: map[float64]*comparison{}}
			}
			g.values, g.at[p.number] = append(g.values, p.number), c
			s.parameter, s.widest = p, max(s.widest, len(g.values))
		}
	}
	found := slices.DeleteFunc(sweeps.all, func(s *sweep) bool { return s.widest < 2 })
	for _, s := range found {
		s.groups.all = slices.DeleteFunc(s.groups.all, func(g *sweepGroup) bool { return len(g.values) < 2 })
		for _, g := range s.groups.all {
			slices.Sort(g.values)
		}
	}
	slices.SortStableFunc(found, func(a, b *sweep) int { return cmp.Or(cmp.Compare(a.role, b.role), b.widest-a.widest) })
	return found
}

// scaling shows times and metrics against each numeric parameter.
func (d *drawing) scaling() (figures []figure) {
	sweeps := d.sweeps()
	shown := first(sweeps, d.limits.metrics)
	for i, s := range shown {
		left := thinned(len(shown), len(sweeps), "parameters", theFirst)
		if d.raced() {
			f := figure{title: "Time against " + s.name, folded: i > 0,
				caption: "The median of the accepted runs, with a band between the quartiles. A method has no marker where none was accepted. " + left}
			figures = append(figures, d.sweep(f, s, d.timeAxis(), func(l *line) (plot.Range, bool) { return quartiles(l.times), len(l.times) > 0 })...)
		}
		// Where all must meet a target, their metrics tell little.
		for j, metric := range d.metrics {
			if !d.profile && (i == 0 || !d.targeted()) {
				f := figure{title: metric + " against " + s.name, folded: i > 0 || j > 1 || d.raced() && (j > 0 || d.targeted()),
					caption: "Means of the valid results, with a band of one standard error over " + d.pooledOver() + ". " + left}
				figures = append(figures, d.sweep(f, s, d.metricAxis(metric), func(l *line) (plot.Range, bool) {
					return l.mean(metric), l.metrics[metric].Count > 0
				})...)
			}
		}
	}
	return figures
}

func (d *drawing) sweep(f figure, s *sweep, y plot.Axis, level func(*line) (plot.Range, bool)) []figure {
	groups := evenly(s.groups.all, d.panelLimit(f.folded))
	var panels []plot.Panel
	var values []float64
	for _, g := range groups {
		var curves index[*method, plot.Series]
		for _, x := range evenly(g.values, d.limits.points) {
			values = append(values, x)
			for _, l := range g.at[x].lines.all {
				if y, has := level(l); has {
					curve, _ := curves.get(l.method)
					*curve = l.series(plot.Curve, append(curve.Points, plot.Point{X: plot.Exactly(x), Y: y})...)
				}
			}
		}
		panel := plot.Panel{Title: g.title}
		for _, curve := range curves.all {
			panel.Series = append(panel.Series, *curve)
		}
		panels = append(panels, panel)
	}
	slices.Sort(values)
	values = slices.Compact(values)
	x := plot.Axis{Label: s.name, Ticks: values, Log: values[0] > 0 && values[len(values)-1] >= 4*values[0]}
	f.kind, y.Shared = "scaling", y.Log
	f.caption += thinned(len(groups), len(s.groups.all), "panels", atEvenSteps) + thinned(d.limits.points, s.widest, "values", atEvenSteps)
	return d.charts(f, x, y, panels)
}
