package schema

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"metewand/rules/diag"
	"metewand/rules/value"
)

// A Mismatch is the first way in which a value departs from its shape.
type Mismatch struct {
	Path    []string // keys and indices; empty for the value as a whole
	Message string   // a predicate: "must be a number, but is null"
	Hint    string
}

// Subject names the place, as fit.beta[3].
func (m *Mismatch) Subject() string {
	if len(m.Path) == 0 {
		return "the value"
	}
	var subject strings.Builder
	for i, step := range m.Path {
		if _, err := strconv.Atoi(step); err == nil {
			step = "[" + step + "]"
		} else if i > 0 {
			step = "." + step
		}
		subject.WriteString(step)
	}
	return fmt.Sprintf("%.200q", subject.String())
}

func (m *Mismatch) Error() string {
	text := m.Subject() + " " + m.Message
	if m.Hint != "" {
		text += "; " + m.Hint
	}
	return text
}

func mismatch(format string, args ...any) error {
	return &Mismatch{Message: fmt.Sprintf(format, args...)}
}

func unknownField(key string, known []string) error {
	return &Mismatch{Path: []string{key}, Message: "is not a declared field", Hint: diag.Suggest(key, known)}
}

// within records that a mismatch was found under a key or an index.
func within(step string, err error) error {
	if found, ok := errors.AsType[*Mismatch](err); ok {
		found.Path = append([]string{step}, found.Path...)
	}
	return err
}

func describe(v value.Value) string {
	switch v.Kind {
	case value.Boolean:
		return strconv.FormatBool(v.Bool)
	case value.Integer, value.Float:
		return spellNumber(v.Number)
	case value.String:
		return fmt.Sprintf("the text %.60q", v.Text)
	case value.Array, value.Sparse:
		return fmt.Sprintf("%s of %s with the dimensions %v", v.Kind, v.Layout.DType, v.Layout.Shape)
	}
	return v.Kind.String()
}

func spellNumber(number float64) string {
	if number == float64(int64(number)) {
		return strconv.FormatInt(int64(number), 10)
	}
	return strconv.FormatFloat(number, 'g', -1, 64)
}

func list(names []string) string {
	const mostListed = 12
	if len(names) > mostListed {
		return strings.Join(names[:mostListed], ", ") + ", …"
	}
	return strings.Join(names, ", ")
}
