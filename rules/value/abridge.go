package value

import (
	"hash/maphash"
	"math"
	"slices"
)

// The budget of [Read]. A node takes about nodeBytes, so a value stays near 20 MB.
const (
	nodeBytes = 96
	softNodes = 50_000  // past this, lists keep only what is new
	hardNodes = 150_000 // past this, little is kept but what tags need
	// topFields of a huge value are kept whatever came before, since shapes name them.
	topFields = 1000
)

func (p *parser) keepsPosition(index int, item Value) bool {
	return p.held <= hardNodes || item.Kind == Integer && index <= maxDimensions
}

func (p *parser) keepsMember(index int, key string) bool {
	if !p.abridge || p.held <= hardNodes || p.depth == 1 && index < topFields {
		return true
	}
	switch key {
	case tagKey, "codes", "columns", "data", "dtype", "file", "format", "indices", "indptr",
		"interface", "levels", "name", "order", "ordered", "rows", "shape", "values":
		return index < 8
	}
	return false
}

// A sampler chooses the elements that stand for the rest of a long list.
type sampler struct {
	seed  maphash.Seed
	seen  map[uint64]bool
	least int // one more than the position in Items of the least finite number
	most  int
}

// offer adds item to list if there is room and it is unlike those before. An item
// that is not added may still take the place of the least or greatest number.
func (s *sampler) offer(list *Value, item Value, room bool) (added bool) {
	if s.seen == nil {
		s.seed, s.seen = maphash.MakeSeed(), map[uint64]bool{}
	}
	if signature := s.signature(item); room && !s.seen[signature] {
		s.seen[signature] = true
		list.Items = append(list.Items, item)
		return true
	}
	if item.Kind != Integer && item.Kind != Float || item.Number-item.Number != 0 || len(item.Text) > nodeBytes {
		return false
	}
	var place *int
	switch {
	case s.least == 0 || s.most != 0 && item.Number < list.Items[s.least-1].Number:
		place = &s.least
	case s.most == 0:
		list.Items = append(list.Items, item)
		if s.most = len(list.Items); item.Number < list.Items[s.least-1].Number {
			s.least, s.most = s.most, s.least
		}
		return true
	case item.Number > list.Items[s.most-1].Number:
		place = &s.most
	default:
		return false
	}
	if *place == 0 {
		list.Items = append(list.Items, item)
		*place = len(list.Items)
		return true
	}
	list.Items[*place-1] = item
	return false
}

// signature hashes the structure of v: what a check of types and lengths can see.
func (s *sampler) signature(v Value) uint64 {
	type traits struct {
		kind                 Kind
		nan, infinite, whole bool
		negative, zero       bool
		length               int
		dtype                DType
		inner                uint64
	}
	t := traits{kind: v.Kind, nan: math.IsNaN(v.Number), infinite: math.IsInf(v.Number, 0),
		whole: v.Number == math.Trunc(v.Number), negative: v.Number < 0, zero: v.Number == 0}
	if v.Kind == String {
		return maphash.Comparable(s.seed, t)
	}
	if t.length = v.Len(); v.Layout != nil {
		t.dtype = v.Layout.DType
	}
	var inner []uint64
	for i, item := range v.Items {
		signature := s.signature(item)
		if v.Keys != nil {
			signature = 3*signature + maphash.String(s.seed, v.Keys[i])
		}
		if !slices.Contains(inner[:min(len(inner), 16)], signature) {
			inner, t.inner = append(inner, signature), t.inner+signature
		}
	}
	return maphash.Comparable(s.seed, t)
}
