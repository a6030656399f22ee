package manifest

import (
	"math"
	"strings"
	"time"
	"unicode"

	"metewand/rules/manifest/document"
)

// splitQuantity reads "1.5 h" or "512MiB".
func splitQuantity(text string) (amount float64, unit string, ok bool) {
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	amount, ok = document.ParseNumber(strings.TrimSpace(digits))
	return amount, text[len(digits):], ok
}

func durationUnit(unit string) time.Duration {
	switch unit {
	case "ns":
		return time.Nanosecond
	case "us", "µs", "μs":
		return time.Microsecond
	case "ms":
		return time.Millisecond
	case "s", "sec", "second", "seconds":
		return time.Second
	case "m", "min", "minute", "minutes":
		return time.Minute
	case "h", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return 24 * time.Hour
	}
	return 0
}

// duration reads a positive time with its unit, or "none" for zero.
func (s *section) duration(key string, field *time.Duration) {
	text, ok := s.l.text(s.get(key), key)
	if !ok {
		return
	}
	if text == "none" {
		*field = 0
		return
	}
	amount, unit, ok := splitQuantity(text)
	nanoseconds := math.Round(amount * float64(durationUnit(unit)))
	if !ok || durationUnit(unit) == 0 {
		compound, err := time.ParseDuration(strings.NewReplacer(" ", "", "min", "m").Replace(text))
		if err != nil || strings.IndexFunc(text, unicode.IsLetter) < 0 || hasSplitNumber(text) {
			s.l.fail(s.get(key), "invalid_value", "write it like 500 ms, 30 s, 2 min or 1.5 h", "%s must be a time with its unit, but is %s", key, s.get(key))
			return
		}
		nanoseconds = float64(compound)
	}
	// Half the range, so that a deadline can be added to a time or to another.
	if nanoseconds >= 1 && nanoseconds < math.MaxInt64/2 {
		*field = time.Duration(nanoseconds)
		return
	}
	s.l.fail(s.get(key), "invalid_value", `write "none" for no limit`, "%s must be above zero and below 146 years, but is %.40s", key, text)
}

// hasSplitNumber finds "1 500 ms", which is not to be read as one number.
func hasSplitNumber(text string) bool {
	words := strings.Fields(text)
	for i := 1; i < len(words); i++ {
		if last := words[i-1][len(words[i-1])-1]; last <= '9' && words[i][0] <= '9' {
			return true
		}
	}
	return false
}

func sizeUnit(unit string) float64 {
	unit = strings.ToLower(unit)
	if unit == "" || unit == "b" || unit == "bytes" {
		return 1
	}
	power := float64(strings.IndexByte("kmgt", unit[0]) + 1)
	switch {
	case power > 0 && unit[1:] == "b":
		return math.Pow(1000, power)
	case power > 0 && unit[1:] == "ib":
		return math.Pow(1024, power)
	}
	return 0
}

// size reads a positive number of bytes. Below bareFrom a number with no unit is taken for a slip.
func (s *section) size(key string, field *int64, bareFrom float64) {
	text, ok := s.l.text(s.get(key), key)
	if !ok {
		return
	}
	const hint = "write it like 512 MiB or 8 GiB (powers of 1024), or 500 MB (powers of 1000)"
	amount, unit, ok := splitQuantity(text)
	switch bytes := math.Round(amount * sizeUnit(unit)); {
	case !ok || sizeUnit(unit) == 0 || unit == "" && amount < bareFrom:
		s.l.fail(s.get(key), "invalid_value", hint, "%s must be a size with its unit, but is %s", key, s.get(key))
	case bytes >= 1 && bytes < 1<<53:
		*field = int64(bytes)
	default:
		s.l.fail(s.get(key), "invalid_value", hint, "%s must be above zero and below 8,192 TiB, but is %.40s", key, text)
	}
}
