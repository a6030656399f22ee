package schema

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"metewand/rules/value"
)

func decoded[T any](t testing.TB, text string) (plain T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &plain); err != nil {
		t.Fatal(text, err)
	}
	return plain
}

func fields(t testing.TB, text string) *Shape {
	t.Helper()
	shape, problems := FromFields(decoded[map[string]any](t, text), Options{File: "f", Closed: true})
	if problems != nil {
		t.Fatal(text, problems)
	}
	return shape
}

func parsed(t testing.TB, text string) value.Value {
	t.Helper()
	v, err := value.Parse([]byte(text), nil)
	if err != nil {
		t.Fatal(text, err)
	}
	return v
}

func array[T any](order, shape string, elements ...T) string {
	data, _ := binary.Append(nil, binary.LittleEndian, elements)
	return fmt.Sprintf(`{"$mw":"array","data":"%s","dtype":"%T","order":"%s","shape":%s}`, base64.StdEncoding.EncodeToString(data), elements[0], order, shape)
}

func expectVerdict(t *testing.T, what string, err error, want string) {
	t.Helper()
	_, isMismatch := errors.AsType[*Mismatch](err)
	if want == "" && err != nil || want != "" && (!isMismatch || !strings.Contains(err.Error(), want)) {
		t.Errorf("%s: got %v, want %q", what, err, want)
	}
}

func TestValuesBeyondJSON(t *testing.T) {
	const nan, infinity = `{"$mw":"nan"}`, `{"$mw":"inf"}`
	vector, matrix := array("C", "[2]", 1.0, 2.5), array("F", "[2,3]", 1.0, 2, -3, 4, 5, 6)
	sparse := `{"$mw":"sparse","data":` + array("C", "[1]", -1.0) + `,"format":"csr","indices":` + array[int32]("C", "[1]", 0) +
		`,"indptr":` + array[int32]("C", "[2]", 0, 1) + `,"shape":[1,4]}`
	factor := `{"$mw":"factor","codes":` + array[int32]("C", "[2]", 1, 0) + `,"levels":["a","b"],"ordered":false}`
	table := `{"$mw":"table","columns":[{"name":"size","values":` + vector + `}],"rows":2}`
	for _, c := range []struct{ field, value, want string }{
		{`{"type":"number","minimum":0}`, nan, ""},
		{`"number"`, infinity, ""},
		{`{"maximum":1}`, infinity, "at most 1"},
		{`"integer"`, "3.0", ""},
		{`"integer"`, infinity, "whole number"},
		{`"object"`, nan, "must be a mapping"},
		{`"number"`, "null", `"x" must be a number, but is null`},
		{`{"type":"number","optional":true}`, "null", ""},
		{`{"multipleOf":0.1}`, "0.3", ""},
		{`"number"`, vector, "an array of float64"},
		{`{"items":"number"}`, matrix, ""},
		{`{"items":"integer"}`, matrix, ""},
		{`{"items":"integer"}`, vector, `"x[1]" must be a whole number`},
		{`{"items":"number"}`, array("C", "[1]", true), "must be a number, but is true"},
		{`{"items":"array"}`, vector, "must be an array"},
		{`{"items":{"minimum":0}}`, matrix, `"x[0][1]" must be at least 0`},
		{`{"maxItems":2,"items":{"type":"array","minItems":3,"items":"number"}}`, matrix, ""},
		{`{"items":{"maxItems":2}}`, matrix, "at most 2 items, but has 3"},
		{`{"items":{"prefixItems":["any",{"minimum":0}]}}`, matrix, `"x[0][1]" must be at least 0`},
		{`{"const":[1,2.5],"uniqueItems":true}`, vector, ""},
		{`{"uniqueItems":true}`, array[int64]("C", "[2]", 7, 7), "are equal"},
		{`{"type":"array","items":"number"}`, sparse, ""},
		{`{"items":{"minItems":5}}`, sparse, "at least 5 items"},
		{`{"items":{"minimum":0}}`, sparse, "at least 0"},
		{`{"items":"string"}`, factor, ""},
		{`{"items":{"enum":["b"]}}`, factor, `"x[1]" must be one of "b"`},
		{`{"type":"table","properties":{"size":{"items":"number"}}}`, table, ""},
		{`{"type":"table","required":["age"]}`, table, `"x.age" is missing`},
		{`"table"`, `{"a":[1],"b":[2]}`, ""},
		{`"table"`, `{"a":[1],"b":[]}`, "must be a table"},
		{`"array"`, table, "is a table"},
	} {
		expectVerdict(t, c.field+" on "+c.value, fields(t, `{"x":`+c.field+`}`).Check(parsed(t, `{"x":`+c.value+`}`), nil), c.want)
	}
}

func TestALargeArrayIsJudgedByItsLayout(t *testing.T) {
	huge := value.Value{Kind: value.Array, Layout: &value.Layout{DType: value.Float64, Shape: []int64{1 << 20, 1 << 20}}}
	shape := fields(t, `{"X":{"type":"array","minItems":1000,"items":{"type":"array","items":"number"}}}`)
	expectVerdict(t, "no data to read", shape.CheckField("X", huge), "")
}

func TestUndeclaredFields(t *testing.T) {
	v := parsed(t, `{"beta":1,"betta":2}`)
	expectVerdict(t, "nil", (*Shape)(nil).Check(v, nil), "")
	expectVerdict(t, "compact", fields(t, `{"beta":"any"}`).Check(v, nil), `"betta" is not a declared field; did you mean "beta"?`)
	expectVerdict(t, "scalar", fields(t, `{"beta":"any"}`).Check(parsed(t, "1"), nil), "a mapping with the fields beta")
	for document, want := range map[string]string{
		`{"type":"object"}`:                                                       "",
		`{"properties":{"beta":{}}}`:                                              "betta",
		`{"properties":{"beta":{}},"additionalProperties":true}`:                  "",
		`{"allOf":[{"properties":{"beta":{}}}],"anyOf":[{"required":["betta"]}]}`: "",
	} {
		shape, _ := FromSchema(decoded[any](t, document), Options{File: "f", Closed: true})
		expectVerdict(t, document, shape.Check(v, nil), want)
	}
}

func TestAnyTextMayNameAFieldOrAFile(t *testing.T) {
	for _, name := range []string{"", "a/b~c", "100%", "%zz#?", "größe ", "$ref"} {
		shape, _ := FromFields(map[string]any{name: map[string]any{"items": "number"}}, Options{File: name + ".yaml"})
		expectVerdict(t, name, shape.Check(FromJSON(map[string]any{name: []any{true}}), nil), "must be a number")
	}
}

func TestDigest(t *testing.T) {
	digest := fields(t, `{"title":{"type":"string","enum":["a","b"]},"t":"table"}`).Digest()
	for text, equal := range map[string]bool{
		`{"t":{"type":["table"],"title":"T"},"title":{"enum":["b","a"],"type":"string","optional":false}}`: true,
		`{"title":{"type":"string","enum":["a","b"]},"t":"object"}`:                                        false,
		`{"title":{"type":"string","enum":["a"]},"t":"table"}`:                                             false,
		`{"title":{"type":"string","enum":["a","b"],"optional":true},"t":"table"}`:                         false,
	} {
		if (fields(t, text).Digest() == digest) != equal {
			t.Errorf("%s: equal should be %v", text, equal)
		}
	}
}

func TestEndlessReferencesEnd(t *testing.T) {
	shape, _ := FromSchema(decoded[any](t, `{"anyOf":[{"$ref":"#"},{"$ref":"#"}],"properties":{"next":{"$ref":"#"}}}`), Options{File: "f"})
	if err := shape.Check(parsed(t, "{}"), nil); !errors.Is(err, errEndless) {
		t.Errorf("got %v", err)
	}
	if got := string(shape.Outline()); got != `{"properties":{"next":{"properties":{"next":{}}}}}` {
		t.Errorf("the outline is %s", got)
	}
}

func anyJSON(t *rapid.T, depth int) any {
	switch kind := rapid.IntRange(0, 2*depth).Draw(t, "kind"); {
	case kind == 0:
		return rapid.SampledFrom([]any{nil, true, 0.0, 1.0, 2.5, -3.0, "", "a", "bé"}).Draw(t, "scalar")
	case kind%2 == 0:
		items := []any{}
		for range rapid.IntRange(0, 3).Draw(t, "items") {
			items = append(items, anyJSON(t, depth-1))
		}
		return items
	}
	members := map[string]any{}
	for range rapid.IntRange(0, 3).Draw(t, "members") {
		members[rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "key")] = anyJSON(t, depth-1)
	}
	return members
}

// anySchema spells a schema whose subschemas stand where its keywords have @.
func anySchema(t *rapid.T, depth int) string {
	keywords := []string{
		`"type":"integer"`, `"type":["object","array"]`, `"type":["number","string","null"]`, `"enum":[1,"a",[],{"a":0}]`, `"const":0`,
		`"minimum":1`, `"exclusiveMaximum":1`, `"multipleOf":1.25`, `"maxLength":1`, `"pattern":"^b"`, `"minItems":2`, `"uniqueItems":true`,
		`"required":["a"]`, `"maxProperties":1`, `"dependentRequired":{"a":["b"]}`, `"minContains":0`, `"maxContains":1`,
	}
	if depth > 0 {
		keywords = append(strings.Fields(`"unevaluatedProperties":@ "unevaluatedItems":@ "properties":{"a":@,"b":@} "items":@ "prefixItems":[@]
			"contains":@ "additionalProperties":@ "patternProperties":{"[bc]":@} "propertyNames":@ "dependentSchemas":{"c":@} "not":@
			"allOf":[@,@] "anyOf":[@,@] "oneOf":[@,@] "if":@,"then":@ "if":@,"else":@ "$ref":"#/$defs/shared"`), keywords...)
	}
	chosen := rapid.SliceOfN(rapid.SampledFrom(keywords), 0, 1+depth).Draw(t, "keywords")
	text := "{" + strings.Join(chosen, ",") + "}"
	if len(chosen) == 0 {
		return fmt.Sprint(rapid.Bool().Draw(t, "boolean"))
	}
	for strings.Contains(text, "@") {
		text = strings.Replace(text, "@", anySchema(t, depth-1), 1)
	}
	return text
}

func TestPlainJSONIsJudgedAsTheLibraryDoes(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		text := `{"$defs":{"shared":{"properties":{"a":{"type":"number"}}}},"allOf":[` + anySchema(r, 2) + `]}`
		shape, problems := FromSchema(decoded[any](t, text), Options{File: "f"})
		if problems != nil {
			r.Fatal(text, problems)
		}
		for range 20 {
			plain := anyJSON(r, 2)
			c := checker{shape: shape}
			got, want := c.check(shape.root(), FromJSON(plain), nil), shape.root().Validate(plain)
			if _, refused := errors.AsType[*jsonschema.ValidationError](want); refused != (got != nil) {
				r.Fatalf("%s on %s: got %v, want %v", text, spell(plain), got, want)
			}
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	shape := fields(b, `{"beta":{"type":"array","items":"number"},"steps":{"type":"integer","minimum":0},"note":{"type":"string","optional":true}}`)
	v := parsed(b, `{"beta":[`+strings.Repeat("0.5,", 19)+`0.5],"steps":7}`)
	for b.Loop() {
		if err := shape.Check(v, nil); err != nil {
			b.Fatal(err)
		}
	}
}
