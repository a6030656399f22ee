package build

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"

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
	// A pointerItem names a file that holds an action, such as one with thousands of snapshots.
	pointerItem = 'p'
	// largestItem is well within what a remote takes as one record.
	largestItem = 4 << 20
)

// send writes a parcel of actions whose artifacts are in the evidence.
func (b *builder) send(ctx context.Context, to Parcel, actions []*record.Action) error {
	batch := remote.Batch{Recipe: to.Key}
	cited := map[graph.Digest]bool{{}: true}
	for _, action := range actions {
		data, err := b.actionItem(ctx, to, action)
		if err != nil {
			return err
		}
		batch.Items, batch.Files = append(batch.Items, remote.Item{ID: action.ID.Digest, Data: data}), append(batch.Files, action.Artifacts()...)
		if cited[action.Footprint] {
			continue
		}
		cited[action.Footprint] = true
		footprint, _, err := b.finder.footprint(action.Footprint)
		text, unencodable := json.Marshal(footprint)
		if err := cmp.Or(err, unencodable); err != nil {
			return err
		}
		batch.Items = append(batch.Items, remote.Item{ID: action.Footprint, Data: append([]byte{footprintItem}, text...)})
	}
	return reliably(to.Post, to.Post.Publish(ctx, b.evidence.Artifacts(), batch))
}

func (b *builder) actionItem(ctx context.Context, to Parcel, action *record.Action) ([]byte, error) {
	item := record.AppendAction([]byte{actionItem}, action)
	if len(item) <= largestItem {
		return item, nil
	}
	file, err := b.newFile("action", item[1:])
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(file)
	return append([]byte{pointerItem}, text...), cmp.Or(err, to.Post.Publish(ctx, b.cache.Blobs(), remote.Batch{Files: []graph.File{file}}))
}

// receive puts a parcel in the cache, and tells visit of each action and whether it was new there.
// What is damaged is left out, and so runs again.
func (b *builder) receive(ctx context.Context, from Parcel, visit func(action *record.Action, novel bool)) error {
	defer b.finder.forget()
	var artifacts, pointers []graph.File
	take := func(encoded []byte) {
		if action, err := record.DecodeAction(encoded); err == nil {
			visit(action, !b.finder.inCacheAlready(action))
			artifacts = append(artifacts, action.Artifacts()...)
			b.cache.Put(cache.Entry{Recipe: action.Recipe, Key: action.Key, ID: action.ID.Digest, Data: encoded})
		}
	}
	err := from.Post.Fetch(ctx, []graph.Key{from.Key}, func(_ graph.Key, items []remote.Item) error {
		for _, item := range items {
			var footprint record.Footprint
			var file graph.File
			switch {
			case len(item.Data) == 0:
			case item.Data[0] == actionItem:
				take(item.Data[1:])
			case item.Data[0] == pointerItem && json.Unmarshal(item.Data[1:], &file) == nil:
				pointers = append(pointers, file)
			case item.Data[0] == footprintItem && json.Unmarshal(item.Data[1:], &footprint) == nil:
				if err := b.finder.rememberFootprint(b.finder.learn(footprint)); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err == nil {
		_, err = from.Post.FetchFiles(ctx, b.cache.Blobs(), pointers...)
	}
	for _, file := range pointers {
		if encoded, err := fs.ReadFile(b.cache.Blobs().FS(graph.Tree{file}), file.Path); err == nil {
			take(encoded)
		}
	}
	if err == nil {
		_, err = from.Post.FetchFiles(ctx, b.cache.Blobs(), artifacts...)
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
