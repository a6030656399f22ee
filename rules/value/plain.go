package value

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"math"
	"slices"
)

// Plain turns the text of a value into plain JSON for export: non-finite numbers
// become "NaN", "Infinity" and "-Infinity", and arrays become nested lists.
func Plain(data []byte, files fs.FS) ([]byte, error) {
	if !bytes.Contains(data, []byte(tagKey)) && !bytes.Contains(data, []byte(`\u`)) && json.Valid(data) {
		return data, nil
	}
	v, err := Parse(data, files)
	if err != nil {
		return nil, err
	}
	p := plainWriter{files: files}
	p.value(v)
	return p.out, p.err
}

// maxEmptyLists bounds what an array with no elements, such as 10^12 by 0, expands to.
const maxEmptyLists = 1 << 20

type plainWriter struct {
	files fs.FS
	out   []byte
	err   error
}

func (p *plainWriter) value(v Value) {
	switch {
	case v.Kind == Mapping || v.Kind == Table:
		p.sequence("{}", len(v.Keys), func(i int) {
			p.out = append(AppendString(p.out, v.Keys[i]), ':')
			p.value(v.Items[i])
		})
	case v.Kind == List:
		p.sequence("[]", len(v.Items), func(i int) { p.value(v.Items[i]) })
	case v.Kind == Array || v.Kind == Factor:
		p.array(v)
	case v.Kind == Sparse:
		p.sparse(v)
	case math.IsNaN(v.Number):
		p.out = append(p.out, `"NaN"`...)
	case math.IsInf(v.Number, 1):
		p.out = append(p.out, `"Infinity"`...)
	case math.IsInf(v.Number, -1):
		p.out = append(p.out, `"-Infinity"`...)
	default:
		p.out = v.AppendScalar(p.out)
	}
}

func (p *plainWriter) sequence(brackets string, length int, entry func(int)) {
	p.out = append(p.out, brackets[0])
	for i := range length {
		if i > 0 {
			p.out = append(p.out, ',')
		}
		entry(i)
	}
	p.out = append(p.out, brackets[1])
}

func (p *plainWriter) array(v Value) {
	var elements []Value
	for element, err := range v.Elements(p.files) {
		if err != nil {
			p.err = err
			return
		}
		elements = append(elements, element)
	}
	shape := v.Layout.Shape
	if empty := slices.Index(shape, 0); empty > 0 && uint64(Layout{Shape: shape[:empty]}.Count()) > maxEmptyLists {
		shape = []int64{0}
	}
	p.nested(elements, shape, v.Layout.Fortran, 0, 1)
}

// nested writes the part of an array that starts at offset. In Fortran order the
// first of its dimensions advances by stride.
func (p *plainWriter) nested(elements []Value, shape []int64, fortran bool, offset, stride int64) {
	if len(shape) == 0 {
		p.value(elements[offset])
		return
	}
	if !fortran {
		stride = Layout{Shape: shape[1:]}.Count()
	}
	p.sequence("[]", int(shape[0]), func(i int) {
		p.nested(elements, shape[1:], fortran, offset+int64(i)*stride, stride*shape[0])
	})
}

func (p *plainWriter) sparse(v Value) {
	format := "csr"
	if v.Layout.Fortran {
		format = "csc"
	}
	for i, before := range []string{`{"data":`, `,"format":"` + format + `","indices":`, `,"indptr":`} {
		p.out = append(p.out, before...)
		p.value(v.Items[i])
	}
	p.out = append(p.out, `,"shape":[`+v.Layout.joinShape(",")+`]}`...)
}
