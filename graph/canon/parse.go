package canon

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// An Error is a place in a JSON text that is malformed or outside the domain.
type Error struct {
	Line, Column int // from 1; the column counts characters
	Reason       string
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Reason)
}

// Parse reads one JSON text. It refuses, with an [*Error], all that
// encoding/json would repair or round in silence.
func Parse(text []byte) (any, error) { return parse(text, 0) }

func parse(text []byte, depth int) (any, error) {
	r := reader{text: text, tokens: json.NewDecoder(bytes.NewReader(text))}
	r.tokens.UseNumber()
	if err := r.checkSyntax(); err != nil {
		return nil, err
	}
	return r.value(depth)
}

type reader struct {
	text   []byte
	tokens *json.Decoder
}

func (r reader) errorAt(offset int, format string, args ...any) error {
	before := r.text[:min(max(offset, 0), len(r.text))]
	return &Error{
		Line:   1 + bytes.Count(before, []byte("\n")),
		Column: 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]),
		Reason: fmt.Sprintf(format, args...),
	}
}

// checkSyntax leaves only the rules of the domain to the walk over the tokens.
func (r reader) checkSyntax() error {
	for offset := 0; offset < len(r.text); {
		character, size := utf8.DecodeRune(r.text[offset:])
		if character == utf8.RuneError && size == 1 {
			return r.errorAt(offset, "the byte 0x%02x is not valid UTF-8", r.text[offset])
		}
		offset += size
	}
	if bytes.HasPrefix(r.text, []byte("\uFEFF")) {
		return r.errorAt(0, "JSON has no byte-order mark")
	}
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal(r.text, new(json.RawMessage)), &syntax) {
		return r.errorAt(int(syntax.Offset)-1, "%v", syntax)
	}
	return nil
}

// next returns the next token and the offset at which it starts.
func (r reader) next() (json.Token, int, error) {
	rest := bytes.TrimLeft(r.text[r.tokens.InputOffset():], " \t\r\n,:")
	start := len(r.text) - len(rest)
	token, err := r.tokens.Token()
	if err != nil {
		return nil, start, r.errorAt(start, "%v", err)
	}
	if _, isText := token.(string); isText {
		if at := loneSurrogate(r.text[start:r.tokens.InputOffset()]); at >= 0 {
			return nil, start, r.errorAt(start+at, "%s is half of a surrogate pair, which is not valid Unicode", rest[at:at+escapeLength])
		}
	}
	return token, start, nil
}

func (r reader) value(depth int) (any, error) {
	token, start, err := r.next()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case json.Number:
		number, _ := token.Float64() // an overflow gives an infinity, which the check refuses
		if err := CheckNumber(number); err != nil {
			return nil, r.errorAt(start, "%.40s is out of range: %v", token, err)
		}
		if number == 0 {
			number = 0 // drops the sign
		}
		return number, nil
	case json.Delim:
		if depth >= MaxDepth {
			return nil, r.errorAt(start, "%v", errTooDeep)
		}
		if token == '[' {
			return r.list(depth + 1)
		}
		return r.object(depth + 1)
	}
	return token, nil
}

func (r reader) list(depth int) (any, error) {
	list := []any{}
	for r.tokens.More() {
		item, err := r.value(depth)
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	_, _, err := r.next()
	return list, err
}

func (r reader) object(depth int) (any, error) {
	object := map[string]any{}
	for r.tokens.More() {
		token, start, err := r.next()
		if err != nil {
			return nil, err
		}
		key, _ := token.(string)
		if _, repeated := object[key]; repeated {
			return nil, r.errorAt(start, "duplicate key %.40q", key)
		}
		if object[key], err = r.value(depth); err != nil {
			return nil, err
		}
	}
	_, _, err := r.next()
	return object, err
}

const escapeLength = len(`\uD800`)

// loneSurrogate returns the offset of the first unpaired surrogate escape in a
// well-formed string literal, or -1.
func loneSurrogate(literal []byte) int {
	for at := 0; at < len(literal); at++ {
		if literal[at] != '\\' {
			continue
		}
		if unit := escapedUnit(literal[at:]); utf16.IsSurrogate(unit) {
			if utf16.DecodeRune(unit, escapedUnit(literal[at+escapeLength:])) == utf8.RuneError {
				return at
			}
			at += escapeLength
		}
		at++
	}
	return -1
}

// escapedUnit returns the code unit of the \u escape that text starts with, or 0.
func escapedUnit(text []byte) rune {
	if len(text) < escapeLength || !bytes.HasPrefix(text, []byte(`\u`)) {
		return 0
	}
	unit, _ := strconv.ParseUint(string(text[2:escapeLength]), 16, 16)
	return rune(unit)
}
