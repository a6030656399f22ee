package metewand

import (
	"reflect"
	"slices"
	"unsafe"
)

// A dtype is a binary type of elements. They are little-endian in files, as on
// every machine that the engine runs on, so they need no decoding.
type dtype struct {
	name    string
	descr   string // in a .npy header
	element reflect.Type
	dense   func(shape []int, fortran bool, data []byte) any
	sparse  func(matrix) any
}

var dtypes = []dtype{
	newDType[bool]("bool", "|b1"),
	newDType[int8]("int8", "|i1"), newDType[int16]("int16", "<i2"), newDType[int32]("int32", "<i4"), newDType[int64]("int64", "<i8"),
	newDType[uint8]("uint8", "|u1"), newDType[uint16]("uint16", "<u2"), newDType[uint32]("uint32", "<u4"), newDType[uint64]("uint64", "<u8"),
	newDType[Float16]("float16", "<f2"), newDType[float32]("float32", "<f4"), newDType[float64]("float64", "<f8"),
	newDType[complex64]("complex64", "<c8"), newDType[complex128]("complex128", "<c16"),
	newDType[Days]("datetime64[D]", "<M8[D]"), newDType[Seconds]("datetime64[s]", "<M8[s]"),
	newDType[Milliseconds]("datetime64[ms]", "<M8[ms]"), newDType[Microseconds]("datetime64[us]", "<M8[us]"),
	newDType[Nanoseconds]("datetime64[ns]", "<M8[ns]"),
	// These two are only written: a name is read as the first type that has it.
	newDType[int]("int64", "<i8"), newDType[uint]("uint64", "<u8"),
}

func newDType[T any](name, descr string) dtype {
	element := reflect.TypeFor[T]()
	return dtype{
		name: name, descr: descr, element: element,
		dense: func(shape []int, fortran bool, data []byte) any {
			start := unsafe.Pointer(unsafe.SliceData(data))
			if len(data) > 0 && uintptr(start)%uintptr(element.Align()) == 0 {
				return Dense[T]{shape, fortran, unsafe.Slice((*T)(start), count(shape))}
			}
			aligned := make([]T, count(shape))
			copy(bytesOf(reflect.ValueOf(aligned)), data)
			return Dense[T]{shape, fortran, aligned}
		},
		sparse: func(m matrix) any { return withData(m.Sparse, m.elements.Interface().([]T)) },
	}
}

func dtypeNamed(name string) *dtype { return findDType(func(d dtype) bool { return d.name == name }) }

func dtypeOf(element reflect.Type) *dtype {
	return findDType(func(d dtype) bool { return d.element == element })
}

func findDType(matches func(dtype) bool) *dtype {
	if at := slices.IndexFunc(dtypes, matches); at >= 0 {
		return &dtypes[at]
	}
	return nil
}

// bytesOf returns the memory of a slice whose elements have a dtype.
func bytesOf(slice reflect.Value) []byte {
	return unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*int(slice.Type().Elem().Size()))
}
