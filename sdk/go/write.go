package metewand

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"metewand/sdk/protocol"
)

const (
	inlineBytes = 16 << 10 // of an array that is written within the text
	maxDepth    = 64
)

var notInStem = regexp.MustCompile(`[^A-Za-z0-9_]`)

type object = map[string]any

// A writer turns Go values into JSON and .npy files. The engine respells the JSON
// canonically, but keeps the files, so those follow the encoding to the letter.
type writer struct {
	dir   string // made when first needed; with none, every array is inline
	stem  string
	files map[string]int
	bytes int // in the files
}

// deliver returns a value's text if that fits in a frame, and otherwise writes it too.
func (w *writer) deliver(value any) (json.RawMessage, error) {
	text, err := w.text(value)
	if err != nil || len(text) <= protocol.MaxInline {
		return text, err
	}
	return nil, w.create(protocol.DataFile, text)
}

func (w *writer) text(value any) (json.RawMessage, error) {
	w.stem, w.files = "value", map[string]int{}
	plain, err := w.plain(reflect.ValueOf(value), 0)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(plain)
	return bytes.TrimSpace(text.Bytes()), err
}

func (w *writer) create(name string, parts ...[]byte) error {
	if err := os.MkdirAll(w.dir, 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(w.dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, os.ErrExist) {
		return fmt.Errorf("the name %s in OutputDir is taken by the value itself; choose another", name)
	} else if err != nil {
		return err
	}
	for _, part := range parts {
		if w.bytes += len(part); err == nil {
			_, err = file.Write(part)
		}
	}
	return errors.Join(err, file.Close())
}

// plain returns what encoding/json spells as the value.
func (w *writer) plain(v reflect.Value, depth int) (any, error) {
	for hops := 0; (v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface) && hops < maxDepth; hops++ {
		v = v.Elem()
	}
	if !v.IsValid() {
		return nil, nil
	} else if depth > maxDepth {
		return nil, fmt.Errorf("it is nested more than %d deep, or contains itself", maxDepth)
	}
	switch typed := v.Interface().(type) {
	case Value:
		return w.plain(reflect.ValueOf(typed.content), depth)
	case json.Number:
		return typed, nil
	case anyDense:
		return w.array(typed.array(), depth)
	case anySparse:
		return w.sparse(typed.matrix(), depth)
	case Table:
		return w.table(typed, depth)
	case Factor:
		return w.factor(typed, depth)
	}
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		return v.Bool(), nil
	case v.CanInt():
		return v.Int(), nil
	case v.CanUint():
		return v.Uint(), nil
	case v.CanFloat():
		return plainFloat(v.Float()), nil
	case kind == reflect.String:
		return v.String(), checkText(v.String())
	case kind == reflect.Slice && dtypeOf(v.Type().Elem()) != nil:
		return w.array(array{shape: []int{v.Len()}, elements: v}, depth)
	case kind == reflect.Slice || kind == reflect.Array:
		return w.list(v, depth)
	case kind == reflect.Map && v.Type().Key().Kind() == reflect.String:
		members := map[string]reflect.Value{}
		for key, member := range v.Seq2() {
			members[key.String()] = member
		}
		return w.mapping(members, depth)
	case kind == reflect.Struct && (v.NumField() == 0 || len(fieldsOf(v)) > 0):
		members := map[string]reflect.Value{}
		for _, f := range fieldsOf(v) {
			// A zero that was measured is a result, so only what is nil is left out.
			if !f.optional || !isNil(f.value) {
				members[f.name] = f.value
			}
		}
		return w.mapping(members, depth)
	case kind == reflect.Struct:
		return nil, fmt.Errorf("%s has no exported field", v.Type())
	}
	return nil, fmt.Errorf("%s is not a value", v.Type())
}

func isNil(v reflect.Value) bool { return canBeNil(v.Kind()) && v.IsNil() }

// checkText refuses what encoding/json would quietly repair.
func checkText(text string) error {
	if !utf8.ValidString(text) {
		return fmt.Errorf("%.40q is not UTF-8", text)
	}
	return nil
}

func plainFloat(number float64) any {
	switch {
	case math.IsNaN(number):
		return object{tagKey: "nan"}
	case math.IsInf(number, 1):
		return object{tagKey: "inf"}
	case math.IsInf(number, -1):
		return object{tagKey: "-inf"}
	}
	text := strconv.FormatFloat(number, 'g', -1, 64)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return json.Number(text)
}

func (w *writer) list(v reflect.Value, depth int) (items []any, err error) {
	items = make([]any, v.Len())
	for i := range items {
		if items[i], err = w.plain(v.Index(i), depth+1); err != nil {
			return nil, within(fmt.Sprintf("[%d]", i), err)
		}
	}
	return items, nil
}

func (w *writer) mapping(members map[string]reflect.Value, depth int) (plain object, err error) {
	plain = object{}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if depth == 0 {
			w.stem = fmt.Sprintf("%.64s", notInStem.ReplaceAllString(key, "_"))
		}
		written := key
		if resemblesTag(key) {
			written = "$" + key
		}
		if plain[written], err = w.plain(members[key], depth+1); err == nil {
			err = checkText(key)
		}
		if err != nil {
			return nil, within("."+key, err)
		}
	}
	return plain, nil
}
