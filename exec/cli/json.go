package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
)

func marshal(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), err
}

// writeJSON writes one value on one line, or indented for a person who asked for JSON.
func (s *session) writeJSON(value any) error {
	encoder := json.NewEncoder(s.out)
	encoder.SetEscapeHTML(false)
	if s.Output == jsonOutput && s.out.Terminal() {
		encoder.SetIndent("", "  ")
	}
	return encoder.Encode(value)
}

// stream writes an object whose last field is a list too long to hold. In the
// object that list must be empty; items writes its members, calling next before each.
func (s *session) stream(object any, items func(next func()) error) error {
	const end = "]}"
	text, err := marshal(object)
	if err != nil {
		return err
	}
	s.reported = true
	fmt.Fprintf(s.out, "%s", bytes.TrimSuffix(text, []byte(end)))
	separator := ""
	err = items(func() {
		fmt.Fprint(s.out, separator)
		separator = ","
	})
	if err != nil {
		return err // the text is left unfinished, so that no reader takes it for whole
	}
	_, err = fmt.Fprint(s.out, end)
	return err
}

func (s *session) writeItem(item any) error {
	text, err := marshal(item)
	if err == nil {
		_, err = s.out.Write(text)
	}
	return err
}

// finishStreaming writes the JSON report of a command that succeeded, by [session.stream].
func (s *session) finishStreaming(r document, items func(next func()) error) error {
	s.seal(r, nil)
	s.remarks = nil
	if err := s.stream(r, items); err != nil {
		return err
	}
	_, err := fmt.Fprintln(s.out)
	return err
}
