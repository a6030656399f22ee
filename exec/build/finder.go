package build

import (
	"context"
	"encoding/binary"
	"iter"
	"slices"
	"sync"

	"metewand/cache"
	"metewand/cache/cas"
	"metewand/graph"
	"metewand/rules/record"
)

// A finder looks for actions that need not run: in the evidence, and then in
// the cache, which is also where the records of a remote cache arrive.
type finder struct {
	b *builder

	mu sync.Mutex
	// stocked tells whether any store had actions of a recipe when first asked.
	// Where none had, only the keys that have run since need a look-up.
	stocked    map[graph.Key]bool
	ranKeys    map[uint64]struct{}
	ranIDs     map[uint64]struct{}
	footprints map[graph.Digest]record.Footprint
	remembered map[graph.Digest]bool
}

func newFinder(b *builder) *finder {
	return &finder{
		b: b, stocked: map[graph.Key]bool{}, ranKeys: map[uint64]struct{}{}, ranIDs: map[uint64]struct{}{},
		footprints: map[graph.Digest]record.Footprint{}, remembered: map[graph.Digest]bool{},
	}
}

// brief shortens a hash for the sets that grow with the number of slots.
func brief[H ~[32]byte](hash H) uint64 { return binary.LittleEndian.Uint64(hash[:8]) }

// forget is for when the stores have gained records from elsewhere.
func (f *finder) forget() {
	f.mu.Lock()
	defer f.mu.Unlock()
	clear(f.stocked)
}

func (f *finder) noteRun(action *record.Action) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.ranKeys[brief(action.Key)], f.ranIDs[brief(action.ID.Digest)] = struct{}{}, struct{}{}
}

// fresh reports whether this build ran the action.
func (f *finder) fresh(action *record.Action) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	_, ran := f.ranIDs[brief(action.ID.Digest)]
	return ran
}

// find returns, for each key that has one, the best stored action that accept
// takes. What comes from the cache is added to the ledger, with its files.
func (f *finder) find(ctx context.Context, rule *rule, keys []graph.Key, accept func(*record.Action) bool) (map[graph.Key]*record.Action, error) {
	keys, err := f.worthAsking(rule, keys)
	if err != nil || len(keys) == 0 {
		return nil, err
	}
	stored, err := f.b.evidence.Actions(rule.key, keys)
	if err != nil {
		return nil, err
	}
	found := make(map[graph.Key]*record.Action, len(keys))
	var cached []*record.Action
	for _, key := range keys {
		if _, repeated := found[key]; repeated {
			continue
		}
		candidates := stored[key]
		if latest := f.b.ledger.uncommitted(key); latest != nil {
			candidates = append(candidates, latest)
		}
		found[key] = best(candidates, accept)
		if found[key] == nil || found[key].Failure != nil || f.b.coordinator.supersedes(key) {
			cached = append(cached, f.inCache(rule, key, accept)...)
		}
	}
	if cached, err = f.withFiles(ctx, cached); err != nil {
		return nil, err
	}
	return found, f.adopt(rule, found, cached)
}

func (f *finder) worthAsking(rule *rule, keys []graph.Key) ([]graph.Key, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	stocked, asked := f.stocked[rule.key]
	if !asked {
		inEvidence, err := f.b.evidence.HasRecipe(rule.key)
		if err != nil {
			return nil, err
		}
		stocked = f.b.purpose != checking && (f.b.cache.HasRecipe(rule.key) || inEvidence)
		f.stocked[rule.key] = stocked
	}
	if stocked {
		return keys, nil
	}
	var ran []graph.Key
	for _, key := range keys {
		if _, found := f.ranKeys[brief(key)]; found {
			ran = append(ran, key)
		}
	}
	return ran, nil
}

// best prefers a success to a failure, and then the later.
func best(oldestFirst []*record.Action, accept func(*record.Action) bool) (chosen *record.Action) {
	for _, action := range oldestFirst {
		if (chosen == nil || chosen.Failure != nil || action.Failure == nil) && accept(action) {
			chosen = action
		}
	}
	return chosen
}

// inCache returns the acceptable actions of a key, oldest first. A damaged record is a miss.
func (f *finder) inCache(rule *rule, key graph.Key, accept func(*record.Action) bool) (actions []*record.Action) {
	for _, entry := range f.b.cache.Find(rule.key, key) {
		if action, err := record.DecodeAction(entry.Data); err == nil && action.Key == key && action.Recipe == rule.key && accept(action) {
			actions = append(actions, action)
		}
	}
	slices.SortFunc(actions, func(a, b *record.Action) int { return a.StartedAt.Compare(b.StartedAt) })
	return actions
}

func (f *finder) inCacheAlready(action *record.Action) bool {
	return slices.ContainsFunc(f.b.cache.Find(action.Recipe, action.Key), func(old cache.Entry) bool { return old.ID == action.ID.Digest })
}

// withFiles returns those of the actions whose files could be brought into the evidence.
func (f *finder) withFiles(ctx context.Context, actions []*record.Action) (complete []*record.Action, err error) {
	if f.b.purpose == forecasting {
		return actions, nil
	}
	var wanted []graph.File
	for _, action := range actions {
		wanted = append(wanted, f.b.evidence.Artifacts().Missing(action.Artifacts()...)...)
	}
	if f.b.remote != nil && len(wanted) > 0 {
		if err := f.b.remote.fetchFiles(ctx, wanted); err != nil {
			return nil, err
		}
	}
	for _, action := range actions {
		switch err := f.b.evidence.Artifacts().CopyFrom(f.b.cache.Blobs(), action.Artifacts()...); {
		case err == nil:
			complete = append(complete, action)
		case !cas.IsMiss(err):
			return nil, err
		}
	}
	return complete, nil
}

// adopt fills found from the cached actions, of which those of one key are adjacent.
func (f *finder) adopt(rule *rule, found map[graph.Key]*record.Action, cached []*record.Action) error {
	for len(cached) > 0 {
		key, count := cached[0].Key, 1
		for count < len(cached) && cached[count].Key == key {
			count++
		}
		chosen := best(cached[:count], func(*record.Action) bool { return true })
		cached = cached[count:]
		if found[key] != nil && chosen.Failure != nil {
			continue
		}
		found[key] = chosen
		if f.b.coordinator.firstUse(chosen) {
			f.b.progress.ran(rule, chosen)
		} else if f.b.remote != nil && f.b.remote.brought(chosen) {
			f.b.progress.fetched(rule)
		}
		if err := f.b.ledger.addFound(rule, chosen); err != nil {
			return err
		}
	}
	return nil
}

// remember puts actions and their footprints in the cache.
func (f *finder) remember(actions []*record.Action) error {
	entries := make([]cache.Entry, len(actions))
	for i, action := range actions {
		entries[i] = cacheEntry(action)
		if err := f.rememberFootprint(action.Footprint); err != nil {
			return err
		}
	}
	f.b.cache.Put(entries...)
	return nil
}

// refill copies into the cache the recipes that only the evidence has, so that
// losing one store, and later the other, still loses nothing. Large results
// are left out: they would undo the trimming of a cache.
func (f *finder) refill(rules []*rule) error {
	const largest = 16 << 20
	for _, rule := range rules {
		if f.b.cache.HasRecipe(rule.key) {
			continue
		}
		for action, err := range f.b.evidence.RecipeActions(rule.key) {
			if err != nil {
				return err
			}
			files := action.Artifacts()
			if graph.Tree(files).Size() > largest || f.b.cache.Blobs().CopyFrom(f.b.evidence.Artifacts(), files...) != nil {
				continue
			}
			if err := f.remember([]*record.Action{action}); err != nil {
				return err
			}
		}
	}
	return nil
}

// cached yields the intact actions that the cache has of a rule.
func (f *finder) cached(rule *rule) iter.Seq[*record.Action] {
	return func(yield func(*record.Action) bool) {
		for entry := range f.b.cache.Entries(rule.key) {
			if action, err := record.DecodeAction(entry.Data); err == nil && !yield(action) {
				return
			}
		}
	}
}
