package label_test

import (
	"testing"

	"metewand/graph/label"
)

func TestPatterns(t *testing.T) {
	target := label.Label{Kind: "datasets", Name: "small-a"}
	for text, want := range map[string]bool{
		"//...": true, "//datasets:all": true, "//datasets": true, "//datasets/...": true, "//datasets:small-a": true, "//datasets:s*-*": true,
		"//datasets:small": false, "//datasets:*b": false, "//problems:all": false, "//problems:small-a": false,
	} {
		if pattern, err := label.Parse(text); err != nil || pattern.Matches(target) != want {
			t.Errorf("%s: got %+v, %v; want a match to be %t", text, pattern, err, want)
		}
	}
	for _, text := range []string{"", "//", "small", ":small", "/datasets:a", "//:a", "//datasets:", "//datasets:a:b", "//datasets:a[b]c", "//*:a"} {
		if pattern, err := label.Parse(text); err == nil {
			t.Errorf("%q was read as %+v", text, pattern)
		}
	}
}
