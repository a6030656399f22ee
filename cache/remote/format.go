package remote

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"metewand/graph"
)

// An object under ac/ is, with integers in big-endian order:
//
//	"metewand" | version u32 | its own key | body | SHA-256 of all that
//
// That envelope is fixed for good, so any version can tell a newer object from a damaged one.
const (
	magic         = "metewand"
	formatVersion = 1
	digestSize    = len(graph.Digest{})
	headerSize    = len(magic) + 4 + digestSize
)

// These bound the memory that anything read from a remote can claim.
const (
	maxEntrySize = 1 << 20
	maxInline    = 32 << 10 // a larger pack goes to cas/, so an entry is cheap to rewrite
	packTarget   = 2 << 20
	maxPackItems = 4096
	maxPackSize  = 32 << 20 // reached only by a single huge item
)

var (
	errDamaged = errors.New("the object is damaged")
	errNewer   = errors.New("the object was written by a newer metewand")
)

func seal(key graph.Key, body []byte) []byte {
	object := slices.Concat(binary.BigEndian.AppendUint32([]byte(magic), formatVersion), key[:], body)
	sum := graph.Sum(object)
	return append(object, sum[:]...)
}

func unseal(key graph.Key, object []byte) (body []byte, err error) {
	end := len(object) - digestSize
	if end < headerSize || !bytes.HasPrefix(object, []byte(magic)) ||
		graph.Sum(object[:end]) != graph.Digest(object[end:]) || graph.Key(object[headerSize-digestSize:]) != key {
		return nil, errDamaged
	}
	if binary.BigEndian.Uint32(object[len(magic):]) > formatVersion {
		return nil, errNewer
	}
	return object[headerSize:end], nil
}

// A ref points to a zstd stream under cas/, which like everything there is named
// by the digest of its own bytes. Servers such as bazel-remote insist on that.
type ref struct {
	Digest        graph.Digest
	Size, RawSize int64
}

const refSize = digestSize + 16

func (r ref) append(to []byte) []byte {
	to = binary.BigEndian.AppendUint64(append(to, r.Digest[:]...), uint64(r.Size))
	return binary.BigEndian.AppendUint64(to, uint64(r.RawSize))
}

func decodeRef(data []byte, limit int64) (ref, error) {
	if len(data) != refSize {
		return ref{}, errDamaged
	}
	r := ref{graph.Digest(data), int64(binary.BigEndian.Uint64(data[digestSize:])), int64(binary.BigEndian.Uint64(data[digestSize+8:]))}
	if min(r.Size, r.RawSize) < 0 || max(r.Size, r.RawSize) > limit {
		return ref{}, errDamaged
	}
	return r, nil
}

// A pack is a compressed list of items, each: ID | length u32 | data.
type pack struct {
	ref
	data []byte // nil until it is downloaded
}

// An entry lists the packs of one recipe. Only the last may be inline:
//
//	count u32 | refs | the bytes of the last pack, or nothing
type entry []pack

func (e entry) encode(recipe graph.Key) []byte {
	body := binary.BigEndian.AppendUint32(nil, uint32(len(e)))
	for _, p := range e {
		body = p.append(body)
	}
	if len(e) > 0 {
		body = append(body, e[len(e)-1].data...)
	}
	return seal(recipe, body)
}

func decodeEntry(recipe graph.Key, object []byte) (entry, error) {
	body, err := unseal(recipe, object)
	if err != nil {
		return nil, err
	}
	if len(body) < 4 || uint64(binary.BigEndian.Uint32(body)) > uint64((len(body)-4)/refSize) {
		return nil, errDamaged
	}
	e, body := make(entry, binary.BigEndian.Uint32(body)), body[4:]
	for i := range e {
		if e[i].ref, err = decodeRef(body[:refSize], 2*maxPackSize); err != nil {
			return nil, err
		}
		body = body[refSize:]
	}
	if len(body) > 0 && len(e) > 0 {
		e[len(e)-1].data = body
	}
	return e, nil
}

// encodeItems takes from items as many as belong in one pack.
func encodeItems(items []Item) (raw []byte, taken int) {
	for _, item := range items {
		if taken == maxPackItems || taken > 0 && len(raw)+len(item.Data) > packTarget {
			break
		}
		raw = append(binary.BigEndian.AppendUint32(append(raw, item.ID[:]...), uint32(len(item.Data))), item.Data...)
		taken++
	}
	return raw, taken
}

func decodeItems(raw []byte) (items []Item, err error) {
	const head = digestSize + 4
	for len(raw) > 0 {
		if len(raw) < head || len(items) == maxPackItems {
			return nil, errDamaged
		}
		end := int64(head) + int64(binary.BigEndian.Uint32(raw[digestSize:]))
		if end > int64(len(raw)) {
			return nil, errDamaged
		}
		items = append(items, Item{graph.Digest(raw), raw[head:end:end]})
		raw = raw[end:]
	}
	return items, nil
}

func entryName(key graph.Key) string      { return "ac/" + key.String() }
func blobName(digest graph.Digest) string { return "cas/" + digest.String() }
