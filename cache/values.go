package cache

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"iter"

	"github.com/cockroachdb/pebble/v2"
)

// The first byte of a key says what it holds.
const (
	entryTag = 'a' // recipe, key, id: an entry's data
	memoTag  = 'm' // space, 0, key: a memo
	usedTag  = 'r' // recipe: when its entries were last used
	stampTag = 's' // device, inode: a file's stamp and digest
)

func (d *database) get(key []byte) (value []byte, found bool) {
	ok := d.use(false, func(s *session) error {
		value, found = nil, false
		stored, closer, err := s.db.Get(key)
		if errors.Is(err, pebble.ErrNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		defer closer.Close()
		value, err = unseal(key, stored)
		found = true
		return err
	})
	return value, ok && found
}

type pair struct{ key, value []byte }

// page returns up to limit pairs that have the prefix, from the key start on.
func (d *database) page(prefix, start []byte, limit int) (pairs []pair) {
	ok := d.use(false, func(s *session) (err error) {
		pairs = nil
		cursor, err := s.db.NewIter(&pebble.IterOptions{LowerBound: start, UpperBound: after(prefix)})
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, cursor.Close()) }()
		for valid := cursor.First(); valid && len(pairs) < limit; valid = cursor.Next() {
			value, err := unseal(cursor.Key(), cursor.Value())
			if err != nil {
				return err
			}
			pairs = append(pairs, pair{bytes.Clone(cursor.Key()), value})
		}
		return nil
	})
	if !ok {
		return nil
	}
	return pairs
}

// scan yields the pairs that have the prefix. It holds no lock while the caller runs.
func (d *database) scan(prefix []byte) iter.Seq2[[]byte, []byte] {
	const pageSize = 256
	return func(yield func(key, value []byte) bool) {
		for start := prefix; ; {
			pairs := d.page(prefix, start, pageSize)
			for _, pair := range pairs {
				if !yield(pair.key, pair.value) {
					return
				}
			}
			if len(pairs) < pageSize {
				return
			}
			start = append(pairs[pageSize-1].key, 0)
		}
	}
}

// write applies atomically what fill puts in the batch.
func (d *database) write(fill func(*pebble.Batch) error) {
	d.use(true, func(s *session) error {
		batch := s.db.NewBatch()
		defer batch.Close()
		if err := fill(batch); err != nil {
			return err
		}
		return s.commit(batch)
	})
}

func (d *database) set(key, value []byte) {
	d.write(func(batch *pebble.Batch) error { return seal(batch, key, value) })
}

// seal adds a value with a checksum that also covers its key. Pebble checks its
// blocks on disk, but not its memory, nor that a value is under the right key.
func seal(batch *pebble.Batch, key, value []byte) error {
	slot := batch.SetDeferred(len(key), len(value)+crc32.Size)
	copy(slot.Key, key)
	copy(slot.Value, value)
	binary.BigEndian.PutUint32(slot.Value[len(value):], checksum(key, value))
	return slot.Finish()
}

// unseal checks a stored value and returns a copy of it.
func unseal(key, stored []byte) ([]byte, error) {
	end := len(stored) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(stored[end:]) != checksum(key, stored[:end]) {
		return nil, errors.New("a value does not match its checksum")
	}
	return bytes.Clone(stored[:end]), nil
}

func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, value)
}

// after returns the first key beyond all that have the prefix, whose tag is never 0xff.
func after(prefix []byte) []byte {
	end := bytes.Clone(prefix)
	for end[len(end)-1] == 0xff {
		end = end[:len(end)-1]
	}
	end[len(end)-1]++
	return end
}
