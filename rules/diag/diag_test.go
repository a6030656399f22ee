package diag_test

import (
	"testing"

	"metewand/rules/diag"
)

func TestSuggest(t *testing.T) {
	known := []string{"midrange", "exact", "timing-scope"}
	for word, want := range map[string]string{
		"midrnage":     `did you mean "midrange"?`,
		"Timing_Scope": `did you mean "timing-scope"?`,
		"median":       "the choices are exact, midrange, timing-scope",
	} {
		if got := diag.Suggest(word, known); got != want {
			t.Errorf("Suggest(%q) = %q, want %q", word, got, want)
		}
	}
}

func TestListsReadInSourceOrderWithoutRepeats(t *testing.T) {
	at := func(line int, severity diag.Severity) diag.Diagnostic {
		return diag.Diagnostic{Severity: severity, Message: "wrong", Hint: "mend it", Position: diag.Position{File: "m.yaml", Line: line, Column: 3}}
	}
	list := diag.List{at(10, diag.Error), at(9, diag.Warning), at(10, diag.Error)}.Sorted()
	if got, want := list.Error(), "m.yaml:9:3: wrong; mend it\nm.yaml:10:3: wrong; mend it"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if list.Err() == nil || list[:1].Err() != nil {
		t.Error("a list is an error exactly if it holds one")
	}
}
