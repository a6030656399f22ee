package program_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"metewand/exec/program"
	"metewand/exec/source"
	"metewand/fixtures/need"
	"metewand/graph"
	"metewand/rules/manifest"
	"metewand/sdk/protocol"
)

func TestUnlistedFilesFail(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ statement, entry string }{
		"opened":            {"open('data/x.txt')", "data/x.txt"},
		"swallowed":         {"with contextlib.suppress(OSError): open('data/x.txt')", "data/x.txt"},
		"tested for":        {"pathlib.Path(__file__).with_name('data').joinpath('x.txt').exists()", "data/x.txt"},
		"by its real path":  {"open('$ROOT/data/x.txt')", "data/x.txt"},
		"in a folder":       {"list(os.walk('data'))", "data"},
		"by a pattern":      {"import lib.a; glob.glob('lib/*.py')", "lib/*.py"},
		"by a deep pattern": {"list(pathlib.Path(__file__).parent.rglob('x.*'))", `"**/x.*"`},
		"beside a module":   {"import lib.a; os.listdir('lib')", "lib/*"},
		"by native code":    {"subprocess.run(['cat', 'data/x.txt'], check=True)", "data/x.txt"},
		"a computed name":   {"with contextlib.suppress(ImportError): __import__(''.join('extra'))", "extra.py"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, files{
				"m.py":       "import contextlib, glob, os, pathlib, subprocess\ndef run(context):\n    " + c.statement + "\n    return {}\n",
				"data/x.txt": "1", "extra.py": "", "listed.txt": "", "lib/a.py": "", "lib/b.py": "",
			})
			b.worker.Sources = []string{"l*.txt"}
			if failure, want := b.run().failure, "sources: [l*.txt, "+c.entry+"]"; failure == nil || !strings.HasSuffix(failure.Message, want) {
				t.Fatalf("the failure is %+v, want %q", failure, want)
			}
			b.worker.Sources = append(b.worker.Sources, strings.Trim(c.entry, `"`))
			b.expect(b.succeed(), "")
		})
	}
}

func TestSources(t *testing.T) {
	tell(t, []story{
		{name: "a file that may come", files: files{
			"m.py": "import os\ndef run(context): return {'x': os.path.exists('settings.txt')}\n",
		}, edits: []edit{{"settings.txt", "", "", "settings.txt is now in the project"}, {"notes.txt", "", "", ""}}},
		{name: "a match that may come", sources: []string{"a.txt"}, files: files{
			"m.py": "import glob, os\ndef run(context): return {'x': glob.glob('*.txt') + os.listdir() + glob.glob('*')}\n", "a.txt": "", "notes.md": "",
		}, edits: []edit{{"b.txt", "", "", "*.txt now matches a file that is not in sources"}, {"more.md", "", "", ""}}},
		{name: "its own scratch files", files: files{
			"m.py": "import os, shutil\ndef run(context):\n    os.makedirs('out/data')\n    open('x.txt', 'w').close()\n    open('x.txt')\n" +
				"    shutil.rmtree('out')\n    return {}\n",
			"x.txt": "1", "out/old.txt": "", "data": "",
		}, edits: []edit{{"x.txt", "1", "2", ""}}},
		{name: "patterns and folders", sources: []string{"**/*.csv", "tables"}, files: files{
			"m.py": "def run(context): return {}\n", "a/b/c.csv": "1", "tables/deep/t.txt": "1", "env/pyvenv.cfg": "", "env/x.csv": "1",
		}, edits: []edit{
			{"a/b/c.csv", "1", "2", "code a/b/c.csv"},
			{"tables/new.txt", "", "", "code tables/new.txt"},
			{"tables/.t.txt.swp", "", "", ""},
			{"env/x.csv", "1", "2", ""},
		}},
	})
}

func TestSourcesFollowLinksButNotInCircles(t *testing.T) {
	t.Parallel()
	b := newBench(t, files{"m.py": "def run(context): return {'x': open('tables/far/x.txt').read()}\n", "$HOME/far/x.txt": "1"})
	b.shell("mkdir tables && ln -s $HOME/far tables/far && ln -s . tables/loop && ln -s nowhere tables/broken")
	b.worker.Sources = []string{"tables"}
	first := b.succeed()
	b.edit("$HOME/far/x.txt", "1", "2")
	b.expect(first, "code tables/far/x.txt")
}

func TestSnapshotHoldsTheBytesThatWereHashed(t *testing.T) {
	t.Parallel()
	b := newBench(t, files{"m.py": "def run(context): return {'x': 1, 'y': open('y.txt').read()}\n", "y.txt": "1"})
	b.worker.Sources = []string{"*.txt"}
	p := b.resolve()
	b.edit("m.py", "1", "2")
	must(t, os.Remove(b.path("y.txt")))
	if got := b.call(p).value; got != `{"x":1,"y":"1"}` {
		t.Errorf("the result is %s", got)
	}

	b.write(files{"large.txt": strings.Repeat("a", source.MaxKept+1)})
	p = b.resolve()
	b.edit("large.txt", "a", "b")
	if _, err := p.Launch(t.Context(), protocol.DatasetRole); !errors.Is(err, program.ErrEdited) {
		t.Errorf("launching after a large file was edited gives %v", err)
	}
}

func TestVariables(t *testing.T) {
	t.Parallel()
	b := newBench(t, files{"m.py": "import os\ndef run(context): return {'x': [os.getenv(n) for n in ('DECLARED', 'INHERITED', 'OTHER')]}\n"})
	b.worker.Environment.Variables, b.worker.Environment.InheritVariables = map[string]string{"DECLARED": "secret"}, []string{"INHERITED"}
	b.environ = append(b.environ, "INHERITED=1", "OTHER=1")
	first := b.succeed()
	if first.value != `{"x":["secret","1",null]}` || strings.Contains(fmt.Sprint(first.recipe), "secret") {
		t.Errorf("the worker sees %s and is keyed on %v", first.value, first.recipe)
	}
	b.environ = append(b.environ, "INHERITED=2")
	b.expect(first, "")
	b.worker.Environment.Variables["DECLARED"] = "other"
	b.expect(first, "variable DECLARED")
}

func TestInterpreterIsAskedOnce(t *testing.T) {
	t.Parallel()
	b := newBench(t, files{"m.py": "import os\ndef run(context): return {'x': os.getenv('MODE')}\n"})
	b.write(files{"$HOME/shim": "#!/bin/sh\necho >> $HOME/starts\nexec $HOME/venv/bin/python \"$@\"\n"})
	b.worker.Environment.Python = b.path("$HOME/shim")
	first := b.succeed()
	b.write(files{"$SITE/unrelated.py": ""})
	b.expect(first, "")
	if starts, _ := os.ReadFile(b.path("$HOME/starts")); len(starts) != 1 {
		t.Errorf("the shim ran %d times in two builds", len(starts))
	}

	b.edit("$HOME/shim", "exec", "MODE=fast exec")
	b.expect(first, "interpreter's wrapper")
	if got := b.succeed().value; got != `{"x":"fast"}` {
		t.Errorf("through a wrapper that sets a variable, the worker sees %s", got)
	}
}

func TestAWrapperThatWillNotEndLeavesNothing(t *testing.T) {
	t.Parallel()
	need.Program(t, "setsid")
	// The sleeper holds the wrapper's output and a pipe of ours, from a process group of its own.
	const start = "#!/bin/sh\nsetsid sh -c 'exec sleep 600 3>$HOME/pipe' &\n"
	for name, rest := range map[string]string{"closed": "$HOME/venv/bin/python \"$@\"\nwait\n", "interrupted": "wait\n", "interrupted R": "wait\n"} {
		b := newBench(t, files{"m.py": "", "$HOME/wrapper": start + rest})
		b.worker.Environment.Python, b.worker.Environment.Rscript = b.path("$HOME/wrapper"), b.path("$HOME/wrapper")
		if name == "interrupted R" {
			b.worker.Language = manifest.R
		}
		must(t, syscall.Mkfifo(b.path("$HOME/pipe"), 0o600))
		ctx, interrupt := context.WithCancel(t.Context())
		resolver, resolved := b.resolver(), make(chan error)
		go func() { _, err := resolver.Resolve(ctx, b.worker); resolved <- err }()
		pipe, err := os.Open(b.path("$HOME/pipe"))
		must(t, err)
		if name != "closed" {
			interrupt()
		}
		if err := <-resolved; !errors.Is(err, ctx.Err()) {
			t.Errorf("%s: %v", name, err)
		}
		resolver.Close()
		must(t, pipe.SetReadDeadline(time.Now().Add(time.Minute)))
		if _, err := io.ReadAll(pipe); err != nil {
			t.Errorf("%s: the wrapper's child lives on: %v", name, err)
		}
		interrupt()
		must(t, pipe.Close())
	}
}

func TestUnusableInterpreter(t *testing.T) {
	t.Parallel()
	b := newBench(t, files{"m.py": "", "broken": "#!/bin/sh\necho no such version >&2\n"})
	for python, want := range map[string]string{"./broken": "no such version", "./absent": "there is no Python at"} {
		b.worker.Environment.Python = python
		if _, err := b.resolver().Resolve(t.Context(), b.worker); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", python, err, want)
		}
	}
}

func TestTools(t *testing.T) {
	t.Parallel()
	b := newBench(t, files{"m.py": "def run(context): return {}\n"})
	b.worker.Tools, b.environ = []string{"solver"}, append(b.environ, b.expand("PATH=$HOME/bin"))
	missing := b.succeed()
	b.write(files{"$HOME/bin/solver": "#!/bin/sh\necho 1\n"})
	b.expect(missing, "tool solver")
	p := b.resolve()
	found := b.call(p)
	b.edit("$HOME/bin/solver", "1", "22")
	b.expect(found, "tool solver")
	if changes := p.Recheck(t.Context(), found.footprint); !slices.Equal(changes, []string{"solver changed"}) {
		t.Errorf("the check before a commit finds %q", changes)
	}
}

func (b *bench) command(argv ...string) {
	b.worker.Language, b.worker.Callbacks, b.worker.Argv = manifest.Command, nil, argv
}

func TestCommandThatRunsPython(t *testing.T) {
	t.Parallel()
	b := newBench(t, files{
		"main.py": "import lib\nif __name__ == '__main__':\n    import pkg.core\n    lib.f(open('x.txt'))\n", "x.txt": "1",
		"lib.py": "def f(x): return 1 # why\n", "$SITE/pkg/__init__.py": "", "$SITE/pkg/core.py": "X = 1\n",
	})
	b.command("../venv/bin/python", "main.py", "--table=x.txt")
	first := b.succeed()
	b.edit("lib.py", "why", "how")
	b.expect(first, "")
	b.edit("lib.py", "1", "2")
	b.edit("x.txt", "1", "2")
	b.edit("$SITE/pkg/core.py", "1", "2")
	b.expect(first, "code lib.py; code x.txt; package pkg")
}

func TestPythonBehindAShellOrAWrapper(t *testing.T) {
	t.Parallel()
	b := newBench(t, files{"main.py": "import lib, pkg\n", "lib.py": "X = 0\n", "$SITE/pkg.py": "X = 0\n"})
	python := b.path("../venv/bin/python")
	b.write(files{"$HOME/bin/launch": "#!/bin/sh\nexec \"$@\"\n", "$HOME/bin/solver": "#!/bin/sh\nexec " + python + " \"$1\"\n", "run.sh": python + " main.py\n"})
	b.write(files{"module.sh": "mkdir -m 700 x\n" + python + " -m main\n", "here.sh": python + " <<END\nimport os as o, lib\nfrom pkg import X\nEND\n"})
	for _, c := range []struct{ command, sources, tools []string }{
		{command: []string{"sh", "-c", python + " main.py"}},
		{command: []string{"env", "A=1", python, "-m", "main"}},
		{command: []string{b.path("$HOME/bin/launch"), python, "main.py"}},
		{command: []string{b.path("$HOME/bin/solver"), "main.py"}, tools: []string{python}},
		{command: []string{"sh", "run.sh"}, sources: []string{"main.py"}},
		{command: []string{"sh", "module.sh"}},
		{command: []string{"sh", "here.sh"}},
		{command: []string{python, "-c", "import pkg;import lib"}},
	} {
		b.command(c.command...)
		b.worker.Sources, b.worker.Tools = c.sources, c.tools
		first := b.succeed()
		b.edit("lib.py", "X = ", "X = 1 + ")
		b.edit("$SITE/pkg.py", "X = ", "X = 1 + ")
		b.expect(first, "code lib.py; package pkg")
	}
}

func TestProgramsOfAShellScript(t *testing.T) {
	t.Parallel()
	b := newBench(t, files{
		"run":              "#!/bin/sh\n# idle\n. ./more.sh\nx=$(solver) && $FAR $HOME/lib.jar\n",
		"more.sh":          "FAR=$HOME/far\ntrue -o $HOME/made && $HOME/made\n: >>$HOME/made.py\n",
		"$HOME/bin/solver": "#!/bin/sh\necho 1\n", "$HOME/bin/idle": "#!/bin/sh\necho 1\n", "$HOME/far": "#!/bin/sh\necho 1\n", "$HOME/made": "#!/bin/sh\necho 1\n",
		"$HOME/lib.jar": "1", "$HOME/made.py": "1",
	})
	b.worker.Sources, b.environ = []string{"more.sh"}, append(b.environ, b.expand("PATH=$HOME/bin:/bin"))
	all := b.expand("code $HOME/lib.jar; tool far; tool solver")
	for _, c := range []struct {
		command []string
		moved   string
	}{
		{[]string{"./run"}, all}, {[]string{"sh", "-e", "run", "-c"}, all}, {[]string{"env", "A=1", "./run"}, all}, {[]string{"sh", "-c", "./run"}, all},
		{[]string{"sh", "-o", "nounset", "-ec", "solver"}, "tool far; tool solver"},
	} {
		b.command(c.command...)
		first := b.succeed()
		for _, name := range []string{"bin/solver", "bin/idle", "far", "made", "lib.jar", "made.py"} {
			b.edit("$HOME/"+name, "1", "1 1")
		}
		b.expect(first, c.moved)
	}
}

func TestCommandWhoseInterpreterCannotBeAsked(t *testing.T) {
	t.Parallel()
	b := newBench(t, files{"main.py": "print 1\n", "$HOME/python2": "#!/bin/sh\ntest \"$1\" = main.py\n"})
	b.command(b.path("$HOME/python2"), "main.py")
	if warnings := b.resolve().Warnings; len(warnings) != 1 || warnings[0].Code != "untraced_interpreter" {
		t.Errorf("the warnings are %v", warnings)
	}
	first := b.succeed()
	b.edit("main.py", "1", "2")
	b.edit("$HOME/python2", "test", "exec test")
	b.expect(first, "code main.py; tool python2")
}

func TestCompiledProgram(t *testing.T) {
	t.Parallel()
	need.Program(t, "cc")
	b := newBench(t, files{"main.c": "int main(void) { return 0; }\n", "table.txt": "1", "main": "built by hand"})
	b.command("./main")
	b.worker.Sources = []string{"*"}
	b.worker.Compile = &manifest.Compile{Command: []string{"cc", "main.c", "-o", "main"}, Outputs: []string{"main"}}
	names := func(parts []graph.Part) (names []string) {
		for _, part := range parts {
			names = append(names, part.Name)
		}
		return slices.Sorted(slices.Values(names))
	}
	before := b.resolve()
	if got := names(before.Compile.Parts); !slices.Equal(got, []string{"code main.c", "code table.txt", "command", "outputs", "tool cc"}) {
		t.Errorf("the compile step is keyed on %q", got)
	}
	if got := names(before.Parts); !slices.Equal(got, []string{"code table.txt", "command"}) {
		t.Errorf("the program is keyed on %q", got)
	}
	b.edit("main.c", "0", "1")
	if b.resolve().CodeDigest == before.CodeDigest {
		t.Error("the digest of the code leaves out what it is compiled from")
	}
}

func TestLibrariesOfACommand(t *testing.T) {
	t.Parallel()
	need.Program(t, "cc")
	b := newBench(t, files{"$HOME/lib.c": "int f(void) { return 0; }\n", "main.c": "int f(void);\nint main(void) { return f(); }\n"})
	const build = "cc -shared $HOME/lib.c -o $HOME/libf.so"
	b.shell(build + " && cc main.c -o main -L$HOME -lf -Wl,-rpath,$HOME")
	b.command("./main")
	first := b.succeed()
	b.expect(first, "")
	b.edit("$HOME/lib.c", "0", "1")
	b.shell(build)
	b.expect(first, b.path("$HOME/libf.so")+" changed")
}

func TestWatched(t *testing.T) {
	t.Parallel()
	b := newBench(t, files{"m.py": "import lib.a\n" + importsPackage, "lib/a.py": "", "$SITE/pkg.py": "X = 1\n"})
	first, resolver := b.succeed(), b.resolver()
	p, err := resolver.Resolve(t.Context(), b.worker)
	must(t, err)
	p.Changes(t.Context(), first.footprint)
	for _, name := range []string{"m.py", "lib", "lib/a.py", "$SITE/pkg.py"} {
		if !slices.Contains(resolver.Watched(), b.path(name)) {
			t.Errorf("%s is not watched", name)
		}
	}
}
