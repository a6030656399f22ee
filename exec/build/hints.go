package build

import (
	"context"
	"encoding/json"
	"slices"

	"metewand/cache/remote"
	"metewand/graph"
	"metewand/rules/manifest"
)

// hasEdition reports whether the remote has been given all that a seal covers, or needs nothing.
func (s *sharing) hasEdition(ctx context.Context, edition graph.Key) (found bool, err error) {
	if s == nil || !s.client.Writable() {
		return true, nil
	}
	err = s.client.Fetch(ctx, []graph.Key{edition}, func(graph.Key, []remote.Item) error {
		found = true
		return nil
	})
	return found || !s.client.Writable(), err
}

func (s *sharing) publishEdition(ctx context.Context, edition graph.Key) error {
	if s == nil || !s.client.Writable() || s.client.Failed() {
		return nil
	}
	return s.client.Publish(ctx, s.b.cache.Blobs(), remote.Batch{Recipe: edition, Items: []remote.Item{{ID: graph.Digest(edition), Data: []byte{1}}}})
}

// basesKey is where a remote lists the bases on which a method has been
// measured. They let `explain` say why this machine's keys find nothing there.
func basesKey(e *experiment, method *manifest.Implementation) graph.Key {
	return graph.Key{}.With("bases/1", e.Benchmark, e.name, method.Name)
}

func (s *sharing) publishBases(ctx context.Context, e *experiment) error {
	if s == nil || !s.client.Writable() {
		return nil
	}
	var batches []remote.Batch
	for _, method := range e.Implementations {
		batch := remote.Batch{Recipe: basesKey(e, method)}
		for pair, basis := range e.bases {
			if pair.method != method {
				continue
			}
			text, err := json.Marshal(basis.Recipe)
			if err != nil {
				return err
			}
			batch.Items = append(batch.Items, remote.Item{ID: graph.Digest(basis.key), Data: text})
		}
		batches = append(batches, batch)
	}
	return s.client.Publish(ctx, s.b.cache.Blobs(), batches...)
}

// misses says why the remote has no measurements for a candidate, as far as can be told.
func (s *sharing) misses(ctx context.Context, e *experiment, c *candidate) []string {
	if s == nil {
		return nil
	}
	var closest []graph.Change
	listed := false
	// A remote that cannot be read has been warned of, and explains nothing.
	_ = s.client.Fetch(ctx, []graph.Key{basesKey(e, c.Implementation.Definition)}, func(_ graph.Key, items []remote.Item) error {
		for _, item := range items {
			var theirs graph.Recipe
			if json.Unmarshal(item.Data, &theirs) != nil {
				continue
			}
			if changes := c.basis.Changes(theirs); !listed || len(changes) < len(closest) {
				closest, listed = changes, true
			}
		}
		return nil
	})
	var differences []string
	for _, change := range closest {
		differences = append(differences, word(change).text)
	}
	if listed && len(closest) == 0 {
		differences = s.packageDifferences(c.execute)
	}
	for i, difference := range differences {
		differences[i] = "the remote cache's measurements differ: " + difference
	}
	return differences
}

// packageDifferences lists what keeps the cache's closest measurement of a rule from holding.
func (s *sharing) packageDifferences(execute *rule) (closest []string) {
	for action := range s.b.finder.cached(execute) {
		changes := execute.role.changes(action.Footprint)
		if len(changes) == 0 {
			return nil
		}
		if closest == nil || len(changes) < len(closest) {
			closest = slices.Clone(changes)
		}
	}
	return closest
}
