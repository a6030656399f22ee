package source

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"slices"
	"sync"

	"metewand/cache/disk"
	"metewand/graph"
)

// A step is one path that a computation looked at, as it found it.
type step struct {
	path  string
	stamp disk.Stamp
}

type trail struct {
	mu    sync.Mutex
	seen  map[string]bool
	steps []step
}

func (t *trail) add(steps ...step) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range steps {
		if !t.seen[s.path] {
			t.seen[s.path] = true
			t.steps = append(t.steps, s)
		}
	}
}

type answer struct {
	value []byte
	steps []step
}

// Remember returns what compute gave in this or an earlier build, if nothing
// that it looked at through its view has changed since; that costs one stat for
// each path. The key must cover all its other inputs, and T must survive JSON.
func Remember[T any](v *View, space string, key graph.Key, compute func(*View) (T, error)) (value T, err error) {
	name := key.String()
	found, err := v.answers.Do(space+name, func() (answer, error) {
		if stored, found := v.cache.Memo(space, name); found {
			if earlier, holds := v.replay(stored); holds {
				return earlier, nil
			}
		}
		inner := &View{v.sights, &trail{seen: map[string]bool{}}}
		computed, err := compute(inner)
		if err != nil {
			return answer{}, err
		}
		fresh := answer{steps: inner.trail.steps}
		if fresh.value, err = json.Marshal(computed); err == nil && v.settled(fresh.steps) {
			v.cache.SetMemo(space, name, fresh.encode())
		}
		return fresh, err
	})
	if err != nil {
		return value, err
	}
	v.trail.add(found.steps...)
	return value, json.Unmarshal(found.value, &value)
}

// settled goes by the view's age, since a stamp may have been taken at any time after that.
func (v *View) settled(steps []step) bool {
	return !slices.ContainsFunc(steps, func(s step) bool { return !s.stamp.Settled(v.since) })
}

// encode writes the value, then each step's path, each ended by NUL, and the digest of the stamps.
func (a answer) encode() []byte {
	encoded := append(bytes.Clone(a.value), 0)
	for _, s := range a.steps {
		encoded = append(append(encoded, s.path...), 0)
	}
	return append(encoded, sumStamps(a.steps).String()...)
}

func (v *View) replay(stored []byte) (earlier answer, holds bool) {
	fields := bytes.Split(stored, []byte{0})
	if len(fields) < 2 {
		return answer{}, false
	}
	earlier = answer{value: fields[0], steps: make([]step, len(fields)-2)}
	unrecorded := View{sights: v.sights}
	for i := range earlier.steps {
		path := string(fields[i+1])
		earlier.steps[i] = step{path, unrecorded.Stamp(path)}
	}
	return earlier, sumStamps(earlier.steps).String() == string(fields[len(fields)-1])
}

func sumStamps(steps []step) graph.Digest {
	var transcript []byte
	for _, s := range steps {
		stamp := s.stamp
		for _, word := range [...]uint64{stamp.Device, stamp.Inode, uint64(stamp.Size), uint64(stamp.Modified), uint64(stamp.Changed)} {
			transcript = binary.BigEndian.AppendUint64(transcript, word)
		}
	}
	return graph.Sum(transcript)
}
