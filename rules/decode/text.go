package decode

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode/utf32"

	"metewand/rules/value"
)

const (
	utf8Name   = "utf-8"
	legacyName = "windows-1252"
	// maxLine bounds a line or a row, which is held whole.
	maxLine = 8 << 20
)

func encodingNamed(name string) encoding.Encoding {
	name = strings.ToLower(name)
	switch name { // Spellings that Python and R users know, and the web does not.
	case "utf-32", "utf-32le":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case "utf-32be":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case "latin-1":
		name = "latin1"
	case "utf-8-sig", "utf-8-bom":
		name = utf8Name
	case "mac-roman", "macroman":
		name = "macintosh"
	}
	found, _ := htmlindex.Get(name)
	return found
}

// text settles the encoding, and returns a function that starts a pass over the file as valid UTF-8.
func (d *decoder) text(file *value.Spool) (func() io.Reader, error) {
	head, err := io.ReadAll(file.Section(0, min(file.Len(), 512)))
	if err != nil {
		return nil, err
	}
	name, start := byteOrderMark(head)
	if name == "" {
		name = d.Encoding
	}
	guessed := name == ""
	if guessed {
		name = unmarkedEncoding(head)
	}
	open := func() io.Reader {
		if encodingNamed(name) == encodingNamed(utf8Name) {
			return file.Section(start, file.Len())
		}
		return encodingNamed(name).NewDecoder().Reader(file.Section(start, file.Len()))
	}
	found, err := surveyText(open(), encodingNamed(name) != encodingNamed(utf8Name))
	if err == nil && guessed && name == utf8Name && found.badLine > 0 && found.mayBeWestern() {
		name = legacyName
		found, err = surveyText(open(), true)
	}
	switch {
	case err != nil:
		return nil, err
	case found.binary:
		return nil, fault(0, "save it as "+string(d.Format)+" text, or set format or encoding",
			"the file holds NUL bytes, so it is not text (a spreadsheet or an archive, perhaps)")
	case found.badLine > 0:
		return nil, fault(found.badLine, "save the file as UTF-8, or set encoding", "the text is not valid %s", name)
	case name != utf8Name && d.Encoding == "":
		d.note("encoding: %s", name)
	}
	return open, nil
}

func byteOrderMark(head []byte) (name string, size int64) {
	for _, mark := range [...]struct{ bytes, name string }{
		{"\xef\xbb\xbf\xef\xbb\xbf", utf8Name}, {"\xef\xbb\xbf", utf8Name},
		{"\xff\xfe\x00\x00", "utf-32le"}, {"\x00\x00\xfe\xff", "utf-32be"}, {"\xff\xfe", "utf-16le"}, {"\xfe\xff", "utf-16be"},
	} {
		if strings.HasPrefix(string(head), mark.bytes) {
			return mark.name, int64(len(mark.bytes))
		}
	}
	return "", 0
}

// unmarkedEncoding knows UTF-16 by the zero half of each digit and delimiter.
func unmarkedEncoding(head []byte) string {
	var zeros [2]int
	for i, c := range head {
		if c == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case zeros[1] > len(head)/4:
		return "utf-16le"
	case zeros[0] > len(head)/4:
		return "utf-16be"
	}
	return utf8Name
}

type textSurvey struct {
	binary     bool
	badLine    int  // the first with bytes that are no character
	multibyte  bool // some character above ASCII is valid
	longestBad int  // run of such bytes
}

// mayBeWestern tells Windows-1252, whose accents stand among ASCII letters, from
// damaged UTF-8 and from scripts whose every letter is above ASCII.
func (s textSurvey) mayBeWestern() bool { return !s.multibyte && s.longestBad <= 3 }

// surveyText reads all of the text. A decoder marks the bytes it rejects with U+FFFD.
func surveyText(text io.Reader, decoded bool) (textSurvey, error) {
	var s textSurvey
	lines := scanLines(text)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := len(data) // JSON may be one huge line, so take whole characters instead.
		for at := max(0, end-utf8.UTFMax); at < end && !atEOF; at++ {
			if !utf8.FullRune(data[at:]) {
				end = at
			}
		}
		if end == 0 {
			return 0, nil, nil
		}
		return end, data[:end], nil
	})
	for line, run := 1, 0; lines.Scan(); {
		piece := lines.Bytes()
		s.binary = s.binary || bytes.IndexByte(piece, 0) >= 0
		for at := 0; at < len(piece); at++ {
			if piece[at] < utf8.RuneSelf {
				if run = 0; piece[at] == '\n' {
					line++
				}
				continue
			}
			r, size := utf8.DecodeRune(piece[at:])
			if at += size - 1; r != utf8.RuneError || size > 1 && !decoded {
				s.multibyte = true
				continue
			}
			if run++; s.badLine == 0 {
				s.badLine = line
			}
			s.longestBad = max(s.longestBad, run)
		}
	}
	return s, lines.Err()
}

// scanLines splits at LF, CRLF and CR, and at the CR CR LF of text converted twice.
func scanLines(text io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, 64<<10), maxLine)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := bytes.IndexAny(data, "\r\n")
		switch {
		case end < 0 && atEOF && len(data) > 0:
			return len(data), bytes.TrimSuffix(data, []byte("\x1a")), nil // DOS's end of file
		case end < 0, data[end] == '\r' && len(data)-end < 3 && !atEOF:
			return 0, nil, nil
		case bytes.HasPrefix(data[end:], []byte("\r\r\n")):
			return end + 3, data[:end], nil
		case bytes.HasPrefix(data[end:], []byte("\r\n")):
			return end + 2, data[:end], nil
		}
		return end + 1, data[:end], nil
	})
	return lines
}

// linesError explains why lines stopped, having given count of them.
func linesError(lines *bufio.Scanner, count int) error {
	if lines.Err() == bufio.ErrTooLong {
		return fault(count+1, "check format, or use format: raw", "a line is limited to %d MiB", maxLine>>20)
	}
	return lines.Err()
}
