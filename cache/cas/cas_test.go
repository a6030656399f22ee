package cas

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"metewand/graph"
)

var large = strings.Repeat("large ", graph.InlineLimit)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o777))
	_ = os.Chmod(path, 0o644)
	check(t, os.WriteFile(path, []byte(text), 0o644))
}

func sample(t *testing.T, store *Store) graph.Tree {
	t.Helper()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "data.json"), "{}")
	write(t, filepath.Join(dir, "arrays", "x.npy"), large)
	tree, err := store.Capture(dir)
	check(t, err)
	check(t, tree.Validate())
	return tree
}

func TestDamageIsFoundAndRepaired(t *testing.T) {
	for _, store := range []*Store{New(t.TempDir()), NewDisposable(t.TempDir())} {
		tree := sample(t, store)
		digest := tree[0].Digest
		write(t, store.Path(digest), strings.ToUpper(large))
		if _, err := store.Checkout(tree); !errors.Is(err, ErrDamaged) {
			t.Errorf("a checkout of damaged content gave %v", err)
		}
		if kept := store.Missing(tree[0]) == nil; kept == store.disposable {
			t.Errorf("disposable: %v, but kept: %v", store.disposable, kept)
		}
		if err := store.Receive(digest, strings.NewReader("other")); !errors.Is(err, ErrDamaged) {
			t.Errorf("receiving other bytes gave %v", err)
		}
		intact := New(t.TempDir())
		check(t, store.CopyFrom(intact, sample(t, intact)...))
		if text, err := fs.ReadFile(store.FS(tree), "arrays/x.npy"); err != nil || string(text) != large {
			t.Errorf("after the repair: %d bytes, %v", len(text), err)
		}
	}
}

func TestCheckoutNoticesEveryChange(t *testing.T) {
	for name, change := range map[string]func(dir string){
		"edited":  func(dir string) { write(t, filepath.Join(dir, "data.json"), "[]") },
		"added":   func(dir string) { write(t, filepath.Join(dir, "arrays", "y.npy"), "") },
		"removed": func(dir string) { check(t, os.Remove(filepath.Join(dir, "arrays", "x.npy"))) },
	} {
		store := New(t.TempDir())
		tree := sample(t, store)
		first, err := store.Checkout(tree)
		check(t, err)
		if again, _ := store.Checkout(tree); again != first {
			t.Errorf("%s: an intact folder was made again", name)
		}
		change(first.Dir)
		if first.Intact() {
			t.Errorf("%s: not noticed", name)
		}
		restored, err := New(store.dir).Checkout(tree)
		check(t, err)
		if got, err := New(t.TempDir()).Capture(restored.Dir); err != nil || got.Digest() != tree.Digest() {
			t.Errorf("%s: another process did not restore the folder: %v", name, err)
		}
	}
}

func TestALargeFileIsStoredOnce(t *testing.T) {
	store := NewDisposable(t.TempDir())
	put := func() graph.File {
		digest, size, err := store.Put(bytes.NewReader(make([]byte, linkBytes)))
		check(t, err)
		return graph.File{Path: "x.npy", Digest: digest, Size: size}
	}
	array := put()
	visible, err := store.Checkout(graph.NewTree(array))
	check(t, err)
	whole, err := store.Checkout(graph.NewTree(array, graph.InlineFile("truth", nil)))
	check(t, err)
	var used int64
	check(t, store.Walk(func(entry Entry) error { used += entry.Size; return nil }))
	if used >= 2*linkBytes {
		t.Errorf("the store takes %d bytes", used)
	}
	if check(t, store.Verify(array.Digest)); !visible.Intact() || !whole.Intact() {
		t.Error("the store's own use was taken for damage")
	}

	path := filepath.Join(visible.Dir, array.Path)
	before, err := os.Stat(path)
	check(t, err)
	write(t, path, strings.Repeat("x", linkBytes))
	check(t, os.Chtimes(path, before.ModTime(), before.ModTime()))
	if visible.Intact() || whole.Intact() {
		t.Error("damage was not noticed under each name")
	}
	if _, err := store.Checkout(graph.NewTree(array)); !IsMiss(err) || store.Missing(array) == nil {
		t.Errorf("a checkout of the damaged file gave %v", err)
	}
	repaired, err := store.Checkout(graph.NewTree(put()))
	check(t, err)
	if put(); !repaired.Intact() {
		t.Error("storing the same content again was taken for damage")
	}
}

func TestNothingLeavesItsFolder(t *testing.T) {
	store, dir := New(t.TempDir()), t.TempDir()
	check(t, os.Symlink(t.TempDir(), filepath.Join(dir, "link")))
	if _, err := store.Capture(dir); !errors.Is(err, ErrUnstorable) {
		t.Errorf("capturing a link gave %v", err)
	}
	if err := store.NewBuilder().Add("../up", false, bytes.NewReader(nil)); !errors.Is(err, ErrUnstorable) {
		t.Errorf("adding ../up gave %v", err)
	}
	if _, err := store.Checkout(graph.NewTree(graph.InlineFile("../up", nil))); !IsMiss(err) {
		t.Errorf("checking out ../up gave %v", err)
	}
}

func TestAFileWithAnotherNameIsCopied(t *testing.T) {
	store, dir, original := New(t.TempDir()), t.TempDir(), filepath.Join(t.TempDir(), "mine")
	write(t, original, large)
	check(t, os.Link(original, filepath.Join(dir, "linked")))
	tree, err := store.Capture(dir)
	check(t, err)
	write(t, original, "edited later")
	check(t, store.Verify(tree[0].Digest))
}

func TestManySmallFilesDoNotAllTravelInline(t *testing.T) {
	store := New(t.TempDir())
	builder := store.NewBuilder()
	for i := range 12 {
		check(t, builder.Add(fmt.Sprint(i), false, strings.NewReader(large[i:][:graph.InlineLimit])))
	}
	inline := 0
	for _, file := range builder.Tree() {
		inline += len(file.Data)
	}
	if missing := store.Missing(builder.Tree()...); inline != inlineBudget || missing != nil {
		t.Errorf("%d bytes are inline, and %d files missing", inline, len(missing))
	}
}
