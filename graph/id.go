package graph

import (
	"fmt"
	"strings"
)

const (
	idPrefix = "mw1-"
	idDomain = "metewand-id-v1"
)

// An ID is a typed identity, written mw1-<kind>-<64 hexadecimal digits>.
type ID struct {
	Kind   string
	Digest Digest
}

// NewID derives the identity of the given kind from its canonical fields.
func NewID(kind string, canonicalFields []byte) ID {
	var room [1024]byte // most transcripts fit, and then stay off the heap
	transcript := append(room[:0], idDomain...)
	transcript = append(transcript, 0)
	transcript = append(transcript, kind...)
	transcript = append(transcript, 0)
	transcript = append(transcript, canonicalFields...)
	return ID{Kind: kind, Digest: Sum(transcript)}
}

// ParseID reads the written form of an identity.
func ParseID(text string) (ID, error) {
	rest, prefixed := strings.CutPrefix(text, idPrefix)
	cut := strings.LastIndexByte(rest, '-')
	if !prefixed || cut < 1 {
		return ID{}, fmt.Errorf("%.100q is not an identity: expected mw1-<kind>-<64 hexadecimal digits>", text)
	}
	digest, err := ParseDigest(rest[cut+1:])
	if err != nil {
		return ID{}, fmt.Errorf("%.100q is not an identity: %w", text, err)
	}
	return ID{Kind: rest[:cut], Digest: digest}, nil
}

// String returns the written form, which is empty for the zero ID.
func (id ID) String() string {
	if id.IsZero() {
		return ""
	}
	return idPrefix + id.Kind + "-" + id.Digest.String()
}

// IsZero reports whether id is unset.
func (id ID) IsZero() bool { return id.Kind == "" }

// MarshalText implements [encoding.TextMarshaler].
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *ID) UnmarshalText(text []byte) (err error) {
	if len(text) == 0 {
		*id = ID{}
		return nil
	}
	*id, err = ParseID(string(text))
	return err
}
