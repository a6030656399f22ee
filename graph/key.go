package graph

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// A Key is the hash of everything that goes into an action.
type Key Digest

// With derives the key of one action from the key of the recipe that it shares
// with others, and the fields in which it differs from them.
func (k Key) With(fields ...string) Key {
	var room [256]byte
	transcript := append(room[:0], k[:]...)
	for _, field := range fields {
		transcript = appendField(transcript, field)
	}
	return Key(Sum(transcript))
}

func (k Key) String() string { return Digest(k).String() }

// IsZero reports whether k is unset.
func (k Key) IsZero() bool { return k == Key{} }

// MarshalText implements [encoding.TextMarshaler].
func (k Key) MarshalText() ([]byte, error) { return Digest(k).MarshalText() }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (k *Key) UnmarshalText(text []byte) error { return (*Digest)(k).UnmarshalText(text) }

// A Part is one named input of a recipe. The name is what an explanation shows.
type Part struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// A Recipe lists the inputs that a family of actions shares. It yields both
// their key and the explanation of why that key moved, so the two cannot drift.
type Recipe struct {
	Kind  string `json:"kind"`
	Parts []Part `json:"parts"`
}

// Add appends one part.
func (r *Recipe) Add(name, value string) { r.Parts = append(r.Parts, Part{name, value}) }

// Key hashes the kind and the parts, in whatever order they were added.
func (r Recipe) Key() Key {
	transcript := appendField([]byte("metewand-key-v1\x00"), r.Kind)
	for _, part := range slices.SortedFunc(slices.Values(r.Parts), compareParts) {
		transcript = appendField(appendField(transcript, part.Name), part.Value)
	}
	return Key(Sum(transcript))
}

// A Change is a part that differs between two recipes. Old or New is empty
// where the part is absent, and lists all the values of a name that is repeated.
type Change struct{ Name, Old, New string }

// Changes lists, by name, the parts of r that differ from those of old.
func (r Recipe) Changes(old Recipe) []Change {
	byName := map[string]Change{}
	for name, value := range old.values() {
		byName[name] = Change{Name: name, Old: value}
	}
	for name, value := range r.values() {
		byName[name] = Change{Name: name, Old: byName[name].Old, New: value}
	}
	var changes []Change
	for _, change := range byName {
		if change.Old != change.New {
			changes = append(changes, change)
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Compare(a.Name, b.Name) })
	return changes
}

func (r Recipe) values() map[string]string {
	values := make(map[string]string, len(r.Parts))
	for _, part := range slices.SortedFunc(slices.Values(r.Parts), compareParts) {
		if earlier, repeated := values[part.Name]; repeated {
			part.Value = earlier + ", " + part.Value
		}
		values[part.Name] = part.Value
	}
	return values
}

func compareParts(a, b Part) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Value, b.Value))
}

// appendField prefixes the length, so that no two lists of fields share a transcript.
func appendField(transcript []byte, field string) []byte {
	return append(binary.BigEndian.AppendUint64(transcript, uint64(len(field))), field...)
}
