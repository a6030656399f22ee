package value

import (
	"fmt"
	"io"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	bufferBytes = 64 << 10
	// maxToken bounds a key or a number, which are the only things held whole.
	maxToken = 64 << 10
)

// A scanner reads JSON in pieces. The standard decoder will not do: it holds each
// string whole, repairs bad Unicode silently, and knows no NaN.
type scanner struct {
	source    io.Reader // nil once buf holds all that is left
	failure   error     // of source
	buf       []byte
	pos       int
	lines     int
	lineStart int // where in buf the line starts; negative if before it
	depth     int
	text      []byte // room for a string with escapes
}

func scanStream(source io.Reader) scanner {
	return scanner{source: source, buf: make([]byte, 0, 4096)}
}

// has reports whether n more bytes are in the buffer, reading if it must.
func (s *scanner) has(n int) bool { return len(s.buf)-s.pos >= n || s.fill(n) }

func (s *scanner) fill(n int) bool {
	for s.source != nil && len(s.buf)-s.pos < n {
		rest, room := s.buf[s.pos:], s.buf[:0]
		if full := len(s.buf) == cap(s.buf); full && (cap(s.buf) < bufferBytes || s.pos == 0) {
			room = make([]byte, 0, 4*cap(s.buf))
		}
		s.buf, s.lineStart, s.pos = append(room, rest...), s.lineStart-s.pos, 0
		count, err := s.source.Read(s.buf[len(s.buf):cap(s.buf)])
		s.buf = s.buf[:len(s.buf)+count]
		if err != nil {
			s.source = nil
			if err != io.EOF {
				s.failure = err
			}
		}
	}
	return len(s.buf)-s.pos >= n
}

// errorf reports a fault at the current place, unless reading failed first.
func (s *scanner) errorf(format string, args ...any) error {
	if s.failure != nil {
		return s.failure
	}
	return &Error{Line: s.lines + 1, Column: s.pos - s.lineStart + 1, Message: fmt.Sprintf(format, args...)}
}

func (s *scanner) unexpected(want string) error {
	if s.has(utf8.UTFMax); !s.has(1) {
		return s.errorf("the text ends where %s should be", want)
	}
	found, _ := utf8.DecodeRune(s.buf[s.pos:])
	return s.errorf("found %q where %s should be", found, want)
}

// peek skips white space and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.has(1); s.pos++ {
		switch c := s.buf[s.pos]; c {
		case '\n':
			s.lines, s.lineStart = s.lines+1, s.pos+1
		case ' ', '\t', '\r':
		default:
			return c
		}
	}
	return 0
}

func (s *scanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.pos++
	return true
}

func (s *scanner) end() error {
	if s.peek(); s.has(1) {
		return s.unexpected("the end of the text")
	}
	return s.failure
}

// each enters the list or object at hand and calls element before each entry.
func (s *scanner) each(closing byte, element func(index int) error) error {
	if s.depth++; s.depth > MaxDepth {
		return s.errorf("nesting is limited to %d", MaxDepth)
	}
	s.pos++
	for index := 0; !s.take(closing); index++ {
		if index > 0 && !s.take(',') {
			return s.unexpected(fmt.Sprintf("',' or '%c'", closing))
		}
		if err := element(index); err != nil {
			return err
		}
	}
	s.depth--
	return nil
}

// key reads a member's key and its colon.
func (s *scanner) key() (string, error) {
	if s.peek() != '"' {
		return "", s.unexpected("a key in double quotes")
	}
	key, omitted, err := s.string(maxToken)
	switch {
	case err != nil:
		return "", err
	case omitted > 0:
		return "", s.errorf("a key is limited to %d bytes", maxToken)
	case !s.take(':'):
		return "", s.unexpected("':'")
	}
	return key, nil
}

// string reads a string, and counts rather than keeps the bytes past limit.
func (s *scanner) string(limit int) (text string, omitted int, err error) {
	s.text = s.text[:0]
	err = s.pieces(func(piece []byte) {
		keep := min(len(piece), limit-len(text)-len(s.text))
		omitted += len(piece) - keep
		if text == "" {
			text = string(piece[:keep])
		} else {
			s.text = append(s.text, piece[:keep]...)
		}
	})
	return text + string(s.text), omitted, err
}

// pieces reads the string at hand, and passes its decoded bytes to emit.
func (s *scanner) pieces(emit func([]byte)) error {
	for s.pos++; ; {
		rest, n := s.buf[s.pos:], 0
		for n < len(rest) && rest[n] >= ' ' && rest[n] < utf8.RuneSelf && rest[n] != '"' && rest[n] != '\\' {
			n++
		}
		emit(rest[:n])
		if s.pos += n; !s.has(1) {
			return s.errorf("the text ends inside a string")
		}
		switch c := s.buf[s.pos]; {
		case c == '"':
			s.pos++
			return nil
		case c == '\\':
			r, err := s.escape()
			if err != nil {
				return err
			}
			emit(utf8.AppendRune(nil, r))
		case c < ' ':
			return s.errorf("a string holds the control character %q, which must be escaped", c)
		case c >= utf8.RuneSelf:
			s.has(utf8.UTFMax)
			_, size := utf8.DecodeRune(s.buf[s.pos:])
			if size == 1 {
				return s.errorf("the text is not valid UTF-8")
			}
			emit(s.buf[s.pos : s.pos+size])
			s.pos += size
		}
	}
}

func (s *scanner) escape() (rune, error) {
	const letters, meanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"
	for i := range len(letters) {
		if s.has(2) && s.buf[s.pos+1] == letters[i] {
			s.pos += 2
			return rune(meanings[i]), nil
		}
	}
	r, ok := s.codeUnit()
	if !ok {
		return 0, s.errorf(`a string holds an unknown escape; a backslash is written \\`)
	}
	if utf16.IsSurrogate(r) {
		low, _ := s.codeUnit()
		if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
			return 0, s.errorf("a string holds half of a surrogate pair, which is not valid Unicode")
		}
	}
	return r, nil
}

func (s *scanner) codeUnit() (rune, bool) {
	if !s.has(6) || string(s.buf[s.pos:s.pos+2]) != `\u` {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(s.buf[s.pos+2:s.pos+6]), 16, 16)
	if err == nil {
		s.pos += 6
	}
	return rune(unit), err == nil
}
