package report

import (
	"maps"
	"math"
	"slices"

	"metewand/exec/report/plot"
)

// times shows every timing, and each method's ratio to the fastest.
func (d *drawing) times() []figure {
	race, most := d.race(), 0
	for l := range d.lines {
		most = max(most, len(l.times), l.outcomes[missed])
	}
	if race == nil || most == 0 {
		return nil
	}
	f := figure{kind: "times", title: "Time by method", caption: "Each dot is one accepted run, and the bar is their median. "}
	if all := d.outcomes(); all[missed] > 0 {
		f.caption += "A cross is a run that missed the target, and counts in no figure. "
	}
	f.caption += d.timeNote()
	columns := []plot.Axis{d.timeAxis()}
	if len(d.methods.all) > 1 {
		columns = append(columns, plot.Axis{Label: "ratio to the fastest", Unit: plot.Ratio, Log: true})
		f.caption += "A ratio is the geometric mean over the blocks that both methods finished, with its 95% interval where there are several. "
	}
	f.caption += thinned(d.limits.dots, most, "runs of a method", "at even ranks")
	return d.strips(f, columns, race.order, func(l *line) []plot.Cell {
		var misses []float64
		for _, s := range l.slots {
			if s.outcome == missed {
				misses = append(misses, s.seconds)
			}
		}
		slices.Sort(misses)
		times := quartiles(l.times)
		ratio := plot.Cell{Estimate: nothing()}
		if s, stands := race.standings[l]; stands {
			ratio = plot.Cell{Estimate: s.gap, Text: spellRatio(s.gap.Mid)}
			if interval := spellInterval(s.gap); interval != "" {
				ratio.Text += " (" + interval + ")"
			}
		}
		timings := plot.Cell{Estimate: times, Text: spellTime(times.Mid), Dots: evenly(l.times, d.limits.dots), Crosses: evenly(misses, d.limits.dots)}
		return []plot.Cell{timings, ratio}[:len(columns)]
	})
}

// timeNote says what the time of a trajectory is.
func (s *section) timeNote() string {
	if !s.profile || !s.raced() {
		return ""
	}
	if s.clock != "" {
		return "A trajectory's time is read from its instrumented clock, at the first snapshot that met the target. "
	}
	for l := range s.lines {
		if slices.ContainsFunc(l.slots, func(s *slot) bool { return len(s.points) > 0 && s.points[0].clock != "" }) {
			return "A fresh sequence's time is that of the one run that met the target. A buffered profile's is that of its whole run, " +
				"which includes the snapshots and may go past the target. "
		}
	}
	return "A trajectory's time is that of the one run that met the target. "
}

// performanceProfile shows on what share of the instances each method was within a factor of the fastest.
func (d *drawing) performanceProfile() []figure {
	if !d.raced() || len(d.methods.all) < 2 {
		return nil
	}
	ratios, instances, widest := d.performanceRatios()
	if len(ratios) == 0 || instances < 2 || len(d.comparisons.all) == 1 && instances < 5 {
		return nil
	}
	var panel plot.Panel
	most := 0
	for _, m := range d.methods.all {
		own := ratios[m]
		slices.Sort(own)
		step := func(ratio float64, count int) plot.Point {
			return plot.Point{X: plot.Exactly(ratio), Y: plot.Exactly(float64(count) / float64(instances))}
		}
		var points []plot.Point
		if len(own) == 0 || own[0] > 1 {
			points = append(points, step(1, 0))
		}
		for i, ratio := range own {
			if i+1 == len(own) || own[i+1] > ratio {
				points = append(points, step(ratio, i+1))
			}
		}
		most = max(most, len(points))
		points = append(evenly(points, 4*d.limits.points), step(max(widest*1.15, 2), len(own)))
		panel.Series = append(panel.Series, plot.Series{Name: m.name, Style: m.style, Form: plot.Steps, Points: points})
	}
	f := figure{kind: "performance-profile", title: "Performance profile over " + spellNumber(float64(instances), 9) + " instances",
		caption: "The share of instances on which a method's median time is within a factor of the fastest; higher is better. An instance is a " +
			"configuration, or one replicate of it. It never counts for a method that failed, missed or was excluded there, or has yet to run. " +
			thinned(4*d.limits.points, most, "steps of a curve", atEvenSteps)}
	return d.charts(f, plot.Axis{Label: "factor of the fastest time", Unit: plot.Ratio, Log: true},
		plot.Axis{Label: "share of instances", Unit: plot.Share}, []plot.Panel{panel})
}

// performanceRatios gives each method's ratio to the fastest on each instance that it solved every time.
func (d *drawing) performanceRatios() (ratios map[*method][]float64, instances int, widest float64) {
	ratios = map[*method][]float64{}
	for _, c := range d.comparisons.all {
		times := map[string]map[*method][]float64{}
		for _, l := range c.lines.all {
			for _, s := range l.slots {
				if times[s.block.draw] == nil {
					times[s.block.draw] = map[*method][]float64{}
				}
				time := math.NaN()
				if s.outcome == accepted {
					time = max(s.seconds, 1e-9)
				}
				times[s.block.draw][l.method] = append(times[s.block.draw][l.method], time)
			}
		}
		for _, instance := range times {
			instances++
			maps.DeleteFunc(instance, func(_ *method, times []float64) bool { return !plot.Finite(times...) })
			fastest := math.Inf(1)
			for _, times := range instance {
				fastest = min(fastest, quartiles(times).Mid)
			}
			for m, times := range instance {
				ratio := quartiles(times).Mid / fastest
				ratios[m], widest = append(ratios[m], ratio), max(widest, ratio)
			}
		}
	}
	return ratios, instances, widest
}
