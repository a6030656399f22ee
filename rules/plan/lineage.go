package plan

import (
	"encoding/json"
	"iter"
	"slices"

	"metewand/rules/manifest"
)

// A lineage is the configurations that one case gives a dataset: each of its
// own under each of its parent's. They are numbered with the parent varying slowest.
type lineage struct {
	definition *manifest.Dataset
	own        manifest.Space
	parent     *lineage
	space      manifest.Space // the ancestors' dimensions, then its own

	// The last configuration made, so that neighbours share their parent.
	last      *Dataset
	lastIndex int64
}

func newLineage(definition *manifest.Dataset, spaces map[string]manifest.Space) *lineage {
	l := &lineage{definition: definition, own: spaces[definition.Name]}
	l.space = l.own
	if definition.From != nil {
		l.parent = newLineage(definition.From, spaces)
		l.space = slices.Concat(l.parent.space, l.own)
	}
	return l
}

func (l *lineage) at(index, experimentSeed int64) *Dataset {
	if l.last == nil || l.lastIndex != index {
		var parent *Dataset
		if l.parent != nil {
			parent = l.parent.at(index/l.own.Len(), experimentSeed)
		}
		l.last, l.lastIndex = newDataset(l.definition, l.own.At(index%l.own.Len()), parent, experimentSeed), index
	}
	return l.last
}

// Len implements [numbered].
func (l *lineage) Len() int64 { return l.space.Len() }

// At implements [numbered]: it joins the parameters of each generation.
func (l *lineage) At(index int64) json.RawMessage {
	own := l.own.At(index % l.own.Len())
	if l.parent == nil {
		return own
	}
	return append(l.parent.At(index/l.own.Len()), own...)
}

// A numbered set has points that are equal when their bytes are.
type numbered interface {
	Len() int64
	At(index int64) json.RawMessage
}

// A member is a point of one of several sets.
type member struct {
	set   int
	index int64
}

// union yields each distinct point of the sets once, in order of first
// appearance, as the list of its places. Cases may share a dataset or a problem
// configuration, and their candidates then belong to one group.
func union[S numbered](sets []S) iter.Seq[[]member] {
	return func(yield func([]member) bool) {
		later := map[string][]member{} // the first set is streamed, and is often the only one
		for set := 1; set < len(sets); set++ {
			for index := range sets[set].Len() {
				point := string(sets[set].At(index))
				later[point] = append(later[point], member{set, index})
			}
		}
		for set := range sets {
			for index := range sets[set].Len() {
				var places []member
				if set == 0 {
					places = []member{{set, index}}
				}
				if len(later) > 0 {
					point := string(sets[set].At(index))
					places = append(places, later[point]...)
					delete(later, point)
				}
				if len(places) > 0 && !yield(places) {
					return
				}
			}
		}
	}
}
