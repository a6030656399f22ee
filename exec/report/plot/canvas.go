// Package plot draws figures as SVG that needs no style sheet, script or font file.
// It knows nothing of benchmarks, and takes any float: what is not finite is left out.
package plot

import (
	"math"
	"strconv"

	"metewand/exec/report/markup"
)

const (
	width    = 960.0
	margin   = 14.0
	fontSize = 12.0
)

// A Heading says what a figure shows, and where it was measured.
type Heading struct{ Title, Subtitle string }

// A canvas is a figure that grows downward.
type canvas struct {
	markup.Writer
	top float64 // of the free space
}

func newCanvas(h Heading) *canvas {
	c := &canvas{top: 34}
	c.text(margin, 22, `font-size="15" font-weight="bold"`, h.Title, (width-2*margin)*0.64)
	if h.Subtitle != "" {
		c.text(margin, 40, `fill="`+faint+`"`, h.Subtitle, width-2*margin)
		c.top += 18
	}
	return c
}

func (c *canvas) finish(h Heading) markup.Trusted {
	height := math.Ceil(c.top + 6)
	return markup.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %g %g" width="%g" height="%g" role="img" aria-label="%s" `+
		`font-family="Helvetica, Arial, sans-serif" font-size="%g" fill="%s"><rect width="%g" height="%g" fill="#fff"/>%s</svg>`,
		width, height, width, height, h.Title, fontSize, ink, width, height, c.Markup())
}

// A path collects the data of an SVG path.
type path []byte

func (p *path) step(command byte, x, y float64) {
	*p = strconv.AppendFloat(append(*p, command), x, 'f', 1, 64)
	*p = strconv.AppendFloat(append(*p, ' '), y, 'f', 1, 64)
}

// extend starts a line or goes on with it.
func (p *path) extend(x, y float64) {
	if len(*p) == 0 {
		p.step('M', x, y)
	} else {
		p.step('L', x, y)
	}
}

func (p *path) segment(x1, y1, x2, y2 float64) {
	p.step('M', x1, y1)
	p.step('L', x2, y2)
}

// stamp adds a shape, given relative to its centre.
func (p *path) stamp(x, y float64, shape markup.Trusted) {
	p.step('M', x, y)
	*p = append(*p, shape...)
}

const (
	dot   = "h.1" // with round caps
	cross = "m-3.5-3.5l7 7m0-7l-7 7"
)

func (c *canvas) stroke(p path, colour string, thickness float64, attributes markup.Trusted) {
	if len(p) > 0 {
		c.Printf(`<path d="%s" fill="none" stroke="%s" stroke-width="%g" %s/>`, markup.Trusted(p), colour, thickness, attributes)
	}
}

func (c *canvas) line(x1, y1, x2, y2 float64, colour string, thickness float64, attributes markup.Trusted) {
	var p path
	p.segment(x1, y1, x2, y2)
	c.stroke(p, colour, thickness, attributes)
}

func (c *canvas) dots(p path, style Style) {
	c.stroke(p, style.colour(), 5, `class="dots" stroke-linecap="round" stroke-opacity=".7"`)
}

func (c *canvas) markers(p path, style Style) {
	if len(p) > 0 {
		c.Printf(`<path d="%s" fill="%s" stroke="#fff" stroke-width=".6"/>`, markup.Trusted(p), style.colour())
	}
}

func (c *canvas) marker(x, y float64, style Style) {
	var p path
	p.stamp(x, y, style.marker())
	c.markers(p, style)
}

// Finite reports whether all the values can be drawn.
func Finite(values ...float64) bool {
	for _, value := range values {
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return false
		}
	}
	return true
}
