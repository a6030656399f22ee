package plot

import (
	"cmp"
	"math"
	"slices"

	"metewand/exec/report/markup"
)

// A Chart is a grid of panels with one legend.
type Chart struct {
	Heading
	X, Y   Axis
	Panels []Panel
	// Others names the muted series in the legend.
	Others string
}

// A Panel has axes of its own.
type Panel struct {
	Title  string
	Series []Series
	// Target is a level to mark, or nil.
	Target *float64
}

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

// SVG draws the chart.
func (ch *Chart) SVG() markup.Trusted {
	c := newCanvas(ch.Heading)
	ch.legend(c)
	columns, height := 3, 200.0
	switch len(ch.Panels) {
	case 1:
		columns, height = 1, 320
	case 2, 4:
		columns, height = 2, 240
	}
	const left = margin + 18
	each := (width - left) / float64(columns)
	for row := range slices.Chunk(ch.Panels, columns) {
		lines := 0
		for i, panel := range row {
			if panel.Title != "" {
				for j, text := range wrap(panel.Title, each-60) {
					c.text(left+float64(i)*each+each/2+12, c.top+18+14*float64(j), `text-anchor="middle" font-weight="bold" font-size="11.5"`, text, each-50)
					lines = max(lines, j+1)
				}
			}
		}
		top := c.top + 12 + 14*float64(lines)
		c.text(0, 0, markup.Sprintf(`text-anchor="middle" transform="translate(%g %.1f) rotate(-90)"`, margin+8, top+height/2), ch.Y.Label, height+50)
		for i := range row {
			ch.panel(c, &row[i], left+float64(i)*each, left+float64(i+1)*each-margin-4, top, top+height)
		}
		c.top = top + height + 44
	}
	return c.finish(ch.Heading)
}

func (ch *Chart) legend(c *canvas) {
	var entries []Series
	for _, panel := range ch.Panels {
		for _, s := range panel.Series {
			if !slices.ContainsFunc(entries, func(e Series) bool { return e.Style == s.Style }) {
				entries = append(entries, s)
			}
		}
	}
	slices.SortFunc(entries, func(a, b Series) int { return cmp.Compare(uint(a.Style), uint(b.Style)) }) // Muted comes last
	x, y := margin, c.top+8
	for _, entry := range entries {
		if entry.Style == Muted {
			entry.Name = ch.Others
		}
		room := min(textWidth(entry.Name), 420)
		if x+30+room > width-margin {
			x, y = margin, y+19
		}
		if entry.Form != Scatter {
			c.line(x, y, x+24, y, entry.Style.colour(), 1.8, markup.Sprintf(`stroke-dasharray="%s"`, entry.Style.dash()))
		}
		if entry.Style != Muted || entry.Form == Scatter {
			c.marker(x+12, y, entry.Style)
		}
		c.text(x+29, y+4, "", entry.Name, room)
		x += 29 + room + 18
	}
	c.top = y + 10
}

// measure widens two extents to hold a panel.
func (ch *Chart) measure(p *Panel, across, up *extent) {
	for _, s := range p.Series {
		for _, point := range s.Points {
			if point.drawable() {
				across.add(point.X.Low, point.X.Mid, point.X.High)
				if up.add(point.Y.Mid, point.Y.High); point.Y.Low > 0 || !ch.Y.Log {
					up.add(point.Y.Low)
				}
			}
		}
		for _, point := range s.Cloud {
			if Finite(point[:]...) {
				across.add(point[0])
				up.add(point[1])
			}
		}
	}
}

func (ch *Chart) panel(c *canvas, p *Panel, left, right, top, bottom float64) {
	var across, up extent
	if ch.measure(p, &across, &up); up.count == 0 {
		c.text((left+right)/2, (top+bottom)/2, `text-anchor="middle" `+tickStyle, "no finite values", right-left)
		return
	}
	for i := 0; i < len(ch.Panels) && ch.Y.Shared; i++ {
		ch.measure(&ch.Panels[i], &extent{}, &up)
	}
	if p.Target != nil {
		up.add(*p.Target)
	}
	if ch.Y.Unit == Share {
		up.add(0, 1)
	}
	y := newScale(ch.Y, up, bottom, top)
	left += max(labelWidth(y.ticks(verticalGap)), 34) + 8
	x := newScale(ch.X, across, left, right)
	c.bottomAxis(x, left, top, bottom)
	c.leftAxis(y, left, right, bottom)
	c.text((left+right)/2, bottom+34, `text-anchor="middle"`, ch.X.Label, right-left+40)
	if p.Target != nil {
		c.line(left, y.at(*p.Target), right, y.at(*p.Target), faint, 1, `stroke-dasharray="5 4"`)
		c.text(left+5, y.at(*p.Target)-4, tickStyle, "target", right-left)
	}
	for _, muted := range []bool{true, false} {
		for i := range p.Series {
			if s := &p.Series[i]; (s.Style == Muted) == muted {
				c.Printf(`<g><title>%s</title>`, s.Name)
				s.draw(c, x, y)
				c.Printf(`</g>`)
			}
		}
	}
}

func (s *Series) draw(c *canvas, x, y *scale) {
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
			marks.stamp(atX, atY, s.Style.marker())
			marked, markX, markY = append(marked, point), atX, atY
		}
	}
	if s.Style == Muted && s.Form != Scatter && len(points) > 1 {
		c.stroke(line, s.Style.colour(), 1, "")
		return
	}
	s.drawSpread(c, x, y, points, marked)
	if s.Form != Scatter {
		c.stroke(line, s.Style.colour(), 1.7, markup.Sprintf(`stroke-linejoin="round" stroke-dasharray="%s"`, s.Style.dash()))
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
