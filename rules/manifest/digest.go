package manifest

import (
	"cmp"
	"encoding/json"
	"slices"

	"metewand/graph"
)

// Digest covers all of the policy but its name.
func (p *ObservationPolicy) Digest() graph.Digest { return digestOf(p) }

// Digest covers the experiment and every definition and policy that it uses.
func (e *Experiment) Digest() graph.Digest {
	sorted := *e
	sorted.Datasets, sorted.Implementations, sorted.Cases = byName(e.Datasets), byName(e.Implementations), byName(e.Cases)
	datasetsOfCases := map[string][]string{}
	for _, c := range e.Cases {
		datasetsOfCases[c.Name] = Names(byName(c.Datasets))
	}
	return digestOf([]any{&sorted, datasetsOfCases})
}

// digestOf hashes every field that is not tagged to be left out, so a new field counts by default.
func digestOf(definition any) graph.Digest {
	encoded, err := json.Marshal(definition)
	if err != nil {
		panic(err) // Load admits no cycle and no number that is not finite
	}
	return graph.Sum(encoded)
}

func byName[T named](list []T) []T {
	return slices.SortedFunc(slices.Values(list), func(a, b T) int {
		return cmp.Compare(a.definition().Name, b.definition().Name)
	})
}
