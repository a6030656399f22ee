package plot

import (
	"cmp"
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
	var shared extent
	for i := range ch.Panels {
		ch.measure(&ch.Panels[i], &extent{}, &shared)
	}
	const left = margin + 18
	each := (width - left) / float64(columns)
	for row := range slices.Chunk(ch.Panels, columns) {
		lines := 0
		for i, panel := range row {
			if panel.Title != "" {
				for j, text := range wrap(panel.Title, (each-30)*0.9) {
					c.text(left+float64(i)*each+each/2+12, c.top+18+14*float64(j), `text-anchor="middle" font-weight="bold" font-size="11.5"`, text, (each-30)*0.9)
					lines = max(lines, j+1)
				}
			}
		}
		top := c.top + 12 + 14*float64(lines)
		c.text(0, 0, markup.Sprintf(`text-anchor="middle" transform="translate(%g %.1f) rotate(-90)"`, margin+8, top+height/2), ch.Y.Label, height+50)
		for i := range row {
			ch.panel(c, &row[i], shared, left+float64(i)*each, left+float64(i+1)*each-margin-10, top, top+height)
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

func (ch *Chart) panel(c *canvas, p *Panel, shared extent, left, right, top, bottom float64) {
	var across, up extent
	if ch.measure(p, &across, &up); up.count == 0 {
		c.text((left+right)/2, (top+bottom)/2, `text-anchor="middle" `+tickStyle, "no finite values", right-left)
		return
	}
	if ch.Y.Shared {
		up = shared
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
				s.draw(c, x, y, slices.ContainsFunc(p.Series[:i], func(under Series) bool { return s.covers(&under, x, y) }))
				c.Printf(`</g>`)
			}
		}
	}
}
