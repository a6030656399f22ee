package canon_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"

	"metewand/graph/canon"
)

type vector struct{ Name, Input, Canonical string }

func readVectors(t testing.TB) (vectors struct{ Valid, Invalid []vector }) {
	text, err := os.ReadFile("../../fixtures/canonical/v1.json")
	if err := errors.Join(err, json.Unmarshal(text, &vectors)); err != nil || len(vectors.Valid) == 0 {
		t.Fatal("no vectors:", err)
	}
	return vectors
}

func TestGoldenVectors(t *testing.T) {
	vectors := readVectors(t)
	for _, v := range vectors.Valid {
		if got, err := canon.Transform([]byte(v.Input)); err != nil || string(got) != v.Canonical {
			t.Errorf("%s: got %s, %v; want %s", v.Name, got, err, v.Canonical)
		}
	}
	for _, v := range vectors.Invalid {
		if got, err := canon.Transform([]byte(v.Input)); !errors.As(err, new(*canon.Error)) {
			t.Errorf("%s: got %s, %v; want a located error", v.Name, got, err)
		}
	}
}

func TestErrorsAreLocated(t *testing.T) {
	for text, want := range map[string]string{
		"{\"é\": 1,\n \"é\": 2}":     `line 2, column 2: duplicate key "é"`,
		`["é", 9007199254740993]`:    "line 1, column 7: 9007199254740993 is out of range",
		"\"a\xff\"":                  "line 1, column 3: the byte 0xff",
		`["\ud83d\ude00", "\ud83d"]`: `line 1, column 19: \ud83d is half`,
		"[1,\n2 3]":                  "line 2, column 3: invalid character",
	} {
		if _, err := canon.Parse([]byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestEncodeRefusesWhatWouldBeRepaired(t *testing.T) {
	for _, value := range []any{
		"\xff", map[string]any{"\xff": 1}, []any{int64(1) << 53}, uint64(1)<<53 + 1, math.NaN(), math.Inf(1), 1e300,
		json.Number("9007199254740993"), json.RawMessage(`{"a":1,"a":2}`), struct{}{},
	} {
		if got, err := canon.Encode(value); err == nil {
			t.Errorf("%#v gave %s", value, got)
		}
	}
}

func FuzzTransform(f *testing.F) {
	vectors := readVectors(f)
	for _, v := range append(vectors.Valid, vectors.Invalid...) {
		f.Add([]byte(v.Input))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		value, err := canon.Parse(text)
		if err != nil {
			return
		}
		canonical, err := canon.Transform(text)
		if err != nil {
			t.Fatalf("Parse takes what Transform refuses: %v", err)
		}
		if encoded, err := canon.Encode(value); err != nil || !bytes.Equal(encoded, canonical) {
			t.Fatalf("Encode gives %s, %v; Transform gives %s", encoded, err, canonical)
		}
		if again, err := canon.Parse(canonical); err != nil || !reflect.DeepEqual(again, value) {
			t.Fatalf("%s reads back as %v, %v; want %v", canonical, again, err, value)
		}
		if number, isNumber := value.(float64); isNumber && !bytes.Equal(canon.AppendNumber(nil, number), canonical) {
			t.Fatalf("AppendNumber gives %s, want %s", canon.AppendNumber(nil, number), canonical)
		}
	})
}
