package export_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"metewand/exec/evidence"
	"metewand/exec/evidence/evidencetest"
	"metewand/exec/export"
	"metewand/fixtures/need"
	"metewand/graph"
	"metewand/rules/record"
)

var check = evidencetest.Check

// awkward has three measured slots with metrics of every kind, and an interrupted one.
func awkward(t *testing.T) *evidencetest.Lab {
	lab := evidencetest.New(t)
	candidate := lab.Declare(4, "a")[0]
	lab.Commit(
		lab.Measure(candidate, 0, `{"a":{"b":1},"a.b":2,"any":1,"count":3,"gap":-1,"grid":[[1,2],[],null],"note":"=SUM(A1)","ok":true,`+
			`"path":{"$mw":"array","data":"AAAAAAAA8D8AAAAAAAAAQA==","dtype":"float64","order":"C","shape":[2]}}`),
		lab.Measure(candidate, 1, `{"any":"-x","gap":{"$mw":"-inf"},"note":"a,\"b\"\nc","path":[]}`),
		lab.Measure(candidate, 2, `{"any":[1],"count":9007199254740993,"gap":1e300,"ok":false,"path":[null,{"$mw":"inf"}]}`),
	)
	check(t, lab.Turn.Started(record.Attempt{Place: evidencetest.Place(candidate, 3), Key: graph.Key{1}}))
	lab.Close()
	lab.Resume()
	return lab
}

func write(t *testing.T, lab *evidencetest.Lab, options export.Options) string {
	t.Helper()
	var out bytes.Buffer
	_, err := export.Write(t.Context(), lab.Store, &out, options)
	check(t, err)
	return out.String()
}

func TestJSONLinesFollowThePublishedSchema(t *testing.T) {
	text, err := record.Schema("row", record.Row{})
	check(t, err)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	check(t, err)
	compiler := jsonschema.NewCompiler()
	check(t, compiler.AddResource("row.json", document))
	schema, err := compiler.Compile("row.json")
	check(t, err)

	lines := strings.Split(strings.TrimSpace(write(t, awkward(t), export.Options{})), "\n")
	for i, want := range []string{`"path":[1.0,2.0]`, `"gap":"-Infinity"`, `"peak_memory_bytes":null`, `"wall_time_ns":null`} {
		var row map[string]any
		check(t, json.Unmarshal([]byte(lines[i]), &row))
		check(t, schema.Validate(row))
		if !strings.Contains(lines[i], want) {
			t.Errorf("%s is not in %s", want, lines[i])
		}
		if row["status"] = "fine"; schema.Validate(row) == nil {
			t.Error("the schema takes any status")
		}
	}
}

func TestCSVIsFlatAndInert(t *testing.T) {
	lines, err := csv.NewReader(strings.NewReader(write(t, awkward(t), export.Options{Format: export.CSV}))).ReadAll()
	check(t, err)
	got := map[string]string{}
	for i, name := range lines[0] {
		got[name] = strings.Join([]string{lines[1][i], lines[2][i], lines[3][i], lines[4][i]}, "|")
	}
	for name, want := range map[string]string{
		"metrics.gap": "-1|-Infinity|1e+300|", "metrics.note": "'=SUM(A1)|a,\"b\"\nc||", "metrics.any": "1|'-x|[1]|",
		"metrics.path": `[1,2]|[]|[null,"Infinity"]|`, "metrics.count": "3||9007199254740993|", "metrics.a.b": "1|||", "metrics.a.b_": "2|||",
		"dataset_parameters.n": "4|4|4|4", "controls.threads.enforced": "true|true|true|", "exclusion.code": "|||",
		"wall_time_ns": "10000000|20000000|30000000|",
	} {
		if got[name] != want {
			t.Errorf("%s: got %q, want %q", name, got[name], want)
		}
	}
}

const readBack = `
import sys, pyarrow.parquet
table = pyarrow.parquet.read_table(sys.argv[1])
print(table.column_names[:2])
for name in sys.argv[2:]:
    print(name, table[name].type, table[name].to_pylist() if name != "started_at" else table[name].cast("int64")[0])
`

func TestParquetHasTypedColumns(t *testing.T) {
	python, path := need.Python(t, "pyarrow"), filepath.Join(t.TempDir(), "new", "rows.parquet")
	write(t, awkward(t), export.Options{Destination: path})
	want := `['version', 'benchmark']
wall_time_ns int64 [10000000, 20000000, 30000000, None]
peak_memory_bytes int64 [None, None, None, None]
failure string [None, None, None, None]
started_at timestamp[us, tz=UTC] 1767225601000000
replicates list<element: string> [[], [], [], []]
metrics.gap double [-1.0, -inf, 1e+300, None]
metrics.count int64 [3, None, 9007199254740993, None]
metrics.ok bool [True, None, False, None]
metrics.note string ['=SUM(A1)', 'a,"b"\nc', None, None]
metrics.any string ['1', '-x', '[1]', None]
metrics.path list<element: double> [[1.0, 2.0], [], [None, inf], None]
metrics.grid list<element: list<element: int64>> [[[1, 2], [], None], None, None, None]
`
	args := []string{"-c", readBack, path}
	for _, line := range strings.Split(strings.TrimSpace(want), "\n")[1:] {
		args = append(args, strings.Fields(line)[0])
	}
	got, err := exec.CommandContext(t.Context(), python, args...).CombinedOutput()
	if err != nil || string(got) != want {
		t.Fatalf("%v\ngot:\n%s\nwant:\n%s", err, got, want)
	}
}

func TestResultsGetAFolderEach(t *testing.T) {
	lab, dir := evidencetest.New(t), filepath.Join(t.TempDir(), "results")
	batch := lab.Measure(lab.Declare(1, "a")[0], 0, "{}")
	file := lab.Attach(batch, 'w')
	batch.Actions[0].Measurement.Trace = []record.TracePoint{{Index: 8, Snapshot: graph.Tree{graph.InlineFile("data.json", []byte("{}"))}}}
	lab.Commit(batch)
	for range 2 {
		counts, err := export.Write(t.Context(), lab.Store, io.Discard, export.Options{Results: dir})
		if err != nil || counts != (export.Counts{Rows: 1, Results: 1}) {
			t.Fatal(counts, err)
		}
	}
	for name, want := range map[string]string{
		"data.json": `{"estimate":0}`, file.Path: strings.Repeat("w", int(file.Size)), "trace-snapshots/8/data.json": "{}",
	} {
		if got, err := os.ReadFile(filepath.Join(dir, batch.Actions[0].ID.String(), name)); string(got) != want {
			t.Errorf("%s: got %.40q, %v", name, got, err)
		}
	}
}

func TestAFailedExportLeavesTheDestination(t *testing.T) {
	lab, dir := awkward(t), t.TempDir()
	path := filepath.Join(dir, "rows.csv")
	check(t, os.WriteFile(path, []byte("earlier"), 0o644))
	if _, err := export.Write(t.Context(), lab.Store, nil, export.Options{Destination: path, RequireComplete: true}); !errors.Is(err, export.ErrIncomplete) {
		t.Errorf("with a pending slot: %v", err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := export.Write(cancelled, lab.Store, nil, export.Options{Destination: path}); !errors.Is(err, context.Canceled) {
		t.Errorf("when interrupted: %v", err)
	}
	entries, err := os.ReadDir(dir)
	check(t, err)
	if got, err := os.ReadFile(path); string(got) != "earlier" || len(entries) != 1 {
		t.Errorf("got %q among %d files: %v", got, len(entries), err)
	}

	lab.Declare(3, "a")
	none := evidence.Query{Experiments: []string{"other"}}
	if all, header := write(t, lab, export.Options{RequireComplete: true}), write(t, lab, export.Options{Format: export.CSV, Query: none}); strings.Count(all, "\n") != 3 || strings.Count(header, "\n") != 1 {
		t.Errorf("got %q and %q", all, header)
	}
}
