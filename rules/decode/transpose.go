package decode

import (
	"bufio"
	"cmp"
	"container/heap"
	"encoding/binary"
	"io"
	"math"
	"slices"

	"metewand/rules/value"
)

// blockBytes is how much of a matrix or a table is turned into columns in memory.
const blockBytes = 4 << 20

// An entry is one stored number of a sparse matrix.
type entry struct {
	position uint64 // column, then row
	bits     uint64
}

const entryBytes = 16

func (e entry) column() int64 { return int64(e.position >> 32) }
func (e entry) row() uint64   { return e.position & math.MaxUint32 }

// A transposer takes entries by row and gives them back by column. Sorted blocks
// go to a spool and are merged, so neither entries nor columns are bound by memory.
type transposer struct {
	spool  *value.Spool
	block  []entry
	blocks blocks
	count  int64
}

func (t *transposer) add(e entry) {
	t.block, t.count = append(t.block, e), t.count+1
	if len(t.block) == blockBytes/entryBytes {
		t.flush()
	}
}

func (t *transposer) flush() {
	slices.SortFunc(t.block, func(a, b entry) int { return cmp.Compare(a.position, b.position) })
	start := t.spool.Len()
	for _, e := range t.block {
		appendWord(t.spool, e.position, 8)
		appendWord(t.spool, e.bits, 8)
	}
	if len(t.block) > 0 {
		t.blocks = append(t.blocks, &block{rest: bufio.NewReader(t.spool.Section(start, t.spool.Len()))})
	}
	t.block = t.block[:0]
}

func (t *transposer) byColumn(use func(entry)) error {
	t.flush()
	for _, b := range t.blocks {
		if err := b.advance(); err != nil {
			return err
		}
	}
	for heap.Init(&t.blocks); len(t.blocks) > 0; {
		use(t.blocks[0].entry)
		switch err := t.blocks[0].advance(); err {
		case nil:
			heap.Fix(&t.blocks, 0)
		case io.EOF:
			heap.Pop(&t.blocks)
		default:
			return err
		}
	}
	return nil
}

type block struct {
	entry
	rest *bufio.Reader
	raw  [entryBytes]byte
}

func (b *block) advance() error {
	_, err := io.ReadFull(b.rest, b.raw[:])
	b.entry = entry{binary.LittleEndian.Uint64(b.raw[:]), binary.LittleEndian.Uint64(b.raw[8:])}
	return err
}

type blocks []*block

func (h blocks) Len() int           { return len(h) }
func (h blocks) Less(i, j int) bool { return h[i].position < h[j].position }
func (h blocks) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *blocks) Push(b any)        { *h = append(*h, b.(*block)) }
func (h *blocks) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// columnBuffers takes the cells of a table by row and gives them back by column.
// Each block in the spool holds a piece of every column, after its length.
type columnBuffers struct {
	spool   *value.Spool
	pieces  [][]byte
	held    int
	cursors []int64 // in each block, at the next column to be read
}

func (c *columnBuffers) add(column int, cell []byte) {
	c.pieces[column] = append(c.pieces[column], cell...)
	if c.held += len(cell); c.held >= blockBytes {
		c.flush()
	}
}

func (c *columnBuffers) flush() {
	c.cursors, c.held = append(c.cursors, c.spool.Len()), 0
	for i, piece := range c.pieces {
		appendWord(c.spool, uint64(len(piece)), 4)
		c.spool.Append(piece...)
		c.pieces[i] = nil
	}
}

// next copies a column to w. It is called for each in turn, after the last flush.
func (c *columnBuffers) next(w io.Writer) error {
	for i, at := range c.cursors {
		var head [4]byte
		if _, err := c.spool.ReadAt(head[:], at); err != nil {
			return err
		}
		length := int64(binary.LittleEndian.Uint32(head[:]))
		c.cursors[i] = at + 4 + length
		if _, err := io.CopyN(w, c.spool.Section(at+4, c.cursors[i]), length); err != nil {
			return err
		}
	}
	return nil
}
