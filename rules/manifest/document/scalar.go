package document

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

const digits = "0123456789"

// scalar gives a scalar its type by the core schema of YAML 1.2.
func (b *builder) scalar(node *Node, from *yaml.Node) {
	node.Kind, node.Text = String, from.Value
	tagged := from.Style&yaml.TaggedStyle != 0
	if tagged && from.Tag == "!!str" || !tagged && from.Style != 0 {
		return
	}
	switch text := node.Text; text {
	case "", "~", "null", "Null", "NULL":
		node.Kind = Null
	case "true", "True", "TRUE":
		node.Kind, node.Bool = Boolean, true
	case "false", "False", "FALSE":
		node.Kind = Boolean
	default:
		if whole := unsigned(text); len(whole) > 1 && whole[0] == '0' && only(whole, digits) {
			node.Kind = Invalid
			b.report(node, "ambiguous_number", fmt.Sprintf("%.70s has a leading zero, which some read as octal and some as decimal", text),
				"drop the zero, write octal as 0o10, or quote it if it is text")
		} else if number, isNumber := ParseNumber(text); isNumber {
			node.Kind, node.Number = Number, number
		}
	}
}

// ParseNumber reads a number as the core schema spells it. One too large is infinite.
func ParseNumber(text string) (float64, bool) {
	switch text {
	case ".nan", ".NaN", ".NAN":
		return math.NaN(), true
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		return math.Inf(1), true
	case "-.inf", "-.Inf", "-.INF":
		return math.Inf(-1), true
	}
	if isRadixInteger(text) {
		whole, _ := new(big.Int).SetString(text, 0)
		number, _ := whole.Float64()
		return number, true
	}
	if !only(text, digits+"+-.eE") {
		return 0, false
	}
	// Over these characters Go's syntax is the core schema's.
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil || math.IsInf(number, 0)
}

// IsInteger reports whether the node is a number spelled with no point or exponent.
func (n *Node) IsInteger() bool {
	return n.Kind == Number && (only(unsigned(n.Text), digits) || isRadixInteger(n.Text))
}

func isRadixInteger(text string) bool {
	// Longer than any double, and slow to convert.
	const longest = 400
	return len(text) < longest && (strings.HasPrefix(text, "0x") && only(text[2:], digits+"abcdefABCDEF") ||
		strings.HasPrefix(text, "0o") && only(text[2:], "01234567"))
}

func unsigned(text string) string {
	if text != "" && (text[0] == '+' || text[0] == '-') {
		return text[1:]
	}
	return text
}

// only reports whether text is one or more of the given characters.
func only(text, characters string) bool {
	return text != "" && strings.TrimLeft(text, characters) == ""
}
