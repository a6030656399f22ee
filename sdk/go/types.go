package metewand

import (
	"fmt"
	"reflect"
)

// A Dense is an array of one or more dimensions. Nested lists are read as one too.
type Dense[T any] struct {
	Shape   []int
	Fortran bool // in Data, the first index varies fastest, not the last
	Data    []T
}

// At returns an element by its indices, whatever the order of Data.
func (d Dense[T]) At(indices ...int) T {
	if len(indices) != len(d.Shape) {
		panic(fmt.Sprintf("%d indices for an array of shape %v", len(indices), d.Shape))
	}
	offset := 0
	for axis := range indices {
		if d.Fortran {
			axis = len(indices) - 1 - axis
		}
		if indices[axis] < 0 || indices[axis] >= d.Shape[axis] {
			panic(fmt.Sprintf("index %d is outside an array of shape %v", indices[axis], d.Shape))
		}
		offset = offset*d.Shape[axis] + indices[axis]
	}
	return d.Data[offset]
}

// A Sparse is a matrix compressed by rows or by columns. The entries of row (or
// column) i are Data[Indptr[i]:Indptr[i+1]], and Indices, which rise within it,
// give their columns (or rows).
type Sparse[T any] struct {
	Rows, Columns   int
	CSC             bool // compressed by columns
	Data            []T
	Indices, Indptr []int

	scipyArray bool // so that what came as SciPy's csr_array goes back as one
}

// A Table has named columns of one length.
type Table struct {
	Rows    int // when written, needed only if there is no column
	Columns []Column
}

// A Column holds a slice, a [Dense] of one dimension or a [Factor].
type Column struct {
	Name   string
	Values any
}

// A Factor holds labels as positions in Levels, with -1 for a missing one.
type Factor struct {
	Codes   []int32
	Levels  []any
	Ordered bool
}

// The element types that Go lacks. Times count from 1970, and the least int64 is a missing one.
type (
	Float16      uint16 // the bits of an IEEE 754 half
	Days         int64
	Seconds      int64
	Milliseconds int64
	Microseconds int64
	Nanoseconds  int64
)

// A Value has been read but not yet given a Go type.
type Value struct{ content any }

// Decode stores the value in what target points to. Arrays of the wanted type are shared, not copied.
func (v Value) Decode(target any) error {
	pointer := reflect.ValueOf(target)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return fmt.Errorf("a value is decoded through a pointer, not into %T", target)
	}
	return bind(v.content, pointer.Elem())
}

// An array is a Dense, and a matrix a Sparse, with the type of its elements set aside.
type array struct {
	shape    []int
	fortran  bool
	elements reflect.Value // a slice
}

type matrix struct {
	Sparse[struct{}]
	elements reflect.Value
}

type (
	anyDense  interface{ array() array }
	anySparse interface{ matrix() matrix }
)

func (d Dense[T]) array() array { return array{d.Shape, d.Fortran, reflect.ValueOf(d.Data)} }

func (d *Dense[T]) setArray(a array) error {
	d.Shape, d.Fortran = a.shape, a.fortran
	return bindElements(a.elements, reflect.ValueOf(&d.Data).Elem())
}

func (s Sparse[T]) matrix() matrix {
	return matrix{withData(s, []struct{}(nil)), reflect.ValueOf(s.Data)}
}

func (s *Sparse[T]) setMatrix(m matrix) error {
	*s = withData(m.Sparse, []T(nil))
	return bindElements(m.elements, reflect.ValueOf(&s.Data).Elem())
}

func withData[From, To any](s Sparse[From], data []To) Sparse[To] {
	return Sparse[To]{s.Rows, s.Columns, s.CSC, data, s.Indices, s.Indptr, s.scipyArray}
}

// count returns the number of elements in a shape, or -1 if it is not one.
func count(shape []int) int {
	const maxDimensions, maxElements = 32, 1 << 53
	n := 1
	for _, length := range shape {
		if length < 0 || length > 0 && n > maxElements/length {
			return -1
		}
		n *= length
	}
	if len(shape) == 0 || len(shape) > maxDimensions {
		return -1
	}
	return n
}

// check finds what would make another language misread the matrix, or crash on it.
func (m matrix) check() error {
	major, minor := m.Rows, m.Columns
	if m.CSC {
		major, minor = minor, major
	}
	entries := m.elements.Len()
	if major < 0 || minor < 0 || len(m.Indptr) != major+1 || m.Indptr[0] != 0 || m.Indptr[major] != entries || len(m.Indices) != entries {
		return fmt.Errorf("a sparse matrix with %d entries needs as many indices, and an indptr of length %d from 0 to that", entries, major+1)
	}
	for i := range major {
		if m.Indptr[i] > m.Indptr[i+1] || m.Indptr[i+1] > entries {
			return fmt.Errorf("a sparse matrix's indptr must not fall, but does after position %d", i)
		}
		last := -1
		for _, index := range m.Indices[m.Indptr[i]:m.Indptr[i+1]] {
			if index <= last || index >= minor {
				return fmt.Errorf("a sparse matrix's indices must rise, from 0 to below %d, but do not in row or column %d", minor, i)
			}
			last = index
		}
	}
	return nil
}

func (f Factor) check() error {
	for _, code := range f.Codes {
		if code < -1 || int(code) >= len(f.Levels) {
			return fmt.Errorf("a factor of %d levels has the code %d", len(f.Levels), code)
		}
	}
	return nil
}
