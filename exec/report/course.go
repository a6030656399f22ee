package report

import (
	"math"

	"metewand/exec/report/plot"
)

// extremes finds the least loss on each replicate of a comparison. Each replicate is a problem with an optimum of its own.
func (y ordinate) extremes(c *comparison) map[string]float64 {
	extremes := map[string]float64{}
	for _, l := range c.lines.all {
		for _, s := range l.slots {
			for _, p := range s.points {
				value, _ := lookUp(p.metrics, y.metric)
				if least, known := extremes[s.block.draw]; plot.Finite(value) && (!known || y.sign*value < least) {
					extremes[s.block.draw] = y.sign * value
				}
			}
		}
	}
	return extremes
}

// A course holds the trajectories of a line, as pairs of coordinates.
type course struct {
	trajectories [][][2]float64
	length       int // of the longest
	lost         int // values that are not finite
}

func newCourse(l *line, x abscissa, y ordinate, extremes map[string]float64) (c course) {
	for _, s := range l.slots {
		var trajectory [][2]float64
		for i := range s.points {
			across, placed := x.of(&s.points[i])
			up, found := lookUp(s.points[i].metrics, y.metric)
			if y.sign != 0 {
				up = y.sign*up - extremes[s.block.draw]
			}
			if placed && found {
				trajectory = append(trajectory, [2]float64{across, up})
				if !plot.Finite(up) {
					c.lost++
				}
			}
		}
		if len(trajectory) > 0 {
			c.trajectories, c.length = append(c.trajectories, trajectory), max(c.length, len(trajectory))
		}
	}
	return c
}

// median pools the trajectories by point. One that has ended keeps its last value, and
// its last time: were it dropped, the curve would bend toward the slow ones.
func (c course) median(most int, byControl bool) (points []plot.Point) {
	for _, i := range spaced(c.length, most) {
		var across, up []float64
		for _, trajectory := range c.trajectories {
			at := trajectory[min(i, len(trajectory)-1)]
			if up = append(up, at[1]); i < len(trajectory) || !byControl {
				across = append(across, at[0])
			}
		}
		if p := (plot.Point{X: quartiles(across), Y: quartiles(up)}); plot.Finite(p.Y.Mid) {
			points = append(points, p)
		}
	}
	return points
}

// spaced picks at most so many of n indices, the ends among them, about evenly on a log axis.
func spaced(n, most int) (indices []int) {
	for i := 0; i < n; {
		indices = append(indices, i)
		left := most - len(indices)
		if left == 0 || i == n-1 {
			break
		}
		step := math.Pow(float64(n)/float64(i+1), 1/float64(left))
		i = min(max(i+1, int(math.Round(float64(i+1)*step))-1), n-1)
	}
	return indices
}
