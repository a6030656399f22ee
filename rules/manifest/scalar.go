package manifest

import (
	"math"
	"slices"
	"strings"

	"metewand/graph"
	"metewand/graph/canon"
	"metewand/rules/manifest/document"
	"metewand/rules/spell"
)

// The readers here take a nil node for an absent key, and say nothing about it.

func (l *loader) wrongType(at *node, what, want, hint string) {
	l.fail(at, "wrong_type", hint, "%s must be %s, but is %s", what, want, at)
}

// text reads a scalar as it was written, so a label or an argument may be 10 or true.
func (l *loader) text(at *node, what string) (string, bool) {
	switch {
	case at == nil:
	case at.Kind == document.List || at.Kind == document.Mapping:
		l.wrongType(at, what, "text", `give one value, and quote text that starts with [ or {, or holds ": "`)
	case at.Kind == document.Null || at.Kind == document.Invalid:
		l.wrongType(at, what, "text", "give it a value, in quotes if it is null or starts with #")
	case strings.ContainsRune(at.Text, 0):
		l.fail(at, "invalid_value", "remove it", "%s holds a NUL character", what)
	default:
		return at.Text, true
	}
	return "", false
}

// word is text that may not be empty.
func (l *loader) word(at *node, what string) (string, bool) {
	text, ok := l.text(at, what)
	if ok && strings.TrimSpace(text) == "" {
		l.fail(at, "invalid_value", "give it a value, or remove it", "%s is empty", what)
		return "", false
	}
	return text, ok
}

func (l *loader) items(at *node, what string) []*node {
	if at == nil || at.Kind == document.Null {
		return nil
	}
	if at.Kind != document.List {
		hint := `write it as [a, b], or start each entry with "- "`
		if at.Kind != document.Mapping && len(at.Text) < 60 {
			hint = "write it as [" + at.Text + "]"
		}
		l.wrongType(at, what, "a list", hint)
	}
	return at.Items
}

// someItems reads a list that may not be empty.
func (l *loader) someItems(at *node, what string) []*node {
	items := l.items(at, what)
	if at != nil && len(items) == 0 && (at.Kind == document.List || at.Kind == document.Null) {
		l.fail(at, "invalid_value", "list at least one, or remove the key", "%s is empty", what)
	}
	return items
}

func (l *loader) entries(at *node, what, hint string) []document.Entry {
	if at != nil && at.Kind != document.Mapping && at.Kind != document.Null {
		l.wrongType(at, what, "a mapping", spellingHint(at.Text, hint))
	}
	return entriesOf(at)
}

// set reads a list of words, sorted and without repeats. Each passes through accept, which may rewrite or refuse it.
func (l *loader) set(at *node, what string, accept func(item *node) (string, bool)) []string {
	var words []string
	for _, item := range l.items(at, what) {
		word, ok := l.word(item, "each entry of "+what)
		if ok && accept != nil {
			word, ok = accept(item)
		}
		if ok {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

func (l *loader) choice(at *node, what string, choices ...string) (string, bool) {
	text, ok := l.text(at, what)
	if ok && !slices.Contains(choices, text) {
		l.fail(at, "invalid_value", l.suggest(text, choices), "unknown %s %.60q", what, text)
		return "", false
	}
	return text, ok
}

func (l *loader) boolean(at *node, what string) (flag, ok bool) {
	if at != nil && at.Kind != document.Boolean {
		l.wrongType(at, what, "true or false", booleanHint)
	}
	return at != nil && at.Bool, at != nil && at.Kind == document.Boolean
}

const booleanHint = "write true or false, unquoted: yes, no, on and off are text"

// number reads a number of the value domain.
func (l *loader) number(at *node, what string) (float64, bool) {
	if at == nil {
		return 0, false
	}
	if at.Kind != document.Number {
		l.wrongType(at, what, "a number", numberHint(at))
		return 0, false
	}
	if err := canon.CheckNumber(at.Number); err != nil {
		l.fail(at, "out_of_domain", "use a smaller number, or quote it as text", "%.40s is outside the value domain: %v", at.Text, err)
		return 0, false
	}
	if mantissa, _, _ := strings.Cut(strings.ToLower(at.Text), "e"); at.Number == 0 && strings.ContainsAny(mantissa, "123456789") {
		l.fail(at, "out_of_domain", "write 0, or a number above 5e-324", "%.40s is outside the value domain: it is too small for a double", at.Text)
		return 0, false
	}
	return at.Number + 0, true // −0 + 0 is 0
}

// numberHint says how to mend what was meant as a number.
func numberHint(at *node) string {
	plain := strings.NewReplacer("_", "", ",", "", " ", "", "\u00a0", "", "\u202f", "", "'", "", "−", "-").Replace(at.Text)
	if _, isNumber := document.ParseNumber(at.Text); isNumber {
		return "remove the quotes"
	} else if _, isNumber := document.ParseNumber(plain); isNumber {
		return "write a decimal point, a plain minus and no thousands separator"
	}
	return "write it like 3, 0.5 or 1e-6"
}

// integer reads a whole number, however it is spelled, from least to most.
func (l *loader) integer(at *node, what string, least, most int64) (int64, bool) {
	number, ok := l.number(at, what)
	switch {
	case !ok:
	case number != math.Trunc(number):
		l.wrongType(at, what, "a whole number", "drop the fraction")
	case int64(number) < least:
		l.fail(at, "invalid_value", "raise it", "%s must be at least %d, but is %.40s", what, least, at.Text)
	case int64(number) > most:
		l.fail(at, "limit", "lower it", "%s is %.40s, past the limit of %s", what, at.Text, spell.Comma(most))
	default:
		return int64(number), true
	}
	return 0, false
}

func (l *loader) sha256(at *node) string {
	text, ok := l.text(at, "sha256")
	if !ok {
		return ""
	}
	digest, err := graph.ParseDigest(text)
	if err != nil {
		l.fail(at, "invalid_value", "sha256sum FILE prints it", "%v", err)
	}
	return digest.String()
}

// The methods below read a key into a field, which keeps its default if the key is absent.

func (s *section) word(key string, field *string) {
	if word, ok := s.l.word(s.get(key), key); ok {
		*field = word
	}
}

func (s *section) choice(key string, field *string, choices ...string) {
	if choice, ok := s.l.choice(s.get(key), key, choices...); ok {
		*field = choice
	}
}

func (s *section) boolean(key string, field *bool) {
	if flag, ok := s.l.boolean(s.get(key), key); ok {
		*field = flag
	}
}

func (s *section) count(key string, field *int, least int64) {
	if count := s.optionalCount(key, least); count != nil {
		*field = *count
	}
}

func (s *section) optionalCount(key string, least int64) *int {
	if count, ok := s.l.integer(s.get(key), key, least, math.MaxInt32); ok {
		return new(int(count))
	}
	return nil
}

func (s *section) nonNegative(key string, field *float64) {
	if number, ok := s.l.number(s.get(key), key); ok && number < 0 {
		s.l.fail(s.get(key), "invalid_value", "drop the sign", "%s must not be negative", key)
	} else if ok {
		*field = number
	}
}
