package document

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// show spells a tree with the kinds of its scalars plain to see.
func show(n *Node) string {
	var parts []string
	for _, item := range n.Items {
		parts = append(parts, show(item))
	}
	for _, entry := range n.Entries {
		parts = append(parts, entry.Key.Text+"="+show(entry.Value))
	}
	return [...]string{
		Invalid: "?", Null: "null", Boolean: fmt.Sprint(n.Bool), Number: fmt.Sprint(n.Number), String: "'" + n.Text + "'",
		List: "[" + strings.Join(parts, " ") + "]", Mapping: "{" + strings.Join(parts, " ") + "}",
	}[n.Kind]
}

func expectTree(t *testing.T, text, want string) *Node {
	t.Helper()
	root, problems := Parse("f", []byte(text))
	if len(problems) > 0 {
		t.Fatalf("%q: %v", text, problems)
	}
	if got := show(root); got != want {
		t.Errorf("%q: got %s, want %s", text, got, want)
	}
	return root
}

func TestTheCoreSchema(t *testing.T) {
	for text, want := range map[string]string{
		"[1e-3, +1, 5., .5, 1E3, 0x1F, 0o17, -.inf, 1e999]":    "[0.001 1 5 0.5 1000 31 15 -Inf +Inf]",
		"[no, on, 2024-01-01, 1_000, 0b1, 1:30, inf, e1, .]":   "['no' 'on' '2024-01-01' '1_000' '0b1' '1:30' 'inf' 'e1' '.']",
		`[~, NULL, True, "true", '010', !!str 1, !!float "2"]`: "[null null true 'true' '010' '1' 2]",
		"# nothing":                        "null",
		"%YAML 1.2\n---\n010: a\n...\n":    "{010='a'}",
		"a:\n\t\n  b: 1\n\t# why\n  c:\t2": "{a={b=1 c=2}}",
		"{\n\t\"a\": \"\\ud83d\\ude00 \\/ \\\\ud83d \\u00e9\"\n}":             `{a='😀 / \ud83d é'}`,
		"[&a {x: 1, y: 2}, &b {x: 3, z: 4}, {y: 5, <<: [*a, *b]}, {'<<': 1}]": "[{x=1 y=2} {x=3 z=4} {y=5 x=1 z=4} {<<=1}]",
	} {
		expectTree(t, text, want)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, saved := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
	} {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			text, err := saved.NewEncoder().String("a: |" + end + " x" + end + "größe: [😀, 2]")
			if err != nil {
				t.Fatal(err)
			}
			root := expectTree(t, text, "{a='x\n' größe=['😀' 2]}")
			if d := root.Follow([]string{"größe", "1"}).Diagnostic("", "", ""); d.Position.String() != "f:3:12" || d.Source != "größe: [😀, 2]" {
				t.Errorf("%v with %q: at %v in %q", saved, end, d.Position, d.Source)
			}
		}
	}
}

func TestMistakesAreLocatedAndExplained(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	mergeBomb, tower := "a0: &a0 {x: 1}\n", "a0: &a0 []\n"
	for i := 1; i < 70; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
		mergeBomb += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i, i-1)
		tower += fmt.Sprintf("a%d: &a%[1]d [*a%d]\n", i, i-1)
	}
	for _, mistake := range []struct{ text, place, says string }{
		{"a: 1\nb: 2\na: 3", "3:1", "first given on line 1"},
		{"a: 1\n---\nb: 2", "2:1", "second document"},
		{"a: -010", "1:4", "leading zero"},
		{"a:\n  b: 1\n\tc: 2", "3:1", "tab"},
		{"a:\n\tb: 1", "2:1", "tab"},
		{"a:\n  b: 1\n   c: 2", "3:5", "indent"},
		{"a:\n    b: 1\n  c: 2", "3:3", "line up"},
		{"a: 1\nb: [1, 2\nc: 3", "2:4", "']' is missing"},
		{"a: 1\nb: 'open\nc: 3", "2:4", "never closed"},
		{"a: 1\nb:2\nc: 3", "2:1", "space after the colon"},
		{"a: 1\nb:\u00a02\nc: 3", "2:1", "no-break"},
		{"```yaml\na: 1\n```", "1:1", "Markdown"},
		{"a: [*.txt]", "1:5", "quote"},
		{"a: 1\nb: *gone", "2:4", "unknown anchor"},
		{`a: "C:\data"`, "1:7", "single quotes"},
		{"a: 1\nb: caf\xe9", "2:7", "Windows-1252"},
		{"\xff\xfea\x00\x00\xd8", "1:2", "UTF-16"},
		{"a: 1\n\x1a", "2:1", "U+001A"},
		{"a: &a [*a]", "1:8", "its own anchor"},
		{"a: {<<: 3}", "1:5", "merges mappings"},
		{"a: !!python/object x", "1:4", "core schema"},
		{"a: !!int 1.5", "1:4", "does not fit"},
		{"[a]: 1", "1:1", "plain text"},
		{bomb, "6:", "1,000,000"},
		{mergeBomb, "18:", "1,000,000"},
		{tower, "64:", "limit of 64"},
		{strings.Repeat("[", 65) + strings.Repeat("]", 65), "1:65", "limit of 64"},
		{strings.Repeat("[", 20_000), "1:", "limit of 64"},
		{"[" + strings.Repeat("1,", 3_000_000) + "]", "1:1", "1,000,000"},
		{strings.Repeat("#", MaxBytes+1), "1:1", "8 MiB"},
	} {
		_, problems := Parse("f", []byte(mistake.text))
		if got := problems.Error(); len(problems) != 1 || !strings.HasPrefix(got, "f:"+mistake.place) || !strings.Contains(got, mistake.says) {
			t.Errorf("%.60q: got %q, want one error at %s that says %q", mistake.text, got, mistake.place, mistake.says)
		}
	}
}

func TestTheDeepestNestingAllowed(t *testing.T) {
	text := strings.Repeat("[", MaxDepth) + "1" + strings.Repeat("]", MaxDepth)
	expectTree(t, text, text)
}
