package plot

import (
	"math"

	"metewand/exec/report/markup"
)

// Strips gives each method a named row, so that it stays readable with any number of them.
type Strips struct {
	Heading
	Columns []Axis
	Groups  []Group
}

// A Group is some rows that share their axes.
type Group struct {
	Title string
	Rows  []Row
}

// A Row is one method, with a cell for each column.
type Row struct {
	Name  string
	Style Style
	Cells []Cell
	// Warning is written at the row's end.
	Warning string
}

// A Cell shows an estimate, which may be NaN, and the observations behind it.
type Cell struct {
	Estimate      Range
	Text          string
	Dots, Crosses []float64
}

const rowHeight = 20

// SVG draws the strips.
func (s *Strips) SVG() markup.Trusted {
	c := newCanvas(s.Heading)
	names, warnings, texts, allTexts := 60.0, 0.0, make([]float64, len(s.Columns)), 0.0
	for _, group := range s.Groups {
		for _, row := range group.Rows {
			names, warnings = max(names, min(textWidth(row.Name), 250)), max(warnings, min(textWidth(row.Warning), 170))
			for i, cell := range row.Cells {
				texts[i] = max(texts[i], min(textWidth(cell.Text), 170))
			}
		}
	}
	const gutter = 22
	for _, text := range texts {
		allTexts += text + gutter
	}
	first := margin + 16 + names + 12
	each := (width - margin - warnings - first - allTexts) / float64(len(s.Columns))
	for _, group := range s.Groups {
		if group.Title != "" {
			c.text(margin, c.top+14, `font-weight="bold" font-size="11.5"`, group.Title, width*0.88)
			c.top += 20
		}
		left := first
		for i, axis := range s.Columns {
			group.column(c, i, axis, left, left+each, texts[i])
			left += each + texts[i] + gutter
		}
		for _, row := range group.Rows {
			y := c.top + rowHeight/2
			c.marker(margin+5, y, row.Style)
			c.text(margin+16, y+4, "", row.Name, names)
			if row.Warning != "" {
				c.text(left, y+4, `font-size="11" fill="`+alarm+`"`, row.Warning, warnings)
			}
			c.top += rowHeight
		}
		c.top += 44
	}
	return c.finish(s.Heading)
}

func (g *Group) column(c *canvas, column int, axis Axis, left, right, textRoom float64) {
	var e extent
	for _, row := range g.Rows {
		cell := &row.Cells[column]
		e.add(cell.Dots...)
		e.add(cell.Crosses...)
		if low, high := cell.Estimate.bounds(); axis.Unit == Ratio { // one wide interval must not squeeze the rest
			e.add(cell.Estimate.Mid, max(low, cell.Estimate.Mid/3), min(high, cell.Estimate.Mid*3))
		} else if e.add(cell.Estimate.Mid, high); low > 0 || !axis.Log {
			e.add(low)
		}
	}
	x, bottom := newScale(axis, e, left, right), c.top+rowHeight*float64(len(g.Rows))+2
	if e.count > 0 {
		c.bottomAxis(x, left, c.top, bottom)
		c.text((left+right)/2, bottom+32, `text-anchor="middle" font-size="11"`, axis.Label, right-left+40)
		if axis.Unit == Ratio {
			c.line(x.at(1), c.top, x.at(1), bottom, rule, 1, "")
		}
	}
	for i, row := range g.Rows {
		y := c.top + rowHeight*(float64(i)+0.5)
		row.Cells[column].draw(c, x, y, row.Style)
		if text := row.Cells[column].Text; text != "" {
			c.text(right+8, y+4, `font-size="11"`, text, textRoom)
		}
	}
}

func (cell *Cell) draw(c *canvas, x *scale, y float64, style Style) {
	scatter := func(values []float64, shape markup.Trusted) (p path) {
		for i, value := range values {
			if Finite(value) { // steps of the golden ratio spread any number evenly, and alike each time
				_, jitter := math.Modf(0.5 + float64(i)*math.Phi)
				p.stamp(x.at(value), y+(jitter-0.5)*min(float64(len(values)-1), 11), shape)
			}
		}
		return p
	}
	c.dots(scatter(cell.Dots, dot), style)
	c.stroke(scatter(cell.Crosses, cross), style.colour(), 1.2, `class="crosses"`)
	if !Finite(cell.Estimate.Mid) {
		return
	}
	at := x.at(cell.Estimate.Mid)
	if len(cell.Dots) > 0 {
		c.line(at, y-7.5, at, y+7.5, ink, 1.6, "")
		return
	}
	if low, high := cell.Estimate.bounds(); low < high {
		var interval path
		interval.segment(x.at(low), y, x.at(high), y)
		if x.at(low) <= x.start { // an arrow says that it goes on
			interval.stamp(x.at(low), y, "m4-3l-4 3l4 3")
		}
		if x.at(high) >= x.end {
			interval.stamp(x.at(high), y, "m-4-3l4 3l-4 3")
		}
		c.stroke(interval, style.colour(), 1.7, "")
	}
	c.marker(at, y, style)
}
