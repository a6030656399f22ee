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
	if signature := s.signature(&item); room && !s.seen[signature] {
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
func (s *sampler) signature(v *Value) uint64 {
	traits := uint64(v.Kind)
	for _, trait := range [...]bool{math.IsNaN(v.Number), math.IsInf(v.Number, 0), v.Number == math.Trunc(v.Number), v.Number < 0, v.Number == 0} {
		if traits <<= 1; trait {
			traits++
		}
	}
	if v.Kind <= String {
		return traits
	}
	if traits = s.mix(traits, uint64(v.Len())); v.Layout != nil {
		traits = s.mix(traits, maphash.String(s.seed, string(v.Layout.DType)))
	}
	var room [16]uint64
	distinct := room[:0]
	for i := range v.Items {
		signature := s.signature(&v.Items[i])
		if v.Keys != nil {
			signature = s.mix(signature, maphash.String(s.seed, v.Keys[i]))
		}
		if slices.Contains(distinct, signature) {
			continue
		}
		if traits += s.mix(signature, 0); len(distinct) < len(room) { // A sum, so that order does not count.
			distinct = append(distinct, signature)
		}
	}
	return traits
}

func (s *sampler) mix(a, b uint64) uint64 { return maphash.Comparable(s.seed, [2]uint64{a, b}) }
