package manifest

import (
	"encoding/json"
	"math"
	"math/big"
	"strconv"
	"strings"

	"metewand/graph/canon"
	"metewand/rules/manifest/document"
)

// plain converts a node to what encoding/json would give, reading its numbers with number.
func (l *loader) plain(at *node, number func(*node) any) any {
	switch at.Kind {
	case document.Invalid:
		l.errors++
	case document.Boolean:
		return at.Bool
	case document.Number:
		return number(at)
	case document.String:
		return at.Text
	case document.List:
		items := make([]any, len(at.Items))
		for i, item := range at.Items {
			items[i] = l.plain(item, number)
		}
		return items
	case document.Mapping:
		members := make(map[string]any, len(at.Entries))
		for _, entry := range at.Entries {
			members[entry.Key.Text] = l.plain(entry.Value, number)
		}
		return members
	}
	return nil
}

// literal reads a value of the domain, and gives its canonical bytes too.
func (l *loader) literal(at *node) (plain any, encoded json.RawMessage, ok bool) {
	before := l.errors
	plain = l.plain(at, l.domainNumber)
	if number, isNumber := plain.(float64); isNumber {
		return plain, canon.AppendNumber(nil, number), l.errors == before
	}
	encoded, err := canon.Encode(plain)
	if err != nil {
		l.fail(at, "out_of_domain", "use plain JSON values", "%v", err)
	}
	return plain, encoded, l.errors == before
}

func (l *loader) domainNumber(at *node) any {
	number, _ := l.number(at, "the value")
	return number
}

// schemaNumber admits any finite bound, since the data that a schema describes may be that large.
func (l *loader) schemaNumber(at *node) any {
	if math.IsNaN(at.Number) || math.IsInf(at.Number, 0) {
		return l.domainNumber(at)
	}
	return at.Number + 0
}

// dataNumber spells a number in the value encoding, where 3 is not 3.0 and nothing is out of range.
func dataNumber(at *node) any {
	switch {
	case at.IsInteger():
		if whole, ok := new(big.Int).SetString(at.Text, 0); ok {
			return json.Number(whole.String())
		}
	case math.IsNaN(at.Number):
		return map[string]string{"$mw": "nan"}
	case math.IsInf(at.Number, 0):
		return map[string]string{"$mw": strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(at.Number, 'g', -1, 64), "+"))}
	}
	return json.Number(strconv.FormatFloat(at.Number, 'e', -1, 64))
}
