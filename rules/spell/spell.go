// Package spell words counts, times, numbers and configurations for people, alike in the terminal and on a page.
package spell

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Comma spells a whole number, as in "1,200".
func Comma[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// Count spells a number of things, as in "1 slot" or "1,200 slots".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Comma(n) + " " + noun
}

// Configuration spells a name with the members of some JSON objects, as in "simulated n=100 noise=0.1".
func Configuration(name string, parameters ...json.RawMessage) string {
	words := []string{name}
	for _, object := range parameters {
		var members map[string]json.RawMessage
		_ = json.Unmarshal(object, &members) // what is not an object has no members to show
		for _, key := range slices.Sorted(maps.Keys(members)) {
			words = append(words, Assignment(key, members[key]))
		}
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// Assignment spells one parameter. Text keeps its quotes only where it could be misread without them.
func Assignment(name string, value json.RawMessage) string {
	if bare := strings.Trim(string(value), `"`); bare != "" && !strings.ContainsAny(bare, ` "\`) && !json.Valid([]byte(bare)) {
		return name + "=" + bare
	}
	if number, err := strconv.ParseFloat(string(value), 64); err == nil && number != 0 && math.Abs(number) < 1e-4 {
		return name + "=" + Number(number, -1) // canonical JSON spells out 0.000001
	}
	return name + "=" + string(value)
}

// ShortID abbreviates an identity to a prefix that `explain` takes.
func ShortID(id string) string {
	const digits = 12
	return id[:min(len(id), strings.LastIndexByte(id, '-')+1+digits)]
}

// Timing spells a measured time to three digits.
func Timing(d time.Duration) string {
	units := []struct {
		size time.Duration
		name string
	}{{time.Second, "s"}, {time.Millisecond, "ms"}, {time.Microsecond, "µs"}}
	for _, unit := range units {
		if value := float64(d) / float64(unit.size); value >= 0.9995 {
			return ThreeDigits(value) + " " + unit.name
		}
	}
	return fmt.Sprintf("%d ns", d)
}

// ThreeDigits spells a value of at least 1 to three digits, or in full.
func ThreeDigits(value float64) string {
	decimals := 0
	switch {
	case value < 9.995:
		decimals = 2
	case value < 99.95:
		decimals = 1
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}

// Number spells a value to so many significant digits, or with -1 to all, and a modest whole one in full.
func Number(value float64, digits int) string {
	if size := math.Abs(value); size < 1e7 && (value == math.Trunc(value) || digits > 0 && size >= math.Pow10(digits)) {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	text := strconv.FormatFloat(value, 'g', digits, 64)
	if mantissa, exponent, found := strings.Cut(text, "e"); found {
		power, _ := strconv.Atoi(exponent) // it has just been spelled
		return mantissa + "e" + strconv.Itoa(power)
	}
	return text
}

// Listed joins the first few names and counts the rest.
func Listed(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %s more", strings.Join(names[:most], ", "), Comma(len(names)-most))
	}
	return strings.Join(names, ", ")
}
