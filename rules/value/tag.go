package value

import (
	"errors"
	"io/fs"
	"math"
	"slices"
	"strings"
)

// members hands out those of a tag, and remembers the first that is amiss.
type members struct {
	object Value
	used   int
	fault  string
}

func (m *members) require(holds bool, fault string) {
	if !holds && m.fault == "" {
		m.fault = fault
	}
}

func (m *members) has(key string) bool { return slices.Contains(m.object.Keys, key) }

func (m *members) get(key string, kind Kind) Value {
	if member, found := m.object.Field(key); found && member.Kind == kind {
		m.used++
		return member
	}
	m.require(false, "needs "+kind.String()+" as "+key)
	return Value{}
}

func (m *members) length(v Value) int64 {
	if v.Kind != Integer || v.Number < 0 || v.Number >= 1<<53 {
		m.require(false, "has a length that is not a whole number from 0")
		return 0
	}
	return int64(v.Number)
}

func (m *members) shape() []int64 {
	list := m.get("shape", List)
	m.require(len(list.Items) >= 1 && list.Len() <= maxDimensions, "needs 1 to 32 lengths as shape")
	shape := make([]int64, len(list.Items))
	for i, item := range list.Items {
		shape[i] = m.length(item)
	}
	return shape
}

// vector returns a member that is a binary array of one dimension.
func (m *members) vector(key string) Value {
	v := m.get(key, Array)
	if v.Layout == nil || len(v.Layout.Shape) != 1 || v.Layout.DType.Size() == 0 {
		m.require(false, "needs a numeric array of one dimension as "+key)
		return Value{Layout: &Layout{Shape: []int64{0}}}
	}
	return v
}

func (p *parser) tag(object Value) (v Value, err error) {
	m := members{object: object}
	name := m.get(tagKey, String).Text
	switch name {
	case "nan":
		v = Value{Kind: Float, Number: math.NaN()}
	case "inf":
		v = Value{Kind: Float, Number: math.Inf(1)}
	case "-inf":
		v = Value{Kind: Float, Number: math.Inf(-1)}
	case "array":
		v = m.array()
	case "sparse":
		v = m.sparse()
	case "table":
		v = m.table()
	case "factor":
		v = m.factor()
	default:
		return v, p.errorf(`the tag %.40q is not in version %d of the value encoding; a key of your own is written "$$mw"`, name, Version)
	}
	if m.require(m.used == object.Len(), "has a member that it should not"); m.fault != "" {
		return v, p.errorf("the %s tag %s", name, m.fault)
	}
	if name == "array" && v.Layout.file != "" {
		err = p.checkFile(v.Layout)
	}
	return v, err
}

func (m *members) array() Value {
	order := m.get("order", String).Text
	m.require(order == "C" || order == "F", `needs "C" or "F" as order`)
	layout := &Layout{DType: DType(m.get("dtype", String).Text), Shape: m.shape(), Fortran: order == "F"}
	v := Value{Kind: Array, Layout: layout}
	count, size := layout.Count(), int64(layout.DType.Size())
	m.require(count >= 0, "has more elements than any disk holds")
	switch {
	case layout.DType == Strings || layout.DType == Objects:
		values := m.get("values", List)
		v.Items, v.Omitted = values.Items, values.Omitted
		m.require(int64(values.Len()) == count, "has values that do not fill its shape")
		m.require(layout.DType == Objects || !slices.ContainsFunc(v.Items, func(item Value) bool { return item.Kind != String }),
			"has values that are not strings; its dtype should be object")
	case size == 0:
		m.require(false, "has an unknown dtype")
	case m.has("file"):
		layout.file = m.get("file", String).Text
		m.require(fs.ValidPath(layout.file) && strings.HasSuffix(layout.file, ".npy") && !strings.ContainsAny(layout.file, "/\x00"),
			"needs the name of a .npy file beside "+DataFile+" as file")
	default:
		data := m.get("data", String)
		layout.base64 = data.Text
		m.require(isBase64(data, count*size), "has data that is not the padded base64 of its shape and dtype")
	}
	return v
}

func isBase64(data Value, size int64) bool {
	if int64(len(data.Text)+data.Omitted) != (size+2)/3*4 {
		return false
	}
	digits := data.Text
	if padding := "=="[:(3-size%3)%3]; data.Omitted == 0 {
		var padded bool
		if digits, padded = strings.CutSuffix(digits, padding); !padded {
			return false
		}
	} else {
		digits = strings.TrimSuffix(digits, "=")
	}
	// A bit for each ASCII character: + / 0-9, then A-Z a-z.
	alphabet := [4]uint64{0x03ff880000000000, 0x07fffffe07fffffe}
	all := uint64(1)
	for i := range len(digits) {
		all &= alphabet[digits[i]>>6] >> (digits[i] & 63)
	}
	return all == 1
}

func (m *members) sparse() Value {
	format, shape := m.get("format", String).Text, m.shape()
	data, indices, indptr := m.vector("data"), m.vector("indices"), m.vector("indptr")
	m.require(format == "csr" || format == "csc", `needs "csr" or "csc" as format`)
	m.require(!m.has("interface") || m.get("interface", String).Text == "array", `may only have "array" as interface`)
	if m.require(len(shape) == 2, "needs two lengths as shape"); m.fault != "" {
		return Value{}
	}
	major := shape[0]
	if format == "csc" {
		major = shape[1]
	}
	for _, index := range []Value{indices, indptr} {
		m.require(index.Layout.DType == Int32 || index.Layout.DType == Int64, "needs int32 or int64 for indices and indptr")
	}
	m.require(indices.Len() == data.Len(), "needs as many indices as data")
	m.require(int64(indptr.Len()) == major+1, "needs an indptr one longer than its rows (csr) or columns (csc)")
	return Value{Kind: Sparse, Items: []Value{data, indices, indptr},
		Layout: &Layout{DType: data.Layout.DType, Shape: shape, Fortran: format == "csc"}}
}

func (m *members) table() Value {
	rows, columns := m.length(m.get("rows", Integer)), m.get("columns", List)
	v := Value{Kind: Table, Omitted: columns.Omitted, Layout: &Layout{Shape: []int64{rows, int64(columns.Len())}}}
	for _, column := range columns.Items {
		name, _ := column.Field("name")
		values, _ := column.Field("values")
		m.require(column.Kind == Mapping && column.Len() == 2 && name.Kind == String, "needs a name and values for each column")
		m.require(values.Kind == List || values.Kind == Factor || values.Kind == Array && len(values.Layout.Shape) == 1,
			"needs a list, a factor or an array of one dimension for each column")
		m.require(int64(values.Len()) == rows, "has a column whose length is not rows")
		v.Keys, v.Items = append(v.Keys, name.Text), append(v.Items, values)
	}
	m.require(len(slices.Compact(slices.Sorted(slices.Values(v.Keys)))) == len(v.Keys), "has two columns of one name")
	return v
}

func (m *members) factor() Value {
	codes, levels := m.vector("codes"), m.get("levels", List)
	m.require(codes.Layout.DType == Int32, "needs int32 codes")
	m.require(!slices.ContainsFunc(levels.Items, func(level Value) bool { return level.Kind == Null || level.Kind > String }),
		"needs strings, numbers or booleans as levels")
	return Value{Kind: Factor, Bool: m.get("ordered", Boolean).Bool, Items: levels.Items, Omitted: levels.Omitted, Layout: codes.Layout}
}

func (p *parser) checkFile(layout *Layout) error {
	file, err := layout.openFile(p.files)
	if fault, ok := errors.AsType[*Error](err); ok {
		return p.errorf("%s", fault.Message)
	} else if err != nil {
		return err
	}
	return file.Close()
}
