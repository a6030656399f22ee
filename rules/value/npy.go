package value

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
)

const npyMagic = "\x93NUMPY"

// An NPYHeader is the start of a .npy file.
type NPYHeader struct {
	Descr   string // such as "<f8"
	Fortran bool
	Shape   []int64
	size    int64 // of the header itself
}

// DType returns the element type, in either byte order, or "" if it has no binary form here.
func (h NPYHeader) DType() DType {
	descr := strings.TrimLeft(h.Descr, "<>|=")
	for _, t := range binaryTypes {
		if t.descr == descr {
			return t.name
		}
	}
	return ""
}

// ReadNPYHeader reads a header of any version, and leaves r at the first element.
func ReadNPYHeader(r io.Reader) (NPYHeader, error) {
	start, err := readHeaderBytes(r, len(npyMagic)+2)
	if err != nil {
		return NPYHeader{}, err
	}
	version := start[len(npyMagic)]
	if !strings.HasPrefix(string(start), npyMagic) || version < 1 || version > 3 {
		return NPYHeader{}, &Error{Message: "it is not a .npy file of version 1, 2 or 3"}
	}
	field, err := readHeaderBytes(r, 2*int(min(version, 2)))
	if err != nil {
		return NPYHeader{}, err
	}
	length := binary.LittleEndian.Uint32(append(field, 0, 0))
	if length > 1<<20 {
		return NPYHeader{}, &Error{Message: "its .npy header is longer than 1 MiB"}
	}
	text, err := readHeaderBytes(r, int(length))
	if err != nil {
		return NPYHeader{}, err
	}
	header, err := parseNPYHeader(string(text))
	header.size = int64(len(start) + len(field) + len(text))
	return header, err
}

func readHeaderBytes(r io.Reader, n int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(n)))
	if err == nil && len(data) < n {
		err = &Error{Message: "it is too short to be a .npy file"}
	}
	return data, err
}

// parseNPYHeader reads the Python dictionary, whose three keys may come in any order.
func parseNPYHeader(text string) (header NPYHeader, err error) {
	text = strings.NewReplacer(" ", "", `"`, "'").Replace(text)
	between := func(before, after string) (string, bool) {
		_, rest, _ := strings.Cut(text, before)
		inside, _, found := strings.Cut(rest, after)
		return inside, found
	}
	if strings.Contains(text, "'descr':[") {
		return header, &Error{Message: "its elements are records with named fields; save each field as an array of a .npz file"}
	}
	descr, hasDescr := between("'descr':'", "'")
	shape, hasShape := between("'shape':(", ")")
	header = NPYHeader{Descr: descr, Fortran: strings.Contains(text, "'fortran_order':True")}
	valid := hasDescr && hasShape && (header.Fortran || strings.Contains(text, "'fortran_order':False"))
	for field := range strings.FieldsFuncSeq(shape, func(r rune) bool { return r == ',' }) {
		length, err := strconv.ParseUint(strings.TrimSuffix(field, "L"), 10, 53)
		valid = valid && err == nil
		header.Shape = append(header.Shape, int64(length))
	}
	if !valid || len(header.Shape) > maxDimensions || (Layout{Shape: header.Shape}).Count() < 0 {
		return header, &Error{Message: "its .npy header is malformed"}
	}
	return header, nil
}

// Count returns the number of elements, or -1 if no disk could hold them.
func (l Layout) Count() int64 {
	if slices.Contains(l.Shape, 0) {
		return 0
	}
	count := int64(1)
	for _, length := range l.Shape {
		if count > 1<<53/length {
			return -1
		}
		count *= length
	}
	return count
}

// columnMajor reports whether the order is Fortran's and differs from C's.
func (l Layout) columnMajor() bool {
	return l.Fortran && l.Count() > 0 && slices.Max(l.Shape) != l.Count()
}

func (l Layout) npyHeader() []byte {
	byteOrder, fortran := "<", "False"
	if l.DType.Size() == 1 {
		byteOrder = "|"
	}
	if l.columnMajor() {
		fortran = "True"
	}
	shape := l.joinShape(", ")
	if len(l.Shape) == 1 {
		shape += ","
	}
	text := fmt.Sprintf("{'descr': '%s%s', 'fortran_order': %s, 'shape': (%s), }", byteOrder, l.DType.binary().descr, fortran, shape)
	text += strings.Repeat(" ", -(len(text)+11)&63) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(text))), text...)
}

func (l Layout) joinShape(separator string) string {
	lengths := make([]string, len(l.Shape))
	for i, length := range l.Shape {
		lengths[i] = strconv.FormatInt(length, 10)
	}
	return strings.Join(lengths, separator)
}

// openFile opens the array's file at its first element, once it agrees with l.
func (l Layout) openFile(files fs.FS) (fs.File, error) {
	var info fs.FileInfo
	err := fs.ErrNotExist
	if files != nil {
		info, err = fs.Stat(files, l.file) // before opening, which a pipe would block
	}
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil, &Error{Message: fmt.Sprintf("the array's file %q is missing", l.file)}
	} else if err != nil {
		return nil, err
	}
	file, err := files.Open(l.file)
	if err != nil {
		return nil, err
	}
	header, err := ReadNPYHeader(file)
	if err == nil {
		err = l.agrees(header, info.Size())
	}
	if err == nil {
		return file, nil
	}
	if fault, ok := errors.AsType[*Error](err); ok {
		fault.Message = fmt.Sprintf("the array's file %q is unfit: %s", l.file, fault.Message)
	}
	return nil, errors.Join(err, file.Close())
}

func (l Layout) agrees(header NPYHeader, size int64) error {
	found := Layout{Shape: header.Shape, Fortran: header.Fortran}
	if header.DType() != l.DType || header.Descr[0] == '>' || !slices.Equal(found.Shape, l.Shape) || found.columnMajor() != l.columnMajor() {
		return &Error{Message: fmt.Sprintf("it holds %.20q %v, which is not the dtype, shape and order of its tag", header.Descr, header.Shape)}
	}
	if want := header.size + l.Count()*int64(l.DType.Size()); size != want {
		return &Error{Message: fmt.Sprintf("it has %d bytes rather than %d", size, want)}
	}
	return nil
}
