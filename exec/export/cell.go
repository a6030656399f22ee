package export

import (
	"bytes"
	"encoding/json"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"metewand/rules/summary"
)

// A kind is the type of a column's scalars.
type kind int

const (
	unknown kind = iota // only nulls so far
	boolean
	integer
	float
	instant
	text
	mixed // written as text
)

// A shape is the type of a column: scalars of a kind, within so many levels of lists.
type shape struct {
	depth int
	kind  kind
}

func shapeOf(cell any) shape {
	switch cell := cell.(type) {
	case nil:
		return shape{}
	case bool:
		return shape{kind: boolean}
	case int64:
		return shape{kind: integer}
	case float64:
		return shape{kind: float}
	case time.Time:
		return shape{kind: instant}
	case string:
		return shape{kind: text}
	case []any:
		var items shape
		for _, item := range cell {
			items = items.join(shapeOf(item))
		}
		if items.kind != mixed {
			return shape{items.depth + 1, items.kind}
		}
	}
	return shape{kind: mixed}
}

// join returns the narrowest shape that holds both.
func (s shape) join(other shape) shape {
	switch {
	case s == other, other.kind == unknown && other.depth <= s.depth, s.kind == mixed:
		return s
	case s.kind == unknown && s.depth <= other.depth:
		return other
	case s.depth == other.depth && min(s.kind, other.kind) == integer && max(s.kind, other.kind) == float:
		return shape{s.depth, float}
	}
	return shape{kind: mixed}
}

// cellOf converts a field of a row.
func cellOf(value reflect.Value) any {
	switch value = reflect.Indirect(value); {
	case !value.IsValid():
		return nil
	case value.CanInt():
		return value.Int()
	case value.CanUint():
		return int64(value.Uint()) // a seed has 53 bits
	case value.Kind() == reflect.String:
		return value.String()
	case value.Kind() == reflect.Slice:
		items := make([]any, value.Len())
		for i := range items {
			items[i] = cellOf(value.Index(i))
		}
		return items
	}
	return value.Interface()
}

// withNumbers turns decoded JSON into a cell, in place.
func withNumbers(decoded any, nonFinite bool) any {
	switch decoded := decoded.(type) {
	case json.Number:
		if whole, err := decoded.Int64(); err == nil {
			return whole
		}
		number, _ := decoded.Float64() // beyond its range it is infinite
		return number
	case string:
		if nonFinite && (decoded == "NaN" || decoded == "Infinity" || decoded == "-Infinity") {
			number, _ := strconv.ParseFloat(decoded, 64)
			return number
		}
	case []any:
		for i, item := range decoded {
			decoded[i] = withNumbers(item, nonFinite)
		}
	case map[string]any:
		for key, item := range decoded {
			decoded[key] = withNumbers(item, nonFinite)
		}
	}
	return decoded
}

// spell writes a cell as text: a scalar bare, and anything else as JSON.
func spell(cell any) string {
	switch cell := cell.(type) {
	case nil:
		return ""
	case string:
		return cell
	case int64:
		return strconv.FormatInt(cell, 10)
	case time.Time:
		return cell.Format(time.RFC3339Nano)
	case float64:
		return spellFloat(cell)
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(encodable(cell)) // it holds only what JSON can say
	return strings.TrimSuffix(out.String(), "\n")
}

// spellFloat keeps the point of a whole float, so that a reader infers a column of floats.
func spellFloat(number float64) string {
	digits, _ := summary.Number(number).MarshalJSON() // never fails
	if number == math.Trunc(number) && math.Abs(number) < 1e21 {
		digits = append(digits, ".0"...)
	}
	return strings.Trim(string(digits), `"`)
}

func encodable(cell any) any {
	switch cell := cell.(type) {
	case float64:
		return summary.Number(cell)
	case []any:
		items := make([]any, len(cell))
		for i, item := range cell {
			items[i] = encodable(item)
		}
		return items
	case map[string]any:
		members := make(map[string]any, len(cell))
		for key, item := range cell {
			members[key] = encodable(item)
		}
		return members
	}
	return cell
}
