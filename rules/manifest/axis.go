package manifest

import (
	"bytes"
	"encoding/json"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"metewand/graph/canon"
)

// An Axis is the distinct values that one parameter takes. A range is never expanded.
type Axis struct {
	values []json.RawMessage
	steps  *progression // in place of values
}

// Len returns the number of values, which is at least one.
func (a *Axis) Len() int64 {
	if a.steps != nil {
		return a.steps.count
	}
	return int64(len(a.values))
}

// At returns value i as canonical JSON, which the caller must not change.
func (a *Axis) At(i int64) json.RawMessage {
	if a.steps != nil {
		return canon.AppendNumber(nil, a.steps.at(i))
	}
	return a.values[i]
}

// MarshalJSON encodes the axis for digests, whatever the order of its grid.
func (a *Axis) MarshalJSON() ([]byte, error) {
	if p := a.steps; p != nil {
		return json.Marshal(map[string]any{"start": p.start, "step": p.step, "exponent": p.exponent, "count": p.count})
	}
	return json.Marshal(slices.SortedFunc(slices.Values(a.values), func(a, b json.RawMessage) int { return bytes.Compare(a, b) }))
}

// meets reports whether two axes share a value.
func (a *Axis) meets(b *Axis) bool {
	if a == b {
		return true
	}
	if a.Len() > b.Len() {
		a, b = b, a
	}
	if a.steps != nil && b.steps != nil && a.steps.isApartFrom(b.steps) {
		return false
	}
	holds := b.holds
	if a.Len() > 1 && b.steps == nil {
		members := make(map[string]bool, len(b.values))
		for _, member := range b.values {
			members[string(member)] = true
		}
		holds = func(value json.RawMessage) bool { return members[string(value)] }
	}
	for i := range a.Len() {
		if holds(a.At(i)) {
			return true
		}
	}
	return false
}

func (a *Axis) holds(value json.RawMessage) bool {
	if a.steps == nil {
		return slices.ContainsFunc(a.values, func(member json.RawMessage) bool { return bytes.Equal(member, value) })
	}
	number, err := strconv.ParseFloat(string(value), 64)
	return err == nil && a.steps.holds(number)
}

// A progression is the numbers (start + i × step) × 10^exponent. It counts in
// decimal so that three steps of 0.1 give 0.3, the value a user would type.
type progression struct {
	start, step *big.Int
	exponent    int
	count       int64
}

func newProgression(start, step float64, count int64) *progression {
	startDigits, startExponent := decimal(start)
	stepDigits, stepExponent := decimal(step)
	exponent := min(startExponent, stepExponent)
	scaled := func(digits *big.Int, from int) *big.Int {
		return digits.Mul(digits, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(from-exponent)), nil))
	}
	return &progression{scaled(startDigits, startExponent), scaled(stepDigits, stepExponent), exponent, count}
}

// decimal returns the shortest spelling of a finite number as digits × 10^exponent.
func decimal(number float64) (digits *big.Int, exponent int) {
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(number, 'f', -1, 64), ".")
	digits, _ = new(big.Int).SetString(whole+fraction, 10)
	return digits, -len(fraction)
}

func (p *progression) at(i int64) float64 {
	var digits big.Int
	digits.Add(digits.Mul(big.NewInt(i), p.step), p.start)
	if p.exponent == 0 && digits.IsInt64() {
		return float64(digits.Int64())
	}
	number, _ := strconv.ParseFloat(digits.String()+"e"+strconv.Itoa(p.exponent), 64)
	return number
}

func (p *progression) ends() (low, high float64) {
	first, last := p.at(0), p.at(p.count-1)
	return min(first, last), max(first, last)
}

func (p *progression) isApartFrom(q *progression) bool {
	low, high := p.ends()
	otherLow, otherHigh := q.ends()
	return high < otherLow || otherHigh < low
}

func (p *progression) holds(number float64) bool {
	first, last := p.at(0), p.at(p.count-1)
	if number <= min(first, last) || number >= max(first, last) {
		return number == first || number == last
	}
	return p.at(int64(math.Round((number-first)/(last-first)*float64(p.count-1)))) == number
}

// isDistinct reports whether no two values round to the same double.
func (p *progression) isDistinct() bool {
	low, high := p.ends()
	largest := max(-low, high)
	step, _ := strconv.ParseFloat(p.step.String()+"e"+strconv.Itoa(p.exponent), 64)
	return p.count == 1 || math.Abs(step) >= math.Nextafter(largest, math.Inf(1))-largest
}
