package plan

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"metewand/graph/canon"
	"metewand/rules/diag"
	"metewand/rules/manifest"
)

func whereError(text, problem, hint string) diag.List {
	return diag.List{{Severity: diag.Error, Code: "bad_where", Message: fmt.Sprintf("--where %.100q %s", text, problem), Hint: hint}}
}

func parseClause(text string) (clause, diag.List) {
	at := strings.IndexAny(text, "=!<>")
	if at < 1 || text[at] == '!' && !strings.HasPrefix(text[at:], "!=") {
		return clause{}, whereError(text, "is not a condition", "write it like dataset.n=100 or implementation=fista")
	}
	c := clause{operator: text[at : at+1]}
	rest, longer := strings.CutPrefix(text[at+1:], "=")
	if longer && c.operator != "=" {
		c.operator += "="
	}
	c.operand = strings.TrimSpace(rest)
	c.subject, c.parameter, _ = strings.Cut(strings.TrimSpace(text[:at]), ".")
	c.spellings = [][]byte{canon.Quote(c.operand)}
	number, err := strconv.ParseFloat(c.operand, 64)
	isNumber := err == nil && canon.CheckNumber(number) == nil
	if isNumber {
		c.number, c.spellings = number, append(c.spellings, canon.AppendNumber(nil, number))
	} else if value, err := canon.Transform([]byte(c.operand)); err == nil {
		c.spellings = append(c.spellings, value)
	}
	if strings.ContainsAny(c.operator, "<>") && (!isNumber || c.parameter == "") {
		return c, whereError(text, "cannot be compared", c.operator+" takes a parameter and a number, as in dataset.n<1000")
	}
	return c, nil
}

// A vocabulary holds what clauses may speak of, so that a misspelt one is
// refused rather than left to select less than was meant.
type vocabulary struct {
	names  map[string][]string         // by subject
	spaces map[string][]manifest.Space // by the key of a parameter
}

func newVocabulary() vocabulary {
	return vocabulary{map[string][]string{}, map[string][]manifest.Space{}}
}

func (v vocabulary) add(subject, name string, space manifest.Space) {
	v.names[subject] = append(v.names[subject], name)
	for _, dimension := range space {
		key := subject + "." + dimension.Name
		v.spaces[key] = append(v.spaces[key], space)
	}
}

func (v vocabulary) addExperiment(e *manifest.Experiment) {
	v.add(experimentKey, e.Name, nil)
	for _, c := range e.Cases {
		v.add(caseKey, c.Name, nil)
		v.add(problemKey, e.Problem.Name, c.ProblemSpace)
		for _, dataset := range c.Datasets {
			v.add(datasetKey, dataset.Name, newLineage(dataset, c.DatasetSpaces).space)
		}
		for _, method := range c.Implementations {
			v.add(implementationKey, method.Name, c.ImplementationSpaces[method.Name])
		}
	}
}

func (v vocabulary) check(c clause) diag.List {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(v.names)), maps.Keys(v.spaces))
	if !slices.Contains(keys, c.key()) {
		hint := diag.Suggest(c.key(), keys)
		for _, subject := range []string{implementationKey, problemKey, datasetKey} {
			if key := subject + "." + c.key(); slices.Contains(keys, key) {
				hint = fmt.Sprintf("did you mean %q?", key)
			}
		}
		return whereError(c.String(), fmt.Sprintf("asks for %.60q, which the targets do not have", c.key()), hint)
	}
	if c.parameter != "" {
		return v.checkValue(c)
	}
	names := slices.Compact(slices.Sorted(slices.Values(v.names[c.subject])))
	if !slices.ContainsFunc(names, func(name string) bool { return c.equals([]byte(name)) }) {
		return whereError(c.String(), "matches no "+c.subject+" of the targets", diag.Suggest(c.operand, names))
	}
	return nil
}

func (v vocabulary) checkValue(c clause) diag.List {
	const mostListed = 12
	var listed []string
	for _, space := range v.spaces[c.key()] {
		for value := range valuesOf(space, c.parameter) {
			if c.holds(value) != (c.operator == "!=") { // what != leaves out must exist too
				return nil
			}
			if len(listed) <= mostListed && !slices.Contains(listed, string(value)) {
				listed = append(listed, string(value))
			}
		}
	}
	if len(listed) > mostListed {
		listed[mostListed] = "…"
	}
	return whereError(c.String(), "matches no value of "+c.key(), "its values are "+strings.Join(listed, ", "))
}

// Conditions lists, for completion, --where clauses that select something of m.
func Conditions(m *manifest.Manifest) []string {
	const mostValues = 100 // of one axis
	known := newVocabulary()
	for _, e := range m.Experiments {
		known.addExperiment(e)
	}
	var conditions []string
	for subject, names := range known.names {
		for _, name := range names {
			conditions = append(conditions, subject+"="+name)
		}
	}
	for key, spaces := range known.spaces {
		_, parameter, _ := strings.Cut(key, ".")
		for _, space := range spaces {
			axis, _ := dimensionOf(space, parameter)
			for i := range min(axis.Len(), mostValues) {
				// What would need quotes in a shell is left to be typed.
				if value := strings.Trim(string(axis.At(i)), `"`); !strings.ContainsFunc(value, isSpecial) {
					conditions = append(conditions, key+"="+value)
				}
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(conditions)))
}

func isSpecial(c rune) bool {
	return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("+-._/", c)
}
