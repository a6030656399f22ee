package document

import (
	"reflect"
	"strings"

	"gopkg.in/yaml.v3"

	"metewand/rules/diag"
)

type mark struct{ line, column int }

// markOf reads a position out of a decoder that has failed. yaml.v3 exports
// none: its messages have no column, and their line is often another one.
func markOf(decoder *yaml.Decoder, path ...string) mark {
	field := reflect.ValueOf(decoder)
	for _, name := range path {
		if field = reflect.Indirect(field).FieldByName(name); !field.IsValid() {
			return mark{1, 1}
		}
	}
	return mark{int(field.FieldByName("line").Int()) + 1, int(field.FieldByName("column").Int()) + 1}
}

// syntaxError puts a failure of yaml.v3 in a user's terms.
func syntaxError(file *source, decoder *yaml.Decoder, err error) diag.Diagnostic {
	problem := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.HasPrefix(problem, "line ") {
		_, problem, _ = strings.Cut(problem, ": ")
	}
	at := markOf(decoder, "parser", "parser", "problem_mark")
	opening := markOf(decoder, "parser", "parser", "context_mark")
	says := func(words string) bool { return strings.Contains(problem, words) }
	code, hint := "syntax", "check the indentation, and put text that holds punctuation in quotes"
	switch {
	case says("exceeded max depth"):
		code, problem, hint = "limit", tooDeep, "flatten the value"
	case says("unknown anchor"):
		at, hint = markOf(decoder, "parser", "event", "start_mark"), "define it above with &, or quote text that starts with *"
	case says("end of stream"), says("document indicator"):
		at, problem, hint = opening, "this quotation is never closed", "add the closing quote"
	case says("expected ',' or"):
		problem = "a comma or the closing " + problem[len(problem)-3:] + " is missing"
		hint = "add it, or quote text that holds any of , [ ] { } ? #"
		if at.line != opening.line {
			at, problem = opening, problem+" after this bracket"
		}
	case says("expected ':'"):
		at, problem, hint = opening, `this key lacks its ":"`, `write "key: value", with a space after the colon`
	case says("mapping values are not allowed"):
		problem, hint = `a ":" is not allowed here`, `indent the line like its neighbours, check the line above for a missing ": ", or quote text that holds ": "`
	case says("expected key"), says("expected '-'"):
		problem, hint = "this does not line up with the entries above it", "indent the entries of a block alike, and quote a value whole or not at all"
	case says("escape"), says("hexdecimal"):
		hint = `within double quotes \ starts an escape: use single quotes, / in paths, or the character itself`
	case says("alphabetic or numeric"):
		at, hint = opening, "quote text that starts with * or &"
	case says("cannot start any token"):
		hint = "quote text that starts with @, % or `"
	}
	line := file.line(at.line)
	switch indentation := line[:len(line)-len(strings.TrimLeft(line, " \t"))]; {
	case strings.Contains(indentation, "\t") && (says("tab") || says("cannot start any token")):
		at.column = strings.IndexByte(line, '\t') + 1
		problem, hint = "YAML does not allow a tab in indentation", "indent with spaces"
	case strings.HasPrefix(line, "```"):
		problem, hint = "this is a Markdown code fence", "remove it, and the one that closes it"
	case strings.ContainsRune(line+file.line(at.line-1), '\u00a0'):
		hint = "replace the no-break spaces (U+00A0) here with plain spaces"
	}
	return file.diagnostic(at.line, at.column, code, problem, hint)
}
