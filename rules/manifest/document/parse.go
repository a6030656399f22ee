package document

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"gopkg.in/yaml.v3"

	"metewand/rules/diag"
)

const (
	tooDeep      = "the nesting is deeper than the limit of 64"
	tooManyNodes = "the document is past the limit of 1,000,000 nodes, counting each alias as a copy"
	fewerNodes   = "use a range for a long grid, a file for large data, and fewer aliases of aliases"
)

// Parse reads the one document of a file. The node is nil if it cannot be read at
// all; otherwise the nodes that were reported are Invalid, and the rest are usable.
func Parse(name string, data []byte) (*Node, diag.List) {
	if len(data) > MaxBytes {
		file := &source{name: name}
		return nil, diag.List{file.diagnostic(1, 1, "limit", "the file is larger than the limit of 8 MiB", "keep data in files of its own")}
	}
	file, problems := decodeText(name, data)
	if file == nil {
		return nil, problems
	}
	if line := crowdedLine(file.text); line > 0 {
		return nil, diag.List{file.diagnostic(line, 1, "limit", tooManyNodes, fewerNodes)}
	}
	text := respell(file.text)
	root, problems := parseSyntax(file, text)
	if root == nil && strings.Contains(text, "\t") {
		root, problems = parseSyntax(file, withoutIdleTabs(text))
	}
	if root == nil {
		return nil, problems
	}
	b := builder{source: file, problems: problems, anchored: map[*yaml.Node]*built{}}
	node := b.build(root, 0).node
	if b.stopped {
		return nil, b.problems
	}
	return node, b.problems
}

func parseSyntax(file *source, text string) (*yaml.Node, diag.List) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var first, second yaml.Node
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) {
		return &yaml.Node{Kind: yaml.ScalarNode, Line: 1, Column: 1}, nil
	} else if err != nil {
		return nil, diag.List{syntaxError(file, decoder, err)}
	}
	if err := decoder.Decode(&second); err == nil {
		return first.Content[0], diag.List{file.diagnostic(second.Line, second.Column, "second_document",
			"a second document starts here, and a file holds only one", `remove the "---" line`)}
	} else if !errors.Is(err, io.EOF) {
		return nil, diag.List{syntaxError(file, decoder, err)}
	}
	return first.Content[0], nil
}

// crowdedLine returns the line by which the text has more separators than a
// document may have nodes, or 0. Parsing that much would take seconds.
func crowdedLine(text string) int {
	if len(text) < 2*MaxNodes {
		return 0
	}
	nodes, number := 0, 0
	for line := range strings.Lines(text) {
		number++
		if nodes += separators(line); nodes > MaxNodes {
			return number
		}
	}
	return 0
}

// separators counts the commas, dashes and colons that each bring a node, outside quotes and comments.
func separators(line string) (count int) {
	for i := 0; i < len(line); i++ {
		switch c := line[i]; c {
		case '#':
			return count
		case '"', '\'':
			i += 1 + strings.IndexByte(line[i+1:], c)
		case ',':
			count++
		case '-', ':':
			if strings.HasPrefix(line[i+1:], " ") {
				count++
			}
		}
	}
	return count
}

// respell rewrites what is valid YAML 1.2, but unknown to yaml.v3, without moving any line.
func respell(text string) string {
	if before, after, found := strings.Cut(text, "%YAML 1.2"); found && onlyComments(before) {
		return before + "%YAML 1.1" + after
	}
	// Only in JSON is every backslash known to start an escape.
	if strings.Contains(text, `\`) && json.Valid([]byte(text)) {
		return respellEscapes(text)
	}
	return text
}

func onlyComments(text string) bool {
	for line := range strings.Lines(text) {
		if !isIdle(line) {
			return false
		}
	}
	return true
}

// isIdle reports whether a line is blank or a comment.
func isIdle(line string) bool {
	line = strings.TrimLeft(line, " \t\n")
	return line == "" || line[0] == '#'
}

// respellEscapes replaces JSON's \/ and its surrogate pairs.
func respellEscapes(text string) string {
	const unit = len(`\uD83D`)
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		escape := text[len(before):]
		text = after[1:]
		if after[0] == '/' {
			out.WriteByte('/')
		} else if pair := utf16.DecodeRune(codeUnit(escape), codeUnit(escape[min(unit, len(escape)):])); pair != unicode.ReplacementChar {
			out.Write(fmt.Appendf(nil, `\U%08x`, pair))
			text = escape[2*unit:]
		} else {
			out.WriteString(escape[:2])
		}
	}
}

// codeUnit returns the value of the \u escape that starts valid JSON text, or 0.
func codeUnit(text string) rune {
	digits, found := strings.CutPrefix(text, `\u`)
	if !found {
		return 0
	}
	unit, _ := strconv.ParseUint(digits[:4], 16, 16)
	return rune(unit)
}

// withoutIdleTabs blanks the tabs of blank and comment lines, which yaml.v3 takes for indentation.
func withoutIdleTabs(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if isIdle(line) {
			line = strings.ReplaceAll(line, "\t", " ")
		}
		out.WriteString(line)
	}
	return out.String()
}
