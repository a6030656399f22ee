package program_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"metewand/cache/disk"
	"metewand/fixtures/need"
	"metewand/rules/record"
)

const importsPackage = "def run(context):\n    import pkg\n    return {'x': pkg.X}\n"

// hook finds a package as the editable installs of setuptools do.
const hook = `import importlib.util, sys
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name == "pkg":
            return importlib.util.spec_from_file_location(name, "$HOME/checkout/source/__init__.py")
sys.meta_path.append(Finder)
`

func TestPackages(t *testing.T) {
	tell(t, []story{
		{name: "a wheel", files: files{
			"m.py": importsPackage,
			"$SITE/pkg/__init__.py": "import os, pkgutil\nfrom .core import X\npkgutil.get_data('pkg', 'table.txt')\n" +
				"os.listdir(__path__[0] + '/plugins')\ntry:\n    from . import fast\nexcept ImportError:\n    pass\n",
			"$SITE/pkg/core.py": "X = 1\n", "$SITE/pkg/idle.py": "Y = 1\n", "$SITE/pkg/table.txt": "1", "$SITE/pkg/plugins/a.txt": "",
			"$SITE/the_package-1.5.0.dist-info/METADATA": "Name: the-package\nVersion: 1.5.0\n",
			"$SITE/the_package-1.5.0.dist-info/RECORD":   "pkg/__init__.py,,\npkg/core.py,,\n",
		}, edits: []edit{
			{"$SITE/the_package-1.5.0.dist-info/METADATA", "1.5.0", "1.6.1", "the-package 1.5.0 → 1.6.1"},
			{"$SITE/pkg/core.py", "1", "2", "the-package changed"},
			{"$SITE/pkg/table.txt", "1", "2", "the-package changed"},
			{"$SITE/pkg/fast.py", "", "", "the-package changed"},
			{"$SITE/pkg/core.so", "", "", "the-package changed"},
			{"$SITE/pkg/plugins/b.txt", "", "", "the-package changed"},
			{"$SITE/pkg/idle.py", "1", "2", ""},
			{"$SITE/unrelated.py", "", "", ""},
			{"$SITE/unrelated.pth", "", "$HOME\n", ""},
			{"pkg.py", "", "X = 2\n", "code pkg.py; code pkg.py:X"},
			{"$SITE/sitecustomize.py", "", "", "sitecustomize is now installed"},
		}},
		{name: "an editable install with a hook", files: files{
			"m.py": importsPackage, "$SITE/__editable___pkg_finder.py": hook, "$SITE/pkg.pth": "import __editable___pkg_finder\n",
			"$HOME/checkout/source/__init__.py": "from .core import X\nopen(__path__[0] + '/calls.txt', 'a').write('.')\n",
			"$HOME/checkout/source/core.py":     "X = 1\n", "$HOME/checkout/source/read_by_c.h5": "1", "$HOME/checkout/other/__init__.py": "X = 3\n",
		}, edits: []edit{
			{"$HOME/checkout/source/core.py", "1", "2", "pkg changed"},
			{"$HOME/checkout/source/read_by_c.h5", "1", "2", "pkg changed"},
			{"$HOME/checkout/source/calls.txt", ".", "..", ""},
			{"$SITE/__editable___pkg_finder.py", "/source/", "/other/", "pkg changed"},
		}},
		{name: "an editable install in the project", files: files{
			"m.py": importsPackage, "$SITE/pkg.pth": "$ROOT/src\n",
			"src/pkg/__init__.py": "X = open(__path__[0] + '/x.txt').read()\n", "src/pkg/x.txt": "1",
		}, edits: []edit{{"src/pkg/x.txt", "1", "2", "pkg changed"}}},
		{name: "the project is an editable install", files: files{
			"m.py": "import near\n" + importsPackage, "$SITE/pkg.pth": "$ROOT\n", "near.py": "N = abs(1)\n",
			"pkg/__init__.py": "X = open(__path__[0] + '/x.txt').read()\n", "pkg/x.txt": "1",
		}, edits: []edit{{"pkg/x.txt", "1", "2", "pkg changed"}, {"near.py", "1", "2", "code near.py"}}},
		{name: "metadata that is missed", entry: "a/m.py", files: files{
			"a/unlisted.txt": "",
			"a/m.py":         "import contextlib, importlib.metadata as m\ndef run(context):\n    with contextlib.suppress(ImportError): m.version('Fast-Lib')\n    return {}\n",
		}, edits: []edit{
			{"$SITE/fast_lib-1.0.dist-info/METADATA", "", "Name: fast-lib\n", "Fast-Lib 1.0 is now installed"},
			{"$SITE/other-1.0.dist-info/METADATA", "", "Name: other\n", ""},
		}},
		{name: "a namespace package", files: files{
			"m.py": "from ns import a, b\ndef run(context): return {}\n", "$SITE/more.pth": "$HOME/more\n",
			"$SITE/ns/a.py": "A = 1\n", "$HOME/more/ns/b.py": "B = 1\n", "$SITE/ns/c.py": "C = 1\n",
		}, edits: []edit{{"$HOME/more/ns/b.py", "1", "2", "ns changed"}, {"$SITE/ns/c.py", "1", "2", ""}}},
		{name: "a missing package", fails: true, files: files{"m.py": importsPackage}, edits: []edit{
			{"$SITE/other.py", "", "", ""},
			{"$SITE/pkg.py", "", "X = 1\n", "pkg is now installed"},
		}},
		{name: "a package that was only looked for", files: files{
			"m.py": "import importlib.util\ndef run(context): return {'x': bool(importlib.util.find_spec('pkg'))}\n",
		}, edits: []edit{{"$SITE/pkg.py", "", "", "pkg is now installed"}}},
		{name: "the project hides a package", files: files{"m.py": importsPackage, "pkg.py": "X = 1\n", "$SITE/pkg.py": "X = 1\n"},
			edits: []edit{{"$SITE/pkg.py", "1", "2", ""}}},
		{name: "a library's optional import is not the project's file", files: files{
			"m.py": importsPackage, "jax.py": "", "$SITE/pkg.py": "X = 1\ntry:\n    import jax\nexcept ImportError:\n    pass\n",
		}, edits: []edit{{"$SITE/jax.py", "", "", "jax is now installed"}}},
		{name: "another interpreter", files: files{
			"m.py": "import multiprocessing\ndef child(_):\n    import pkg.core\n    return pkg.core.X\n" +
				"def run(context):\n    with multiprocessing.get_context('spawn').Pool(1) as pool:\n        return {'x': pool.map(child, [0])}\n",
			"$SITE/pkg/__init__.py": "", "$SITE/pkg/core.py": "X = 1\n",
		}, edits: []edit{{"$SITE/pkg/core.py", "1", "2", "pkg changed"}}},
	})
}

func TestFolderOutsideTheEnvironment(t *testing.T) {
	t.Parallel()
	b := newBench(t, files{"m.py": "import sys\nsys.path.append('$HOME/lab')\n" + importsPackage, "$HOME/lab/pkg.py": "X = 1\n"})
	first := b.succeed()
	b.edit("$HOME/lab/pkg.py", "1", "2")
	b.expect(first, b.path("$HOME/lab/pkg.py")+" changed")
}

func TestStaleBytecodeIsNotRun(t *testing.T) {
	t.Parallel()
	b := newBench(t, files{"m.py": importsPackage, "$SITE/pkg.py": "X = 1\n"})
	b.succeed()
	if _, err := os.Stat(b.path("$SITE/__pycache__")); err != nil {
		t.Fatal("Python wrote no bytecode")
	}
	b.edit("$SITE/pkg.py", "1", "2")
	if got := b.succeed().value; got != `{"x":2}` {
		t.Errorf("after an edit of the same size and date the result is %s", got)
	}
}

func TestRememberedStatesSeeEveryEdit(t *testing.T) {
	t.Parallel()
	b := newBench(t, files{
		"m.py": "import a, b, c\ndef run(context): return {}\n", "$SITE/more.pth": "$HOME/early\n$HOME/late\n",
		"$SITE/a.py": "X = 1\n", "$HOME/late/b.py": "X = 1\n", "$SITE/c.py": "",
	})
	first := b.succeed()
	time.Sleep(disk.SettleTime + 50*time.Millisecond) // Only then are stamps trusted.
	b.expect(first, "")
	b.expect(first, "")
	b.edit("$SITE/a.py", "1", "2")
	b.expect(first, "a changed")
	b.write(files{"$HOME/early/b.py": "X = 2\n"})
	b.expect(first, "a changed; b changed")
	must(t, os.Remove(b.path("$SITE/c.py")))
	b.expect(first, "a changed; b changed; c is gone")
}

func TestUserSiteAndPythonPath(t *testing.T) {
	t.Parallel()
	b := newBench(t, files{"m.py": "import colorsys\n" + importsPackage})
	b.edit("$HOME/venv/pyvenv.cfg", "false", "true")
	missing := b.run()
	userSite := strings.Replace(b.site, "/venv/", "/.local/", 1)
	b.write(files{userSite + "/pkg.py": "X = 1\n", "$HOME/first/pkg.py": "X = 2\n"})
	b.expect(missing, "pkg is now installed")
	found := b.succeed()
	b.environ = append(b.environ, b.expand("PYTHONPATH=$HOME/first"))
	b.expect(found, "pkg changed")
	b.write(files{"$HOME/first/colorsys.py": ""})
	b.expect(found, "standard modules overridden")
}

func TestFootprintsHoldAtOtherPaths(t *testing.T) {
	t.Parallel()
	packages := files{"$SITE/pkg/__init__.py": "import zlib\nX = 1\n", "$SITE/pkg/table.txt": "1"}
	here, there := newBench(t, files{"m.py": importsPackage}), newBench(t, files{"m.py": importsPackage})
	python, _ := findPython()
	there.makeEnvironment(python, there.path(".venv"))
	there.worker.Environment.Python = ".venv/bin/python"
	here.write(packages)
	there.write(packages)

	first, second := here.succeed(), there.succeed()
	there.expect(first, "")
	if first.footprint.Digest() != second.footprint.Digest() {
		t.Errorf("the footprints differ:\n%v\n%v", first.footprint, second.footprint)
	}
	stored, err := json.Marshal([]any{first.recipe, first.footprint})
	must(t, err)
	if strings.Contains(string(stored), `"/`) || strings.Contains(string(stored), "metewand") {
		t.Errorf("a path or the SDK is in %s", stored)
	}
}

func TestSharedLibraries(t *testing.T) {
	t.Parallel()
	need.Program(t, "cc")
	b := newBench(t, files{"m.py": "import ctypes\ndef run(context): return {'x': ctypes.CDLL('libanswer.so.1').answer()}\n"})
	b.shell(`for n in 1 2; do mkdir $HOME/$n; echo "int answer(void) { return $n; }" |
		cc -x c -shared -Wl,-soname,libanswer.so.1 -o $HOME/$n/libanswer.so.1.$n -; ln -s libanswer.so.1.$n $HOME/$n/libanswer.so.1; done`)
	b.worker.Environment.InheritVariables = []string{"LD_LIBRARY_PATH"}
	b.environ = append(b.environ, b.expand("LD_LIBRARY_PATH=$HOME/1"))
	first := b.succeed()
	b.expect(first, "")
	if slices.ContainsFunc(first.footprint, func(use record.Use) bool { return strings.HasPrefix(use.Name, "libc.") }) {
		t.Errorf("the C runtime is in %v", first.footprint)
	}
	b.environ = append(b.environ, b.expand("LD_LIBRARY_PATH=$HOME/2"))
	b.expect(first, "libanswer.so.1 changed")
}

func TestNumPyBringsItsBLAS(t *testing.T) {
	t.Parallel()
	b := newBench(t, files{"m.py": "import numpy\ndef run(context): return {'x': numpy.eye(2) @ numpy.eye(2)}\n"})
	b.worker.Environment.Python = need.Python(t, "numpy")
	first := b.succeed()
	b.expect(first, "")
	if !slices.ContainsFunc(first.footprint, func(use record.Use) bool { return strings.Contains(use.Name, "blas") && !use.Digest.IsZero() }) {
		t.Errorf("no BLAS is in %v", first.footprint)
	}
}

func TestPackageEditedDuringTheBuild(t *testing.T) {
	t.Parallel()
	b := newBench(t, files{
		"m.py":         "def run(context):\n    import os, pkg, time\n    time.sleep(0.02)\n    os.system('echo X = 2 > ' + pkg.__file__)\n    return {}\n",
		"$SITE/pkg.py": "X = 1\n",
	})
	p := b.resolve()
	first := b.call(p)
	if changes := p.Recheck(t.Context(), first.footprint); !slices.Equal(changes, []string{"pkg changed"}) {
		t.Errorf("the check before a commit finds %q", changes)
	}
	b.expect(first, "pkg changed")
}

func TestLibrariesThatAreMissed(t *testing.T) {
	t.Parallel()
	need.Program(t, "cc")
	b := newBench(t, files{
		"$HOME/inner.c": "int f(void) { return 0; }\n", "$HOME/outer.c": "int f(void);\nint g(void) { return f(); }\n",
		"m.py": "import contextlib, ctypes\ndef run(context):\n    with contextlib.suppress(OSError): ctypes.CDLL('$HOME/libouter.so')\n    return {}\n",
	})
	const inner = "cc -shared -fPIC $HOME/inner.c -o $HOME/libinner.so"
	without := b.succeed()
	b.shell(inner + " && cc -shared -fPIC $HOME/outer.c -o $HOME/libouter.so -L$HOME -linner -Wl,-rpath,$HOME && rm $HOME/libinner.so")
	b.expect(without, b.path("$HOME/libouter.so")+" is now installed")
	broken := b.succeed()
	b.expect(broken, "")
	b.shell(inner)
	b.expect(broken, b.path("$HOME/libinner.so")+" is now installed")
}

func BenchmarkNothingChanged(t *testing.B) {
	b := newBench(t, files{"m.py": "import sklearn.linear_model\ndef run(context): return {}\n"})
	b.worker.Environment.Python = need.Python(t, "sklearn")
	first := b.succeed()
	for t.Loop() {
		b.expect(first, "")
	}
}
