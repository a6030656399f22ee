package report

import (
	"math"
	"slices"

	"metewand/exec/report/plot"
	"metewand/rules/summary"
)

func nothing() plot.Range { return plot.Exactly(math.NaN()) }

// quartiles sorts values, which may be infinite, and interpolates linearly as NumPy and R do. It leaves out NaN.
func quartiles(values []float64) plot.Range {
	values = slices.DeleteFunc(values, math.IsNaN)
	if len(values) == 0 {
		return nothing()
	}
	slices.Sort(values)
	at := func(p float64) float64 {
		whole, fraction := math.Modf(p * float64(len(values)-1))
		low, high := values[int(whole)], values[min(int(whole)+1, len(values)-1)]
		if fraction == 0 || low == high {
			return low
		}
		return low*(1-fraction) + high*fraction
	}
	return plot.Range{Low: at(0.25), Mid: at(0.5), High: at(0.75)}
}

// mean returns a line's mean of a metric, give or take one standard error.
func (l *line) mean(metric string) plot.Range {
	m, found := l.metrics[metric]
	if !found {
		return nothing()
	}
	mean, standardError := float64(m.Mean), float64(value(m.StandardError))
	return plot.Range{Low: mean - standardError, Mid: mean, High: mean + standardError}
}

type average struct {
	sum   float64
	count int
}

func (a *average) add(x float64) { a.sum, a.count = a.sum+x, a.count+1 }

func (a average) mean() float64 { return a.sum / float64(a.count) }

// scores holds a line's score in each block where it was accepted.
type scores struct {
	blocks  []block
	byBlock map[block]average
}

func newScores(l *line, score func(*slot) (float64, bool)) scores {
	s := scores{byBlock: make(map[block]average, len(l.slots))}
	for _, slot := range l.slots {
		if x, has := score(slot); has && slot.outcome == accepted {
			a := s.byBlock[slot.block]
			if a.add(x); a.count == 1 {
				s.blocks = append(s.blocks, slot.block)
			}
			s.byBlock[slot.block] = a
		}
	}
	return s
}

func (s scores) mean() float64 {
	var all average
	for _, b := range s.blocks {
		all.add(s.byBlock[b].mean())
	}
	return all.mean()
}

// less returns the mean of s less other over the blocks that both have, with its 95%
// interval. The independent draws are the replicates if there are several, and else
// the blocks, or with bySeed their seeds. One draw gives an interval of NaN.
func (s scores) less(other scores, bySeed bool) plot.Range {
	shared := slices.DeleteFunc(slices.Clone(s.blocks), func(b block) bool { return other.byBlock[b].count == 0 })
	replicated := slices.ContainsFunc(shared, func(b block) bool { return b.draw != shared[0].draw })
	var draws index[block, average]
	for _, b := range shared {
		key := b
		if replicated {
			key = block{draw: b.draw}
		} else if bySeed {
			key = block{seed: b.seed}
		}
		draw, _ := draws.get(key)
		draw.add(s.byBlock[b].mean() - other.byBlock[b].mean())
	}
	if len(shared) == 0 {
		return nothing()
	}
	var series summary.Series
	for i, draw := range draws.all {
		series.Add(i, 0, draw.mean())
	}
	metric, reach := series.Metric(), math.NaN()
	if metric.StandardError != nil {
		reach = float64(*metric.StandardError) * student(len(draws.all)-1)
	}
	return plot.Range{Low: float64(metric.Mean) - reach, Mid: float64(metric.Mean), High: float64(metric.Mean) + reach}
}

// student returns the 97.5% quantile of Student's t, to four digits.
func student(freedom int) float64 {
	if few := [...]float64{1: 12.7062, 4.3027, 3.1824, 2.7764, 2.5706, 2.4469}; freedom < len(few) {
		return few[freedom]
	}
	n := float64(freedom) // the Cornish-Fisher series about the normal quantile
	return 1.959964 + (2.372271+(2.822499+(2.555850+1.589534/n)/n)/n)/n
}
