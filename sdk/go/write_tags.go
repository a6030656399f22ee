package metewand

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
)

func (w *writer) array(a array, depth int) (tag object, err error) {
	n, element := a.elements.Len(), a.elements.Type().Elem()
	if count(a.shape) != n {
		return nil, fmt.Errorf("an array of shape %v cannot hold %d elements", a.shape, n)
	}
	tag = object{tagKey: "array", "dtype": "object", "order": "C", "shape": a.shape}
	if a.fortran = a.fortran && n > 0 && slices.Max(a.shape) < n; a.fortran {
		tag["order"] = "F"
	}
	kind := dtypeOf(element)
	if kind == nil {
		if element.Kind() == reflect.String {
			tag["dtype"] = "string"
		}
		tag["values"], err = w.list(a.elements, depth+1)
		return tag, err
	}
	data := bytesOf(a.elements)
	if tag["dtype"] = kind.name; len(data) <= inlineBytes || w.dir == "" {
		tag["data"] = base64.StdEncoding.EncodeToString(data)
		return tag, nil
	}
	name := fmt.Sprintf("data.%s.%d.npy", w.stem, w.files[strings.ToLower(w.stem)])
	w.files[strings.ToLower(w.stem)]++
	tag["file"] = name
	return tag, w.create(name, npyHeader(kind.descr, a), data)
}

func (w *writer) sparse(m matrix, depth int) (tag object, err error) {
	if dtypeOf(m.elements.Type().Elem()) == nil {
		return nil, fmt.Errorf("a sparse matrix holds numbers, not %s", m.elements.Type().Elem())
	} else if err := m.check(); err != nil {
		return nil, err
	}
	members := map[string]reflect.Value{"data": m.elements}
	for name, positions := range map[string][]int{"indices": m.Indices, "indptr": m.Indptr} {
		if members[name] = reflect.ValueOf(positions); max(m.Rows, m.Columns, len(m.Indices)) <= math.MaxInt32 {
			narrow := make([]int32, len(positions))
			for i, position := range positions {
				narrow[i] = int32(position)
			}
			members[name] = reflect.ValueOf(narrow)
		}
	}
	if tag, err = w.mapping(members, depth+1); err != nil {
		return nil, err
	}
	if tag[tagKey], tag["shape"], tag["format"] = "sparse", []int{m.Rows, m.Columns}, "csr"; m.CSC {
		tag["format"] = "csc"
	}
	if m.scipyArray {
		tag["interface"] = "array"
	}
	return tag, nil
}

func (w *writer) table(t Table, depth int) (object, error) {
	columns := make([]any, len(t.Columns))
	for i, column := range t.Columns {
		rows := lengthOf(column.Values)
		if i == 0 {
			t.Rows = rows
		}
		values, err := w.plain(reflect.ValueOf(column.Values), depth+3)
		if err == nil && (rows < 0 || rows != t.Rows) {
			err = errors.New("a table's columns must be slices, vectors or factors of one length")
		}
		if err = errors.Join(err, checkText(column.Name)); err != nil {
			return nil, within("."+column.Name, err)
		}
		columns[i] = object{"name": column.Name, "values": values}
	}
	return object{tagKey: "table", "columns": columns, "rows": t.Rows}, nil
}

// lengthOf returns -1 for what cannot be a column.
func lengthOf(values any) int {
	if dense, isDense := values.(anyDense); isDense && len(dense.array().shape) == 1 {
		return dense.array().elements.Len()
	} else if factor, isFactor := values.(Factor); isFactor {
		return len(factor.Codes)
	} else if v := reflect.ValueOf(values); v.Kind() == reflect.Slice {
		return v.Len()
	}
	return -1
}

func (w *writer) factor(f Factor, depth int) (object, error) {
	tag, err := w.mapping(map[string]reflect.Value{"codes": reflect.ValueOf(f.Codes), "levels": reflect.ValueOf(f.Levels)}, depth+1)
	if err != nil {
		return nil, err
	}
	tag[tagKey], tag["ordered"] = "factor", f.Ordered
	return tag, f.check()
}
