package metewand

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"metewand/rules/value"
)

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

type vectors struct {
	Values, Invalid []struct{ Name, Text, Canonical string }
	Files           struct {
		Fields []struct {
			Key, DType, Order string
			Shape             []int
		}
		SHA256 map[string]string
	}
}

func readVectors(t *testing.T) (v vectors) {
	if err := json.Unmarshal(must(os.ReadFile("../../fixtures/values/v1.json")), &v); err != nil {
		t.Fatal(err)
	}
	return v
}

// stored is the text that the engine keeps of what a worker returns.
func stored(returned any) string {
	return string(must(value.Canonical(must(new(writer).text(returned)))))
}

func TestVectorsComeBackUnchanged(t *testing.T) {
	for _, vector := range readVectors(t).Values {
		read, err := reader{}.parse([]byte(vector.Canonical))
		if err != nil {
			t.Errorf("%s: %v", vector.Name, err)
		} else if got := stored(read); got != vector.Canonical {
			t.Errorf("%s:\n got %s\nwant %s", vector.Name, got, vector.Canonical)
		}
	}
}

func TestInvalidVectorsAreRefused(t *testing.T) {
	for _, vector := range readVectors(t).Invalid {
		if _, err := (reader{}).parse([]byte(vector.Text)); err == nil {
			t.Errorf("%s was read", vector.Name)
		}
	}
}

func counting[T int32 | float64](shape []int, order string) Dense[T] {
	dense := Dense[T]{shape, order == "F", make([]T, count(shape))}
	for i := range dense.Data {
		dense.Data[i] = T(i)
	}
	return dense
}

func TestFileVectors(t *testing.T) {
	files, fields, w := readVectors(t).Files, object{}, writer{dir: t.TempDir()}
	for _, field := range files.Fields {
		if fields[field.Key] = counting[int32](field.Shape, field.Order); field.DType == "float64" {
			fields[field.Key] = counting[float64](field.Shape, field.Order)
		}
	}
	text := must(w.text(fields))
	for name, want := range files.SHA256 {
		if got := fmt.Sprintf("%x", sha256.Sum256(must(os.ReadFile(filepath.Join(w.dir, name))))); got != want {
			t.Errorf("%s has the digest %s", name, got)
		}
	}
	if read := must(reader{dir: w.dir}.parse(text)); !reflect.DeepEqual(read.content, fields) {
		t.Error("the files read back differently")
	}
}

func TestMappedArraysArePrivate(t *testing.T) {
	w := writer{dir: t.TempDir()}
	text := must(w.text(counting[float64]([]int{mapBytes / 8}, "C")))
	var mapped mappings
	for range 2 {
		var elements []float64
		if err := must(reader{w.dir, &mapped}.parse(text)).Decode(&elements); err != nil || elements[7] != 7 {
			t.Fatalf("element 7 is %v: %v", elements[7], err)
		}
		elements[7] = -1
	}
	if len(mapped) != 2 || mapped.release() != nil {
		t.Errorf("%d arrays were mapped", len(mapped))
	}
}

func decoded[T any](source any) (target T, err error) {
	text, isText := source.(string)
	if !isText {
		text = stored(source)
	}
	err = must(reader{}.parse([]byte(text))).Decode(&target)
	return target, err
}

func gives[T any](t *testing.T, source any, want T) {
	t.Helper()
	if got, err := decoded[T](source); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v and %v, want %#v", got, err, want)
	}
}

func refuses[T any](t *testing.T, source any, want string) {
	t.Helper()
	if _, err := decoded[T](source); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestDecoding(t *testing.T) {
	type columns struct {
		Size  []float64
		Label []string `json:"the label"`
		Note  *string
	}
	table := Table{Columns: []Column{{"size", []int{1, 2}}, {"the label", Factor{Codes: []int32{1, 0}, Levels: []any{"a", "b"}}}}}
	gives(t, table, columns{Size: []float64{1, 2}, Label: []string{"b", "a"}})
	gives(t, `[[1,2.5],[3,4]]`, Dense[float32]{Shape: []int{2, 2}, Data: []float32{1, 2.5, 3, 4}})
	gives(t, `{"a":3.0,"b":18446744073709551615}`, map[string]uint64{"a": 3, "b": math.MaxUint64})
	gives(t, Sparse[int8]{Rows: 1, Columns: 3, Data: []int8{5}, Indices: []int{2}, Indptr: []int{0, 1}},
		Sparse[float64]{Rows: 1, Columns: 3, Data: []float64{5}, Indices: []int{2}, Indptr: []int{0, 1}})
	if missing := must(decoded[[]float64](`[null]`)); !math.IsNaN(missing[0]) {
		t.Errorf("null is %v", missing[0])
	}

	refuses[columns](t, `{"size":[1]}`, `no "the label" among ["size"]`)
	refuses[map[string][]int](t, `{"n":[1,2.5]}`, "n[1]: 2.5 does not fit in int")
	refuses[[]uint8](t, []int{256}, "256 does not fit")
	refuses[uint64](t, `-1`, "-1 does not fit")
	refuses[[]int](t, []float64{math.NaN()}, "NaN does not fit")
	refuses[[]float64](t, []Float16{1}, "cannot read")
	refuses[[]Days](t, []Seconds{1}, "cannot read")
	refuses[[]float64](t, counting[float64]([]int{2, 2}, "C"), "of shape [2 2] as []float64")
	refuses[Dense[float64]](t, `[[1],[2,3]]`, "cannot read a list")
	refuses[Dense[float64]](t, Sparse[float64]{Indptr: []int{0}}, "Sparse[float64] as")
	refuses[string](t, `3`, "cannot read the int64 3 as string")
}

func TestAZeroIsWrittenButNilMayBeLeftOut(t *testing.T) {
	type metrics struct {
		Gap  float64  `json:"gap,omitempty"`
		Loss *float64 `json:"loss,omitempty"`
	}
	if got := stored(metrics{}); got != `{"gap":0.0}` {
		t.Error(got)
	}
}

func TestWhatIsNoValueIsRefused(t *testing.T) {
	cycle := object{}
	cycle["self"] = cycle
	for want, returned := range map[string]any{
		"fit[1]: chan int is not a value": object{"fit": []any{1, make(chan int)}},
		"is not UTF-8":                    "\xff",
		"contains itself":                 cycle,
		"time.Time has no exported field": time.Time{},
		"cannot hold 1 elements":          Dense[int]{Shape: []int{2}, Data: []int{1}},
		"indices must rise":               Sparse[int]{Rows: 1, Columns: 2, Data: []int{1, 1}, Indices: []int{1, 0}, Indptr: []int{0, 2}},
		"b: a table's columns":            Table{Columns: []Column{{"a", []int{1}}, {"b", []string{}}}},
		"has the code 1":                  Factor{Codes: []int32{1}, Levels: []any{"a"}},
	} {
		if _, err := new(writer).text(returned); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
