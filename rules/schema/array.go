package schema

import (
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"metewand/rules/value"
)

// mostLoaded bounds the elements of an array that is loaded for a rule about
// positions. Larger arrays are spared such rules: the engine never holds data whole.
const mostLoaded = 50_000

// everyItem applies one rule to each item of an array, a sparse matrix, a factor or an abridged list.
func (c *checker) everyItem(rule *jsonschema.Schema, v value.Value) error {
	if v.Kind != value.List {
		return c.level(rule, v, 1)
	}
	for _, item := range v.Items {
		if err := c.check(rule, item, nil); err != nil {
			return within("…", err)
		}
	}
	return nil
}

// level applies a rule to all that lies depth indices down in an array. A rule
// that is not for arrays goes to the elements, so a matrix is an array of numbers.
func (c *checker) level(rule *jsonschema.Schema, v value.Value, depth int) error {
	shape := v.Layout.Shape
	if slices.Contains(shape[:depth], 0) {
		return nil
	}
	parts := applied(rule, false)
	if depth == len(shape) || !slices.ContainsFunc(parts, mayDescribeRows) {
		return c.elements(rule, parts, v)
	}
	for _, part := range parts {
		var err error
		_, rest := itemRules(part)
		if needsList(part) || branches(part) || part.Bool != nil || !allows(part, "array") {
			err = c.rows(part, v, depth)
		} else if err = checkCount(int(shape[depth]), part.MinItems, part.MaxItems, "items"); err != nil {
			err = at(make([]int64, depth), err)
		} else if rest != nil {
			err = c.level(rest, v, depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func mayDescribeRows(rule *jsonschema.Schema) bool {
	if rule.Types != nil {
		return allows(rule, "array")
	}
	prefix, rest := itemRules(rule)
	return len(prefix) > 0 || rest != nil || rule.MinItems != nil || rule.MaxItems != nil || rule.Contains != nil || rule.UniqueItems || branches(rule)
}

// rows loads an array and checks each list that lies depth indices down.
func (c *checker) rows(rule *jsonschema.Schema, v value.Value, depth int) error {
	v, err := c.asList(v)
	if err != nil || v.Kind != value.List {
		return err
	}
	for range depth {
		rule = &jsonschema.Schema{Items2020: rule}
	}
	return c.check(rule, v, nil)
}

// elements checks every element, without reading any if the dtype settles it.
func (c *checker) elements(rule *jsonschema.Schema, parts []*jsonschema.Schema, v value.Value) error {
	if !slices.ContainsFunc(parts, func(part *jsonschema.Schema) bool { return !settledByDType(part, v) }) {
		return nil
	}
	stored := v
	if v.Kind == value.Sparse {
		stored = v.Items[0]
	}
	var position int64
	for element, err := range stored.Elements(c.files) {
		if err != nil {
			return err
		}
		if err = c.check(rule, element, nil); err != nil && v.Kind == value.Sparse {
			return within("data", at([]int64{position}, err))
		} else if err != nil {
			return at(indexOf(position, v.Layout), err)
		}
		position++
	}
	return nil
}

func settledByDType(rule *jsonschema.Schema, v value.Value) bool {
	dtype := v.Layout.DType
	if v.Kind == value.Factor || rule.Bool != nil || branches(rule) || rule.Enum != nil || rule.Const != nil {
		return false
	}
	switch kind := dtype.Kind(); {
	case kind == value.Boolean:
		return allows(rule, "boolean")
	case strings.HasPrefix(string(dtype), "complex"): // has no order, and so no bounds
		return allows(rule, "number")
	case kind == value.Integer, kind == value.Float:
		return !hasBounds(rule) && (allows(rule, "number") || kind == value.Integer && allows(rule, "integer"))
	}
	return false
}

// indexOf returns the indices of the element stored at a position.
func indexOf(position int64, layout *value.Layout) []int64 {
	index := make([]int64, len(layout.Shape))
	for n := range index {
		if !layout.Fortran {
			n = len(index) - 1 - n
		}
		index[n], position = position%layout.Shape[n], position/layout.Shape[n]
	}
	return index
}

func at(index []int64, err error) error {
	for _, step := range slices.Backward(index) {
		err = within(strconv.FormatInt(step, 10), err)
	}
	return err
}

// asList turns a dense array or a factor into nested lists, unless it is too
// large. It returns any other value as it is.
func (c *checker) asList(v value.Value) (value.Value, error) {
	if v.Kind != value.Array && v.Kind != value.Factor || v.Omitted > 0 {
		return v, nil
	}
	size := 1.0
	for _, length := range v.Layout.Shape {
		size *= float64(max(length, 1))
	}
	if size > mostLoaded {
		return v, nil
	}
	nested := emptyLists(v.Layout.Shape)
	var position int64
	for element, err := range v.Elements(c.files) {
		if err != nil {
			return v, err
		}
		place := &nested
		for _, step := range indexOf(position, v.Layout) {
			place = &place.Items[step]
		}
		*place = element
		position++
	}
	return nested, nil
}

func emptyLists(shape []int64) value.Value {
	if len(shape) == 0 {
		return value.Value{}
	}
	lists := value.Value{Kind: value.List, Items: make([]value.Value, shape[0])}
	for i := range lists.Items {
		lists.Items[i] = emptyLists(shape[1:])
	}
	return lists
}
