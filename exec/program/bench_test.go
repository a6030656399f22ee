package program_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"metewand/cache"
	"metewand/exec/program"
	"metewand/exec/worker"
	"metewand/fixtures/need"
	"metewand/graph"
	"metewand/rules/manifest"
	"metewand/rules/record"
	"metewand/sdk/protocol"
)

// shared is one cache for all tests, which then compile the SDK once.
var shared *cache.Cache

var findPython = sync.OnceValues(func() (string, error) {
	python, err := need.FindPython()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(python)
})

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "program-test-")
	if err == nil {
		shared, err = cache.Open(context.Background(), folder, cache.Options{})
	}
	if err != nil {
		panic(err)
	}
	status := m.Run()
	if shared.Close() != nil || os.RemoveAll(folder) != nil {
		status = 1
	}
	os.Exit(status)
}

// files maps paths to contents. $SITE is the virtual environment's site-packages, $HOME
// a folder outside the project, and $ROOT the project, where relative paths start.
type files map[string]string

// A bench is a project with one worker, and a virtual environment beside it.
type bench struct {
	testing.TB
	root, home, site string
	worker           *manifest.Worker
	environ          []string
}

func newBench(t testing.TB, content files) *bench {
	t.Helper()
	python, err := findPython()
	if err != nil {
		need.Missing(t, err)
	}
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	b := &bench{TB: t, root: filepath.Join(home, "project"), home: home, environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home}}
	b.worker = &manifest.Worker{
		Language:    manifest.Python,
		Callbacks:   map[string]manifest.Callback{manifest.Function: {File: "m.py", Symbol: "run"}},
		Environment: &manifest.Environment{Kind: manifest.Local},
	}
	b.makeEnvironment(python, filepath.Join(home, "venv"))
	b.write(content)
	return b
}

// makeEnvironment does what `python -m venv` does, without its start-up.
func (b *bench) makeEnvironment(python, folder string) {
	libraries, _ := filepath.Glob(filepath.Join(python, "../../lib", filepath.Base(python)+"*", "os.py"))
	if len(libraries) == 0 {
		b.Fatalf("no standard library beside %s", python)
	}
	b.site = filepath.Join(folder, "lib", filepath.Base(filepath.Dir(libraries[0])), "site-packages")
	b.worker.Environment.Python = filepath.Join(folder, "bin/python")
	b.write(files{folder + "/pyvenv.cfg": "home = " + filepath.Dir(python) + "\ninclude-system-site-packages = false\n"})
	must(b, os.MkdirAll(b.site, 0o755))
	must(b, os.MkdirAll(filepath.Join(folder, "bin"), 0o755))
	must(b, os.Symlink(python, b.worker.Environment.Python))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (b *bench) expand(text string) string {
	return strings.NewReplacer("$SITE", b.site, "$HOME", b.home, "$ROOT", b.root).Replace(text)
}

func (b *bench) path(name string) string {
	if name = b.expand(name); filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(b.root, name)
}

func (b *bench) write(content files) {
	b.Helper()
	for name, text := range content {
		mode := os.FileMode(0o644)
		if strings.HasPrefix(text, "#!") {
			mode = 0o755
		}
		must(b, os.MkdirAll(filepath.Dir(b.path(name)), 0o755))
		must(b, os.WriteFile(b.path(name), []byte(b.expand(text)), mode))
	}
}

// edit replaces text and puts the file's date back. With no old text it writes a new file.
func (b *bench) edit(name, old, replacement string) {
	b.Helper()
	if old == "" {
		b.write(files{name: replacement})
		return
	}
	info, err := os.Stat(b.path(name))
	must(b, err)
	text, err := os.ReadFile(b.path(name))
	must(b, err)
	if !strings.Contains(string(text), old) {
		b.Fatalf("%q is not in %s", old, name)
	}
	b.write(files{name: strings.Replace(string(text), old, replacement, 1)})
	must(b, os.Chtimes(b.path(name), time.Time{}, info.ModTime()))
}

func (b *bench) shell(command string) {
	b.Helper()
	process := exec.Command("sh", "-c", b.expand(command))
	process.Dir = b.root
	if output, err := process.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", command, err, output)
	}
}

func (b *bench) resolver() *program.Resolver {
	resolver := program.NewResolver(program.Options{Root: b.root, Cache: shared, Environ: b.environ})
	b.Cleanup(resolver.Close)
	return resolver
}

// resolve looks at the project as a new build does.
func (b *bench) resolve() *program.Program {
	b.Helper()
	resolved, err := b.resolver().Resolve(b.Context(), b.worker)
	must(b, err)
	return resolved
}

// A result is what a build would remember of one call.
type result struct {
	value     string
	failure   *record.Failure
	recipe    graph.Recipe
	footprint record.Footprint
}

func (b *bench) run() result { return b.call(b.resolve()) }

func (b *bench) call(p *program.Program) result {
	b.Helper()
	launch, err := p.Launch(b.Context(), protocol.DatasetRole)
	must(b, err)
	folder, err := os.MkdirTemp(shared.Scratch(), "pool-")
	must(b, err)
	pool := worker.NewPool(worker.Options{Dir: folder})
	defer func() { must(b, pool.Close(b.Context())) }()
	var outcome *worker.Outcome
	if launch.Command {
		outcome, err = pool.Run(b.Context(), launch)
	} else {
		outcome, err = pool.Call(b.Context(), launch, protocol.Materialize, worker.Inputs{Parameters: json.RawMessage("{}")})
	}
	must(b, err)
	footprint, err := p.Footprint(b.Context(), outcome.Observed)
	must(b, err)
	failure := p.Amend(outcome.Failure, outcome.Observed, outcome.Log)
	return result{string(outcome.Output.JSON), failure, graph.Recipe{Parts: p.Parts}, footprint}
}

func (b *bench) succeed() result {
	b.Helper()
	done := b.run()
	if done.failure != nil {
		b.Fatalf("the worker failed: %s\n%s", done.failure.Message, done.failure.Traceback)
	}
	return done
}

// reasons says why a new build would run a result again.
func (b *bench) reasons(earlier result) string {
	b.Helper()
	p := b.resolve()
	var reasons []string
	for _, change := range (graph.Recipe{Parts: p.Parts}).Changes(earlier.recipe) {
		reasons = append(reasons, change.Name)
	}
	if len(reasons) == 0 {
		reasons = p.Changes(b.Context(), earlier.footprint)
	}
	return strings.Join(reasons, "; ")
}

func (b *bench) expect(earlier result, want string) {
	b.Helper()
	if got := b.reasons(earlier); got != want {
		b.Errorf("it runs again because of %q, want %q", got, want)
	}
}

// An edit is a change to a file, and the reasons for which it makes the worker run again: "" for none.
type edit struct{ file, old, replacement, reasons string }

// A story is a project whose worker runs once. Each edit is then made, judged against that run, and undone.
type story struct {
	name    string
	entry   string // m.py, if empty
	sources []string
	files   files
	fails   bool
	edits   []edit
}

func tell(t *testing.T, stories []story) {
	t.Parallel()
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, s.files)
			if b.worker.Sources = s.sources; s.entry != "" {
				b.worker.Callbacks[manifest.Function] = manifest.Callback{File: s.entry, Symbol: "run"}
			}
			first := b.run()
			if (first.failure != nil) != s.fails {
				t.Fatalf("the worker ended with the failure %+v", first.failure)
			}
			for _, e := range s.edits {
				b.edit(e.file, e.old, e.replacement)
				if got := b.reasons(first); got != e.reasons {
					t.Errorf("%s, %q to %q: it runs again because of %q, want %q", e.file, e.old, e.replacement, got, e.reasons)
				}
				if e.old == "" {
					must(t, os.Remove(b.path(e.file)))
				} else {
					b.edit(e.file, e.replacement, e.old)
				}
			}
			b.expect(first, "")
		})
	}
}
