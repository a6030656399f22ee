package value

import (
	"bufio"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"iter"
	"math"
	"strconv"
	"strings"
	"time"
)

// Elements yields the elements of an Array or the labels of a Factor, last index
// fastest for C order and first for Fortran order, as a stream. Of a Sparse it
// yields the stored entries, and of a List its Items.
func (v Value) Elements(files fs.FS) iter.Seq2[Value, error] {
	if v.Kind == Sparse {
		return v.Items[0].Elements(files)
	}
	return func(yield func(Value, error) bool) {
		if v.Layout == nil || v.Layout.DType.Size() == 0 {
			for _, item := range v.Items {
				if !yield(item, nil) {
					return
				}
			}
		} else if err := v.stream(files, yield); err != nil {
			yield(Value{}, err)
		}
	}
}

func (v Value) stream(files fs.FS, yield func(Value, error) bool) (err error) {
	layout, stopped := v.Layout, false
	source := base64.NewDecoder(base64.StdEncoding, strings.NewReader(layout.base64))
	count := layout.Count()
	if layout.file == "" {
		count = min(count, int64(len(layout.base64)/4*3/layout.DType.Size())) // [Read] may have cut it
	} else {
		file, openErr := layout.openFile(files)
		if openErr != nil {
			return openErr
		}
		defer func() {
			if closeErr := file.Close(); !stopped {
				err = errors.Join(err, closeErr)
			}
		}()
		source = bufio.NewReaderSize(file, bufferBytes)
	}
	raw, kind := make([]byte, layout.DType.Size()), layout.DType.Kind()
	for ; count > 0 && !stopped; count-- {
		if _, err := io.ReadFull(source, raw); err != nil {
			return err
		}
		element := layout.DType.element(kind, raw)
		if v.Kind == Factor {
			if element, err = v.label(int(element.Number)); err != nil {
				return err
			}
		}
		stopped = !yield(element, nil)
	}
	return nil
}

func (v Value) label(code int) (Value, error) {
	switch {
	case code == -1:
		return Value{}, nil
	case code < 0 || code >= len(v.Items)+v.Omitted:
		return Value{}, &Error{Message: "a factor has the code " + strconv.Itoa(code) + ", but no such level"}
	}
	return v.Items[min(code, len(v.Items)-1)], nil
}

// Element returns the element whose little-endian bytes are raw. A complex number
// is a list of its two parts, and a date is its ISO 8601 text.
func (d DType) Element(raw []byte) Value { return d.element(d.Kind(), raw) }

func (d DType) element(kind Kind, raw []byte) Value {
	var padded [8]byte
	copy(padded[:], raw)
	bits := binary.LittleEndian.Uint64(padded[:])
	switch {
	case kind == Float:
		return float(bits, len(raw))
	case kind == Boolean:
		return Value{Kind: Boolean, Bool: bits != 0}
	case kind == Integer && d[0] == 'u':
		return Value{Kind: Integer, Number: float64(bits), Text: strconv.FormatUint(bits, 10)}
	case kind == Integer:
		unused := 64 - 8*len(raw)
		number := int64(bits<<unused) >> unused
		return Value{Kind: Integer, Number: float64(number), Text: strconv.FormatInt(number, 10)}
	case strings.HasPrefix(string(d), "complex"):
		half := len(raw) / 2
		return Value{Kind: List, Items: []Value{d.element(Float, raw[:half]), d.element(Float, raw[half:])}}
	}
	return d.date(int64(bits))
}

func float(bits uint64, size int) Value {
	number := math.Float64frombits(bits)
	switch size {
	case 4:
		number = float64(math.Float32frombits(uint32(bits)))
	case 2:
		exponent, fraction := int(bits>>10&31), float64(bits&1023)
		switch {
		case exponent == 0:
			number = math.Ldexp(fraction, -24)
		case exponent < 31:
			number = math.Ldexp(1024+fraction, exponent-25)
		case fraction == 0:
			number = math.Inf(1)
		default:
			number = math.NaN()
		}
		number = math.Copysign(number, 0.5-float64(bits>>15))
	}
	return Value{Kind: Float, Number: number}
}

func (d DType) date(count int64) Value {
	if count == math.MinInt64 {
		return Value{}
	}
	moment, layout := time.Unix(0, count), "2006-01-02T15:04:05.999999999"
	switch strings.TrimPrefix(string(d), "datetime64") {
	case "[D]":
		moment, layout = time.Unix(count*24*60*60, 0), time.DateOnly
	case "[s]":
		moment = time.Unix(count, 0)
	case "[ms]":
		moment = time.UnixMilli(count)
	case "[us]":
		moment = time.UnixMicro(count)
	}
	return Value{Kind: String, Text: moment.UTC().Format(layout)}
}
