package decode_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"metewand/exec/folder"
	"metewand/fixtures/need"
	"metewand/rules/decode"
	"metewand/rules/value"
)

func source(r io.Reader) decode.Source {
	return decode.Source{Name: "a.bin", Open: func() (io.ReadCloser, error) { return io.NopCloser(r), nil }}
}

// plain returns a file's value as exported JSON, having checked that it was written canonically.
func plain(t *testing.T, content string, options decode.Options) (string, []string, error) {
	t.Helper()
	dir := t.TempDir()
	notes, err := decode.Decode(source(strings.NewReader(content)), options, folder.Sink(dir))
	if err != nil {
		if _, ok := errors.AsType[*decode.Error](err); !ok {
			t.Fatalf("%.80q: the file is not blamed for %v", content, err)
		}
		return "", notes, err
	}
	text, err := os.ReadFile(filepath.Join(dir, value.DataFile))
	if err != nil {
		t.Fatal(err)
	}
	if canonical, err := value.Canonical(text); err == nil && !bytes.Equal(canonical, text) {
		t.Errorf("%s is not canonical", text)
	}
	if text, err = value.Plain(text, os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	return string(text), notes, nil
}

// An example gives JSON, or an error that holds the words in want.
type example struct {
	content, want string
	options       decode.Options
}

func check(t *testing.T, format decode.Format, wrap string, examples []example) {
	t.Helper()
	for _, e := range examples {
		e.options.Format = format
		got, _, err := plain(t, e.content, e.options)
		if strings.ContainsAny(e.want[:1], "{[") {
			if want := fmt.Sprintf(wrap, e.want); got != want {
				t.Errorf("%q\n got %s %v\nwant %s", e.content, got, err, want)
			}
		} else if err == nil || !strings.Contains(err.Error(), e.want) {
			t.Errorf("%q\n got %s %v\nwant an error with %s", e.content, got, err, e.want)
		}
	}
}

func gzipped(t *testing.T, content string) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	if _, err := io.WriteString(w, content); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot compress")
	}
	return out.String()
}

func TestJSON(t *testing.T) {
	packed := gzipped(t, `{"a": 1}`)
	check(t, decode.JSON, "%s", []example{
		{content: "\ufeff{\"b\": [1, 2.0, NaN],\r\n \"$ref\": null}\r\n", want: `{"$ref":null,"b":[1,2.0,"NaN"]}`},
		{content: "\xff\xfe[\x001\x00]\x00", want: `[1]`},
		{content: packed, want: `{"a":1}`},
		{content: packed[:len(packed)-3], want: "gzip data is damaged or cut short"},
		{content: "{\"a\": 1,\n\"a\": 2}", want: `line 2, column 8: the key "a" is repeated`},
		{content: "{}\n{}", want: "end of the text"},
		{content: "", want: "empty"},
		{content: "\xfd7zXZ\x00\x00", want: "xz"},
		{content: "{}", options: decode.Options{Delimiter: ";"}, want: "delimiter does not apply"},
	})
}

func TestLibSVM(t *testing.T) {
	const clean = `{"X":{"data":[0.5,2.0,3.0],"format":"csc","indices":[0,0,2],"indptr":[0,1,1,3],"shape":[3,3]},"y":[1.0,-1.0,2.0]}`
	check(t, decode.LibSVM, "%s", []example{
		{content: "1 1:0.5 3:2\n-1\n2 3:3\n", want: clean},
		{content: "\ufeff# title\r\n+1\t3:2e0  1:.5 # note\r\n\r\n-1.0 \r\n2 3:3", want: clean},
		{content: "1 0:0.5 2:2\r-1\r2 2:3\r", want: clean},
		{content: "1 qid:7 1:4\n", options: decode.Options{FirstIndex: new(0), Features: 3},
			want: `{"X":{"data":[4.0],"format":"csc","indices":[0],"indptr":[0,0,1,1],"shape":[1,3]},"qid":[7],"y":[1.0]}`},
		{content: "1 1:1\n1 2:1 2:3\n", want: "line 2: the index 2 is repeated"},
		{content: "1 1:0,5\n", want: "has a comma"},
		{content: "1,2 1:5\n", want: "several labels"},
		{content: "Title\n1 1:5\n", want: `line 1: the label "Title"`},
		{content: "1 1: 5\n", want: "not an index:value pair"},
		{content: "1 1:0x10p0\n", want: "not an index:value pair"},
		{content: "1 1:5\n1 qid:2 1:5\n", want: "only some lines"},
		{content: "1 4:5\n", options: decode.Options{Features: 3}, want: "raise features"},
		{content: "1 0:5\n", options: decode.Options{FirstIndex: new(1)}, want: "set first-index: 0"},
	})
}

func TestRawAndFormats(t *testing.T) {
	dir, packed := t.TempDir(), gzipped(t, "x")
	if _, err := decode.Decode(source(strings.NewReader(packed)), decode.Options{Format: decode.Raw}, folder.Sink(dir)); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"a.bin": packed, value.DataFile: "{}"} {
		if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("%s holds %q, %v", name, got, err)
		}
	}
	for name, want := range map[string]decode.Format{"a.svm.bz2": decode.LibSVM, "b/A.CSV": decode.CSV, "a.npy.gz": decode.NPY, "a.gz": "", "a.raw": ""} {
		if got, _ := decode.FormatOf(name); got != want {
			t.Errorf("%s has the format %q", name, got)
		}
	}
}

func TestAFailureToReadIsNotTheFilesFault(t *testing.T) {
	for _, format := range decode.Formats() {
		broken := io.MultiReader(strings.NewReader(gzipped(t, "some content")[:14]), iotest.ErrReader(os.ErrClosed))
		if _, err := decode.Decode(source(broken), decode.Options{Format: format}, folder.Sink(t.TempDir())); !errors.Is(err, os.ErrClosed) {
			t.Errorf("%s: %v", format, err)
		}
	}
}

// NumPy and SciPy write the files, and the Python SDK writes the value that each must become.
const writeSamples = `
import bz2, os, sys
import numpy as np, scipy.sparse
from metewand._values import Table, save
os.chdir(sys.argv[1])
def expect(name, value):
    os.mkdir(name + ".want")
    save(value, name + ".want")
random = np.random.default_rng(0)
X = np.asfortranarray(random.normal(size=(900, 7)))
np.save("f.npy", X.astype(">f8")); expect("f.npy", X)
with bz2.open("small.npy.bz2", "wb") as file: np.save(file, np.arange(3, dtype="u1"))
expect("small.npy.bz2", np.arange(3, dtype="u1"))
arrays = {"X": X, "x": (X + 1j).astype(">c8"), "$mw": np.float32(0.5), "s": np.array([["é", ""], ["😀", "ab"]]).T, "n": np.zeros((0, 2))}
np.savez_compressed("all.npz", **arrays); expect("all.npz", arrays)
np.save("pickled.npy", np.array([{}])); np.save("records.npy", np.zeros(1, "i4,f8"))
open("short.npy", "wb").write(open("f.npy", "rb").read()[:-1])
open("twice.npy", "wb").write(open("f.npy", "rb").read() * 2)
M = random.integers(0, 9, (1500, 420)).astype(float)  # more than one block of entries, and of cells
with open("big.svm", "w") as file:
    for row in M.astype(int).tolist():
        print(row[0], *(f"{j + 1}:{v}" for j, v in enumerate(row) if v), file=file)
expect("big.svm", {"X": scipy.sparse.csc_matrix(M), "y": M[:, 0]})
T = random.integers(0, 9, (110_000, 10))
with open("big.csv", "w") as file:
    print(*"abcdefghijk", sep=",", file=file)
    file.writelines(str(row)[1:-1] + ", w\n" for row in T.tolist())
expect("big.csv", {"table": Table(zip("abcdefghij", T.T), k=["w"] * len(T))})
`

func TestFilesGiveTheBytesThatPythonWrites(t *testing.T) {
	dir := t.TempDir()
	command := exec.Command(need.Python(t, "numpy", "scipy"), "-B", "-c", writeSamples, dir)
	command.Env = append(os.Environ(), "PYTHONPATH="+must(filepath.Abs("../../sdk/python")))
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for name, wantErr := range map[string]string{"f.npy": "", "small.npy.bz2": "", "all.npz": "", "big.svm": "", "big.csv": "",
		"pickled.npy": "pickled", "records.npy": "named fields", "short.npy": "cut short", "twice.npy": "more bytes"} {
		format, _ := decode.FormatOf(name)
		got, want := t.TempDir(), filepath.Join(dir, name+".want")
		_, err := decode.Decode(source(bytes.NewReader(must(os.ReadFile(filepath.Join(dir, name))))), decode.Options{Format: format}, folder.Sink(got))
		if err != nil || wantErr != "" {
			if wantErr == "" || !strings.Contains(fmt.Sprint(err), wantErr) {
				t.Errorf("%s: got %v, want %q", name, err, wantErr)
			}
			continue
		}
		if !slices.EqualFunc(must(os.ReadDir(got)), must(os.ReadDir(want)), func(a, b os.DirEntry) bool {
			return a.Name() == b.Name() && bytes.Equal(must(os.ReadFile(filepath.Join(got, a.Name()))), must(os.ReadFile(filepath.Join(want, b.Name()))))
		}) {
			t.Errorf("%s gives other files than Python writes", name)
		}
	}
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func FuzzDecode(f *testing.F) {
	f.Add("Title\n\na;b\n\"x\"\"\";1,5\nNA;1.000,5\n", byte(4))
	f.Add("a\tb\ntrue\t007\n\t1 000\n", byte(5))
	f.Add("\x93NUMPY\x01\x00\x33\x00{'descr':'<i2','fortran_order':False,'shape':(1,)}\n\x01\x02", byte(1))
	f.Fuzz(func(t *testing.T, content string, choice byte) {
		format := decode.Formats()[choice%6]
		if format == decode.LibSVM {
			return // One large index is a valid request for gigabytes.
		}
		if got, _, err := plain(t, content, decode.Options{Format: format}); (got == "") == (err == nil) {
			t.Errorf("got %q and %v", got, err)
		}
	})
}
