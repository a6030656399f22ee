package decode

import (
	"archive/zip"
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"metewand/rules/value"
)

// writeNPY writes the array of a .npy file, or its scalar if it has no dimension.
func writeNPY(w *value.Writer, file io.Reader) error {
	r := bufio.NewReaderSize(file, 64<<10)
	header, err := value.ReadNPYHeader(r)
	if err != nil {
		return err
	}
	layout := value.Layout{DType: header.DType(), Shape: header.Shape, Fortran: header.Fortran}
	elements := npyElements{r: r, count: layout.Count(), size: layout.DType.Size(), swap: strings.HasPrefix(header.Descr, ">")}
	elements.unit = elements.size
	if strings.HasPrefix(string(layout.DType), "complex") {
		elements.unit /= 2
	}
	switch {
	case layout.DType == "":
		err = elements.writeStrings(w, layout, header.Descr)
	case len(layout.Shape) == 0:
		err = elements.writeScalar(w, layout.DType)
	default:
		w.Array(layout, func(out io.Writer) error {
			return elements.batches(func(batch []byte) error { _, err := out.Write(batch); return err })
		})
	}
	if err = joinIfAny(err, w.Err()); err != nil {
		return err
	}
	if _, err = r.ReadByte(); err == nil {
		return fault(0, "save several arrays with numpy.savez", "more bytes follow the array")
	} else if err != io.EOF {
		return err
	}
	return nil
}

type npyElements struct {
	r     io.Reader
	count int64
	size  int // of an element
	unit  int // of what has a byte order
	swap  bool
}

// batches passes on all the elements, little-endian, some at a time.
func (e npyElements) batches(use func([]byte) error) error {
	perBatch := int64(max(1, 256<<10/e.size))
	room := make([]byte, min(perBatch, e.count)*int64(e.size))
	for left := e.count; left > 0; left -= perBatch {
		batch := room[:min(perBatch, left)*int64(e.size)]
		if _, err := io.ReadFull(e.r, batch); err == io.EOF || err == io.ErrUnexpectedEOF {
			return fault(0, "get a new copy", "the array is cut short of its %d elements", e.count)
		} else if err != nil {
			return err
		}
		for at := 0; e.swap && at < len(batch); at += e.unit {
			slices.Reverse(batch[at : at+e.unit])
		}
		if err := use(batch); err != nil {
			return err
		}
	}
	return nil
}

func (e npyElements) writeScalar(w *value.Writer, dtype value.DType) error {
	if dtype.Kind() == value.Null {
		return fault(0, "save it as an array of one element", "a lone %s cannot be read", dtype)
	}
	return e.batches(func(raw []byte) error {
		w.Printf("%s", dtype.Element(raw).AppendScalar(nil))
		return nil
	})
}

func (e npyElements) writeStrings(w *value.Writer, layout value.Layout, descr string) error {
	kind := strings.TrimLeft(descr, "<>|=") + " "
	if kind[0] == 'O' {
		return fault(0, "save numbers or strings instead, with .astype(float) or .astype(str)", "the array holds pickled Python objects")
	}
	length, err := strconv.Atoi(strings.TrimSpace(kind[1:]))
	if e.unit = map[byte]int{'S': 1, 'U': 4}[kind[0]]; e.unit == 0 || err != nil || length < 1 || length > maxLine/4 {
		return fault(0, "convert it with .astype(...) before saving", "the array's dtype %.20q cannot be read", descr)
	}
	e.size = length * e.unit
	content := func(out io.Writer) error {
		var text []byte
		separator := ""
		return e.batches(func(batch []byte) error {
			text = text[:0]
			for raw := range slices.Chunk(batch, e.size) {
				element, valid := paddedText(raw, e.unit)
				if !valid {
					return fault(0, "save it as text, or as uint8", "a string in the array is not valid Unicode")
				}
				text, separator = value.AppendString(append(text, separator...), element), ","
			}
			_, err := out.Write(text)
			return err
		})
	}
	if len(layout.Shape) == 0 {
		return content(w)
	}
	w.Strings(layout, content)
	return nil
}

// paddedText reads UTF-8 or UTF-32, by unit, less the NULs that fill it out.
func paddedText(raw []byte, unit int) (text string, valid bool) {
	if unit == 1 {
		return strings.TrimRight(string(raw), "\x00"), utf8.Valid(raw)
	}
	runes := make([]rune, len(raw)/unit)
	for i := range runes {
		if runes[i] = rune(binary.LittleEndian.Uint32(raw[i*unit:])); !utf8.ValidRune(runes[i]) {
			return "", false
		}
	}
	return strings.TrimRight(string(runes), "\x00"), true
}

func (d *decoder) npz(file *value.Spool) error {
	archive, err := zip.NewReader(file, file.Len())
	if err != nil {
		return fault(0, "get a new copy, or set format", "the file is not a whole .npz archive (%v)", err)
	}
	entries := map[string]*zip.File{}
	for _, entry := range archive.File {
		if strings.HasSuffix(entry.Name, "/") || strings.HasPrefix(entry.Name, "__MACOSX/") {
			continue
		}
		name, isArray := strings.CutSuffix(entry.Name, ".npy")
		if !isArray || !utf8.ValidString(name) {
			return fault(0, "use format: raw for other archives", "the archive holds %.80q, which is not a .npy file", entry.Name)
		}
		if entries[name] != nil {
			return fault(0, "", "the archive holds %.80q twice", entry.Name)
		}
		entries[name] = entry
	}
	names := slices.SortedFunc(maps.Keys(entries), func(a, b string) int { return strings.Compare(value.Key(a), value.Key(b)) })
	return value.Write(d.sink, func(w *value.Writer) error {
		w.Printf("{")
		for i, name := range names {
			if i > 0 {
				w.Printf(",")
			}
			w.Field(name)
			if err := writeEntry(w, entries[name]); err != nil {
				return inEntry(name, err)
			}
		}
		w.Printf("}")
		return nil
	})
}

func writeEntry(w *value.Writer, entry *zip.File) error {
	content, err := entry.Open()
	if err != nil {
		return damaged("zip", err)
	}
	err = writeNPY(w, unpacked{content, &watched{}, "zip"})
	if closeErr := content.Close(); err == nil && closeErr != nil {
		return damaged("zip", closeErr)
	}
	return err
}

func inEntry(name string, err error) error {
	prefix := fmt.Sprintf("in %.80q, ", name)
	if own, ok := errors.AsType[*Error](err); ok {
		own.Message = prefix + own.Message
	} else if malformed, ok := errors.AsType[*value.Error](err); ok {
		malformed.Message = prefix + malformed.Message
	}
	return err
}
