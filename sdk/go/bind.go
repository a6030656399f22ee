package metewand

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A placeError says where in a value something is amiss.
type placeError struct {
	place string
	err   error
}

func (e *placeError) Error() string { return strings.TrimPrefix(e.place, ".") + ": " + e.err.Error() }
func (e *placeError) Unwrap() error { return e.err }

// within puts a step, such as ".X" or "[3]", before the place of an error, which may be nil.
func within(step string, err error) error {
	if inner, found := errors.AsType[*placeError](err); found {
		return &placeError{step + inner.place, inner.err}
	} else if err != nil {
		return &placeError{step, err}
	}
	return nil
}

// bind stores what a reader made in target.
func bind(content any, target reflect.Value) error {
	switch typed := target.Addr().Interface().(type) {
	case *Value:
		typed.content = content
		return nil
	case interface{ setArray(array) error }:
		if a, isArray := asArray(content); isArray {
			return typed.setArray(a)
		}
		return mismatch(content, target)
	case interface{ setMatrix(matrix) error }:
		if sparse, isSparse := content.(anySparse); isSparse {
			return typed.setMatrix(sparse.matrix())
		}
		return mismatch(content, target)
	}
	source, kind := reflect.ValueOf(content), target.Kind()
	switch {
	case content == nil && canBeNil(kind):
		target.SetZero()
	case content == nil && target.CanFloat():
		target.SetFloat(math.NaN())
	case content == nil:
		return mismatch(content, target)
	case source.Type().AssignableTo(target.Type()):
		target.Set(source)
	case kind == reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		return bind(content, target.Elem())
	case kind == reflect.Slice:
		return bindSlice(content, target)
	case kind == reflect.Struct || kind == reflect.Map:
		return bindMembers(content, target)
	default:
		return bindScalar(source, target)
	}
	return nil
}

func canBeNil(kind reflect.Kind) bool {
	return kind == reflect.Interface || kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice
}

func bindScalar(source, target reflect.Value) error {
	if source.Type() == reflect.TypeFor[json.Number]() {
		if whole, err := strconv.ParseUint(source.String(), 10, 64); err == nil {
			source = reflect.ValueOf(whole)
		} else if number, err := strconv.ParseFloat(source.String(), 64); err == nil {
			source = reflect.ValueOf(number)
		}
	}
	switch number, isNumber := asFloat(source); {
	case isNumber && target.CanFloat():
		target.SetFloat(number)
	case isNumber && (target.CanInt() || target.CanUint()) && !isOwn(target.Type()):
		whole := source.Convert(target.Type())
		if rounded, _ := asFloat(whole); rounded != number {
			return fmt.Errorf("%v does not fit in %s", source, target.Type())
		}
		target.Set(whole)
	case source.Kind() == target.Kind() && !isOwn(source.Type()) && !isOwn(target.Type()):
		target.Set(source.Convert(target.Type()))
	default:
		return mismatch(source.Interface(), target)
	}
	return nil
}

func asFloat(v reflect.Value) (float64, bool) {
	switch {
	case v.CanFloat():
		return v.Float(), true
	case v.CanInt():
		return float64(v.Int()), true
	case v.CanUint() && v.Type() != reflect.TypeFor[Float16]():
		return float64(v.Uint()), true
	}
	return 0, false
}

// isOwn reports whether a type is this package's, such as Float16, whose bits another number's would not mean.
func isOwn(t reflect.Type) bool { return t.PkgPath() == reflect.TypeFor[Value]().PkgPath() }

func bindSlice(content any, target reflect.Value) error {
	switch content := content.(type) {
	case []any:
		return bindElements(reflect.ValueOf(content), target)
	case anyDense:
		if a := content.array(); len(a.shape) == 1 {
			return bindElements(a.elements, target)
		}
	case Factor:
		labels := make([]any, len(content.Codes))
		for i, code := range content.Codes {
			if code >= 0 {
				labels[i] = content.Levels[code]
			}
		}
		return bindSlice(labels, target)
	}
	return mismatch(content, target)
}

func bindElements(elements, target reflect.Value) error {
	if elements.Type().AssignableTo(target.Type()) {
		target.Set(elements)
		return nil
	}
	target.Set(reflect.MakeSlice(target.Type(), elements.Len(), elements.Len()))
	convert := func(source, target reflect.Value) error { return bind(source.Interface(), target) }
	if dtypeOf(elements.Type().Elem()) != nil && dtypeOf(target.Type().Elem()) != nil {
		convert = bindScalar // which allocates nothing
	}
	for i := range elements.Len() {
		if err := convert(elements.Index(i), target.Index(i)); err != nil {
			return within(fmt.Sprintf("[%d]", i), err)
		}
	}
	return nil
}

// asArray takes an array, or nested lists that are rectangular.
func asArray(content any) (array, bool) {
	if dense, isDense := content.(anyDense); isDense {
		return dense.array(), true
	}
	level, isList := content.([]any)
	shape := []int{len(level)}
	for len(level) > 0 {
		first, isNested := level[0].([]any)
		if !isNested {
			break
		}
		var next []any
		for _, item := range level {
			row, isRow := item.([]any)
			if !isRow || len(row) != len(first) {
				return array{}, false
			}
			next = append(next, row...)
		}
		level, shape = next, append(shape, len(first))
	}
	return array{shape: shape, elements: reflect.ValueOf(level)}, isList
}

func bindMembers(content any, target reflect.Value) error {
	members, isMapping := content.(map[string]any)
	if table, isTable := content.(Table); isTable {
		members, isMapping = map[string]any{}, true
		for _, column := range table.Columns {
			members[column.Name] = column.Values
		}
	}
	if !isMapping || target.Kind() == reflect.Map && target.Type().Key().Kind() != reflect.String {
		return mismatch(content, target)
	}
	keys := slices.Sorted(maps.Keys(members))
	if target.Kind() == reflect.Map {
		target.Set(reflect.MakeMap(target.Type()))
		for _, key := range keys {
			member := reflect.New(target.Type().Elem()).Elem()
			if err := bind(members[key], member); err != nil {
				return within("."+key, err)
			}
			target.SetMapIndex(reflect.ValueOf(key).Convert(target.Type().Key()), member)
		}
		return nil
	}
	for _, f := range fieldsOf(target) {
		at := slices.Index(keys, f.name)
		if at < 0 && !f.tagged {
			at = slices.IndexFunc(keys, func(key string) bool { return strings.EqualFold(key, f.name) })
		}
		if at >= 0 {
			if err := bind(members[keys[at]], f.value); err != nil {
				return within("."+keys[at], err)
			}
		} else if !f.optional && f.value.Kind() != reflect.Pointer {
			return fmt.Errorf("there is no %q among %.200q; name the field in its json tag, or add omitempty", f.name, keys[:min(len(keys), 20)])
		}
	}
	return nil
}

type field struct {
	name             string
	tagged, optional bool
	value            reflect.Value
}

// fieldsOf lists a struct's exported fields, with those of the structs that it embeds.
func fieldsOf(v reflect.Value) (fields []field) {
	for declared, value := range v.Fields() {
		name, options, _ := strings.Cut(declared.Tag.Get("json"), ",")
		if declared.Anonymous && name == "" && value.Kind() == reflect.Struct {
			fields = append(fields, fieldsOf(value)...)
		} else if declared.IsExported() && name != "-" {
			fields = append(fields, field{cmp.Or(name, declared.Name), name != "", strings.Contains(options, "omit"), value})
		}
	}
	return fields
}

func mismatch(content any, target reflect.Value) error {
	var found string
	switch content := content.(type) {
	case nil:
		found = "null"
	case []any:
		found = "a list"
	case map[string]any:
		found = "a mapping"
	case anyDense:
		found = fmt.Sprintf("a %T of shape %v", content, content.array().shape)
	case anySparse, Table, Factor:
		found = fmt.Sprintf("a %T", content)
	default:
		found = fmt.Sprintf("the %T %.40s", content, fmt.Sprint(content))
	}
	return fmt.Errorf("cannot read %s as %s", found, target.Type())
}
