package document

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"metewand/rules/diag"
)

// decodeText turns a file into UTF-8 with line feeds, and reports the first
// character that YAML does not allow.
func decodeText(name string, data []byte) (*source, diag.List) {
	wide := wideEncoding(data)
	if wide != nil {
		data, _ = wide.NewDecoder().Bytes(data) // what cannot be decoded becomes U+FFFD
	}
	text := strings.TrimPrefix(string(data), "\uFEFF")
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	file := &source{name: name, text: text}
	for offset, character := range text {
		if ' ' <= character && character <= '~' || character == '\n' || character == '\t' {
			continue
		}
		if message, hint := objection(text[offset:], wide != nil); message != "" {
			line, column := positionAt(text, offset)
			return nil, diag.List{file.diagnostic(line, column, "encoding", message, hint)}
		}
	}
	return file, nil
}

// wideEncoding detects UTF-16 and UTF-32 as section 5.2 of the YAML
// specification does: by a byte-order mark, or the zeros of a first ASCII character.
func wideEncoding(data []byte) encoding.Encoding {
	has := func(offset int, prefix string) bool {
		return len(data) > offset && bytes.HasPrefix(data[offset:], []byte(prefix))
	}
	switch {
	case has(0, "\x00\x00\xfe\xff"), has(0, "\x00\x00\x00"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case has(0, "\xff\xfe\x00\x00"), has(1, "\x00\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case has(0, "\xfe\xff"), has(0, "\x00"):
		return utf.UTF16(utf.BigEndian, utf.IgnoreBOM)
	case has(0, "\xff\xfe"), has(1, "\x00"):
		return utf.UTF16(utf.LittleEndian, utf.IgnoreBOM)
	}
	return nil
}

// objection says what is wrong with the first character of text, if anything.
func objection(text string, transcoded bool) (message, hint string) {
	character, size := utf8.DecodeRuneInString(text)
	switch {
	case character == utf8.RuneError && size == 1:
		return fmt.Sprintf("the byte 0x%02x is not valid UTF-8, so the file is in another encoding, such as Windows-1252", text[0]),
			"save the file as UTF-8"
	case character == utf8.RuneError && transcoded:
		return "the file is not valid UTF-16 or UTF-32 here", "save the file as UTF-8"
	// yaml.v3 takes the two separators for line breaks, as only YAML 1.1 does.
	case unicode.IsControl(character), strings.ContainsRune("\u2028\u2029\uFEFF\uFFFE\uFFFF", character):
		return fmt.Sprintf("the invisible character %U is not allowed", character),
			fmt.Sprintf(`delete it, or write it as \u%04x within double quotes`, character)
	}
	return "", ""
}

func positionAt(text string, offset int) (line, column int) {
	before := text[:offset]
	return 1 + strings.Count(before, "\n"), 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
}
