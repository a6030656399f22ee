package render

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

// Count spells a number of things, as in "1 slot" or "1,200 slots".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return comma(n) + " " + noun
}

func comma(n int) string { return humanize.Comma(int64(n)) }

// Bytes spells a size.
func Bytes(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }

// Configuration spells a name with the members of some JSON objects, as in "simulated n=100 noise=0.1".
func Configuration(name string, parameters ...json.RawMessage) string {
	words := []string{name}
	for _, object := range parameters {
		var members map[string]json.RawMessage
		_ = json.Unmarshal(object, &members) // what is not an object has no members to show
		for _, key := range slices.Sorted(maps.Keys(members)) {
			value := string(members[key])
			if bare := strings.Trim(value, `"`); bare != "" && !strings.ContainsAny(bare, ` "\`) && !json.Valid([]byte(bare)) {
				value = bare
			}
			words = append(words, key+"="+value)
		}
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// ShortID abbreviates an identity to a prefix that `explain` takes.
func ShortID(id string) string {
	const digits = 12
	return id[:min(len(id), strings.LastIndexByte(id, '-')+1+digits)]
}

// timing spells a measured time to three digits.
func timing(d time.Duration) string {
	units := []struct {
		size time.Duration
		name string
	}{{time.Second, "s"}, {time.Millisecond, "ms"}, {time.Microsecond, "µs"}}
	for _, unit := range units {
		if value := float64(d) / float64(unit.size); value >= 0.9995 {
			return threeDigits(value) + " " + unit.name
		}
	}
	return fmt.Sprintf("%d ns", d)
}

func threeDigits(value float64) string {
	decimals := 0
	switch {
	case value < 9.995:
		decimals = 2
	case value < 99.95:
		decimals = 1
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}

// span spells time that passed or is to come.
func span(d time.Duration) string {
	switch seconds := int(d.Round(time.Second).Seconds()); {
	case d < time.Second:
		return fmt.Sprintf("%.2f s", d.Seconds())
	case d < 10*time.Second:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case seconds < 60:
		return fmt.Sprintf("%d s", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%d min %d s", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%d h %d min", seconds/3600, seconds/60%60)
	}
}

// number spells a value to so many significant digits, and a modest whole one in full.
func number(value float64, digits int) string {
	if size := math.Abs(value); size < 1e7 && (value == math.Trunc(value) || size >= math.Pow10(digits)) {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strings.NewReplacer("e-0", "e-", "e+0", "e", "e+", "e").Replace(strconv.FormatFloat(value, 'g', digits, 64))
}

// listed joins the first few names and counts the rest.
func listed(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %s more", strings.Join(names[:most], ", "), comma(len(names)-most))
	}
	return strings.Join(names, ", ")
}
