package build

import (
	"context"
	"encoding/json"
	"fmt"

	"metewand/cache"
	"metewand/cache/remote"
	"metewand/graph"
	"metewand/rules/record"
)

// A Parcel is the address of some actions on their way between a [Coordinator]
// and an assistant. It is written once, and unlike a remote cache it carries failures too.
type Parcel struct {
	Post *remote.Client
	Key  graph.Key
}

// The first byte of a parcel's item says what the rest is.
const (
	actionItem    = 'a'
	footprintItem = 'f'
)

// send writes a parcel of actions whose artifacts are in the evidence.
func (b *builder) send(ctx context.Context, to Parcel, actions []*record.Action) error {
	batch := remote.Batch{Recipe: to.Key}
	cited := map[graph.Digest]bool{{}: true}
	for _, action := range actions {
		batch.Items = append(batch.Items, remote.Item{ID: action.ID.Digest, Data: record.AppendAction([]byte{actionItem}, action)})
		batch.Files = append(batch.Files, action.Artifacts()...)
		if cited[action.Footprint] {
			continue
		}
		cited[action.Footprint] = true
		footprint, _, err := b.finder.footprint(action.Footprint)
		text, unencodable := json.Marshal(footprint)
		if err := firstError(err, unencodable); err != nil {
			return err
		}
		batch.Items = append(batch.Items, remote.Item{ID: action.Footprint, Data: append([]byte{footprintItem}, text...)})
	}
	return reliably(to.Post, to.Post.Publish(ctx, b.evidence.Artifacts(), batch))
}

// receive puts a parcel in the cache, and tells visit of each action and whether it was new there.
// What is damaged is left out, and so runs again.
func (b *builder) receive(ctx context.Context, from Parcel, visit func(action *record.Action, novel bool)) error {
	defer b.finder.forget()
	var files []graph.File
	err := from.Post.Fetch(ctx, []graph.Key{from.Key}, func(_ graph.Key, items []remote.Item) error {
		var entries []cache.Entry
		for _, item := range items {
			var footprint record.Footprint
			switch {
			case len(item.Data) == 0:
			case item.Data[0] == footprintItem && json.Unmarshal(item.Data[1:], &footprint) == nil:
				if err := b.finder.rememberFootprint(b.finder.learn(footprint)); err != nil {
					return err
				}
			case item.Data[0] == actionItem:
				if action, err := record.DecodeAction(item.Data[1:]); err == nil {
					visit(action, !b.finder.inCacheAlready(action))
					files = append(files, action.Artifacts()...)
					entries = append(entries, cache.Entry{Recipe: action.Recipe, Key: action.Key, ID: action.ID.Digest, Data: item.Data[1:]})
				}
			}
		}
		b.cache.Put(entries...)
		return nil
	})
	if err == nil {
		_, err = from.Post.FetchFiles(ctx, b.cache.Blobs(), files...)
	}
	return reliably(from.Post, err)
}

// deposit puts in the depot what the cache has of some files.
func (b *builder) deposit(ctx context.Context, files []graph.File) error {
	if len(files) == 0 {
		return nil
	}
	return reliably(b.Depot, b.Depot.Publish(ctx, b.cache.Blobs(), remote.Batch{Files: files}))
}

// reliably makes an error of the trouble that a remote cache would be forgiven.
func reliably(client *remote.Client, err error) error {
	if err == nil && client.Failed() {
		return fmt.Errorf("the shared folder %s %s", client, client.Trouble())
	}
	return err
}
