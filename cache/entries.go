package cache

import (
	"encoding/binary"
	"iter"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"metewand/graph"
)

// usePrecision is how stale a recipe's time of use may get. Keeping it exact
// would make every reader a writer.
const usePrecision = time.Hour

// An Entry is the record of one action, whose bytes the cache does not look into.
// A key can have many entries, and a recipe many keys.
type Entry struct {
	Recipe, Key graph.Key
	ID          graph.Digest
	Data        []byte
}

func (e Entry) appendKey(to []byte) []byte {
	return append(append(append(append(to, entryTag), e.Recipe[:]...), e.Key[:]...), e.ID[:]...)
}

// Put remembers entries. Putting one again replaces its data.
func (c *Cache) Put(entries ...Entry) {
	now := encodeTime(time.Now())
	for chunk := range slices.Chunk(entries, 1024) {
		c.db.write(func(batch *pebble.Batch) error {
			var key []byte
			marked := map[graph.Key]bool{}
			for _, entry := range chunk {
				if !marked[entry.Recipe] {
					marked[entry.Recipe] = true
					if err := seal(batch, recipeKey(usedTag, entry.Recipe), now); err != nil {
						return err
					}
				}
				key = entry.appendKey(key[:0])
				if err := seal(batch, key, entry.Data); err != nil {
					return err
				}
			}
			return nil
		})
	}
}

// HasRecipe reports whether any entry has the recipe, which spares a first build
// a [Cache.Find] for each action. It counts as a use of them all for [Cache.GC].
func (c *Cache) HasRecipe(recipe graph.Key) bool {
	key := recipeKey(usedTag, recipe)
	used, found := c.db.get(key)
	if found && time.Since(decodeTime(used)) > usePrecision {
		c.db.set(key, encodeTime(time.Now()))
	}
	return found
}

// Find returns the entries of one key, in the order of their IDs.
func (c *Cache) Find(recipe, key graph.Key) []Entry {
	return slices.Collect(c.entries(append(recipeKey(entryTag, recipe), key[:]...)))
}

// Entries yields all entries of a recipe, by key and ID. The loop may use the cache.
func (c *Cache) Entries(recipe graph.Key) iter.Seq[Entry] {
	return c.entries(recipeKey(entryTag, recipe))
}

func (c *Cache) entries(prefix []byte) iter.Seq[Entry] {
	const n = len(graph.Key{})
	return func(yield func(Entry) bool) {
		for key, data := range c.db.scan(prefix) {
			if len(key) == 1+3*n && !yield(Entry{graph.Key(key[1:]), graph.Key(key[1+n:]), graph.Digest(key[1+2*n:]), data}) {
				return
			}
		}
	}
}

// Memo returns what [Cache.SetMemo] last stored under a key in a named space.
func (c *Cache) Memo(space, key string) ([]byte, bool) { return c.db.get(memoKey(space, key)) }

// SetMemo remembers a small value. The name of a space should carry the version
// of its values, as in "python-parse/1".
func (c *Cache) SetMemo(space, key string, value []byte) { c.db.set(memoKey(space, key), value) }

func memoKey(space, key string) []byte { return []byte(string(memoTag) + space + "\x00" + key) }

func recipeKey(tag byte, recipe graph.Key) []byte { return append([]byte{tag}, recipe[:]...) }

func encodeTime(t time.Time) []byte { return binary.AppendVarint(nil, t.UnixNano()) }

func decodeTime(value []byte) time.Time {
	nanoseconds, _ := binary.Varint(value)
	return time.Unix(0, nanoseconds)
}
