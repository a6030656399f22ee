package protocol

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func padded(size int) string {
	const empty = `{"type":"error","message":""}`
	return strings.Replace(empty, `""`, `"`+strings.Repeat("x", size-len(empty))+`"`, 1)
}

func TestReading(t *testing.T) {
	for name, c := range map[string]struct {
		input string
		want  error
	}{
		"a frame":           {`{"type":"done"}` + "\n", nil},
		"CRLF and unknowns": {` {"type":"done","later":[1]}` + "\r\n", nil},
		"the longest":       {padded(MaxFrame) + "\n", nil},
		"one byte more":     {padded(MaxFrame+1) + "\n", ErrBadFrame},
		"no end in sight":   {strings.Repeat("x", 3*MaxFrame), ErrBadFrame},
		"nothing":           {"", io.EOF},
		"cut short":         {`{"type":"done"}`, io.ErrUnexpectedEOF},
		"an empty line":     {"\n", ErrBadFrame},
		"null":              {"null\n", ErrBadFrame},
		"two on a line":     {"{}{}\n", ErrBadFrame},
		"a wrong type":      {`{"pid":"1"}` + "\n", ErrBadFrame},
		"Latin-1":           {"{\"message\":\"\xe9\"}\n", ErrBadFrame},
	} {
		if err := NewReader(strings.NewReader(c.input)).Read(new(Reply)); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestReadingCarriesOnAfterATimeout(t *testing.T) {
	reader := NewReader(iotest.TimeoutReader(iotest.OneByteReader(strings.NewReader(`{"pid":7}` + "\n"))))
	var reply Reply
	if err := reader.Read(&reply); !errors.Is(err, iotest.ErrTimeout) {
		t.Fatalf("got %v, want a timeout", err)
	}
	if err := reader.Read(&reply); err != nil || reply.PID != 7 {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestAValueKeepsItsBytes(t *testing.T) {
	const value = "{\"b\":1.0,\"a\":\"<é\u2028\\u0041>\"}"
	var wire bytes.Buffer
	var request Request
	if err := errors.Join(Write(&wire, &Request{Result: []byte(value)}), NewReader(&wire).Read(&request)); err != nil {
		t.Fatal(err)
	}
	if string(request.Result) != value {
		t.Errorf("got %s", request.Result)
	}
}

func TestALongFrameIsNotWritten(t *testing.T) {
	kept, err := Append([]byte("earlier"), &Reply{Message: strings.Repeat("x", MaxFrame)})
	if !errors.Is(err, ErrBadFrame) || string(kept) != "earlier" {
		t.Errorf("got %.20q, %v", kept, err)
	}
}

// FuzzReader checks that the frames do not depend on how the bytes arrive.
func FuzzReader(f *testing.F) {
	f.Add([]byte(`{"type":"result","value":{"a":[1.0]},"more":true}` + "\n" + `{"type":"trace","points":[{"index":1}]}` + "\n{"))
	f.Add([]byte("\r\n\xff\nnull\n"))
	f.Fuzz(func(t *testing.T, input []byte) {
		whole, trickle := NewReader(bytes.NewReader(input)), NewReader(iotest.OneByteReader(bytes.NewReader(input)))
		for {
			var one, other Reply
			oneErr, otherErr := whole.Read(&one), trickle.Read(&other)
			if oneErr != nil || otherErr != nil {
				if oneErr == nil || otherErr == nil || oneErr.Error() != otherErr.Error() {
					t.Fatalf("got %v and %v", oneErr, otherErr)
				}
				return
			}
			first, _ := Append(nil, &one)
			if second, _ := Append(nil, &other); !bytes.Equal(first, second) {
				t.Fatalf("got %s and %s", first, second)
			}
		}
	})
}
