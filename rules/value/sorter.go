package value

import (
	"container/heap"
	"encoding/binary"
	"slices"
	"strings"
)

const (
	// pendingBytes bounds the keys that all open objects hold in memory, and
	// minimumRun keeps a small object from spilling on a large one's account.
	pendingBytes = 8 << 20
	minimumRun   = 64 << 10
	memberBytes  = 64 // in memory, besides its key
	recordHead   = 12 // the lengths of a key and of its member's text
)

// A member is a key and the place in a spool of its `"key":value`.
type member struct {
	key        string
	start, end int64
}

// A sorter puts the members of one object in order, however many or large they
// are: sorted runs go aside, and are merged back.
type sorter struct {
	c       *canonicalizer
	start   int64 // in c.out
	members []member
	held    int
	sorted  bool
	runs    runs
}

func (s *sorter) add(m member) {
	s.sorted = s.sorted && (len(s.members) == 0 || s.members[len(s.members)-1].key < m.key)
	s.members = append(s.members, m)
	s.held += len(m.key) + memberBytes
	s.c.pending += len(m.key) + memberBytes
	if s.c.pending > pendingBytes && s.held > minimumRun {
		s.setAside()
	}
}

func (s *sorter) setAside() {
	slices.SortFunc(s.members, func(a, b member) int { return strings.Compare(a.key, b.key) })
	aside := &s.c.aside
	start := aside.Len()
	for _, m := range s.members {
		head := binary.LittleEndian.AppendUint32(s.c.room[:0], uint32(len(m.key)))
		s.c.room = append(binary.LittleEndian.AppendUint64(head, uint64(m.end-m.start)), m.key...)
		aside.Append(s.c.room...)
		aside.appendFrom(&s.c.out, m.start, m.end)
	}
	if len(s.members) > 0 {
		s.runs = append(s.runs, &run{member: member{end: start}, limit: aside.Len()})
	}
	s.c.out.truncate(s.start)
	s.c.pending -= s.held
	s.members, s.held, s.sorted = s.members[:0], 0, false
}

func (s *sorter) finish() error {
	if s.sorted {
		s.c.pending -= s.held
		return nil
	}
	s.setAside()
	aside := &s.c.aside
	defer aside.truncate(s.runs[0].end)
	for _, r := range s.runs {
		if err := r.advance(aside); err != nil {
			return err
		}
	}
	heap.Init(&s.runs)
	for previous := ""; len(s.runs) > 0; {
		least := s.runs[0]
		if s.c.out.Len() > s.start {
			if least.key == previous {
				return s.c.repeated(previous)
			}
			s.c.out.Append(',')
		}
		s.c.out.appendFrom(aside, least.start, least.end)
		if previous = least.key; least.end == least.limit {
			heap.Pop(&s.runs)
		} else if err := least.advance(aside); err != nil {
			return err
		} else {
			heap.Fix(&s.runs, 0)
		}
	}
	return nil
}

// A run is a sorted series of records, with the one at hand as its member.
type run struct {
	member
	limit int64
}

func (r *run) advance(spool *Spool) error {
	var head [recordHead]byte
	if _, err := spool.ReadAt(head[:], r.end); err != nil {
		return err
	}
	key := make([]byte, binary.LittleEndian.Uint32(head[:]))
	_, err := spool.ReadAt(key, r.end+recordHead)
	start := r.end + recordHead + int64(len(key))
	r.member = member{string(key), start, start + int64(binary.LittleEndian.Uint64(head[4:]))}
	return err
}

type runs []*run

func (h runs) Len() int           { return len(h) }
func (h runs) Less(i, j int) bool { return h[i].key < h[j].key }
func (h runs) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *runs) Push(r any)        { *h = append(*h, r.(*run)) }
func (h *runs) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
