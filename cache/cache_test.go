package cache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"metewand/cache/disk"
	"metewand/graph"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openCache(t testing.TB, dir string) (*Cache, *[]string) {
	t.Helper()
	var warnings []string
	cache, err := Open(t.Context(), dir, Options{Command: "build", Warn: func(text string) { warnings = append(warnings, text) }})
	check(t, err)
	return cache, &warnings
}

func entries(name string, from, to int) (list []Entry) {
	recipe := graph.Key{}.With(name)
	for i := from; i < to; i++ {
		key := recipe.With(fmt.Sprint(i))
		list = append(list, Entry{recipe, key, graph.Sum(key[:]), bytes.Repeat([]byte(key.String()), 8)})
	}
	return list
}

func holds(cache *Cache, entry Entry) bool {
	found := cache.Find(entry.Recipe, entry.Key)
	return len(found) == 1 && found[0].ID == entry.ID && bytes.Equal(found[0].Data, entry.Data)
}

func TestEntriesAndMemosOutliveTheProcess(t *testing.T) {
	dir, list := t.TempDir(), entries("a", 0, 700)
	cache, _ := openCache(t, dir)
	var writers sync.WaitGroup
	for chunk := range slices.Chunk(list, 100) {
		writers.Go(func() { cache.HasRecipe(chunk[0].Recipe); cache.Put(chunk...) })
	}
	writers.Wait()
	twin := list[0]
	twin.ID = graph.Digest{1}
	cache.Put(twin, twin)
	cache.SetMemo("space", "key", nil)
	check(t, cache.Close())

	cache, warnings := openCache(t, dir)
	defer cache.Close()
	if got := len(slices.Collect(cache.Entries(twin.Recipe))); got != 701 || len(cache.Find(twin.Recipe, twin.Key)) != 2 || !holds(cache, list[699]) {
		t.Errorf("found %d entries", got)
	}
	_, found := cache.Memo("space", "key")
	_, confused := cache.Memo("spacek", "ey")
	if !found || confused || !cache.HasRecipe(twin.Recipe) || cache.HasRecipe(twin.Key) {
		t.Errorf("memo found: %v, under another name: %v", found, confused)
	}
	if cache.db.session.writable || len(*warnings) > 0 {
		t.Errorf("reading opened the database for writing, or warned %q", *warnings)
	}
}

func TestDamageIsNeverBelievedNorFatal(t *testing.T) {
	original, list := t.TempDir(), entries("a", 0, 200)
	cache, _ := openCache(t, original)
	cache.Put(list...)
	check(t, cache.Close())
	files, _ := filepath.Glob(filepath.Join(original, pebbleDir, "*"))
	random := rand.New(rand.NewPCG(1, 2))
	for kind, damage := range map[string]func(path string, data []byte) error{
		"overwritten": func(path string, data []byte) error {
			return os.WriteFile(path, bytes.Repeat([]byte{0x55}, len(data)), 0o666)
		},
		"truncated": func(path string, data []byte) error { return os.Truncate(path, int64(len(data)/2)) },
		"removed":   func(path string, _ []byte) error { return os.Remove(path) },
		"flipped": func(path string, data []byte) error {
			data = append(data, 0)
			data[random.IntN(len(data))] ^= 4
			return os.WriteFile(path, data, 0o666)
		},
	} {
		for _, file := range append(files, filepath.Join(original, versionFile)) {
			dir := t.TempDir()
			check(t, os.CopyFS(dir, os.DirFS(original)))
			data, _ := os.ReadFile(file)
			check(t, damage(strings.Replace(file, original, dir, 1), data))
			cache, warnings := openCache(t, dir)
			for _, entry := range list {
				if !holds(cache, entry) && len(cache.Find(entry.Recipe, entry.Key)) > 0 {
					t.Fatalf("%s %s: a wrong entry was believed", filepath.Base(file), kind)
				}
			}
			cache.Put(list...)
			if !holds(cache, list[7]) || len(*warnings) > 1 {
				t.Errorf("%s %s: not rebuilt, or warned %q", filepath.Base(file), kind, *warnings)
			}
			check(t, cache.Close())
		}
	}
}

func TestAFullDiskKeepsWhatWasThere(t *testing.T) {
	dir, list := t.TempDir(), entries("a", 0, 20)
	cache, _ := openCache(t, dir)
	cache.Put(list[:10]...)
	check(t, cache.Close())

	cache, warnings := openCache(t, dir)
	cache.Put(list[10])
	cache.db.session.guard.change(disk.OpWrite, "", func() error { return syscall.ENOSPC })
	cache.Put(list[11:]...)
	check(t, cache.Close())
	if len(*warnings) != 1 || !strings.Contains((*warnings)[0], "no space") {
		t.Errorf("warned %q", *warnings)
	}

	cache, warnings = openCache(t, dir)
	defer cache.Close()
	if !holds(cache, list[9]) || len(*warnings) > 0 {
		t.Errorf("earlier entries were lost; warned %q", *warnings)
	}
}

func TestRefusedFolders(t *testing.T) {
	for name, want := range map[string]string{versionFile: "newer metewand", "thesis.tex": "not a cache"} {
		dir := t.TempDir()
		check(t, os.WriteFile(filepath.Join(dir, name), []byte("metewand cache 2\n"), 0o666))
		_, err := Open(t.Context(), dir, Options{})
		if left, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), want) || len(left) != 1 {
			t.Errorf("with %s: %v, and the folder holds %v", name, err, left)
		}
	}
}

func TestAFoldersOwnGitignoreIsKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), ".gitignore")
	check(t, os.WriteFile(path, []byte("mine\n"), 0o666))
	cache, _ := openCache(t, filepath.Dir(path))
	check(t, cache.Close())
	if text, err := os.ReadFile(path); string(text) != "mine\n" {
		t.Errorf("it holds %q: %v", text, err)
	}
}

func TestTheNextWaitsAndSaysForWhom(t *testing.T) {
	dir := t.TempDir()
	first, _ := openCache(t, dir)
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := Open(ctx, dir, Options{Waiting: func(string) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled wait gave %v", err)
	}
	var holder string
	second, err := Open(t.Context(), dir, Options{Waiting: func(text string) { holder = text; check(t, first.Close()) }})
	check(t, err)
	defer second.Close()
	if !strings.HasPrefix(holder, fmt.Sprintf("metewand build (pid %d ", os.Getpid())) {
		t.Errorf("waited for %q", holder)
	}
}

func TestFileDigest(t *testing.T) {
	t.Parallel()
	cache, _ := openCache(t, t.TempDir())
	defer cache.Close()
	path, past := filepath.Join(t.TempDir(), "file"), time.Now().Add(-time.Hour)
	remembered := func() int { return len(cache.db.page([]byte{stampTag}, []byte{stampTag}, 9)) }
	expect := func(text string) {
		t.Helper()
		if digest, err := cache.FileDigest(path); err != nil || digest != graph.Sum([]byte(text)) {
			t.Fatalf("not the digest of %q (%v)", text, err)
		}
	}
	save := func(text string) {
		check(t, errors.Join(os.WriteFile(path, []byte(text), 0o666), os.Chtimes(path, past, past)))
	}

	start := time.Now()
	save("one")
	expect("one")
	if remembered() != 0 && time.Since(start) < disk.SettleTime/2 {
		t.Error("a fresh file was trusted")
	}
	time.Sleep(disk.SettleTime + 50*time.Millisecond)
	expect("one")
	expect("one")
	if remembered() != 1 {
		t.Error("a settled file was not remembered")
	}
	save("two")
	expect("two")
}

func TestGC(t *testing.T) {
	dir, stale, fresh := t.TempDir(), entries("stale", 0, 50), entries("fresh", 0, 50)
	cache, _ := openCache(t, dir)
	cache.Put(slices.Concat(stale, fresh)...)
	cache.db.set(recipeKey(usedTag, stale[0].Recipe), encodeTime(time.Now().Add(-2*MaxIdle)))
	var blobs []graph.Digest
	for i := range 3 {
		digest, _, err := cache.Blobs().Put(strings.NewReader(strings.Repeat(fmt.Sprint(i), 1<<20)))
		check(t, errors.Join(err, os.Chtimes(cache.Blobs().Path(digest), time.Time{}, time.Now().Add(time.Duration(i-9)*time.Hour))))
		blobs = append(blobs, digest)
	}
	check(t, cache.Blobs().Verify(blobs[0])) // the oldest, but now the last used
	check(t, os.Mkdir(filepath.Join(dir, scratchDir, "dead"), 0o777))
	check(t, cache.Close())

	cache, warnings := openCache(t, dir)
	defer cache.Close()
	stored := func(digest graph.Digest) bool {
		return cache.Blobs().Missing(graph.File{Digest: digest, Size: 1 << 20}) == nil
	}
	for _, dryRun := range []bool{true, false} {
		report, err := cache.GC(t.Context(), GCOptions{DryRun: dryRun, MaxSize: new(int64(5 << 19))})
		check(t, err)
		if report.Files.Count != 1 || report.Records.Count != 50 || report.Leftovers.Count != 1 || report.SizeAfter > 5<<19 {
			t.Errorf("dry run %v: %+v", dryRun, report)
		}
		if stored(blobs[1]) != dryRun || holds(cache, stale[0]) != dryRun || !stored(blobs[0]) || !holds(cache, fresh[0]) {
			t.Errorf("dry run %v: the wrong things are left", dryRun)
		}
	}
	report, err := cache.GC(t.Context(), GCOptions{MaxSize: new(int64)})
	check(t, err)
	cache.Put(fresh[0])
	if report.SizeAfter > 1024 || !holds(cache, fresh[0]) || holds(cache, fresh[1]) || len(*warnings) > 0 {
		t.Errorf("emptied: %+v, warned %q", report, *warnings)
	}
}

func TestGCTakesNoMoreThanItMust(t *testing.T) {
	const large = 16 << 20 // a checkout shares such a file with the store
	cache, _ := openCache(t, t.TempDir())
	defer cache.Close()
	var files []graph.File // least recently used first
	for i, size := range []int{1 << 16, large} {
		digest, size, err := cache.Blobs().Put(bytes.NewReader(make([]byte, size)))
		check(t, errors.Join(err, os.Chtimes(cache.Blobs().Path(digest), time.Time{}, time.Now().Add(time.Duration(i-9)*time.Hour))))
		files = append(files, graph.File{Path: "x.npy", Digest: digest, Size: size})
	}
	_, err := cache.Blobs().Checkout(graph.NewTree(files[1]))
	check(t, err)
	for removed, limit := range []int64{large + 1<<20, 1 << 20} {
		report, err := cache.GC(t.Context(), GCOptions{MaxSize: &limit})
		check(t, err)
		if report.SizeBefore > large+1<<20 || report.Files.Count != removed || len(cache.Blobs().Missing(files[0])) > 0 {
			t.Errorf("within %d bytes: %+v", limit, report)
		}
	}
	memo := make([]byte, 1<<18)
	_, _ = rand.NewChaCha8([32]byte{}).Read(memo)
	cache.SetMemo("space", "key", memo)
	cache.db.rest()
	report, err := cache.GC(t.Context(), GCOptions{MaxSize: new(int64(1 << 17))})
	if err != nil || report.SizeAfter > 1<<17 || len(cache.Blobs().Missing(files[0])) > 0 {
		t.Errorf("with no room for the memos: %+v, %v", report, err)
	}
}

func BenchmarkPut(b *testing.B) {
	cache, _ := openCache(b, b.TempDir())
	defer cache.Close()
	for done := 0; done < b.N; done += 500 {
		b.StopTimer()
		list := entries(fmt.Sprint(done/5000), done, done+500)
		b.StartTimer()
		cache.Put(list...)
	}
}

func BenchmarkOpenAndFind(b *testing.B) {
	dir, list := b.TempDir(), entries("a", 0, 10000)
	cache, _ := openCache(b, dir)
	cache.Put(list...)
	check(b, cache.Close())
	for b.Loop() {
		cache, _ := openCache(b, dir)
		if !holds(cache, list[0]) {
			b.Fatal("a miss")
		}
		check(b, cache.Close())
	}
}
