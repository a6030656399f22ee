package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"path"
	"slices"
	"strconv"

	"metewand/rules/manifest"
)

// The subjects of a --where clause. The last three have parameters.
const (
	experimentKey     = "experiment"
	caseKey           = "case"
	datasetKey        = "dataset"
	problemKey        = "problem"
	implementationKey = "implementation"
)

// A clause is one --where condition, such as dataset.n=100 or implementation!=fista.
type clause struct {
	subject   string
	parameter string // empty where the clause is about the subject's name
	operator  string
	operand   string
	// spellings are the canonical values that the operand may mean: 100 is a number or a string.
	spellings [][]byte
	number    float64 // the operand of <, <=, > and >=
}

func (c clause) key() string {
	if c.parameter == "" {
		return c.subject
	}
	return c.subject + "." + c.parameter
}

func (c clause) String() string { return c.key() + c.operator + c.operand }

// equals compares the operand with a name, or with a parameter's canonical value.
func (c clause) equals(value []byte) bool {
	if c.parameter == "" {
		matches, _ := path.Match(c.operand, string(value)) // a malformed pattern matches nothing
		return matches
	}
	return slices.ContainsFunc(c.spellings, func(spelling []byte) bool { return bytes.Equal(spelling, value) })
}

func (c clause) holds(value []byte) bool {
	if c.operator == "=" || c.operator == "!=" {
		return c.equals(value) == (c.operator == "=")
	}
	number, err := strconv.ParseFloat(string(value), 64)
	if err != nil {
		return false
	}
	switch cmp.Compare(number, c.number) {
	case -1:
		return c.operator[0] == '<'
	case +1:
		return c.operator[0] == '>'
	}
	return len(c.operator) == len("<=")
}

// A filter narrows a plan.
type filter struct {
	clauses []clause
	methods []string // the implementations that targets chose; nil for all
}

// passes applies every clause about one key. Equalities are alternatives, since
// two of them could never both hold. An absent parameter has a nil value.
func (f filter) passes(subject, parameter string, value []byte) bool {
	wanted, found := false, false
	for _, c := range f.clauses {
		switch {
		case c.subject != subject || c.parameter != parameter:
		case c.operator == "=":
			wanted, found = true, found || c.holds(value)
		case !c.holds(value):
			return false
		}
	}
	return found || !wanted
}

func (f filter) admitsName(subject, name string) bool {
	if subject == implementationKey && f.methods != nil && !slices.Contains(f.methods, name) {
		return false
	}
	return f.passes(subject, "", []byte(name))
}

func (f filter) admitsCase(e *manifest.Experiment, c *manifest.Case) bool {
	return f.admitsName(experimentKey, e.Name) && f.admitsName(caseKey, c.Name)
}

// admits reports whether one configuration of a named definition is selected.
func (f filter) admits(subject, name string, space manifest.Space, index int64) bool {
	for _, c := range f.clauses {
		if c.subject == subject && c.parameter != "" && !f.passes(subject, c.parameter, valueAt(space, c.parameter, index)) {
			return false
		}
	}
	return f.admitsName(subject, name)
}

// count returns how many configurations admits accepts, at the cost of the axes, not of their product.
func (f filter) count(subject, name string, space manifest.Space) int64 {
	if !f.admitsName(subject, name) {
		return 0
	}
	count, counted := space.Len(), map[string]bool{"": true}
	for _, c := range f.clauses {
		if c.subject != subject || counted[c.parameter] {
			continue
		}
		counted[c.parameter] = true
		values, passing := int64(0), int64(0)
		for value := range valuesOf(space, c.parameter) {
			if values++; f.passes(subject, c.parameter, value) {
				passing++
			}
		}
		count = count / values * passing
	}
	return count
}

func (f filter) spelling() []string {
	words := slices.Clone(f.methods)
	for _, c := range f.clauses {
		words = append(words, c.String())
	}
	slices.Sort(words)
	return words
}

// dimensionOf finds a parameter from the end, so that a dataset's own hides its parent's.
func dimensionOf(space manifest.Space, parameter string) (axis *manifest.Axis, stride int64) {
	stride = 1
	for _, dimension := range slices.Backward(space) {
		if dimension.Name == parameter {
			return dimension.Axis, stride
		}
		stride *= dimension.Axis.Len()
	}
	return nil, 0
}

func valueAt(space manifest.Space, parameter string, index int64) json.RawMessage {
	axis, stride := dimensionOf(space, parameter)
	if axis == nil {
		return nil
	}
	return axis.At(index / stride % axis.Len())
}

// valuesOf yields a parameter's values, or one nil if it is absent.
func valuesOf(space manifest.Space, parameter string) iter.Seq[json.RawMessage] {
	return func(yield func(json.RawMessage) bool) {
		axis, _ := dimensionOf(space, parameter)
		if axis == nil {
			yield(nil)
			return
		}
		for i := range axis.Len() {
			if !yield(axis.At(i)) {
				return
			}
		}
	}
}
