package value_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"metewand/exec/folder"
	"metewand/graph"
	"metewand/rules/value"
)

type vectors struct {
	Values  []struct{ Name, Text, Canonical, Plain string }
	Invalid []struct{ Name, Text, Error string }
	Files   struct {
		Fields []struct {
			Key, Order string
			DType      value.DType
			Shape      []int64
		}
		Canonical string
		SHA256    map[string]string
	}
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func readVectors(t testing.TB) (v vectors) {
	if err := json.Unmarshal(must(os.ReadFile("../../fixtures/values/v1.json")), &v); err != nil {
		t.Fatal(err)
	}
	return v
}

func canonicalize(t *testing.T, text io.Reader) (string, error) {
	dir := t.TempDir()
	if err := value.Canonicalize(folder.Sink(dir), text, nil); err != nil {
		if left := must(os.ReadDir(dir)); len(left) > 0 {
			t.Errorf("%v is left after %v", left, err)
		}
		return "", err
	}
	return string(must(os.ReadFile(filepath.Join(dir, value.DataFile)))), nil
}

func TestVectors(t *testing.T) {
	for _, v := range readVectors(t).Values {
		if got, err := value.Canonical([]byte(v.Text)); string(got) != v.Canonical {
			t.Errorf("%s: canonical is %s, %v", v.Name, got, err)
		}
		if got, err := canonicalize(t, iotest.OneByteReader(strings.NewReader(v.Text))); got != v.Canonical {
			t.Errorf("%s: streamed, canonical is %s, %v", v.Name, got, err)
		}
		if got, err := value.Plain([]byte(v.Canonical), nil); string(got) != v.Plain {
			t.Errorf("%s: plain is %s, %v", v.Name, got, err)
		}
	}
}

func TestFaultsNameTheirCause(t *testing.T) {
	cases := map[string]string{
		``:                                    "the text ends",
		"{\n \"a\": [1, {\"b\": tru}]}":       `line 2, column 17: a[1].b: "tru" is not`,
		`{"a":1,"b":2,"\u0061":3}`:            `the key "a" is repeated`,
		`{"":1,"":2}`:                         `the key "" is repeated`,
		`[1,]`:                                "found ']' where a value",
		`{"a":1,}`:                            "a key in double quotes",
		`{} {}`:                               "the end of the text",
		"1\x00":                               "the end of the text",
		`[01]`:                                "not a JSON number",
		`1e999`:                               "too large",
		`"\ud800"`:                            "surrogate",
		"\"\xff\"":                            "UTF-8",
		`"C:\data"`:                           "unknown escape",
		`{"$mw":"nan","extra":1}`:             "should not",
		`{"$mw":"table","rows":1}`:            "columns",
		`{"$mw":"factor","levels":[]}`:        "codes",
		strings.Repeat("[", 1+value.MaxDepth): "nesting is limited to 64",
	}
	for _, v := range readVectors(t).Invalid {
		cases[v.Text] = v.Error
	}
	for text, want := range cases {
		_, parsed := value.Parse([]byte(text), nil)
		_, streamed := canonicalize(t, strings.NewReader(text))
		for _, err := range []error{parsed, streamed} {
			if _, ok := errors.AsType[*value.Error](err); !ok || !strings.Contains(err.Error(), want) {
				t.Errorf("%q gives %v, want %q", text, err, want)
			}
		}
	}
}

func TestAFailureToReadIsNotTheValuesFault(t *testing.T) {
	for _, start := range []string{`[1`, `["a`, `12`} {
		_, err := canonicalize(t, io.MultiReader(strings.NewReader(start), iotest.ErrReader(os.ErrClosed)))
		if !errors.Is(err, os.ErrClosed) {
			t.Errorf("after %s: %v", start, err)
		}
	}
}

func TestFiles(t *testing.T) {
	vector, dir := readVectors(t).Files, t.TempDir()
	err := value.Write(folder.Sink(dir), func(w *value.Writer) error {
		for i, field := range vector.Fields {
			w.Printf("%c", "{,"[min(i, 1)])
			w.Field(field.Key)
			layout := value.Layout{DType: field.DType, Shape: field.Shape, Fortran: field.Order == "F"}
			w.Array(layout, func(out io.Writer) (err error) {
				for n := int64(0); n < layout.Count() && err == nil; n++ {
					err = binary.Write(out, binary.LittleEndian, map[value.DType]any{value.Int32: int32(n), value.Float64: float64(n)}[field.DType])
				}
				return err
			})
		}
		w.Printf("}")
		return nil
	})
	if got := string(must(os.ReadFile(filepath.Join(dir, value.DataFile)))); err != nil || got != vector.Canonical {
		t.Fatalf("wrote %s, %v", got, err)
	}
	for name, want := range vector.SHA256 {
		if got := graph.Sum(must(os.ReadFile(filepath.Join(dir, name)))); got.String() != want {
			t.Errorf("%s has the digest %s", name, got)
		}
	}
	x, _ := must(value.Read(os.DirFS(dir))).Field("X")
	sum := 0.0
	for element, err := range x.Elements(os.DirFS(dir)) {
		sum += must(element, err).Number
	}
	if sum != 2999*3000/2 {
		t.Errorf("the elements add up to %v", sum)
	}
	path := filepath.Join(dir, "data.X.0.npy")
	for _, damage := range []struct {
		want  string
		apply func() error
	}{
		{"has 1000 bytes", func() error { return os.Truncate(path, 1000) }},
		{"not the dtype", func() error { return os.Rename(filepath.Join(dir, "data.x.1.npy"), path) }},
		{"too short", func() error { return os.Truncate(path, 20) }},
		{"is missing", func() error { return os.Remove(path) }},
	} {
		if _, err := value.Read(must(os.DirFS(dir), damage.apply())); err == nil || !strings.Contains(err.Error(), damage.want) {
			t.Errorf("got %v, want %q", err, damage.want)
		}
	}
}

func TestDrop(t *testing.T) {
	array := func(file string) string {
		return `{"$mw":"array","dtype":"int8","file":"` + file + `","order":"C","shape":[1]}`
	}
	for _, c := range []struct {
		text, want string
		orphans    []string
	}{
		{`{"a":` + array("a.npy") + `,"b":{"a":"\n"},"y":[` + array("b.npy") + `,{"file":"c.npy"}],"z":` + array("b.npy") + `}`,
			`{"b":{"a":"\n"},"z":` + array("b.npy") + `}`, []string{"a.npy"}},
		{`{"$$mw":1,"a":2.0}`, `{}`, nil},
		{`[{"a":1}]`, `[{"a":1}]`, nil},
		{`{"table":{"$mw":"table","columns":[{"name":"a","values":[1]}],"rows":1},"train":{"$mw":"table","columns":[{"name":"a","values":[1]}],"rows":1}}`,
			`{"table":{"$mw":"table","columns":[],"rows":1},"train":{"$mw":"table","columns":[{"name":"a","values":[1]}],"rows":1}}`, nil},
		{`{"$mw":"table","columns":[{"name":"a","values":` + array("a.npy") + `},{"name":"ab","values":[1]}],"rows":1}`,
			`{"$mw":"table","columns":[{"name":"ab","values":[1]}],"rows":1}`, []string{"a.npy"}},
	} {
		var got strings.Builder
		orphans, err := value.Drop(&got, iotest.OneByteReader(strings.NewReader(c.text)), []string{"a", "y", "$mw", "rows"})
		if err != nil || got.String() != c.want || !slices.Equal(orphans, c.orphans) {
			t.Errorf("%s gives %s, %v, %v", c.text, &got, orphans, err)
		}
	}
}

func TestAnObjectLargerThanMemoryIsSorted(t *testing.T) {
	members := make([]string, 130_000)
	for i := range members {
		members[i] = fmt.Sprintf(`"%07d":{"a":%d,"b":0}`, i, i)
	}
	want := `{"a":1,"z":{` + strings.Join(members, ",") + `}}`
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	body := strings.Join(members, ",")
	if got, err := canonicalize(t, strings.NewReader(`{"z":{`+body+`},"a":1}`)); got != want {
		t.Errorf("got %.200s, %v", got, err)
	}
	if _, err := canonicalize(t, strings.NewReader(`{`+body+`,`+members[0]+`}`)); err == nil {
		t.Error("a key repeated in another run is accepted")
	}
}

func TestReadKeepsWhatStandsOutInAHugeValue(t *testing.T) {
	text := `{"a":[` + strings.Repeat("0.5,", 200_000) + `7.5,99.5,8.5,0.25,"word",0.5],"b":[` + strings.Repeat("[1,2],", 100_000) + `[1]],` +
		`"c":"` + strings.Repeat("x", 1<<20) + `","d":{"$mw":"array","data":"AAAAAA==","dtype":"int8","order":"C","shape":[1,1,1,1,2,2]}}`
	v := must(value.Read(fstest.MapFS{value.DataFile: {Data: []byte(text)}}))
	a, b, c, d := v.Items[0], v.Items[1], v.Items[2], v.Items[3]
	if a.Len() != 200_006 || len(a.Items) > 51_000 || b.Len() != 100_001 || len(b.Items) != 2 || len(c.Text)+c.Omitted != 1<<20 || len(d.Layout.Shape) != 6 {
		t.Errorf("kept %d of %d, %d of %d, %d bytes and %v", len(a.Items), a.Len(), len(b.Items), b.Len(), len(c.Text), d.Layout.Shape)
	}
	for _, want := range []string{"99.5", "0.25", `"word"`} {
		if !slices.ContainsFunc(a.Items, func(item value.Value) bool { return string(item.AppendScalar(nil)) == want }) {
			t.Errorf("%s is left out", want)
		}
	}
}

func FuzzCanonical(f *testing.F) {
	for _, v := range readVectors(f).Values {
		f.Add([]byte(v.Text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		once, err := value.Canonical(text)
		if err != nil {
			return
		}
		if _, err := value.Parse(text, nil); err != nil {
			t.Fatalf("Canonical accepts what Parse does not: %v", err)
		}
		if twice, err := value.Canonical(once); !json.Valid(once) || !bytes.Equal(once, twice) {
			t.Fatalf("%s becomes %s, %v", once, twice, err)
		}
		if plain, err := value.Plain(once, nil); err == nil && !json.Valid(plain) {
			t.Fatalf("plain is %s", plain)
		}
	})
}

func BenchmarkParseSmallResult(b *testing.B) {
	text := []byte(`{"beta":{"$mw":"array","data":"` + strings.Repeat("A", 214) + `==","dtype":"float64","order":"C","shape":[20]}}`)
	for b.Loop() {
		must(value.Parse(text, nil))
	}
}
