// Package canon reads and writes the values that identities are made of: JSON
// as RFC 8785 spells it, so that equal values give equal bytes. It refuses repeated
// keys, broken Unicode, and numbers that are not finite or lie beyond ±(2^53 − 1).
//
// In Go such a value is nil, a bool, a float64, a string, a []any or a
// map[string]any.
package canon

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gowebpki/jcs"
)

const (
	// MaxInteger is the largest integer that every JSON reader holds exactly.
	MaxInteger = 1<<53 - 1
	// MaxDepth bounds the nesting of lists and objects.
	MaxDepth = 64
)

var errTooDeep = fmt.Errorf("the nesting is deeper than the limit of %d", MaxDepth)

// Transform returns the canonical bytes of a JSON text, or an [*Error].
func Transform(text []byte) ([]byte, error) {
	if _, err := Parse(text); err != nil {
		return nil, err
	}
	return jcs.Transform(text)
}

// Encode returns the canonical bytes of a value. Besides the types that [Parse]
// gives, the value may hold int, int64, uint64, json.Number and json.RawMessage.
func Encode(value any) ([]byte, error) {
	// The check comes first: encoding/json repairs bad UTF-8, and jcs rounds large integers.
	if err := check(value, 0); err != nil {
		return nil, err
	}
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return jcs.Transform(text)
}

// CheckNumber reports why a number is outside the domain, if it is. Every
// float64 beyond [MaxInteger] is integral, so that is the bound of all numbers.
func CheckNumber(number float64) error {
	switch {
	case math.IsNaN(number) || math.IsInf(number, 0):
		return errors.New("a number must be finite")
	case math.Abs(number) > MaxInteger:
		return fmt.Errorf("a whole number must be within ±%d (2^53 − 1)", int64(MaxInteger))
	}
	return nil
}

// AppendNumber appends the canonical spelling of a number that passes [CheckNumber].
func AppendNumber(text []byte, number float64) []byte {
	if number == math.Trunc(number) {
		return strconv.AppendInt(text, int64(number), 10)
	}
	spelling, _ := jcs.NumberToJSON(number) // fails only for what is not finite
	return append(text, spelling...)
}

// Quote returns the canonical spelling of a string. Bytes that are not UTF-8
// become U+FFFD, so text from outside goes through [Encode] instead.
func Quote(text string) []byte {
	quoted, _ := Encode(strings.ToValidUTF8(text, "\uFFFD")) // valid text is always in the domain
	return quoted
}

func check(value any, depth int) error {
	switch value := value.(type) {
	case nil, bool:
		return nil
	case float64:
		return CheckNumber(value)
	case int:
		return CheckNumber(float64(value))
	case int64:
		return CheckNumber(float64(value))
	case uint64:
		return CheckNumber(float64(value))
	case json.Number:
		return check(json.RawMessage(value), depth)
	case json.RawMessage:
		_, err := parse(value, depth)
		return err
	case string:
		if !utf8.ValidString(value) {
			return fmt.Errorf("the text %.40q is not valid Unicode", value)
		}
		return nil
	case []any:
		return checkList(value, depth+1)
	case map[string]any:
		return checkObject(value, depth+1)
	}
	return fmt.Errorf("a %T is not a canonical value", value)
}

func checkList(list []any, depth int) error {
	if depth > MaxDepth {
		return errTooDeep
	}
	for _, item := range list {
		if err := check(item, depth); err != nil {
			return err
		}
	}
	return nil
}

func checkObject(object map[string]any, depth int) error {
	if depth > MaxDepth {
		return errTooDeep
	}
	for key, member := range object {
		if err := errors.Join(check(key, depth), check(member, depth)); err != nil {
			return err
		}
	}
	return nil
}
