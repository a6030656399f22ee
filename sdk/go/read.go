package metewand

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"metewand/sdk/protocol"
)

const tagKey = "$mw"

// Load reads the value in a folder, such as one of `metewand export --results`.
func Load(dir string) (Value, error) { return reader{dir: dir}.load() }

// A reader turns JSON into nil, bool, int64, float64, string, []any,
// map[string]any and this package's types. An integer beyond int64 stays a json.Number.
type reader struct {
	dir    string
	mapped *mappings // nil to copy every array
}

func (r reader) load() (Value, error) {
	if r.dir == "" {
		return r.parse(nil)
	}
	text, err := os.ReadFile(filepath.Join(r.dir, protocol.DataFile))
	if err != nil {
		return Value{}, err
	}
	return r.parse(text)
}

// parse takes no text for an empty mapping.
func (r reader) parse(text []byte) (Value, error) {
	if len(text) == 0 {
		return Value{map[string]any{}}, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var plain any
	if err := decoder.Decode(&plain); err != nil {
		return Value{}, err
	}
	content, err := r.revive(plain)
	return Value{content}, err
}

func (r reader) revive(plain any) (_ any, err error) {
	switch plain := plain.(type) {
	case json.Number:
		if strings.ContainsAny(string(plain), ".eE") {
			return plain.Float64()
		}
		if whole, err := plain.Int64(); err == nil {
			return whole, nil
		}
	case []any:
		for i := range plain {
			if plain[i], err = r.revive(plain[i]); err != nil {
				return nil, err
			}
		}
	case map[string]any:
		members := make(map[string]any, len(plain))
		for key, member := range plain {
			if resemblesTag(key) && key != tagKey {
				key = key[1:]
			}
			if members[key], err = r.revive(member); err != nil {
				return nil, err
			}
		}
		if name, isTag := plain[tagKey]; isTag {
			return r.tag(name, Value{members})
		}
		return members, nil
	}
	return plain, nil
}

func resemblesTag(key string) bool {
	return strings.HasPrefix(key, "$") && strings.TrimLeft(key, "$") == "mw"
}

func (r reader) tag(name any, members Value) (any, error) {
	switch name {
	case "nan":
		return math.NaN(), nil
	case "inf":
		return math.Inf(1), nil
	case "-inf":
		return math.Inf(-1), nil
	case "array":
		return r.array(members)
	case "sparse":
		return readSparse(members)
	case "table":
		var table Table
		err := members.Decode(&table)
		return table, err
	case "factor":
		var factor Factor
		if err := members.Decode(&factor); err != nil {
			return nil, err
		}
		return factor, factor.check()
	}
	return nil, fmt.Errorf("the tag %q is from a newer value encoding; build this program with a newer SDK", name)
}

func (r reader) array(members Value) (any, error) {
	var tag struct {
		DType, Order string
		Shape        []int
		Data, File   string `json:",omitempty"`
		Values       []any  `json:",omitempty"`
	}
	if err := members.Decode(&tag); err != nil {
		return nil, err
	}
	n, fortran := count(tag.Shape), tag.Order == "F"
	if tag.DType == "string" || tag.DType == "object" {
		objects := Dense[any]{tag.Shape, fortran, tag.Values}
		if len(tag.Values) != n {
			return nil, errors.New("an array's values do not fill its shape")
		} else if tag.DType == "object" {
			return objects, nil
		}
		var texts Dense[string]
		err := texts.setArray(objects.array())
		return texts, err
	}
	kind := dtypeNamed(tag.DType)
	if kind == nil || n < 0 {
		return nil, fmt.Errorf("there is no array of dtype %q and shape %v", tag.DType, tag.Shape)
	}
	data, err := r.elements(tag.File, tag.Data, n*int(kind.element.Size()))
	if err != nil {
		return nil, err
	}
	return kind.dense(tag.Shape, fortran, data), nil
}

func (r reader) elements(file, inline string, size int) ([]byte, error) {
	if file != "" {
		if filepath.Base(file) != file {
			return nil, fmt.Errorf("an array's file must be beside %s, but is %q", protocol.DataFile, file)
		}
		return r.mapped.elements(filepath.Join(r.dir, file), size)
	}
	data, err := base64.StdEncoding.DecodeString(inline)
	if err != nil || len(data) != size {
		return nil, errors.New("an array's data is not the base64 of its shape and dtype")
	}
	return data, nil
}

func readSparse(members Value) (any, error) {
	var tag struct {
		Format                 string
		Interface              string `json:",omitempty"`
		Shape, Indices, Indptr []int
		Data                   any
	}
	if err := members.Decode(&tag); err != nil {
		return nil, err
	}
	data, isArray := tag.Data.(anyDense)
	if !isArray || dtypeOf(data.array().elements.Type().Elem()) == nil || len(tag.Shape) != 2 || tag.Format != "csr" && tag.Format != "csc" {
		return nil, errors.New("a sparse matrix needs numeric data, two lengths as shape, and the format csr or csc")
	}
	m := matrix{
		Sparse[struct{}]{tag.Shape[0], tag.Shape[1], tag.Format == "csc", nil, tag.Indices, tag.Indptr, tag.Interface == "array"},
		data.array().elements,
	}
	return dtypeOf(m.elements.Type().Elem()).sparse(m), m.check()
}
