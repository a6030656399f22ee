package remote

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"metewand/cache/cas"
	"metewand/fixtures/servers"
	"metewand/graph"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (c *Client) readable() bool { return c.link.open(&c.link.reads) }

func (c *Client) traffic() Traffic {
	c.link.trafficMutex.Lock()
	defer c.link.trafficMutex.Unlock()
	return c.link.traffic
}

// A site is a remote, to which each connect is a new build.
type site struct {
	testing.TB
	address string
	env     map[string]string
}

// connect has patience for a busy machine, and fails the test on a warning, unless told otherwise.
func (s site) connect(options Options) *Client {
	options.Getenv = func(name string) string { return s.env[name] }
	if options.Patience == 0 {
		options.Patience = time.Minute
	}
	if options.Warn == nil {
		options.Warn = func(text string) { s.Error(text) }
	}
	client, err := Open(s.address, options)
	check(s, err)
	return client
}

func (s site) publish(store *cas.Store, batches ...Batch) Traffic {
	client := s.connect(Options{})
	check(s, client.Publish(s.Context(), store, batches...))
	return client.traffic()
}

// count returns how many of the batch's items come back, and fails on any other.
func (s site) count(batch Batch) int {
	want, found := map[graph.Digest][]byte{}, 0
	for _, item := range batch.Items {
		want[item.ID] = item.Data
	}
	check(s, s.connect(Options{}).Fetch(s.Context(), []graph.Key{batch.Recipe}, func(_ graph.Key, items []Item) error {
		for _, item := range items {
			if data, ok := want[item.ID]; !ok || !bytes.Equal(data, item.Data) {
				return errors.New("an item is wrong or repeated")
			}
			delete(want, item.ID)
			found++
		}
		return nil
	}))
	return found
}

func (s site) read(name string) []byte {
	data, err := download(s.Context(), s.connect(Options{}).link, name, 1<<30, io.ReadAll)
	check(s, err)
	return data
}

func (s site) write(name string, data []byte) {
	check(s, s.connect(Options{}).link.upload(s.Context(), name, bytes.NewReader(data), int64(len(data))))
}

func noise(seed string, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8(graph.Sum([]byte(seed))).Read(data)
	return data
}

func newBatch(name string, count int) Batch {
	batch := Batch{Recipe: graph.Key{}.With(name)}
	for i := range count {
		data := noise(fmt.Sprint(name, i), 100)
		batch.Items = append(batch.Items, Item{graph.Sum(data), data})
	}
	return batch
}

func storeFile(t testing.TB, store *cas.Store, data []byte) graph.File {
	digest, size, err := store.Put(bytes.NewReader(data))
	check(t, err)
	return graph.File{Digest: digest, Size: size}
}

func TestConformance(t *testing.T) {
	for name, start := range map[string]func(*testing.T) site{
		"file": func(t *testing.T) site { return site{address: "file://" + t.TempDir()} },
		"http": func(t *testing.T) site {
			url, _ := servers.Nginx(t)
			return site{address: url}
		},
		"s3": func(t *testing.T) site {
			return site{address: "s3://" + servers.Bucket, env: map[string]string{
				"AWS_ENDPOINT_URL": servers.MinIO(t), "AWS_ACCESS_KEY_ID": servers.User, "AWS_SECRET_ACCESS_KEY": servers.Password,
			}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := start(t)
			for name, run := range map[string]func(site){
				"items": itemsAccumulate, "files": filesTravel, "damage": damageIsRepaired, "hidden": hiddenDamageIsRepaired,
				"newer": newerIsLeftAlone, "read-only": readOnlyWritesNothing, "race": racersConverge,
			} {
				t.Run(name, func(t *testing.T) { run(site{t, server.address + "/team/" + name, server.env}) })
			}
		})
	}
}

func itemsAccumulate(s site) {
	all := newBatch("a", 2*maxPackItems)
	for _, count := range []int{0, 1, 10, 1000, len(all.Items)} {
		s.publish(nil, Batch{Recipe: all.Recipe, Items: all.Items[:count]})
		if got := s.count(all); got != count {
			s.Errorf("fetched %d items of %d", got, count)
		}
	}
	if traffic := s.publish(nil, all); traffic.Uploaded > 0 {
		s.Errorf("publishing nothing new moved %+v", traffic)
	}
}

func filesTravel(s site) {
	source, target, batch := cas.New(s.TempDir()), cas.New(s.TempDir()), newBatch("a", 1)
	const large = 17 << 20 // S3 takes it in parts
	for _, data := range [][]byte{noise("small", 40<<10), noise("large", large), make([]byte, large)} {
		batch.Files = append(batch.Files, storeFile(s, source, data))
	}
	if traffic := s.publish(source, batch); traffic.Uploaded < large || traffic.Uploaded > large+1<<20 {
		s.Errorf("only the zeros should have shrunk: %+v", traffic)
	}
	if traffic := s.publish(source, batch); traffic.Uploaded > 0 || traffic.Downloaded > 1<<10 {
		s.Errorf("publishing again moved %+v", traffic)
	}
	absent := graph.File{Digest: graph.Digest{1}, Size: large}
	missing, err := s.connect(Options{}).FetchFiles(s.Context(), target, append(batch.Files, absent)...)
	if err != nil || len(missing) != 1 || missing[0].Digest != absent.Digest {
		s.Errorf("missing %v: %v", missing, err)
	}
	for _, file := range batch.Files {
		check(s, target.Verify(file.Digest))
	}
}

func damageIsRepaired(s site) {
	source, batch, other := cas.New(s.TempDir()), newBatch("a", 500), newBatch("b", 1)
	plain, zeros := storeFile(s, source, noise("plain", 40<<10)), storeFile(s, source, make([]byte, compressFrom))
	batch.Files = []graph.File{plain, zeros}
	s.publish(source, batch, other)
	packs, err := s.connect(Options{}).readEntry(s.Context(), batch.Recipe)
	check(s, err)
	compressed, err := s.connect(Options{}).readPointer(s.Context(), zeros)
	check(s, err)
	whole := func(client *Client) bool {
		missing, err := client.FetchFiles(s.Context(), cas.New(s.TempDir()), batch.Files...)
		check(s, err)
		return len(missing) == 0 && s.count(batch) == len(batch.Items)
	}
	for _, name := range []string{
		entryName(batch.Recipe), blobName(packs[0].Digest), blobName(plain.Digest), entryName(pointerKey(zeros)), blobName(compressed.Digest),
	} {
		sound := s.read(name)
		flipped := slices.Clone(sound)
		flipped[len(flipped)-6] ^= 1
		for kind, damaged := range map[string][]byte{"truncated": sound[:len(sound)/2], "flipped": flipped, "swapped": s.read(entryName(other.Recipe))} {
			s.write(name, damaged)
			client := s.connect(Options{})
			if whole(client) {
				s.Errorf("%s %s: believed", name, kind)
			}
			check(s, client.Publish(s.Context(), source, batch))
			if !bytes.Equal(s.read(name), sound) {
				s.Errorf("%s %s: not repaired", name, kind)
			}
		}
	}
}

func hiddenDamageIsRepaired(s site) {
	source, batch := cas.New(s.TempDir()), newBatch("a", 1)
	file := storeFile(s, source, noise("plain", 40<<10))
	batch.Files = []graph.File{file}
	s.publish(source, batch)
	s.write(entryName(batch.Recipe), noise("entry", 200))
	s.write(blobName(file.Digest), noise("as long", int(file.Size)))
	client := s.connect(Options{})
	check(s, client.Fetch(s.Context(), []graph.Key{batch.Recipe}, ignore))
	check(s, client.Publish(s.Context(), source, batch))
	if s.count(batch) != 1 || graph.Sum(s.read(blobName(file.Digest))) != file.Digest {
		s.Error("a damaged file behind a damaged entry was not replaced with it")
	}
}

func newerIsLeftAlone(s site) {
	batch, warnings := newBatch("a", 1), 0
	object := slices.Concat(binary.BigEndian.AppendUint32([]byte(magic), formatVersion+1), batch.Recipe[:])
	sum := graph.Sum(object)
	object = append(object, sum[:]...)
	s.write(entryName(batch.Recipe), object)
	check(s, s.connect(Options{Warn: func(string) { warnings++ }}).Publish(s.Context(), nil, batch))
	if warnings != 1 || !bytes.Equal(s.read(entryName(batch.Recipe)), object) {
		s.Errorf("%d warnings, or the entry was replaced", warnings)
	}
}

func readOnlyWritesNothing(s site) {
	batch := newBatch("a", 1)
	check(s, s.connect(Options{ReadOnly: true}).Publish(s.Context(), nil, batch))
	if s.count(batch) != 0 {
		s.Error("it was written")
	}
}

// racersConverge asks a folder to lose nothing. A server may lose a race that
// is timed badly enough, but never gives a wrong item, and the next publish heals it.
func racersConverge(s site) {
	all := newBatch("a", 120)
	var racers sync.WaitGroup
	for share := range slices.Chunk(all.Items, 10) {
		client := s.connect(Options{})
		racers.Go(func() {
			for items := range slices.Chunk(share, 5) {
				if err := client.Publish(s.Context(), nil, Batch{Recipe: all.Recipe, Items: items}); err != nil {
					s.Error(err)
				}
			}
		})
	}
	racers.Wait()
	if _, lossless := s.connect(Options{}).link.backend.(swapper); !lossless {
		s.Logf("%d items of %d survived the race", s.count(all), len(all.Items))
		s.publish(nil, all)
	}
	if got := s.count(all); got != len(all.Items) {
		s.Errorf("%d items of %d are left", got, len(all.Items))
	}
}
