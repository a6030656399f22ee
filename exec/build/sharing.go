package build

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"metewand/cache"
	"metewand/cache/remote"
	"metewand/graph"
	"metewand/rules/record"
)

// sharing moves records between the stores and a remote cache. Fetching and
// publishing do nothing on a nil sharing, which stands for having no remote.
//
// Actions are packed under their recipe's key. Footprints, bases and seals'
// editions each have a key of their own, apart from every recipe's.
type sharing struct {
	b      *builder
	client *remote.Client

	mu      sync.Mutex
	fetched map[graph.Key]bool
	// there holds the actions and footprints that the remote is known to have, and
	// arrived the actions that were new to the cache when they came.
	there, arrived map[uint64]bool
	// private holds the files of file: datasets, which never leave this machine.
	private map[graph.Digest]bool
	// internal holds the recipes whose outputs stay here too. They are datasets as methods see them,
	// which may be those of any file: dataset, and which the engine makes again from the whole.
	internal map[graph.Key]bool

	queued      []*record.Action
	queuedSince time.Time
}

func newSharing(b *builder, client *remote.Client) *sharing {
	return &sharing{
		b: b, client: client, fetched: map[graph.Key]bool{},
		there: map[uint64]bool{}, arrived: map[uint64]bool{}, private: map[graph.Digest]bool{}, internal: map[graph.Key]bool{},
	}
}

func footprintKey(digest graph.Digest) graph.Key { return graph.Key(digest).With("footprint/1") }

// fetch brings the remote's records of the rules into the cache.
func (s *sharing) fetch(ctx context.Context, rules []*rule) error {
	if s == nil {
		return nil
	}
	var recipes []graph.Key
	for _, rule := range rules {
		if !s.fetched[rule.key] {
			s.fetched[rule.key], recipes = true, append(recipes, rule.key)
		}
	}
	footprints := map[graph.Key]bool{}
	err := s.client.Fetch(ctx, recipes, func(recipe graph.Key, items []remote.Item) error {
		var entries []cache.Entry
		for _, item := range items {
			action, err := record.DecodeAction(item.Data)
			if err != nil || action.Recipe != recipe || !shareable(action) {
				continue
			}
			s.there[brief(action.ID.Digest)] = true
			if !action.Footprint.IsZero() {
				footprints[footprintKey(action.Footprint)] = true
			}
			if !s.b.finder.inCacheAlready(action) {
				s.arrived[brief(action.ID.Digest)] = true
				entries = append(entries, cache.Entry{Recipe: recipe, Key: action.Key, ID: action.ID.Digest, Data: item.Data})
			}
		}
		s.b.cache.Put(entries...)
		return nil
	})
	if err != nil {
		return err
	}
	s.b.finder.forget()
	return s.client.Fetch(ctx, slices.Collect(maps.Keys(footprints)), func(_ graph.Key, items []remote.Item) error {
		for _, item := range items {
			var footprint record.Footprint
			if json.Unmarshal(item.Data, &footprint) != nil {
				continue
			}
			digest := s.b.finder.learn(footprint)
			s.there[brief(digest)] = true
			if err := s.b.finder.rememberFootprint(digest); err != nil {
				return err
			}
		}
		return nil
	})
}

// shareable keeps failures at home: they may be this machine's fault.
func shareable(action *record.Action) bool { return action.Failure == nil }

func (s *sharing) brought(action *record.Action) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.arrived[brief(action.ID.Digest)]
}

// fetchFiles brings what it can of some files into the cache.
func (s *sharing) fetchFiles(ctx context.Context, files []graph.File) error {
	_, err := s.client.FetchFiles(ctx, s.b.cache.Blobs(), files...)
	return err
}

// requeue is for an action whose files the remote turned out to lack.
func (s *sharing) requeue(action *record.Action) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.there, brief(action.ID.Digest))
}

// queue notes committed measurements and evaluations, so that a long build shares them as it goes.
func (s *sharing) queue(actions []*record.Action) {
	if !s.client.Writable() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queued) == 0 {
		s.queuedSince = time.Now()
	}
	for _, action := range actions {
		if action.Kind.KeepsOutput() {
			s.queued = append(s.queued, action)
		}
	}
}

// publishQueued uploads the queue once it is old or long.
func (s *sharing) publishQueued(ctx context.Context) error {
	const oldest, longest = 30 * time.Second, 20_000
	if s == nil {
		return nil
	}
	s.mu.Lock()
	actions := s.queued
	due := len(actions) > longest || (len(actions) > 0 && time.Since(s.queuedSince) > oldest)
	if due {
		s.queued = nil
	}
	s.mu.Unlock()
	if !due {
		return nil
	}
	return s.upload(ctx, actions)
}

// keepPrivate marks the files of a file: dataset.
func (s *sharing) keepPrivate(files graph.Tree) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range files {
		s.private[file.Digest] = true
	}
}

// publish uploads all that the evidence has of the rules and the remote lacks, whenever it was made.
func (s *sharing) publish(ctx context.Context, rules []*rule) error {
	const atOnce = 20_000
	if s == nil || !s.client.Writable() {
		return nil
	}
	s.queued = nil
	// The files of file: datasets must be known before anything made from them goes up.
	rules = slices.Clone(rules)
	slices.SortStableFunc(rules, func(a, b *rule) int { return a.uploadRank() - b.uploadRank() })
	var actions []*record.Action
	for _, rule := range rules {
		if rule.internal {
			s.internal[rule.key] = true
		}
		for action, err := range s.b.evidence.RecipeActions(rule.key) {
			if err != nil {
				return err
			}
			if rule.private {
				s.keepPrivate(action.Output)
			}
			if actions = append(actions, action); len(actions) == atOnce {
				if err := s.upload(ctx, actions); err != nil {
					return err
				}
				actions = nil
			}
		}
	}
	return s.upload(ctx, actions)
}

func (s *sharing) upload(ctx context.Context, actions []*record.Action) error {
	batches := map[graph.Key]*remote.Batch{}
	add := func(key graph.Key, item remote.Item, files []graph.File) {
		if batches[key] == nil {
			batches[key] = &remote.Batch{Recipe: key}
		}
		batches[key].Items, batches[key].Files = append(batches[key].Items, item), append(batches[key].Files, files...)
	}
	for _, action := range actions {
		if !shareable(action) || !s.claim(action.ID.Digest) {
			continue
		}
		files, err := s.filesOf(action)
		if err != nil {
			return err
		}
		add(action.Recipe, remote.Item{ID: action.ID.Digest, Data: record.AppendAction(nil, action)}, files)
		if action.Footprint.IsZero() || !s.claim(action.Footprint) {
			continue
		}
		footprint, _, err := s.b.finder.footprint(action.Footprint)
		text, unencodable := json.Marshal(footprint)
		if err := cmp.Or(err, unencodable); err != nil {
			return err
		}
		add(footprintKey(action.Footprint), remote.Item{ID: action.Footprint, Data: text}, nil)
	}
	list := make([]remote.Batch, 0, len(batches))
	for _, batch := range batches {
		list = append(list, *batch)
	}
	return s.client.Publish(ctx, s.b.cache.Blobs(), list...)
}

// claim reports whether something is still to be uploaded, and counts it as done.
func (s *sharing) claim(id graph.Digest) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	there := s.there[brief(id)]
	s.there[brief(id)] = true
	return !there
}

// filesOf returns the files to upload with an action, having put them in the cache.
func (s *sharing) filesOf(action *record.Action) ([]graph.File, error) {
	if missing := s.b.cache.Blobs().Missing(action.Artifacts()...); len(missing) > 0 {
		if err := s.b.cache.Blobs().CopyFrom(s.b.evidence.Artifacts(), missing...); err != nil {
			return nil, err
		}
	}
	if s.internal[action.Recipe] {
		return nil, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(action.Files(), func(file graph.File) bool { return s.private[file.Digest] && !action.Kind.KeepsOutput() }), nil
}
