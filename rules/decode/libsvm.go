package decode

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"strconv"

	"metewand/rules/value"
)

// A libsvmReader gathers lines of `label [qid:n] index:value ... [# comment]`.
type libsvmReader struct {
	*decoder
	matrix          transposer
	labels, queries *value.Spool
	line            int
	rows            int64
	least, most     int64 // indices
	row             []entry
}

func (d *decoder) libsvm(text io.Reader) error {
	r := libsvmReader{decoder: d, matrix: transposer{spool: d.spool()}, labels: d.spool(), queries: d.spool(), least: 1, most: -1}
	lines := scanLines(text)
	for lines.Scan() {
		r.line++
		content, _, _ := bytes.Cut(lines.Bytes(), []byte("#"))
		if err := r.read(content); err != nil {
			return err
		}
	}
	if err := linesError(lines, r.line); err != nil {
		return err
	}
	if r.most < 0 && d.Features == 0 {
		return fault(0, "check format", "the file has no index:value pairs")
	}
	return r.write()
}

func (r *libsvmReader) read(line []byte) error {
	r.row = r.row[:0]
	labelled := false
	for field := range bytes.FieldsSeq(line) {
		var err error
		if labelled {
			err = r.pair(field)
		} else {
			err, labelled = r.label(field), true
		}
		if err != nil {
			return err
		}
	}
	if !labelled {
		return nil
	}
	if r.rows++; r.rows > math.MaxInt32 {
		return fault(r.line, "use format: raw", "a libsvm file is limited to %d rows", math.MaxInt32)
	}
	if r.queries.Len() != 0 && r.queries.Len() != 8*r.rows {
		return fault(r.line, "give every line one qid, or none", "only some lines have a qid")
	}
	slices.SortFunc(r.row, func(a, b entry) int { return cmp.Compare(a.position, b.position) })
	for i, e := range r.row {
		if i > 0 && e.position == r.row[i-1].position {
			return fault(r.line, "keep one of them", "the index %d is repeated", e.column())
		}
		r.matrix.add(e)
	}
	return nil
}

func (r *libsvmReader) label(field []byte) error {
	label, valid := plainFloat(field)
	switch {
	case valid:
		appendWord(r.labels, math.Float64bits(label), 8)
		return nil
	case bytes.ContainsRune(field, ',') && !bytes.ContainsRune(field, ':'):
		return fault(r.line, "write one label with a decimal point, or set format to csv or raw",
			"the label %.40q has a comma: several labels, a decimal comma or a table", field)
	}
	return fault(r.line, "a line reads `label index:value ...`; start any other with #", "the label %.40q is not a number", field)
}

func (r *libsvmReader) pair(field []byte) error {
	name, text, _ := bytes.Cut(field, []byte(":"))
	if string(name) == "qid" {
		query, err := strconv.ParseInt(string(text), 10, 64)
		if err != nil {
			return fault(r.line, "", "the qid %.40q is not an integer", text)
		}
		appendWord(r.queries, uint64(query), 8)
		return nil
	}
	index, err := strconv.ParseUint(string(name), 10, 31)
	number, valid := plainFloat(text)
	switch {
	case err == nil && !valid && bytes.ContainsRune(text, ','):
		return fault(r.line, "libsvm has decimal points, no thousands separators, and spaces between pairs", "the value in %.40q has a comma", field)
	case err != nil || !valid:
		return fault(r.line, "write a whole index below 2^31, a colon and a number, with no space", "%.40q is not an index:value pair", field)
	case index == 0 && r.FirstIndex != nil && *r.FirstIndex == 1:
		return fault(r.line, "set first-index: 0", "the index 0 is below first-index")
	}
	r.least, r.most = min(r.least, int64(index)), max(r.most, int64(index))
	r.row = append(r.row, entry{position: index<<32 | uint64(r.rows), bits: math.Float64bits(number)})
	return nil
}

// plainFloat refuses the hexadecimal numbers that Go alone would accept.
func plainFloat(text []byte) (float64, bool) {
	number, err := strconv.ParseFloat(string(text), 64)
	return number, err == nil && !bytes.ContainsAny(text, "xX_")
}

func appendWord(spool *value.Spool, word uint64, size int) {
	var room [8]byte
	binary.LittleEndian.PutUint64(room[:], word)
	spool.Append(room[:size]...)
}

func (r *libsvmReader) dimensions() (first, columns int64, err error) {
	if first = r.least; r.FirstIndex != nil {
		first = int64(*r.FirstIndex)
	} else {
		r.note("first-index: %d", first)
	}
	switch columns = r.most + 1 - first; {
	case r.Features == 0:
		r.note("features: %d", columns)
		return first, columns, nil
	case columns > int64(r.Features):
		return 0, 0, fault(0, "raise features", "the index %d needs %d features, but features is %d", r.most, columns, r.Features)
	}
	return first, int64(r.Features), nil
}

func (r *libsvmReader) write() error {
	first, columns, err := r.dimensions()
	if err != nil {
		return err
	}
	index := value.Int32
	if max(r.matrix.count, columns) > math.MaxInt32 {
		index = value.Int64
	}
	data, indices, indptr := r.spool(), r.spool(), r.spool()
	var count, started int64
	startColumnsTo := func(column int64) {
		for ; started <= column; started++ {
			appendWord(indptr, uint64(count), index.Size())
		}
	}
	err = r.matrix.byColumn(func(e entry) {
		startColumnsTo(e.column() - first)
		appendWord(data, e.bits, 8)
		appendWord(indices, e.row(), index.Size())
		count++
	})
	if err != nil {
		return err
	}
	startColumnsTo(columns)
	return value.Write(r.sink, func(w *value.Writer) error {
		vector := func(before string, dtype value.DType, spool *value.Spool) {
			w.Printf("%s", before)
			w.Array(value.Layout{DType: dtype, Shape: []int64{spool.Len() / int64(dtype.Size())}}, copyOf(all(spool)))
		}
		w.Printf("{")
		w.Field("X")
		vector(`{"$mw":"sparse","data":`, value.Float64, data)
		vector(`,"format":"csc","indices":`, index, indices)
		vector(`,"indptr":`, index, indptr)
		w.Printf(`,"shape":[%d,%d]},`, r.rows, columns)
		if r.queries.Len() > 0 {
			w.Field("qid")
			vector("", value.Int64, r.queries)
			w.Printf(",")
		}
		w.Field("y")
		vector("", value.Float64, r.labels)
		w.Printf("}")
		return nil
	})
}
