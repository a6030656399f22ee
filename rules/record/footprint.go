package record

import "metewand/graph"

// A Use is one thing that a worker loaded, or looked for and missed. It holds
// no path, so that it can be checked on another machine.
type Use struct {
	Kind string `json:"kind"` // such as "package" or "library"
	Name string `json:"name"`
	// Members narrows the use to parts of the thing, such as a package's loaded files.
	Members []string     `json:"members,omitempty"`
	Version string       `json:"version,omitempty"` // for people; the digest decides
	Digest  graph.Digest `json:"digest,omitzero"`   // zero for something that was missed
}

// A Footprint is everything that an action turned out to depend on beyond its
// key, sorted by kind and name. Its record is reused only while each use holds.
type Footprint []Use

// Digest identifies f. It is zero for an empty footprint.
func (f Footprint) Digest() graph.Digest {
	if len(f) == 0 {
		return graph.Digest{}
	}
	var key graph.Key
	for _, use := range f {
		key = key.With(use.Kind, use.Name, use.Version, use.Digest.String()).With(use.Members...)
	}
	return graph.Digest(key)
}
