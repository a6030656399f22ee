package value

import (
	"errors"
	"math"
	"strconv"
)

// word reads a number or a literal. The bytes last until the next read.
func (s *scanner) word() (word []byte, kind Kind, number float64, err error) {
	n := 0
	for n <= maxToken && s.has(n+1) && inWord(s.buf[s.pos+n]) {
		n++
	}
	if n == 0 {
		return nil, Null, 0, s.unexpected("a value")
	}
	word = s.buf[s.pos : s.pos+n]
	if kind, number, err = classify(word); err != nil {
		return nil, Null, 0, s.errorf("%.40q %v", word, err)
	}
	s.pos += n
	return word, kind, number, nil
}

func inWord(c byte) bool {
	return c >= '0' && c <= '9' || c == '.' || c == '-' || c == '+' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

func classify(word []byte) (Kind, float64, error) {
	switch string(word) {
	case "null":
		return Null, 0, nil
	case "true":
		return Boolean, 1, nil
	case "false":
		return Boolean, 0, nil
	case "NaN", "nan", "-nan":
		return Float, math.NaN(), nil
	case "Infinity", "inf":
		return Float, math.Inf(1), nil
	case "-Infinity", "-inf":
		return Float, math.Inf(-1), nil
	}
	kind := numberKind(word)
	if kind == Null || len(word) > maxToken {
		return Null, 0, errors.New("is not a JSON number, true, false or null")
	}
	number, err := strconv.ParseFloat(string(word), 64)
	if err != nil && kind == Float {
		return Null, 0, errors.New("is too large for a double; write Infinity if that is meant")
	}
	return kind, max(-math.MaxFloat64, min(number, math.MaxFloat64)), nil
}

// numberKind returns Integer or Float for a JSON number, and otherwise Null.
func numberKind(word []byte) Kind {
	at := 0
	skip := func(a, b byte) bool {
		found := at < len(word) && (word[at] == a || word[at] == b)
		if found {
			at++
		}
		return found
	}
	digits := func() bool {
		start := at
		for at < len(word) && word[at] >= '0' && word[at] <= '9' {
			at++
		}
		return at > start
	}
	skip('-', '-')
	if !skip('0', '0') && !digits() {
		return Null
	}
	if at == len(word) {
		return Integer
	}
	if skip('.', '.') && !digits() {
		return Null
	}
	if skip('e', 'E') {
		if skip('+', '-'); !digits() {
			return Null
		}
	}
	if at < len(word) {
		return Null
	}
	return Float
}
