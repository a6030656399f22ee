package plot

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"metewand/exec/report/markup"
	"metewand/rules/spell"
)

// A tick is a labelled place on an axis.
type tick struct {
	at    float64
	label markup.Trusted
}

// ticks returns round values that lie about gap apart, or more.
func (s *scale) ticks(gap float64) (ticks []tick) {
	if s.floor != "" {
		ticks = append(ticks, tick{s.floorAt, markup.Trusted(s.floor)})
	}
	powers := false
	values := slices.DeleteFunc(slices.Clone(s.Ticks), func(value float64) bool { return s.at(value) == s.start || s.at(value) == s.end })
	switch {
	case len(values) > 0 && s.roomy(values, gap*0.7):
	case s.Log:
		values, powers = s.logTicks(gap)
	default:
		values = linearTicks(s.low, s.high, math.Abs(s.end-s.start)/gap)
	}
	powers = powers && (s.Unit == Plain && (s.low < -3 || s.high > 5) || s.high > 6)
	for _, value := range values {
		switch {
		case s.Log && value <= 0: // the floor has its label
		case powers:
			exponent := strings.Replace(strconv.Itoa(int(math.Round(math.Log10(value)))), "-", "−", 1)
			ticks = append(ticks, tick{s.at(value), markup.Sprintf(`10<tspan dy="-4.5" font-size="8.5">%s</tspan>`, exponent)})
		default:
			ticks = append(ticks, tick{s.at(value), markup.Sprintf("%s", s.Unit.spell(value))})
		}
	}
	return ticks
}

func (s *scale) roomy(values []float64, gap float64) bool {
	for i := 1; i < len(values); i++ {
		if math.Abs(s.at(values[i])-s.at(values[i-1])) < gap {
			return false
		}
	}
	return true
}

// logTicks also reports whether the values are all powers of ten.
func (s *scale) logTicks(gap float64) (values []float64, powers bool) {
	most := math.Abs(s.end-s.start) / gap
	within := func(stride int, multiples ...float64) (values []float64) {
		for exponent := int(math.Floor(s.low)); float64(exponent) <= s.high; exponent++ {
			for _, multiple := range multiples {
				value := multiple * math.Pow10(exponent)
				if at := math.Log10(value); exponent%stride == 0 && at >= s.low && at <= s.high {
					values = append(values, value)
				}
			}
		}
		return values
	}
	if s.high-s.low < 0.5 {
		values = linearTicks(math.Pow(10, s.low)/2, math.Pow(10, s.high)/2, most*0.8)
		if len(values) > 1 && s.roomy(values, gap*0.7) {
			return values, false
		}
	}
	if s.high-s.low < 2.6 {
		for _, multiples := range [][]float64{{1, 1.5, 2, 3, 5, 7}, {1, 2, 5}, {1, 3}} {
			if values = within(1, multiples...); len(values) > 0 && s.roomy(values, gap*0.75) {
				return values, false
			}
		}
	}
	return within(max(1, int(math.Ceil((s.high-s.low)/most*0.8))), 1), true
}

// linearTicks takes the halves of an axis's ends.
func linearTicks(low, high, most float64) (values []float64) {
	least := (high - low) / min(max(most, 2.5), 8) * 2
	if !Finite(least) || least < 1e-305 {
		return nil
	}
	unit := math.Pow10(int(math.Floor(math.Log10(least))))
	multiples := []float64{1, 2, 5, 10, 20}
	step := unit * multiples[slices.IndexFunc(multiples, func(m float64) bool { return m*unit >= least*0.8 })]
	first := math.Ceil(low / step * 2)
	for i := 0.0; i < 30 && (first+i)*(step/2) <= high; i++ {
		if value := (first + i) * step; Finite(value) {
			values = append(values, value)
		}
	}
	return values
}

func (u Unit) spell(value float64) string {
	suffix := ""
	switch u {
	case Ratio:
		suffix = "×"
	case Share:
		value, suffix = value*100, "%"
	case Seconds:
		for _, suffix = range []string{" s", " ms", " µs", " ns"} {
			if value > 0.9999 || value == 0 || suffix == " ns" {
				break
			}
			value *= 1000
		}
	}
	if value == 0 {
		return "0" + suffix // and not its negative
	}
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 14, 64), 64) // 0.1 × 3 is 0.3
	return strings.ReplaceAll(spell.Number(value, 14), "-", "−") + suffix
}

// labelWidth is the room that the widest label needs.
func labelWidth(ticks []tick) (widest float64) {
	for _, t := range ticks {
		if label := string(t.label); strings.Contains(label, "<") {
			widest = max(widest, 34)
		} else {
			widest = max(widest, textWidth(label))
		}
	}
	return widest
}

const tickStyle = `font-size="11" fill="` + faint + `"`

// bottomAxis draws a horizontal axis, with its grid up to top.
func (c *canvas) bottomAxis(s *scale, left, top, bottom float64) {
	ticks := s.ticks(52)
	if need := labelWidth(ticks) * 1.3; need > 52 {
		ticks = s.ticks(need)
	}
	var lines, marks path
	marks.segment(left, bottom, s.end, bottom)
	c.Printf(`<g text-anchor="middle" %s>`, markup.Trusted(tickStyle))
	for _, t := range ticks {
		lines.segment(t.at, top, t.at, bottom)
		marks.segment(t.at, bottom, t.at, bottom+4)
		c.Printf(`<text x="%.1f" y="%.1f">%s</text>`, t.at, bottom+17, t.label)
	}
	c.Printf(`</g>`)
	c.stroke(lines, grid, 1, "")
	c.stroke(marks, rule, 1, "")
	if s.floor != "" {
		c.line(s.breakAt(), top, s.breakAt(), bottom, rule, 1, `stroke-dasharray="1 3"`)
	}
}

const verticalGap = 34

// leftAxis draws a vertical axis, with its grid out to right.
func (c *canvas) leftAxis(s *scale, left, right, bottom float64) {
	var lines, marks path
	marks.segment(left, bottom, left, s.end)
	c.Printf(`<g text-anchor="end" %s>`, markup.Trusted(tickStyle))
	for _, t := range s.ticks(verticalGap) {
		lines.segment(left, t.at, right, t.at)
		marks.segment(left-4, t.at, left, t.at)
		c.Printf(`<text x="%.1f" y="%.1f">%s</text>`, left-7, t.at+4, t.label)
	}
	c.Printf(`</g>`)
	c.stroke(lines, grid, 1, "")
	c.stroke(marks, rule, 1, "")
	if s.floor != "" {
		c.line(left, s.breakAt(), right, s.breakAt(), rule, 1, `stroke-dasharray="1 3"`)
	}
}
