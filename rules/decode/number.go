package decode

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A spelling is a cell read as a number under one choice of decimal mark.
type spelling struct {
	valid    bool
	fraction bool // it has the mark or an exponent, or is not finite
	marked   bool // it has the mark
	grouped  bool // by the other of "." and ","
	padded   bool // with a leading zero, as a code has
}

// spell reads text as a number, and appends to out the form that strconv takes.
// Thousands may be grouped by the other mark, a space or an apostrophe.
func spell(out []byte, text string, mark byte) ([]byte, spelling) {
	var s spelling
	if rest, negative := cutSign(text); negative {
		out, text = append(out, '-'), rest
	} else {
		text = rest
	}
	whole := digits(text)
	if whole == 0 && (strings.EqualFold(text, "inf") || strings.EqualFold(text, "infinity")) {
		return append(out, "inf"...), spelling{valid: true, fraction: true}
	}
	s.padded = whole > 1 && text[0] == '0'
	groupable := whole >= 1 && whole <= 3 && text[0] != '0'
	out, text = append(out, text[:whole]...), text[whole:]
	separator, size := utf8.DecodeRuneInString(text)
	if groupable && separator != rune(mark) && strings.ContainsRune(".,'’ \u00a0\u202f\u2009", separator) {
		for strings.HasPrefix(text, string(separator)) && digits(text[size:]) == 3 {
			out, text = append(out, text[size:size+3]...), text[size+3:]
			s.grouped = separator == '.' || separator == ','
		}
	}
	if text != "" && text[0] == mark {
		count := digits(text[1:])
		out, text = append(append(out, '.'), text[1:1+count]...), text[1+count:]
		whole, s.marked = whole+count, true
	}
	s.fraction = s.marked
	if len(text) > 1 && text[0]|0x20 == 'e' {
		exponent, negative := cutSign(text[1:])
		if exponent == "" || digits(exponent) != len(exponent) {
			return out, spelling{}
		}
		if out = append(out, 'e'); negative {
			out = append(out, '-')
		}
		out, text, s.fraction = append(out, exponent...), "", true
	}
	s.valid = whole > 0 && text == ""
	return out, s
}

func cutSign(text string) (rest string, negative bool) {
	if rest, negative = strings.CutPrefix(text, "-"); negative {
		return rest, true
	}
	if rest, negative = strings.CutPrefix(text, "−"); negative {
		return rest, true
	}
	return strings.TrimPrefix(text, "+"), false
}

func digits(text string) (count int) {
	for count < len(text) && text[count] >= '0' && text[count] <= '9' {
		count++
	}
	return count
}

// spellings reads text with a decimal point and with a decimal comma.
func spellings(text string) (point, comma spelling) {
	var room [40]byte
	text = strings.TrimSpace(text)
	_, point = spell(room[:0], text, '.')
	_, comma = spell(room[:0], text, ',')
	return point, comma
}

func isNumber(text string) bool {
	point, comma := spellings(text)
	return point.valid || comma.valid
}

// isDressedNumber knows what a spreadsheet's formats make of a number: 12%, $5,
// (3.5), 4-, '7, ="7" and 1,23,456.
func isDressedNumber(text string) bool {
	bare := strings.TrimFunc(text, func(r rune) bool {
		return unicode.Is(unicode.Sc, r) || unicode.IsSpace(r) || strings.ContainsRune(`%‰()-–−'="`, r)
	})
	if bare != text && isNumber(bare) {
		return true
	}
	groups := strings.Split(bare, ",")
	return len(groups) > 2 && digits(groups[len(groups)-1]) == 3 && isNumber(strings.Join(groups, ""))
}

// missingWords are those that programs write for a missing value.
var missingWords = [...]string{"NA", "NaN", "nan", "NAN", "N/A", "n/a", "#N/A", "<NA>", "null", "NULL", `\N`}

// A wordSet has a bit for each of missingWords.
type wordSet uint16

func missingWord(text string) wordSet {
	if at := slices.Index(missingWords[:], text); at >= 0 {
		return 1 << at
	}
	return 0
}

func (s wordSet) words() (words []string) {
	for i, word := range missingWords {
		if s&(1<<i) != 0 {
			words = append(words, word)
		}
	}
	return words
}

func isBoolean(text string) bool {
	return strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
}
