package plot

import (
	"math"
)

// A Unit says how the ticks of an axis are spelled.
type Unit int

// The units.
const (
	Plain Unit = iota
	Seconds
	Ratio
	Share // from 0 to 1
)

// An Axis describes one direction of a figure.
type Axis struct {
	Label string
	Unit  Unit
	// Log asks for a logarithmic axis. Zero and less then get a place of their own, past a break.
	Log bool
	// Shared gives all panels the same range, if this is their vertical axis.
	Shared bool
	// Ticks, if there is room for them all, replace the round values.
	Ticks []float64
}

// An extent is the range of some values.
type extent struct {
	count, positives    int
	low, high, smallest float64 // the last among the positive ones
}

func (e *extent) add(values ...float64) {
	for _, value := range values {
		if !Finite(value) {
			continue
		}
		if e.count++; e.count == 1 {
			e.low, e.high = value, value
		}
		e.low, e.high = min(e.low, value), max(e.high, value)
		if value > 0 {
			if e.positives++; e.positives == 1 || value < e.smallest {
				e.smallest = value
			}
		}
	}
}

// SuitsLog reports whether values span a factor of ten, and are negative by no more than rounding.
func SuitsLog(values []float64) bool {
	var e extent
	e.add(values...)
	return e.positives > 0 && e.high >= 10*e.smallest && e.low >= -1e-9*e.high
}

// A scale maps values to a coordinate.
type scale struct {
	Axis
	low, high  float64 // exponents on a log axis, and else halves, whose difference cannot overflow
	start, end float64
	// floor is the label of the place for what a log axis cannot hold, if it needs one.
	floor   string
	floorAt float64
}

const floorRoom = 26

func newScale(axis Axis, e extent, start, end float64) *scale {
	s := &scale{Axis: axis, start: start, end: end, low: e.low / 2, high: e.high / 2}
	if s.Log = s.Log && e.positives > 0; s.Log {
		s.low, s.high = math.Log10(e.smallest), math.Log10(e.high)
		if e.low <= 0 {
			step := math.Copysign(floorRoom, end-start)
			s.floor, s.floorAt, s.start = "0", start+step/4, start+step
			if e.low < 0 {
				s.floor = "≤ 0"
			}
		}
	}
	pad := (s.high - s.low) * 0.05
	switch {
	case s.Log: // a difference of a few per cent should not fill the axis
		pad = max(pad, (0.2-(s.high-s.low))/2)
	case pad <= 1e-13*math.Abs(s.high) || pad < 1e-300:
		if pad = math.Abs(s.high) / 10; pad < 1e-300 {
			pad = 0.5
		}
	}
	s.low, s.high = max(s.low-pad, -math.MaxFloat64/2), min(s.high+pad, math.MaxFloat64/2)
	return s
}

func (s *scale) at(value float64) float64 {
	switch {
	case !s.Log:
		value /= 2
	case value > 0:
		value = math.Log10(value)
	case s.floor != "":
		return s.floorAt
	default:
		return s.start
	}
	if value >= s.high {
		return s.end
	}
	return s.start + max((value-s.low)/(s.high-s.low), 0)*(s.end-s.start)
}

// breakAt is where a log axis gives way to its floor.
func (s *scale) breakAt() float64 { return (s.floorAt + 2*s.start) / 3 }
