package value

import (
	"slices"
	"strings"
)

// A DType is the type of an array's elements, under NumPy's name for it.
type DType string

// The element types that Go code names. [DType.Size] knows the rest.
const (
	Bool    DType = "bool"
	Int32   DType = "int32"
	Int64   DType = "int64"
	Float64 DType = "float64"
	Strings DType = "string"
	Objects DType = "object"
)

type binaryType struct {
	name  DType
	descr string // in a .npy header, less the byte order
	size  int
}

var binaryTypes = [...]binaryType{
	{Float64, "f8", 8}, {Int64, "i8", 8}, {Int32, "i4", 4}, {Bool, "b1", 1},
	{"int8", "i1", 1}, {"int16", "i2", 2},
	{"uint8", "u1", 1}, {"uint16", "u2", 2}, {"uint32", "u4", 4}, {"uint64", "u8", 8},
	{"float16", "f2", 2}, {"float32", "f4", 4}, {"complex64", "c8", 8}, {"complex128", "c16", 16},
	{"datetime64[D]", "M8[D]", 8}, {"datetime64[s]", "M8[s]", 8}, {"datetime64[ms]", "M8[ms]", 8},
	{"datetime64[us]", "M8[us]", 8}, {"datetime64[ns]", "M8[ns]", 8},
}

func (d DType) binary() binaryType {
	if at := slices.IndexFunc(binaryTypes[:], func(t binaryType) bool { return t.name == d }); at >= 0 {
		return binaryTypes[at]
	}
	return binaryType{}
}

// Size returns the bytes in one element, or 0 if d has no binary form.
func (d DType) Size() int { return d.binary().size }

// Kind returns the kind of the elements: Boolean, Integer, Float or String. It is
// Null for objects, complex numbers and dates, which are none of these.
func (d DType) Kind() Kind {
	switch name := string(d); {
	case d == Bool:
		return Boolean
	case d == Strings:
		return String
	case strings.HasPrefix(name, "float"):
		return Float
	case strings.HasPrefix(name, "int"), strings.HasPrefix(name, "uint"):
		return Integer
	}
	return Null
}
