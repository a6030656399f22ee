package plot

import (
	"math"
	"slices"

	"metewand/exec/report/markup"
)

// A Form is the way in which the points of a series are drawn.
type Form int

// The forms.
const (
	Curve   Form = iota // joined, with a band
	Steps               // each level holds until the next point
	Scatter             // apart, with whiskers
)

// A Series is one method in one panel.
type Series struct {
	Name   string
	Style  Style
	Form   Form
	Points []Point
	// Cloud holds single observations, drawn faintly.
	Cloud [][2]float64
	// Failed crosses out the last point.
	Failed bool
}

// A Range is a value with its spread.
type Range struct{ Low, Mid, High float64 }

// Exactly returns a range with no spread.
func Exactly(value float64) Range { return Range{value, value, value} }

// bounds puts the value itself in place of a bound that cannot be drawn.
func (r Range) bounds() (low, high float64) {
	if low, high = r.Low, r.High; !Finite(low) {
		low = r.Mid
	}
	if !Finite(high) {
		high = r.Mid
	}
	return low, high
}

// A Point has a spread in each direction.
type Point struct{ X, Y Range }

func (p Point) drawable() bool { return Finite(p.X.Mid, p.Y.Mid) }

// covers reports whether a curve would hide another, as when two programs run the same algorithm.
func (s *Series) covers(under *Series, x, y *scale) bool {
	return s.Form != Scatter && len(s.Points) > 1 && under.Style != Muted && slices.EqualFunc(s.Points, under.Points, func(p, q Point) bool {
		return math.Abs(x.at(p.X.Mid)-x.at(q.X.Mid)) < 1.5 && math.Abs(y.at(p.Y.Mid)-y.at(q.Y.Mid)) < 1.5
	})
}

// draw leaves gaps in a covering curve, and every other marker, for the one beneath to show through.
func (s *Series) draw(c *canvas, x, y *scale, covering bool) {
	points := slices.DeleteFunc(slices.Clone(s.Points), func(p Point) bool { return !p.drawable() })
	var cloud, line, marks path
	for _, point := range s.Cloud {
		if Finite(point[:]...) {
			cloud.stamp(x.at(point[0]), y.at(point[1]), dot)
		}
	}
	c.stroke(cloud, s.Style.colour(), 3.5, `stroke-linecap="round" stroke-opacity=".3"`)
	if len(points) == 0 {
		return
	}
	// Markers keep their distance, so that a dense curve stays a curve.
	spacing := [...]float64{Curve: 14, Steps: 70, Scatter: 0}[s.Form]
	var marked []Point
	var lastX, lastY, markX, markY float64
	for i, point := range points {
		atX, atY := x.at(point.X.Mid), y.at(point.Y.Mid)
		if s.Form == Steps && i > 0 {
			line.extend(atX, lastY)
		}
		line.extend(atX, atY)
		if lastX, lastY = atX, atY; i == 0 || i == len(points)-1 || math.Hypot(atX-markX, atY-markY) >= spacing {
			if !covering || len(marked)%2 == 0 {
				marks.stamp(atX, atY, s.Style.marker())
			}
			marked, markX, markY = append(marked, point), atX, atY
		}
	}
	if s.Style == Muted && s.Form != Scatter && len(points) > 1 {
		c.stroke(line, s.Style.colour(), 1, "")
		return
	}
	s.drawSpread(c, x, y, points, marked)
	if dash := s.Style.dash(); s.Form != Scatter {
		if covering {
			dash = "7 7"
		}
		c.stroke(line, s.Style.colour(), 1.7, markup.Sprintf(`stroke-linejoin="round" stroke-dasharray="%s"`, dash))
	}
	c.markers(marks, s.Style)
	if s.Failed {
		var end path
		end.stamp(lastX, lastY, "m-6-6l12 12m0-12l-12 12")
		c.stroke(end, ink, 1.3, "")
	}
}

func (s *Series) drawSpread(c *canvas, x, y *scale, points, marked []Point) {
	banded := s.Form == Curve && len(points) > 1
	if banded && slices.ContainsFunc(points, func(p Point) bool { return p.Y.Low < p.Y.High }) {
		var band path
		for _, point := range points {
			_, high := point.Y.bounds()
			band.extend(x.at(point.X.Mid), y.at(high))
		}
		for _, point := range slices.Backward(points) {
			low, _ := point.Y.bounds()
			band.extend(x.at(point.X.Mid), y.at(low))
		}
		c.Printf(`<path class="band" d="%sz" fill="%s" fill-opacity=".16"/>`, markup.Trusted(band), s.Style.colour())
	}
	var whiskers path
	for _, point := range marked {
		atX, atY := x.at(point.X.Mid), y.at(point.Y.Mid)
		if low, high := point.X.bounds(); low < high {
			whiskers.segment(x.at(low), atY, x.at(high), atY)
		}
		if low, high := point.Y.bounds(); low < high && !banded {
			whiskers.segment(atX, y.at(low), atX, y.at(high))
		}
	}
	c.stroke(whiskers, s.Style.colour(), 1, "")
}
