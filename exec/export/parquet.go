package export

import (
	"io"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"

	"metewand/rules/record"
)

// groupBytes is about how much of a file is held in memory: one row group.
const groupBytes = 16 << 20

type parquetSink struct {
	table  *table
	writer *parquet.GenericWriter[any]
	values parquet.Row
	held   int
}

// ordered is a group whose columns keep their order, which a parquet.Group sorts by name.
type ordered struct {
	parquet.Group
	fields []parquet.Field
}

func (o ordered) Fields() []parquet.Field { return o.fields }

func newParquet(out io.Writer, table *table) sink {
	root := ordered{Group: parquet.Group{}}
	for _, c := range table.columns {
		root.Group[c.name] = nodeOf(c.shape)
		root.fields = append(root.fields, parquet.Group{c.name: root.Group[c.name]}.Fields()...)
	}
	// Snappy and the first page format are what every reader has.
	writer := parquet.NewGenericWriter[any](out, parquet.NewSchema("row", root), parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1),
		parquet.PageBufferSize(64<<10), parquet.KeyValueMetadata("metewand.version", strconv.Itoa(record.Version)))
	return &parquetSink{table: table, writer: writer}
}

func nodeOf(s shape) parquet.Node {
	var node parquet.Node
	switch {
	case s.depth > 0:
		node = parquet.List(nodeOf(shape{s.depth - 1, s.kind}))
	case s.kind == boolean:
		node = parquet.Leaf(parquet.BooleanType)
	case s.kind == integer:
		node = parquet.Int(64)
	case s.kind == float, s.kind == unknown:
		node = parquet.Leaf(parquet.DoubleType)
	case s.kind == instant:
		node = parquet.Timestamp(parquet.Microsecond)
	default:
		node = parquet.Encoded(parquet.String(), &parquet.Plain)
	}
	return parquet.Optional(node)
}

func (s *parquetSink) write(row *record.Row) error {
	cells, err := s.table.flatten(row)
	if err != nil {
		return err
	}
	s.values = s.values[:0]
	for i, c := range s.table.columns {
		s.shred(c, cells[i], 0, 0)
	}
	if _, err := s.writer.WriteRows([]parquet.Row{s.values}); err != nil || s.held < groupBytes {
		return err
	}
	s.held = 0
	return s.writer.Flush()
}

// shred adds the values of a cell that lies within depth lists. Each list takes
// two definition levels, for not being null and for not being empty.
func (s *parquetSink) shred(c *column, cell any, depth, repetition int) {
	value, definition := parquet.NullValue(), 2*depth
	if cell != nil {
		definition++
	}
	switch items, _ := cell.([]any); {
	case cell == nil:
	case depth == c.shape.depth:
		value = s.leaf(c.shape.kind, cell)
	case len(items) > 0:
		for _, item := range items {
			s.shred(c, item, depth+1, repetition)
			repetition = depth + 1
		}
		return
	}
	s.held += 8
	s.values = append(s.values, value.Level(repetition, definition, c.at))
}

func (s *parquetSink) leaf(of kind, cell any) parquet.Value {
	switch cell := cell.(type) {
	case time.Time:
		return parquet.Int64Value(cell.UnixMicro())
	case int64:
		if of == float {
			return parquet.DoubleValue(float64(cell))
		}
	}
	if of != text && of != mixed {
		return parquet.ValueOf(cell)
	}
	spelled := spell(cell)
	s.held += len(spelled)
	return parquet.ByteArrayValue([]byte(spelled))
}

func (s *parquetSink) close() error { return s.writer.Close() }
