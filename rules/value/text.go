package value

import (
	"bytes"
	"math"
	"strconv"
)

// AppendString appends the canonical form of text, which must be valid UTF-8.
func AppendString[Text string | []byte](out []byte, text Text) []byte {
	return append(appendEscaped(append(out, '"'), text), '"')
}

func appendEscaped[Text string | []byte](out []byte, text Text) []byte {
	const hex = "0123456789abcdef"
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"' || c == '\\':
			out = append(out, '\\', c)
		case c >= ' ':
			out = append(out, c)
		case c >= '\b' && c <= '\r' && c != '\v':
			out = append(out, '\\', "btn.fr"[c-'\b'])
		default:
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return out
}

// Key returns a user's key as it is written, which is never the key of a tag.
func Key(key string) string {
	if resemblesTag(key) {
		return "$" + key
	}
	return key
}

func appendFloat(out []byte, number float64) []byte {
	switch size := math.Abs(number); {
	case math.IsNaN(number):
		return append(out, `{"$mw":"nan"}`...)
	case math.IsInf(number, 1):
		return append(out, `{"$mw":"inf"}`...)
	case math.IsInf(number, -1):
		return append(out, `{"$mw":"-inf"}`...)
	case size != 0 && size < 1e-4 || size >= 1e16:
		return strconv.AppendFloat(out, number, 'e', -1, 64)
	}
	start := len(out)
	if out = strconv.AppendFloat(out, number, 'f', -1, 64); bytes.IndexByte(out[start:], '.') < 0 {
		out = append(out, ".0"...)
	}
	return out
}

// AppendScalar appends the canonical form of a Null, Boolean, Integer, Float or String.
func (v Value) AppendScalar(out []byte) []byte {
	switch v.Kind {
	case Boolean:
		return strconv.AppendBool(out, v.Bool)
	case Integer:
		return append(out, v.Text...)
	case Float:
		return appendFloat(out, v.Number)
	case String:
		return AppendString(out, v.Text)
	}
	return append(out, "null"...)
}
